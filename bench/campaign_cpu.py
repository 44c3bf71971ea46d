"""What a campaign's CPU time goes to. It runs the default campaign on one thread, from an empty folder.

The whole is what the system counts for the program and all its children. The parts are what the campaign says it spent.
"""

import argparse
import json
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from typing import Any

from measure import print_head, print_row
from search import POLL_SECONDS, cpu_seconds_of_children


def run_for(command: Sequence[str], budget: float) -> tuple[Any, str, float]:
    """Stops `graftsmith run --json` after that many CPU-seconds. Returns its report, its messages and the time."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        spent, before = 0.0, cpu_seconds_of_children()
        with subprocess.Popen(command, stdout=output, stderr=messages) as process:
            while process.poll() is None and (spent := cpu_seconds_of_children() - before) < budget:
                time.sleep(POLL_SECONDS)
            process.send_signal(signal.SIGINT)
        output.seek(0)
        messages.seek(0)
        if process.returncode != 128 + signal.SIGINT:
            sys.exit(f"exit status {process.returncode}\n{messages.read()}")
        return json.load(output), messages.read(), spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `graftsmith run`.")
    parser.add_argument("graftsmith")
    parser.add_argument("--seconds", type=float, default=600, help="of CPU")
    options, more = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        command = [options.graftsmith, "run", "-o", folder, "--threads", "1", "--json", *more]
        report, messages, whole = run_for(command, options.seconds)
    line = messages.partition("CPU seconds:")[2].splitlines()[0]
    parts = {name: float(seconds) for name, seconds in re.findall(r" ([a-z ]+) ([\d.]+)", line)}
    parts["the start, the plan and the store"] = whole - sum(parts.values())
    print(f"{report['tests']} tests and {len(report['findings'])} findings in {whole:.0f} CPU-seconds\n")
    print_head("goes to", "CPU-seconds", "share")
    for name, seconds in parts.items():
        print_row(name, f"{seconds:.0f}", f"{seconds / whole:.1%}")


if __name__ == "__main__":
    main()
