"""The TVM target, on the real compiler."""

import subprocess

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


@pytest.mark.parametrize("weight", ["float w = {3.0}", "float[2] w = {3.0, 1.0}"])
def test_weights_can_be_both_lifted_and_bundled(graftsmith, target, write, weight):
    model = write("m.gs", HEADER + f"g (float[2] x) => (float[2] y) <{weight}> {{ h = Neg(w) y = Mul(x, h) }}")
    config = ["--config", "LiftTransformParams=1", "--config", "BundleModelParams=1"]
    assert graftsmith.json("replay", model, *target, *config, "--draws", 1)["verdict"] == "ok"


@pytest.mark.parametrize(
    ("runs", "fails"),
    [
        ("(int8[S...] x) => (y) { y = Sign(x) }", "(uint8[S...] x) => (y) { y = Sign(x) }"),
        (
            "(float[2, 3] x, float[3] w) => (y) { y = relax.nn.rms_norm <axes = [-1]> (x, w) }",
            "(float[2, 3] x, float[2] w) => (y) { y = relax.nn.rms_norm <axes = [0]> (x, w) }",
        ),
    ],
)
def test_gen_keeps_out_of_what_tvm_cannot_lower(graftsmith, target, write, tmp_path, runs, fails):
    for pattern, status in (runs, 0), (fails, 2):
        files = ["--patterns", write("p.gs", f"pattern p {pattern}"), "--corpus", write("s.gs", SEED)]
        graftsmith("gen", *target, *files, "-n", 1, "-o", tmp_path / "batch", status=status)


@pytest.mark.parametrize(
    ("model", "config", "verdict", "name"),
    [
        ("expand_sum_values", ["--config", "ExpandMatmulOfSum=1"], "mismatch", "ExpandMatmulOfSum"),
        ("fold_tensor_to_shape", [], "error", "FoldConstant"),
        ("plan_memory_branches", [], "crash", "StaticPlanBlockMemory"),
    ],
)
def test_a_live_bug_is_blamed_and_reproduced(graftsmith, target, tvm, root, tmp_path, model, config, verdict, name):
    path = root / f"bugs/tvm/{model}.gs"
    result = graftsmith.json("reduce", path, *target, *config, "-o", f"{tmp_path}/finding/", status=(0, 1))
    assert (result["verdict"], result["passes"]) == (verdict, [name])
    assert "@R.function" in (tmp_path / "finding/repro.py").read_text()
    done = subprocess.run([tvm, "-I", tmp_path / "finding/repro.py"], capture_output=True, text=True)
    assert done.returncode and "unoptimised: runs" in done.stdout
