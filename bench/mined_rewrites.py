"""Mines a folder of models, and has `check` decide each rewrite that was learnt.

Usage: mined_rewrites.py BINARY MODELS [TARGET]. The target is onnxruntime, unless another or a rewriter is named.
"""

import json
import sys
import tempfile
from collections import Counter

from measure import measure, print_head, print_row


def main(binary: str, models: str, target: str = "onnxruntime") -> None:
    with tempfile.TemporaryDirectory() as folder:
        mining = measure(binary, "mine", models, "--target", target, "-o", folder, "--json")
        checking = measure(binary, "check", folder, "--json", statuses=(0, 1, 3))
    mined = json.loads(mining.output)["patterns"]
    learnt = {pattern["name"] for pattern in mined if pattern["becomes"]}
    entries = [entry for entry in json.loads(checking.output)["patterns"] if entry["name"] in learnt]
    counts = Counter(entry["verdict"] for entry in entries)
    verdicts = "proved", "refuted", "undecided"
    print_head("patterns", "with `becomes`", *verdicts, "CPU s to mine", "to check")
    print_row(
        len(mined), len(learnt), *map(counts.__getitem__, verdicts), round(mining.seconds), round(checking.seconds)
    )
    print()
    print_head("rewrite", "verdict", "guard or reason")
    for entry in entries:
        if entry["verdict"] != "proved":
            print_row(entry["name"], entry["verdict"], entry["reason"] or next(iter(entry["guards"]), ""))


if __name__ == "__main__":
    main(*sys.argv[1:])
