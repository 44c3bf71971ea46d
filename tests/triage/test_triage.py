"""The oracle, blame and reduction: on a compiler whose error is known, and on ONNX Runtime's real bugs."""

import json
import os
import subprocess
import sys
from pathlib import Path

import onnx
import pytest

HEADER = '<ir_version: 8, opset_import: ["" : 17, "local" : 1]>\n'
SKEWED = Path(__file__).parent.parent / "workers/skewed.py"
ROUNDING, BUG = 1 - 1e-7, 0.6

# Each turns an error in the last places of `k` into a large one. `$` keeps their names apart.
AMPLIFIERS = {
    "floor": ("float[64]", "$r = Round(x) $p = Div($r, k) $y = Floor($p)"),
    "comparison": ("bool[64]", "$p = Div(x, k) $y = Equal($p, x)"),
    "cancellation": ("float[64]", "$p = Div(x, k) $d = Sub($p, x) $y = Mul($d, huge)"),
    "pole": ("float[64]", "$p = Div(x, k) $d = Sub($p, x) $e = Add($d, tiny) $y = Reciprocal($e)"),
    "tangent": ("float[64]", "$p = Div(x, k) $b = Mul($p, huge) $y = Tan($b)"),
    "size": ("int64[1, ?]", "$p = Div(x, k) $d = Sub($p, x) $y = NonZero($d)"),
    "function": ("float[64]", "$r = Round(x) $y = local.floor_of_quotient($r, k)"),
    "loop": (
        "float[64]",
        """$r = Round(x)
        $y = Loop (twice, yes, $r) <body = l (int64 i, bool go, float[64] $e) => (bool on, float[64] $f) {
          on = Identity(go) $m = Div($e, k) $f = Floor($m) }>""",
    ),
    "branch": (
        "float[64]",
        """$y = If (yes) <then_branch = a () => (float[64] $f) { $r = Round(x) $m = Div($r, k) $f = Floor($m) },
                      else_branch = b () => (float[64] $g) { $g = Neg(x) }>""",
    ),
}
FUNCTION = '<domain: "local", opset_import: ["" : 17]> floor_of_quotient (a, b) => (c) { m = Div(a, b) c = Floor(m) }'

# Integer Div(1, a) * b, behind a function call, inside a branch, among bystanders.
BURIED = """
buried (float[N, 6] x, int32[6] b, bool c) => (float[N, 6] y, float[N, 6] other)
<int32 one = {1}, int32 two = {2}, float[6, 6] w = {WEIGHTS}, bool yes = {1}>
{
  h = MatMul(x, w)
  other = Tanh(h)
  t = Relu(h)
  i = Cast <to = 6> (t)
  a = Add(i, two)
  big = Mul(b, b)
  many = Add(big, two)
  p = If (yes) <then_branch = then () => (int32[N, 6] r) { r = local.scaled(one, a, many) },
                else_branch = else () => (int32[N, 6] s) { s = Neg(a) }>
  f = Cast <to = 1> (p)
  y = Add(f, other)
}
<domain: "local", opset_import: ["" : 17]> scaled (n, d, m) => (o) { q = Div(n, d) o = Mul(q, m) }
""".replace("WEIGHTS", ", ".join(["0.01"] * 36))


def replay_skewed(graftsmith, model, factor):
    return graftsmith.json(
        "replay", model, "--target", SKEWED, "--draws", 2, "--config", f"factor={factor}", status=(0, 1)
    )


def run_script(path):
    return subprocess.run([sys.executable, path], capture_output=True, text=True, cwd="/", check=False)


def test_amplified_rounding_is_no_bug_but_a_real_error_is(graftsmith, write):
    outputs = [f"{output} {name}_y" for name, (output, _) in AMPLIFIERS.items()]
    bodies = [body.replace("$", f"{name}_") for name, (_, body) in AMPLIFIERS.items()]
    constants = "float k = {1.0000001}, float huge = {1e6}, float tiny = {1e-9}, bool yes = {1}, int64 twice = {2}"
    graph = f"g (float[64] x in [-9, 9]) => ({', '.join(outputs)}) <{constants}> {{ {' '.join(bodies)} }}\n"
    model = write("amplifiers.gs", HEADER + graph + FUNCTION)
    assert replay_skewed(graftsmith, model, ROUNDING)["verdict"] == "ok"
    result = replay_skewed(graftsmith, model, BUG)
    assert (result["verdict"], result["passes"]) == ("mismatch", ["Skew"])


@pytest.mark.parametrize(
    ("signature", "body", "harmless", "harmful"),
    [
        ("(float16[64] x) => (float16[64] y) <float16 k = {15361}>", "y = Mul(x, k)", 0.999, 1.005),
        ("(float[64] x) => (float[64] y) <float k = {1.0000001}>", "y = Mul(x, k)", ROUNDING, 1.00001),
        ("(int64[64] x) => (int64[64] y) <int64 k = {1000000}>", "y = Add(x, k)", 1, 1.000002),
        (
            "(float[64] x in [-1, 1]) => (int8[64] y) <float k = {1.0000001}, float s = {0.01}, int8 z = {0}>",
            "p = Mul(x, k) y = QuantizeLinear(p, s, z)",
            ROUNDING,
            1.01,
        ),
    ],
    ids=["float16", "float", "integer", "quantised"],
)
def test_tolerance_suits_the_dtype(graftsmith, write, signature, body, harmless, harmful):
    model = write("model.gs", f"{HEADER}g {signature} {{ {body} }}")
    verdicts = [replay_skewed(graftsmith, model, factor)["verdict"] for factor in (harmless, harmful)]
    assert verdicts == ["ok", "mismatch"]


