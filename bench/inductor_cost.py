"""The CPU time of a test on Inductor: Graftsmith's worker against plain torch.compile, on the same generated tests.

Run it with the interpreter of `make target-inductor`. Each side's first test, which warms it up, is not counted.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "python"))


def tests(batch: Path) -> Iterator[tuple[Any, dict[str, Any]]]:
    import onnx

    from graftsmith.targets.inductor.compiler import options_of
    from graftsmith.targets.inductor.module import translate
    from graftsmith.targets.inductor.source import from_proto, from_torch

    for entry in map(json.loads, (batch / "manifest.jsonl").read_text().splitlines()):
        stored = map(onnx.load_tensor, sorted((batch / entry["id"]).glob("test_data_set_0/input_*.pb")))
        inputs = [from_torch(tensor.name, from_proto(tensor)) for tensor in stored]
        model = (batch / entry["model"]).read_bytes()
        config = entry.get("config", {})
        yield translate(model, inputs, config), options_of(config)


def measure(batch: Path) -> None:
    """Both sides run in this process, so the peer goes first: the worker changes Inductor for good."""
    import torch

    from graftsmith.targets.inductor.compiler import Compiler
    from graftsmith_worker import cpu_seconds

    def plain(module: Any, options: dict[str, Any]) -> None:
        with torch._inductor.config.patch(options):
            module.call(torch.compile(module.instantiate(), fullgraph=True, dynamic=bool(module.usage.dynamic)))

    def mean_seconds(run: Any) -> float:
        ends = []
        for module, options in tests(batch):
            run(module, options)
            ends.append(cpu_seconds())
        return (ends[-1] - ends[0]) / (len(ends) - 1)

    peer = mean_seconds(plain)
    compiler = Compiler(batch / "worker")
    ours = mean_seconds(lambda module, options: compiler.compile(module, options, frozenset()).run(module))
    print(f"torch.compile: {peer:.2f} CPU-seconds a test; the worker: {ours:.2f}, or {ours / peer:.2f} of that")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graftsmith")
    parser.add_argument("-n", type=int, default=8, help="tests")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        batch = Path(scratch, "batch")
        target = ["--target", "inductor", "--python", sys.executable]
        subprocess.run([options.graftsmith, "gen", *target, "-n", str(options.n + 1), "-o", batch], check=True)
        # A pool of compilers would hide its CPU time from us.
        os.environ |= {"TORCHINDUCTOR_COMPILE_THREADS": "1", "TORCHINDUCTOR_VEC_ISA_OK": "1", "OMP_NUM_THREADS": "1"}
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = f"{scratch}/peer"
        measure(batch)


if __name__ == "__main__":
    main()
