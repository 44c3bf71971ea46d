"""Compares the searches of `graftsmith run` at equal CPU time, that of its workers and their children included.

    bench/search.py random:60 rl:60 greedy:15 beam:15 mcts:15 genetic:15
    bench/search.py --target inductor --train 120 random:60 rl+model:60

Each search is followed by the CPU-seconds of each of its runs. There is a table for each of those times.
`+model` gives a search the cost model of one unguided campaign of `--train` CPU-seconds, which has a seed of its own.
Each run has one thread. Runs take turns, so that a busy machine slows all searches alike.
"""

import argparse
import ctypes
import json
import math
import os
import signal
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from causes import count_causes

ROOT = Path(__file__).resolve().parent.parent
POLL_SECONDS = 0.25
PR_SET_CHILD_SUBREAPER = 36
TRAINING_SEED = 1_000_000


@dataclass
class Run:
    search: str
    seed: int
    counts: dict[float, dict[str, int]]  # after each of the budgets, as far as it ran
    pairs_by_time: list[tuple[float, int]]  # CPU-seconds, and the count by then

    def seconds_to_reach(self, pairs: int) -> float:
        return next((seconds for seconds, count in self.pairs_by_time if count >= pairs), math.inf)


def cpu_seconds(pid: int) -> float:
    """Of the process, the children that it has waited for, and those that are alive."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        children = [
            child for task in Path(f"/proc/{pid}/task").glob("*/children") for child in task.read_text().split()
        ]
    except OSError:
        return 0
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK") + sum(cpu_seconds(int(child)) for child in children)


def cpu_seconds_of_children() -> float:
    """Of all that this process has started. It adopts their orphans, such as a worker that was killed for hanging."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    return cpu_seconds(os.getpid()) - sum(os.times()[:2])


def count_pairs(folder: Path) -> int:
    address = f"{(folder / 'campaign.sqlite').as_uri()}?mode=ro"
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(address, uri=True)) as store:
        return int(store.execute("SELECT count(*) FROM tallies WHERE kind = 'pair'").fetchone()[0])
    return 0


def read_counts(graftsmith: str, folder: Path) -> dict[str, int]:
    report = json.loads(subprocess.check_output([graftsmith, "report", "--json", folder]))
    return {
        "tests": report["tests"],
        "grafts": sum(report["patterns"].values()),  # A pattern counts once in a test.
        "passes": len(report["passes"]),
        "pass pairs": report["pass_pairs"],
        "pass paths": report["pass_paths"],
        "findings": len(report["findings"]),
        "causes": count_causes(finding["bucket"] for finding in report["findings"]),
    }


def campaign(command: Sequence[str], folder: Path, name: str, seed: int, budgets: Sequence[float]) -> Run:
    """Runs until the last budget is spent. Only the tests that are stored when a budget ends count for it."""
    words = [*command, "-o", str(folder), "--seed", str(seed), "--search", name.removesuffix("+model")]
    run, before = Run(name, seed, {}, []), cpu_seconds_of_children()
    with tempfile.TemporaryFile("w+") as messages:
        with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=messages) as process:
            try:
                for budget in budgets:
                    while process.poll() is None and (spent := cpu_seconds_of_children() - before) < budget:
                        run.pairs_by_time.append((spent, count_pairs(folder)))
                        time.sleep(POLL_SECONDS)
                    if process.returncode is None:
                        run.counts[budget] = read_counts(command[0], folder)
            finally:
                process.send_signal(signal.SIGINT)
        messages.seek(0)
        if process.returncode != 128 + signal.SIGINT:
            sys.exit(f"{name}, seed {seed}: exit status {process.returncode}\n{messages.read()}")
    return run


def spread(values: Sequence[float], digits: int = 0) -> str:
    def shown(value: float) -> str:
        return "never" if math.isinf(value) else f"{value:.{digits}f}"

    return f"{shown(statistics.median(values))} ({shown(min(values))} to {shown(max(values))})"


def print_table(runs: list[Run], budget: float) -> None:
    """Medians, with the least and the most. Random's pairs are those of the run with the same seed."""
    runs = [run for run in runs if budget in run.counts]
    baseline = {run.seed: run.counts[budget] for run in runs if run.search == "random"}
    fields = list(runs[0].counts[budget])
    print(f"\n| {budget:g} CPU-seconds | {' | '.join(fields)} | share of the time to random's pairs |")
    print("|---" * (len(fields) + 2) + "|")
    for name in dict.fromkeys(run.search for run in runs):
        own, compared = [run for run in runs if run.search == name], baseline and name != "random"
        cells = []
        for field in fields:
            values = [run.counts[budget][field] for run in own]
            base = statistics.median(counts[field] for counts in baseline.values()) if compared else 0
            cells.append(spread(values) + (f", {statistics.median(values) / base - 1:+.0%}" if base else ""))
        times = [run.seconds_to_reach(baseline[run.seed]["pass pairs"]) for run in own if compared]
        shares = [seconds / budget if seconds <= budget else math.inf for seconds in times]
        print(f"| {name} | {' | '.join(cells)} | {spread(shares, 2) if shares else ''} |")


def search_and_seconds(word: str) -> tuple[str, float]:
    name, _, seconds = word.partition(":")
    return name, float(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("searches", nargs="+", type=search_and_seconds, metavar="SEARCH:SECONDS")
    parser.add_argument("--graftsmith", default=str(ROOT / "build/graftsmith"))
    parser.add_argument("--target", default="onnxruntime")
    parser.add_argument("--python", help="the interpreter that has the compiler")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--train", type=float, default=120, help="CPU-seconds for the cost model's campaign")
    parser.add_argument("--cost-model", help="use this model instead of training one")
    parser.add_argument("--keep", type=Path, help="a new folder for the campaigns and runs.jsonl")
    options = parser.parse_args()
    command = [options.graftsmith, "run", "--json", "--threads", "1", "--target", options.target]
    command += ["--python", options.python] if options.python else []
    searches = dict(options.searches)
    budgets = sorted(set(searches.values()))
    runs = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary) / "runs").resolve()
        folder.mkdir(parents=True)
        model = options.cost_model or str(folder / "cost-model.json")
        if not options.cost_model and any(name.endswith("+model") for name in searches):
            training = [*command, "--save-cost-model", model]
            campaign(training, folder / "training", "random", TRAINING_SEED, [options.train])
        for seed in options.seeds:
            for name, seconds in searches.items():
                given = ["--cost-model", model] if name.endswith("+model") else []
                own_budgets = [budget for budget in budgets if budget <= seconds]
                runs.append(campaign([*command, *given], folder / f"{name}-{seed}", name, seed, own_budgets))
                with (folder / "runs.jsonl").open("a") as log:
                    print(json.dumps(asdict(runs[-1])), file=log)
    for budget in budgets:
        print_table(runs, budget)


if __name__ == "__main__":
    main()
