"""What the Python package adds to the program's own time. Usage: python_api.py PROGRAM."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import onnx
import onnx.parser
from measure import print_head, print_row

import graftsmith

REPEATS = 21
GRAPH = '<ir_version: 8, opset_import: ["" : 17]> g (float[2, 3] a, float[2, 3] b) => (float[2, 3] y) {{ {} }}'
BEFORE = "n = Neg(b)  y = Add(a, n)"
AFTER = {"proved": "y = Sub(a, b)", "refuted": "y = Sub(b, a)"}


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def milliseconds(work: Callable[[], object]) -> tuple[float, float]:
    """The medians of CPU time and of elapsed time."""
    samples = []
    for _ in range(REPEATS):
        start = cpu_seconds(), time.monotonic()
        work()
        samples.append((cpu_seconds() - start[0], time.monotonic() - start[1]))
    cpu, elapsed = (1000 * statistics.median(column) for column in zip(*samples, strict=True))
    return cpu, elapsed


def compare(title: str, work: Callable[[], object], peer: str, peer_work: Callable[[], object]) -> None:
    (cpu, elapsed), (peer_cpu, _) = milliseconds(work), milliseconds(peer_work)
    print_row(title, f"{cpu:.0f}", f"{elapsed:.0f}", peer, f"{peer_cpu:.0f}", f"{cpu / peer_cpu:.2f}")


def command(*words: str | Path) -> Callable[[], object]:
    return lambda: subprocess.run(words, capture_output=True, check=False)


def compare_equiv(program: str, verdict: str, folder: Path) -> None:
    models = [onnx.parser.parse_model(GRAPH.format(body)) for body in (BEFORE, AFTER[verdict])]
    paths = [folder / "before.onnx", folder / "after.onnx"]
    for model, path in zip(models, paths, strict=True):
        onnx.save(model, path)
    if (result := graftsmith.equiv(*models)).verdict != verdict:
        sys.exit(f"expected {verdict}: {result}")
    compare(f"`equiv`, {verdict}", lambda: graftsmith.equiv(*models), "the command", command(program, "equiv", *paths))


def main(program: str) -> None:
    os.environ["GRAFTSMITH"] = program
    print_head("work", "CPU ms", "elapsed ms", "beside", "CPU ms", "ratio")
    importing = command(sys.executable, "-c", "from graftsmith import equiv")
    compare("Python, importing `equiv`", importing, "importing `onnx`", command(sys.executable, "-c", "import onnx"))
    with tempfile.TemporaryDirectory() as folder:
        for verdict in AFTER:
            compare_equiv(program, verdict, Path(folder))


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]))
