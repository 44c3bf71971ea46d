"""The TVM target, on the real compiler."""

import pytest

HEADER = '<ir_version: 8, opset_import: ["" : 18]>\n'
SEED = HEADER + "seed (float[2, 3, 4] x) => (float[2, 3, 4] y) { h = Neg(x) y = Abs(h) }"


@pytest.fixture
def target(tvm):
    return ["--target", "tvm", "--python", tvm]


def test_short_campaign(graftsmith, target, write, tmp_path):
    options = ["--corpus", write("seed.gs", SEED), "--near-misses", 0, "--threads", 1, "--search", "random"]
    graftsmith("run", *target, *options, "-n", 12, "-o", tmp_path / "campaign", status=(0, 1))
    report = graftsmith.json("report", tmp_path / "campaign")
    assert (report["tests"], report["valid"]) == (12, 12)
    assert report["passes"]["LegalizeOps"] == 12


def test_the_passes_over_several_functions_fire(graftsmith, target, root):
    library = root / "patterns/tvm/functions.gs"
    rows = graftsmith.json("check", library, *target, "--instances", 1)["target"]["patterns"]
    assert rows
    assert [row["name"] for row in rows if row["status"] != "fires"] == []


def test_a_pass_that_is_switched_off_does_not_fire(graftsmith, target, write):
    model = write("seed.gs", SEED)
    assert "FuseOps" in graftsmith.json("replay", model, *target, "--draws", 1)["fired"]
    assert "FuseOps" not in graftsmith.json("replay", model, *target, "--draws", 1, "--disable", "FuseOps")["fired"]


def test_what_tvm_lacks_is_no_finding(graftsmith, target, write):
    model = write("m.gs", HEADER + "g (float[3, 3] a) => (float y) { y = Det(a) }")
    assert graftsmith.json("replay", model, *target, status=3)["verdict"] == "invalid"
