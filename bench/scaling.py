"""What ten times the work costs, and what a second thread gives.

Usage: scaling.py BINARY [tests|graph|patterns|threads]... (all by default). `threads` needs two idle cores.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import Cost, measure, print_head, print_row

UNARY = ["Relu", "Tanh", "Sigmoid", "Neg", "Abs", "Softsign", "Floor", "Ceil", "Sin", "Sign"]
BLOCK = """  a{i} = MatMul(x{i}, w)
  b{i} = Add(a{i}, x{i})
  c{i} = Transpose <perm = [1, 0]> (b{i})
  d{i} = Reshape(c{i}, target)
  x{next} = Tanh(d{i})
"""


def graph_text(nodes: int) -> str:
    blocks = nodes // BLOCK.count("\n")
    head = f"long (float[N, 8] x0, const float[8, 8] w) => (float[N, 8] x{blocks}) <int64[2] target = {{-1, 8}}>"
    body = "".join(BLOCK.format(i=i, next=i + 1) for i in range(blocks))
    return f'<ir_version: 8, opset_import: ["" : 17]>\n{head} {{\n{body}}}\n'


def library_text(patterns: int) -> str:
    """Each pattern spells its number in four operators, so no two are the same."""
    text = ""
    for number in range(patterns):
        a, b, c, d = (UNARY[int(digit)] for digit in f"{number:04}")
        text += f"pattern p{number} (T[S...] x, const T k) => (T[S...] y)\n"
        text += f"{{ a = {a}(x)  b = {b}(a)  m = Mul(b, k)  c = {c}(m)  y = {d}(c) }}\n"
    return text


class Scaling:
    def __init__(self, binary: str, folder: Path) -> None:
        self.binary, self.folder = binary, folder

    def gen(self, tests: int, *options: str | Path, threads: int = 1) -> Cost:
        cost = measure(self.binary, "gen", "-n", tests, "--threads", threads, "-o", self.folder / "batch", *options)
        shutil.rmtree(self.folder / "batch")
        return cost

    def file(self, text: str) -> Path:
        (self.folder / "input.gs").write_text(text)
        return self.folder / "input.gs"

    def compare(self, work: str, size: int, cost_of: Callable[[int], Cost]) -> None:
        small, large = cost_of(size // 10), cost_of(size)
        seconds = f"{small.seconds:.2f}, {large.seconds:.2f}"
        memory = f"{small.megabytes:.0f}, {large.megabytes:.0f}"
        print_row(work, f"{size // 10:,}, {size:,}", seconds, f"{large.seconds / small.seconds:.1f}", memory)

    def tests(self) -> None:
        self.compare("`gen`: tests", 100_000, self.gen)

    def graph(self) -> None:
        self.compare("`infer`: nodes", 100_000, lambda n: measure(self.binary, "infer", self.file(graph_text(n))))
        self.compare(
            "`gen -n 5`: nodes of the seed", 100_000, lambda n: self.gen(5, "--corpus", self.file(graph_text(n)))
        )

    def patterns(self) -> None:
        check = (self.binary, "check", "--threads", 1)
        self.compare("`check`: patterns", 10_000, lambda n: measure(*check, self.file(library_text(n))))
        self.compare(
            "`gen -n 100`: patterns", 10_000, lambda n: self.gen(100, "--patterns", self.file(library_text(n)))
        )

    def threads(self) -> None:
        one, two = (self.gen(10_000, threads=count).wall_seconds for count in (1, 2))
        print(f"\n10,000 tests take {one:.2f} s on one thread and {two:.2f} s on two: {one / two:.2f} times as fast.")


def main(binary: str, *parts: str) -> None:
    os.environ["GRAFTSMITH_PYTHON"] = sys.executable
    with tempfile.TemporaryDirectory() as name:
        scaling = Scaling(binary, Path(name))
        scaling.gen(1)  # caches the target's description
        if parts != ("threads",):
            print_head("work", "sizes", "CPU-seconds", "ratio", "peak MB")
        for part in parts or ("tests", "graph", "patterns", "threads"):
            getattr(scaling, part)()


if __name__ == "__main__":
    main(*sys.argv[1:])
