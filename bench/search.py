"""Compares the searches of `graftsmith run` at equal CPU time, that of its workers and their children included.

    bench/search.py --target onnxruntime --seconds 40 random rl
    bench/search.py --target inductor --seconds 60 --train 120 random rl rl+model

`+model` gives a search the cost model of one unguided campaign of `--train` CPU-seconds, which has a seed of its own.
Each run has one thread. Runs take turns, so that a busy machine slows all searches alike.
"""

import argparse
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

ROOT = Path(__file__).resolve().parent.parent
POLL_SECONDS = 0.25
TRAINING_SEED = 1_000_000


@dataclass
class Run:
    search: str
    seed: int
    tests: int
    passes: int
    pairs: int
    paths: int
    findings: int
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


def count_pairs(folder: Path) -> int:
    address = f"{(folder / 'campaign.sqlite').as_uri()}?mode=ro"
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(address, uri=True)) as store:
        return int(store.execute("SELECT count(*) FROM tallies WHERE kind = 'pair'").fetchone()[0])
    return 0


def campaign(command: Sequence[str], folder: Path, name: str, seed: int, budget: float) -> Run:
    """Runs until the budget is spent, and then interrupts. Only tests that were stored by then count."""
    words = [*command, "-o", str(folder), "--seed", str(seed), "--search", name.removesuffix("+model")]
    curve = []
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        with subprocess.Popen(words, stdout=output, stderr=messages) as process:
            try:
                while process.poll() is None and (spent := cpu_seconds(process.pid)) < budget:
                    curve.append((spent, count_pairs(folder)))
                    time.sleep(POLL_SECONDS)
            finally:
                process.send_signal(signal.SIGINT)
        output.seek(0)
        messages.seek(0)
        if process.returncode != 128 + signal.SIGINT:
            sys.exit(f"{name}, seed {seed}: exit status {process.returncode}\n{messages.read()}")
        report = json.load(output)
    curve.append((budget, report["pass_pairs"]))
    counts = len(report["passes"]), report["pass_pairs"], report["pass_paths"], len(report["findings"])
    return Run(name, seed, report["tests"], *counts, curve)


def spread(values: Sequence[float], digits: int = 0) -> str:
    def shown(value: float) -> str:
        return "never" if math.isinf(value) else f"{value:.{digits}f}"

    return f"{shown(statistics.median(values))} ({shown(min(values))} to {shown(max(values))})"


def print_table(runs: list[Run], budget: float) -> None:
    """Medians, with the least and the most. Random's pairs are those of the run with the same seed."""
    baseline = {run.seed: run for run in runs if run.search == "random"}
    print("| search | tests | passes | pass pairs | pass paths | findings | share of the time to random's pairs |")
    print("|---|---|---|---|---|---|---|")
    for name in dict.fromkeys(run.search for run in runs):
        own = [run for run in runs if run.search == name]
        cells = []
        for field in ("tests", "passes", "pairs", "paths", "findings"):
            values = [getattr(run, field) for run in own]
            base = statistics.median([getattr(run, field) for run in baseline.values()] or [0])
            change = f", {statistics.median(values) / base - 1:+.0%}" if base and name != "random" else ""
            cells.append(spread(values) + change)
        shares = [run.seconds_to_reach(baseline[run.seed].pairs) / budget for run in own if run.seed in baseline]
        print(f"| {name} | {' | '.join(cells)} | {spread(shares, 2) if shares and name != 'random' else ''} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("searches", nargs="*", default=["random", "greedy", "beam", "mcts", "genetic", "rl"])
    parser.add_argument("--graftsmith", default=str(ROOT / "build/graftsmith"))
    parser.add_argument("--target", default="onnxruntime")
    parser.add_argument("--python", help="the interpreter that has the compiler")
    parser.add_argument("--seconds", type=float, default=40, help="of CPU, for each run")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--train", type=float, default=120, help="CPU-seconds for the cost model's campaign")
    parser.add_argument("--cost-model", help="use this model instead of training one")
    parser.add_argument("--keep", type=Path, help="a new folder for the campaigns and runs.jsonl")
    options = parser.parse_args()
    command = [options.graftsmith, "run", "--json", "--threads", "1", "--target", options.target]
    command += ["--python", options.python] if options.python else []
    runs = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary) / "runs").resolve()
        folder.mkdir(parents=True)
        model = options.cost_model or str(folder / "cost-model.json")
        if not options.cost_model and any(name.endswith("+model") for name in options.searches):
            campaign(
                [*command, "--save-cost-model", model], folder / "training", "random", TRAINING_SEED, options.train
            )
        for seed in options.seeds:
            for name in options.searches:
                given = ["--cost-model", model] if name.endswith("+model") else []
                runs.append(campaign([*command, *given], folder / f"{name}-{seed}", name, seed, options.seconds))
                with (folder / "runs.jsonl").open("a") as log:
                    print(json.dumps(asdict(runs[-1])), file=log)
    print_table(runs, options.seconds)


if __name__ == "__main__":
    main()
