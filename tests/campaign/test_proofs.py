"""Proof inside a campaign, on a rewriter with one right rule and one that is wrong for a single input."""

import sys

import pytest

from helpers.campaigns import contents

REWRITER = """
def tidy(model):
    made_by = {node.output[0]: node for node in model.graph.node}
    for node in model.graph.node:
        inner = made_by.get(node.input[0]) if node.input else None
        if inner and node.op_type == inner.op_type == "Neg":
            node.op_type, node.input[:] = "Identity", inner.input
        if inner and (inner.op_type, node.op_type) == ("Equal", "Where"):
            node.op_type, node.input[:] = "Identity", node.input[2:]
    return model
"""
PATTERNS = """
pattern negations (int64[S...] x) => (int64[S...] y) { n = Neg(x)  y = Neg(n) }
pattern rare (int64[S...] x, const int64 three = 3, const int64 key = 2962962963) => (int64[S...] y)
{ m = Mul(x, three)  hit = Equal(m, key)  y = Where(hit, three, x) }
"""
SEED = """<ir_version: 8, opset_import: ["" : 17]>
tiny (int64[2] a, int64[2] b) => (int64[2] y) { s = Add(a, b)  y = Sub(s, b) }
"""


@pytest.fixture(scope="module")
def run(graftsmith, tmp_path_factory):
    folder = tmp_path_factory.mktemp("proofs")
    for name, text in [("mine.py", REWRITER), ("patterns.gs", PATTERNS), ("seed.gs", SEED)]:
        (folder / name).write_text(text)
    options = ["--target", "mine:tidy", "--python", sys.executable, "--patterns", "patterns.gs", "--corpus", "seed.gs"]

    def campaign(name, tests, threads):
        more = ["--near-misses", 0, "-o", name, "-n", tests, "--threads", threads]
        return graftsmith("run", *options, *more, cwd=folder, status=(0, 1)).stdout, folder / name

    return campaign


@pytest.fixture(scope="module")
def whole(run):
    return run("whole", 8, 1)


def test_a_proof_finds_the_input_that_tests_miss(graftsmith, whole):
    text, folder = whole
    report = graftsmith.json("report", folder)
    assert report["findings"] and all(finding["by_proof"] for finding in report["findings"])
    [(name, counts)] = report["proofs"].items()
    assert report["findings"][0]["passes"] == [name]
    assert counts["refuted"] == report["results"]["mismatch"] and counts["proved"]
    assert "found by proof" in text and f"{name}: {counts['proved']} proved" in text
    assert "Found by proof" in (folder / "junit.xml").read_text()


def test_threads_and_stops_change_no_proof(run, whole):
    run("stopped", 1, 1)
    assert contents(run("stopped", 8, 2)[1]) == contents(whole[1])