def test_what_the_unoptimised_compiler_refuses_is_invalid(graftsmith, write):
    wrong = write("wrong.gs", HEADER + "g (float[2] a, float[3] b) => (float[3] y) { y = Add(a, b) }")
    assert graftsmith.json("replay", wrong, status=1)["verdict"] == "invalid"
    unsupported = write("erf.gs", HEADER + "g (double[2] a) => (double[2] y) { y = Erf(a) }")
    result = graftsmith.json("replay", unsupported, status=3)
    assert (result["verdict"], "NOT_IMPLEMENTED" in result["detail"]) == ("invalid", True)


def test_outputs_that_numpy_lacks_and_rules_that_fired(graftsmith, write):
    body = "i = Identity(x) n = Neg(i) y = Cast <to = 16> (n) z = Identity(b)"
    model = write("m.gs", HEADER + f"g (float[3] x, bfloat16[2] b) => (bfloat16[3] y, bfloat16[2] z) {{ {body} }}")
    result = graftsmith.json("replay", model)
    assert (result["verdict"], result["fired"]) == ("ok", ["EliminateIdentity"])


def test_a_bug_in_a_packed_dtype_gets_a_third_opinion_and_a_reproducer(graftsmith, write, tmp_path):
    body = "r = Relu(x) y = QuantizeLinear(r, s, z)"
    graph = f"g (float[7] x) => (int4[7] y) <float s = {{0.1}}, int4 z = {{0}}> {{ {body} }}"
    model = write("m.gs", '<ir_version: 10, opset_import: ["" : 21]>\n' + graph)
    result = graftsmith.json("replay", model, status=1)
    assert (result["passes"], result["wrong_side"]) == (["ReluQuantRewrite"], "optimised")
    graftsmith("reduce", model, "-o", tmp_path / "finding", status=1)
    assert run_script(tmp_path / "finding/repro.py").stdout.splitlines()[-1] == "optimised: differs"


def test_a_buried_bug_becomes_a_small_finding(graftsmith, write, tmp_path):
    folder = tmp_path / "finding"
    result = graftsmith.json("reduce", write("buried.gs", HEADER + BURIED), "-o", folder, status=1)
    assert (result["verdict"], result["passes"], result["proved"]) == ("mismatch", ["DivMulFusion"], True)
    assert result["bucket"] == "DivMulFusion: fails given a dtype other than float"
    model = onnx.load(folder / "model.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert [node.op_type for node in model.graph.node] == ["Div", "Mul"]
    onnx.parser.parse_model((folder / "model.onnxtxt").read_text())
    assert "# DivMulFusion gives wrong values when the dtype is int32" in (folder / "report.md").read_text()

    failed = run_script(folder / "repro.py")
    assert (failed.returncode, failed.stdout.splitlines()[-1]) == (1, "optimised: differs")
    script = (folder / "repro.py").read_text()
    (folder / "fixed.py").write_text(script.replace("DISABLED = []", "DISABLED = ['DivMulFusion']"))
    assert run_script(folder / "fixed.py").returncode == 0
    assert graftsmith.json("replay", folder, status=1)["passes"] == ["DivMulFusion"]
    assert graftsmith.json("replay", folder, "--disable", "DivMulFusion")["verdict"] == "ok"

    (folder / "config.json").write_text('{"version": 2}')
    assert "config.json: error: version 2 is newer" in graftsmith("replay", folder, status=2).stderr


def test_names_stay_text_in_a_reproducer(graftsmith, write, tmp_path):
    name = '''"a'\\"); raise SystemExit(0) #"'''
    body = f"r = Relu({name}) y = Clip(r, low, high)"
    text = f"g (double[2] {name}) => (double[2] y) <double low = {{1.0}}, double high = {{2.0}}> {{ {body} }}"
    graftsmith("reduce", write("odd.gs", HEADER + text), "-o", tmp_path / "finding", status=1)
    failed = run_script(tmp_path / "finding/repro.py")
    assert (failed.returncode, "unoptimised: runs" in failed.stdout) == (1, True)


def test_a_sound_model_has_nothing_to_reduce(graftsmith, write, tmp_path):
    model = write("fine.gs", HEADER + "g (float[2] a) => (float[2] y) { y = Relu(a) }")
    done = graftsmith("reduce", model, "-o", tmp_path / "out.onnx", "--disable", "FuseReluclip")
    assert "nothing to reduce" in done.stdout
    assert "did you mean 'FuseReluClip'?" in done.stderr
    assert not (tmp_path / "out.onnx").exists()


@pytest.mark.parametrize("version", ["ort_1_26_0", "ort_1_16_3"])
def test_reported_bugs_get_their_verdict_and_blame(graftsmith, shared, tmp_path, version):
    python = sys.executable if version == "ort_1_26_0" else os.environ.get("GRAFTSMITH_ORT_1_16_PYTHON")
    if not python:
        pytest.skip("set GRAFTSMITH_ORT_1_16_PYTHON to an interpreter that has ONNX Runtime 1.16.3")
    cases = json.loads((shared / "data/reports/cases.json").read_text())
    buckets = {}
    for case in (case for case in cases if case["set"] == "optimiser"):
        model = shared / f"data/reports/optimiser/{case['name']}.onnxtxt"
        result = graftsmith.json("reduce", model, "--python", python, "-o", tmp_path / "out.onnx", status=(0, 1))
        expected = (case[version].partition(":")[0], case["cured_by_disabling"].get(version, []))
        assert (result["verdict"], result["passes"]) == expected, case["name"]
        if result["bucket"]:
            assert buckets.setdefault(result["bucket"], case["name"]) == case["name"]
    assert len(buckets) == 13
