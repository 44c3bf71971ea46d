"""The share of a campaign's CPU time that is spent inside ONNX Runtime.

Usage: compiler_share.py BINARY [TESTS]. The campaign is the default one, with triage, from an empty folder.
The worker runs under this script, which times each session while it is made, run and freed. All else is overhead:
Graftsmith, the worker's own Python, importing the compiler, the reference evaluator, and a call that crashes.
"""

import functools
import mmap
import runpy
import shlex
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measure import measure


def release(session: Any) -> None:
    """Frees the compiler's own objects now, so that it can be timed."""
    session.__dict__.clear()


def run_timed_worker(counter: Path, script: str, *arguments: str) -> None:
    """The counter is a shared file, so that it outlives a worker that crashes."""
    with counter.open("r+b") as file:
        total = memoryview(mmap.mmap(file.fileno(), 0)).cast("d")

    def timed(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def call(*positional: Any, **named: Any) -> Any:
            start = time.process_time()
            try:
                return function(*positional, **named)
            finally:
                total[0] += time.process_time() - start

        return call

    if script.endswith("onnxruntime/worker.py"):
        from onnxruntime import InferenceSession

        from graftsmith.targets.onnxruntime import session as onnxruntime_session

        onnxruntime_session.open_session = timed(onnxruntime_session.open_session)
        InferenceSession.__del__ = release
        for name in ("run", "run_with_ort_values", "__del__"):
            setattr(InferenceSession, name, timed(getattr(InferenceSession, name)))
    sys.argv = [script, *arguments]
    runpy.run_path(script, run_name="__main__")


def main(binary: str, tests: str = "10000") -> None:
    with tempfile.TemporaryDirectory() as name:
        counter, python = Path(name, "counter"), Path(name, "python")
        counter.write_bytes(bytes(8))
        python.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, __file__, "--worker", str(counter)])} "$@"\n')
        python.chmod(0o700)
        options = ("--python", python, "--threads", 1, "-o", Path(name, "campaign"))
        cost = measure(binary, "run", "-n", tests, *options, statuses=(0, 1))
        inside = memoryview(counter.read_bytes()).cast("d")[0]
    print(f"{tests} tests: {inside:.1f} of {cost.seconds:.1f} CPU-seconds in the compiler, {inside / cost.seconds:.0%}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--worker"]:
        run_timed_worker(Path(sys.argv[2]), *sys.argv[3:])
    else:
        main(*sys.argv[1:])
