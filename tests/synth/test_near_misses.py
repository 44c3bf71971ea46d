"""Near misses are valid, come in every kind, and reach the bugs that sit next to a pattern."""

import json
import re

import onnx

PATTERNS = """
pattern scaled_mean (T[B..., C] x, const T[C] gain, const T two = 2) => (y)
  triggers onnxruntime.SimplifiedLayerNormFusion
  require C != 5
  when T == float && single_use(square)
  when opset >= 12
{
  square = Pow(x, two)
  mean = ReduceMean <axes = [-1]> (square)
  spread = Sub(x, mean)
  scaled = Mul(spread, gain)
  y = Clip(scaled)
} becomes {
  y = Mul(x, x)
}

pattern negated_twice (T[S...] x) => (T[S...] y)
{
  once = Neg(x)
  y = Neg(once)
} becomes {
  y = Identity(x)
}
"""


def batch(graftsmith, write, tmp_path, patterns, count):
    folder = tmp_path / "batch"
    graftsmith("gen", "-n", count, "--near-misses", 1, "--patterns", write("p.gs", patterns), "-o", folder)
    return folder, [json.loads(line) for line in (folder / "manifest.jsonl").read_text().splitlines()]


def test_every_documented_kind_occurs_and_is_valid(graftsmith, write, tmp_path, root):
    folder, tests = batch(graftsmith, write, tmp_path, PATTERNS, 500)
    kinds = {graft["near_miss"].split(":")[0] for test in tests for graft in test["grafts"]}
    assert kinds == set(
        re.findall(r"^\| `([a-z ]+)` \|", (root / "docs/reference/near-misses.md").read_text(), re.MULTILINE)
    )
    for test in tests:
        onnx.checker.check_model(folder / test["model"], full_check=True)


def test_a_require_is_never_broken(graftsmith, write, tmp_path):
    pattern = "pattern p (float[N, C] x, const float[K] w) => (y)\n  require K == 7\n{ y = Mul(x, w) }\n"
    folder, tests = batch(graftsmith, write, tmp_path, pattern, 150)
    weights = [t for test in tests for t in onnx.load(folder / test["model"]).graph.initializer if t.name == "g0_w"]
    assert len(weights) > 50
    assert all(7 in t.dims for t in weights)


def test_an_integer_near_miss_exposes_a_fusion_that_forgot_integers(graftsmith, write, tmp_path):
    pattern = """
pattern reciprocal_times (float[S...] a, float[S...] b, const float one = 1) => (y)
  triggers onnxruntime.DivMulFusion
  when single_use(q)
{ q = Div(one, a)  y = Mul(q, b) }
"""
    folder = tmp_path / "campaign"
    graftsmith("run", "-n", 300, "--near-misses", 1, "--patterns", write("p.gs", pattern), "-o", folder, status=1)
    findings = [
        f for f in graftsmith.json("report", folder, status=(0, 1))["findings"] if f["passes"] == ["DivMulFusion"]
    ]
    dtypes = {onnx.load(folder / f["model"]).graph.output[0].type.tensor_type.elem_type for f in findings}
    assert any(onnx.helper.tensor_dtype_to_np_dtype(dtype).kind in "iu" for dtype in dtypes)
