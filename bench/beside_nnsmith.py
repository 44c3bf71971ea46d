"""Graftsmith beside NNSmith on ONNX Runtime, in one run, each on one thread.

docs/reference/performance.md gives the method.
Usage: beside_nnsmith.py BINARY NNSMITH_PYTHON [TESTS [NNSMITH_SECONDS]]
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from examine import Record, apart, compare, read_manifest, structure, valid_tests
from measure import Cost, measure, print_head, print_row

RANKS = {"first": 1, "tenth": 10}
FAILURES = ("error", "crash", "hang", "mismatch")
Column = dict[str, str]
Cause = tuple[str, ...]


def cause(kind: str, passes: list[str]) -> Cause:
    """Findings with the same cause count as one."""
    return (kind, *sorted(passes))


def describe_batch(tests: list[Record], valid: list[Record], seconds: float, cost: Cost) -> tuple[Column, float]:
    distinct = len({structure(test) for test in valid})
    return {
        "tests": f"{len(tests):,}",
        "valid": f"{len(valid):,}",
        "valid and distinct": f"{distinct:,}",
        "CPU-seconds": f"{seconds:.1f}",
        "**valid distinct tests a CPU-second**": f"**{distinct / seconds:,.1f}**",
        "peak memory": f"{cost.megabytes:.0f} MB",
    }, distinct / seconds


def passes_reached(results: list[Record]) -> Column:
    fired = {name for result in results for name in result.get("passes", [])}
    return {f"transformers that fire in {len(results)} valid tests": str(len(fired))}


def times_to_findings(seconds: dict[int, float], spent: float) -> Column:
    return {
        f"CPU-seconds to the {word} finding": f"{seconds[rank]:.1f}" if rank in seconds else f"none in {spent:.0f}"
        for word, rank in RANKS.items()
    }


def run_nnsmith(binary: str, python: str, folder: Path, seconds: float) -> tuple[Column, float, int]:
    script = Path(__file__).with_name("nnsmith_batch.py")
    cost = measure(python, script, folder / "nnsmith", seconds)
    tests = read_manifest(folder / "nnsmith")
    valid = valid_tests(tests)
    column, rate = describe_batch(tests, valid, tests[-1]["seconds"], cost)
    results = list(apart(compare, valid))
    running = 0.0
    found: dict[Cause, float] = {}
    for test, result in zip(valid, results, strict=True):
        running += result.get("seconds", 0)
        if result.get("differs", True):
            verdict = json.loads(measure(binary, "replay", test["model"], "--json", statuses=(0, 1, 3)).output)
            if verdict["verdict"] in FAILURES:
                found.setdefault(cause(verdict["verdict"], verdict["passes"]), test["seconds"] + running)
    times = times_to_findings(dict(enumerate(found.values(), 1)), tests[-1]["seconds"] + running)
    return column | passes_reached(results) | times, rate, len(valid)


def campaign_times(binary: str, folder: Path) -> Column:
    """One campaign finds the tests at which findings come. New ones that stop there are then timed whole."""

    def campaign(name: str, tests: int) -> Cost:
        return measure(binary, "run", "-n", tests, "--threads", 1, "-o", folder / name, "--json", statuses=(0, 1))

    spent = 0.0
    first_tests: dict[Cause, int] = {}
    for tests in (250 << doublings for doublings in range(7)):
        cost = campaign("scout", tests)
        spent += cost.seconds
        for finding in sorted(json.loads(cost.output)["findings"], key=lambda finding: finding["first_test"]):
            first_tests.setdefault(cause(finding["kind"], finding["passes"]), finding["first_test"])
        if len(first_tests) >= max(RANKS.values()):
            break
    ranked = enumerate(sorted(first_tests.values()), 1)
    return times_to_findings({n: campaign(str(n), i + 1).seconds for n, i in ranked if n in RANKS.values()}, spent)


def run_graftsmith(binary: str, folder: Path, count: int, compared: int) -> tuple[Column, float]:
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")  # a cold start: the compiler is asked for its kernels too
    cost = measure(binary, "gen", "--inputs-only", "-n", count, "--threads", 1, "-o", folder / "graftsmith", "--json")
    tests = read_manifest(folder / "graftsmith")
    valid = valid_tests(tests)
    column, rate = describe_batch(tests, valid, cost.seconds, cost)
    solver = json.loads(cost.output)["solver"]
    questions = {
        "solver: questions that fold to a constant": f"{solver['folded']:,}",
        "solver: questions for the search in C": f"{solver['searched']:,}",
        "solver: calls of Z3": f"{solver['z3_calls']:,}",
        "solver: cache hits": f"{solver['cache_hits']:,}",
    }
    reached = passes_reached(list(apart(compare, valid[:compared])))
    return column | reached | campaign_times(binary, folder) | questions, rate


def main(binary: str, python: str, tests: str = "10000", seconds: str = "120") -> None:
    os.environ["GRAFTSMITH_PYTHON"] = sys.executable
    with tempfile.TemporaryDirectory() as name:
        theirs, their_rate, compared = run_nnsmith(binary, python, Path(name), float(seconds))
        ours, our_rate = run_graftsmith(binary, Path(name), int(tests), compared)
    print_head("", "Graftsmith", "NNSmith")
    for row, figure in ours.items():
        print_row(row, figure, theirs.get(row, ""))
    print(f"\nGraftsmith makes {our_rate / their_rate:.0f} times as many valid distinct tests a CPU-second.")


if __name__ == "__main__":
    main(*sys.argv[1:])
