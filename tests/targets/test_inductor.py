"""The Inductor target, on the real compiler. A compilation takes seconds, so the models are few and small."""

import json
import os
import subprocess
from pathlib import Path

import pytest

HEADER = '<ir_version: 8, opset_import: ["" : 18]>\n'
SEED = HEADER + "seed (float[3, 4] x) => (float[3, 4] y) { h = Neg(x) y = Abs(h) }"
ADDMM = """
pattern matmul_add (float[M, K] a, float[K, N] b, float[M, N] c) => (y)
  triggers inductor.addmm
  when single_use(p) && K > 1 && M > 1 && N > 1
{ p = MatMul(a, b)  y = Add(p, c) }
"""


@pytest.fixture
def target(inductor):
    return ["--target", "inductor", "--python", inductor]


def test_short_campaign(graftsmith, target, write, tmp_path):
    files = ["--corpus", write("seed.gs", SEED), "--patterns", write("lib.gs", ADDMM)]
    options = ["--near-misses", 0, "--threads", 1, "--search", "random"]
    report = graftsmith.json("run", *target, *files, *options, "-n", 1, "-o", tmp_path / "campaign")
    assert report["results"] == {"ok": 1}
    assert report["passes"]["addmm"] == report["passes"]["codegen"] == 1


@pytest.mark.parametrize("usages", ["backward=1 inputs=transposed", "dynamic=1 mutation=operands inputs=aliased"])
def test_a_model_compiles_and_agrees_in_each_usage(graftsmith, target, write, usages):
    body = "g (float[N, 8] a, float[N, 8] b) => (y, z) { p = Mul(a, b) y = Tanh(p) z = Neg(y) }"
    config = [word for usage in usages.split() for word in ("--config", usage)]
    result = graftsmith.json("replay", write("m.gs", HEADER + body), *target, *config, "--draws", 1)
    assert result["verdict"] == "ok" and "codegen" in result["fired"]


def test_a_guard_on_a_value_makes_another_compilation_and_no_finding(graftsmith, target, write):
    """Dynamo takes a double scalar for a number, and guards against its being NaN."""
    model = write("m.gs", HEADER + "g (double[3] a, double b) => (y) { y = Clip(a, b) }")
    assert graftsmith.json("replay", model, *target, "--draws", 1)["verdict"] == "ok"


def test_a_pass_that_is_switched_off_does_not_fire(graftsmith, target, write):
    model = write("m.gs", HEADER + "g (float[3, 3] a, float[3, 3] b) => (y) { p = MatMul(a, b) y = Add(p, a) }")
    assert "addmm" in graftsmith.json("replay", model, *target, "--draws", 1)["fired"]
    assert "addmm" not in graftsmith.json("replay", model, *target, "--draws", 1, "--disable", "addmm")["fired"]


def test_the_translation_agrees_with_the_node_tests_of_onnx(inductor, root):
    command = [inductor, "-B", Path(__file__).with_name("inductor_node_cases.py")]
    environment = os.environ | {"PYTHONPATH": str(root / "python")}
    cases = json.loads(subprocess.check_output(command, env=environment))["cases"]
    assert {name: outcome for name, outcome in cases.items() if outcome not in ("agrees", "unsupported")} == {}
    assert list(cases.values()).count("agrees") >= 500


def test_a_rounding_in_bfloat16_is_no_finding_after_a_cast_to_float(graftsmith, target, write):
    body = """g (float[8, 8] a, float[8, 8] b) => (float[8, 8] y)
    { c = Cast <to = 16> (a)  d = Cast <to = 16> (b)  p = MatMul(c, d)  s = Add(p, c)  y = Cast <to = 1> (s) }"""
    result = graftsmith.json("replay", write("m.gs", HEADER + body), *target, "--draws", 1)
    assert result["verdict"] == "ok" and "addmm" in result["fired"]
