"""The project's own search against `--solver z3`, on seeded samples. SOLVER_SHARE=1 takes everything."""

import math
import os
import random
import re
from collections import Counter

import pytest

SHARE = float(os.environ.get("SOLVER_SHARE", "0.1"))
OPERANDS = re.compile(r"^(  \w+ = [A-Z]\w*(?: <.*> )?\()(\w+), (\w+)", re.M)


def sample(items):
    items = sorted(items)
    return random.Random(1).sample(items, math.ceil(SHARE * len(items)))


def both(graftsmith, *arguments):
    return [graftsmith.json(*arguments, "--solver", solver, status=(0, 1, 3)) for solver in ("auto", "z3")]


def compare(ours, z3s, name, *fields):
    """Counts the pairs of verdicts. Where both solvers decide, they must say the same."""
    pairs = list(zip(ours, z3s, strict=True))
    decided = [(a, b) for a, b in pairs if "undecided" not in (a["verdict"], b["verdict"])]
    assert [a[name] for a, b in decided if any(a[field] != b[field] for field in ("verdict", *fields))] == []
    assert decided and sum(a["verdict"] != b["verdict"] for a, b in pairs) <= 0.1 * len(pairs)
    counts = Counter((a["verdict"], b["verdict"]) for a, b in pairs)
    print(dict(counts))
    return counts


@pytest.fixture(scope="module")
def pattern_files(root):
    return sample((root / "patterns").rglob("*.gs"))


def test_z3_gets_every_query(graftsmith, root, tmp_path):
    sources = ["--patterns", root / "patterns/onnxruntime/gemm.gs", "--corpus", root / "corpus/mlp_classifier.gs"]
    ours, z3s = (done["solver"] for done in both(graftsmith, "gen", "-n", 3, "-o", tmp_path / "batch", *sources))
    assert ours["searched"] > 0 and z3s["searched"] == 0 and z3s["z3"] > 0


def test_shipped_patterns(graftsmith, pattern_files):
    ours, z3s = both(graftsmith, "check", *pattern_files, "--types-only")
    assert compare(ours["patterns"], z3s["patterns"], "name", "opsets")["proved", "proved"] > 0


def test_patterns_with_operands_swapped(graftsmith, pattern_files, write):
    draw = random.Random(2)
    mutants = [
        write(f"{index}.gs", OPERANDS.sub(lambda m: draw.choice([m[0], f"{m[1]}{m[3]}, {m[2]}"]), path.read_text()))
        for index, path in enumerate(pattern_files)
    ]
    ours, z3s = both(graftsmith, "check", *mutants, "--types-only")
    counts = compare(ours["patterns"], z3s["patterns"], "name", "opsets")
    assert counts["proved", "proved"] > 0 and counts["refuted", "refuted"] > 0


def test_graphs_with_symbolic_sizes(graftsmith, root):
    ours, z3s = both(graftsmith, "check", *sample((root / "corpus").iterdir()), root / "tests/verdicts", "--types-only")
    for result in ours, z3s:
        for graph in result["graphs"]:
            graph["conditions"] = [requirement["condition"] for requirement in graph["requires"]]
    compare(ours["graphs"], z3s["graphs"], "file", "conditions")
    assert any(graph["conditions"] for graph in ours["graphs"])


def test_rules(graftsmith, root):
    text = "".join(path.read_text() for path in (root / "symexec/rules").glob("*.gs"))
    operators = [word for name in sample(set(re.findall(r"^rule ([\w.]+)", text, re.M))) for word in ("--op", name)]
    ours, z3s = both(graftsmith, "rules", "check", "--max-rank", 3, *operators)
    compare(ours["rules"], z3s["rules"], "op")
