"""Proves the values of the shipped rewrites: how many, how fast, and why not the others.

Usage: rewrites.py BINARY [NAMES]. Each rewrite is checked by a command of its own, beside the same command with
--types-only. Then the whole library is checked on two threads, unless NAMES, a regular expression, picks some.
"""

import json
import statistics
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from measure import measure, print_head, print_row
from shipped import PATTERNS, shipped_rewrites

VERDICTS = "proved", "approximate", "undecided", "refuted"
STATUSES = 0, 1, 3


def why(entry: dict) -> str:
    if entry["verdict"] == "approximate":
        return "the pattern says so"
    return entry["reason"] or entry["diagnostics"][0]["message"]


def main(binary: str, names: str = "") -> None:
    entries, seconds, type_seconds = {}, {}, {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rewrite.gs")
        for rewrite in shipped_rewrites(names):
            path.write_text(rewrite.text)
            cost = measure(binary, "check", path, "--json", statuses=STATUSES)
            entries[rewrite.name], seconds[rewrite.name] = json.loads(cost.output)["patterns"][0], cost.seconds
            type_seconds[rewrite.name] = measure(binary, "check", path, "--types-only", statuses=STATUSES).seconds
    groups = defaultdict(list)
    for name in entries:
        groups[name.partition("/")[0]].append(name)
    print_head("patterns", "rewrites", *VERDICTS, "change a NaN or an infinity", "median ms", "with `--types-only`")
    for group, members in (*groups.items(), ("all", list(entries))):
        counts = Counter(entries[name]["verdict"] for name in members)
        special = sum(entries[name]["special"] is not None for name in members)
        medians = (
            round(1000 * statistics.median(map(times.__getitem__, members))) for times in (seconds, type_seconds)
        )
        print_row(group, len(members), *(counts[verdict] for verdict in VERDICTS), special, *medians)
    print()
    print_head("rewrite", "verdict", "why")
    for name, entry in entries.items():
        if entry["verdict"] != "proved":
            print_row(name, entry["verdict"], why(entry))
    slowest = sorted(seconds, key=seconds.__getitem__, reverse=True)[:20]
    print(f"\n{sum(seconds.values()):.0f} CPU s in all. Slowest:", ", ".join(f"{n} {seconds[n]:.1f}" for n in slowest))
    if not names:
        cost = measure(binary, "check", PATTERNS, "--threads", 2, statuses=STATUSES)
        print(f"The whole library: {cost.seconds:.0f} CPU s, {cost.wall_seconds:.0f} s, {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
