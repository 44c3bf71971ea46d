"""Builds the library of tests/data/custom_ops, and runs campaigns on its operators."""

import os
import subprocess
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "data/custom_ops"
OPERATORS = ["Twice", "Share", "RunningPeak", "Shift", "Checksum"]
FLAGS = {"asan": ["-fsanitize=address"], "tsan": ["-fsanitize=thread"], "ubsan": ["-fsanitize=undefined"]}
# The kind and the stack of what each tool is to find among the planted faults.
PLANTED = {
    "asan": {("memory", "heap-buffer-overflow write in twice")},
    "tsan": {("race", "data race in count_half")},
    "ubsan": {("undefined", "signed integer overflow in checksum")},
    "valgrind": {
        ("memory", "invalid write in twice"),
        ("uninitialised", "use of an uninitialised value in running_peak"),
        ("uninitialised", "uninitialised output in example.Shift"),
    },
}


def build(folder, sanitizer, *, planted, host=None):
    """`host` is "onnxruntime", "pytorch", or None for the bare kernels."""
    library = folder / f"lib{'planted' if planted else 'correct'}.so"
    sources = [FOLDER / "kernels.c", *([FOLDER / f"for_{host}.c"] if host else [])]
    flags = ["-g", "-O1", "-shared", "-fPIC", "-pthread", *FLAGS.get(sanitizer, []), *["-DPLANTED"] * planted]
    needed = (FOLDER.parents[2] / ".venv-inductor").glob("lib/*/site-packages/torch/lib/libtorch_cpu.so")
    sources += needed if host == "pytorch" else []
    subprocess.run([os.environ.get("CC", "cc"), *flags, *sources, "-o", library], check=True)
    return library


def campaign(library, sanitizer, tests, operators=OPERATORS):
    """The arguments of `run`. Its folder lies beside the library."""
    named = [word for name in operators for word in ("--operator", f"example.{name}")]
    tools = ["--rules", FOLDER / "rules.gs", "--custom-ops", library, "--sanitizer", sanitizer]
    return ["run", "-o", library.with_suffix(""), "-n", tests, "--threads", 1, *named, *tools]


def found(report):
    """Without the blame, and without the frames after the innermost."""
    return {(item["kind"], item["bucket"].partition(": ")[2].partition(" < ")[0]) for item in report["findings"]}
