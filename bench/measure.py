"""What the benchmarks share: the cost of a command, and tables."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

# A small parent for the command, since a child's peak memory starts at that of the process that forks it.
PARENT = """import resource, subprocess, sys, time
start = time.monotonic()
status = subprocess.run(sys.argv[1:]).returncode
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"\\n{status} {usage.ru_utime + usage.ru_stime} {time.monotonic() - start} {usage.ru_maxrss / 1024}", end="")"""


class Cost(NamedTuple):
    output: str
    seconds: float  # of CPU, in user and kernel mode, with every child
    wall_seconds: float
    megabytes: float  # the peak of the largest process


def measure(*command: str | int | float | Path, statuses: Sequence[int] = (0,)) -> Cost:
    words = [str(word) for word in command]
    done = subprocess.run([sys.executable, "-S", "-c", PARENT, *words], capture_output=True, text=True, check=False)
    output, _, last = done.stdout.rpartition("\n")
    if done.returncode or int(last.split()[0]) not in statuses:
        sys.exit(f"{' '.join(words)} failed:\n{done.stderr}")
    return Cost(output, *map(float, last.split()[1:]))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(*cells: str) -> None:
    print_row(*cells)
    print("|---" * len(cells) + "|")
