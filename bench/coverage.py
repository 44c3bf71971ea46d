"""Compares the branches that a campaign takes with those that other models take, at equal CPU time.

    bench/coverage.py MODELS --target tvm --seconds 90
    bench/coverage.py MODELS --target inductor --seeds 1 2 3

MODELS is a folder of another generator's models, such as NNSmith's; making them is not counted. Both sides run the same
worker under coverage.py on one thread, and their time includes its start and its children. The campaign also pays for
making its tests, and for blaming and reducing what it finds. If the models run out early, it gets only their time.
"""

import argparse
import json
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from search import POLL_SECONDS, ROOT, cpu_seconds_of_children

Report = dict[str, Any]


def run_for(command: Sequence[str], budget: float) -> Report:
    """Interrupts the command when the budget is spent. Its report gains the `seconds` that it had used by then."""
    spent, before = 0.0, cpu_seconds_of_children()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        with subprocess.Popen(command, stdout=output, stderr=messages) as process:
            try:
                while process.poll() is None and spent < budget:
                    time.sleep(POLL_SECONDS)
                    spent = max(spent, cpu_seconds_of_children() - before)
            finally:
                process.send_signal(signal.SIGINT)
        output.seek(0)
        messages.seek(0)
        report = json.loads(output.read() or "{}")
        if "coverage" not in report:
            sys.exit(f"{command[1]}: exit status {process.returncode}, and no coverage\n{messages.read()}")
    return dict(report, seconds=spent)


def print_row(name: str, report: Report, baseline: Report) -> None:
    taken, branches = report["coverage"]["taken"], report["coverage"]["branches"]
    gain = "" if report is baseline else f"{taken / baseline['coverage']['taken'] - 1:+.0%}"
    cells = [name, f"{report['seconds']:.0f}", report["tests"], report["valid"], f"{taken} of {branches}", gain]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", type=Path)
    parser.add_argument("--graftsmith", default=str(ROOT / "build/graftsmith"))
    parser.add_argument("--target", default="tvm")
    parser.add_argument("--python", help="the interpreter that has the compiler")
    parser.add_argument("--seconds", type=float, default=90, help="of CPU, for each run")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--keep", type=Path, help="a new folder for the campaigns and the reports")
    options = parser.parse_args()
    common = ["--json", "--target", options.target, *(["--python", options.python] if options.python else [])]
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary) / "runs").resolve()
        folder.mkdir(parents=True)
        measure = [options.graftsmith, "coverage", *common]
        # Whichever side came first would otherwise pay for the caches that the worker keeps on disk.
        run_for([*measure, str(min(options.models.rglob("*.onnx")))], float("inf"))
        baseline = run_for([*measure, str(options.models)], options.seconds)
        (folder / "models.json").write_text(json.dumps(baseline))
        print("| tests from | CPU-seconds | tests | run by the compiler | branches taken | gain |")
        print("|---|---|---|---|---|---|")
        print_row(options.models.name, baseline, baseline)
        for seed in options.seeds:
            campaign = ["run", "--coverage", "--threads", "1", "--seed", str(seed), "-o", str(folder / f"seed-{seed}")]
            report = run_for([options.graftsmith, *campaign, *common], min(options.seconds, baseline["seconds"]))
            print_row(f"seed {seed}", report, baseline)


if __name__ == "__main__":
    main()
