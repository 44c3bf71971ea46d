"""The values of rewrites: counterexamples, the guards that are named, and the tests that aim at them."""

import json

import numpy as np
import onnx
import pytest

from helpers.batches import checked, run

RELU_CLIP = """
pattern relu_clip (float[2] x, const float lo, const float hi) => (y)
  triggers onnxruntime.FuseReluClip
{ r = Relu(x)  y = Clip(r, lo, hi) } becomes { y = Clip(x, lo, hi) }
"""
NEEDLE = """
pattern needle (int32[N] x, const int32 magic = 123456789) => (y)
{ hit = Equal(x, magic)  y = Cast <to = 6> (hit) } becomes { y = Sub(x, x) }
"""
LACKING = {
    "low(lo) >= 0": RELU_CLIP,
    "is_float(T)": """
        pattern p (T[N] a in [1, 9], T[N] b, const T one = 1) => (y)
        { r = Div(one, a)  y = Mul(r, b) } becomes { y = Div(b, a) }""",
    "shape(y) == shape(x)": """
        pattern p (float[S...] x, const float[U...] one = 1) => (y)
          when size(one) == 1
        { y = Mul(x, one) } becomes { y = Identity(x) }""",
    "axis in [-1, rank(x) - 1]": """
        pattern p <int axis> (float[S..., 2] x) => (y)
          when opset >= 13
        { y = Softmax <axis = @axis> (x) } becomes { y = Softmax(x) }""",
    "alpha == 1": """
        pattern p <float alpha = 1.0> (float[M, K] a, float[K, N] b) => (y)
        { y = Gemm <alpha = @alpha> (a, b) } becomes { y = MatMul(a, b) }""",
    "alpha <= 1": """
        pattern p <float alpha = 0.1> (float[2] x) => (y)
        { y = LeakyRelu <alpha = @alpha> (x) } becomes (const float k = alpha) { s = Mul(x, k)  y = Max(x, s) }""",
    "values(lo)[0] <= values(hi)[0]": """
        pattern p (float[2] x, const float lo, const float hi) => (y)
          when opset >= 12
        { m = Min(x, hi)  y = Max(m, lo) } becomes { y = Clip(x, lo, hi) }""",
    "low(x) >= 0": """
        pattern p (float[N] x) => (y)
        { y = Abs(x) } becomes { y = Identity(x) }""",
}


@pytest.mark.parametrize("guard", LACKING)
def test_the_missing_guard_is_named_and_mends_the_rewrite(graftsmith, write, guard):
    (entry,) = graftsmith.json("check", write("p.gs", LACKING[guard]), status=1)["patterns"]
    assert entry["guards"][0] == guard
    head, brace, body = LACKING[guard].partition("{")
    (mended,) = graftsmith.json("check", write("q.gs", f"{head} when {guard} {brace}{body}"))["patterns"]
    assert mended["values"] == "proved"


@pytest.mark.parametrize("name", ["swapped_operands", "dropped_relu", "square_transpose", "fold_drops_shift"])
def test_a_counterexample_parts_the_two_sides_on_a_runtime(graftsmith, root, tmp_path, name):
    path = root / f"tests/verdicts/refuted/{name}.gs"
    done = graftsmith.json("check", path, "--opset", 17, "-o", tmp_path / "out", status=1)
    example = done["patterns"][0]["counterexample"]
    (folder,) = tmp_path.glob("out/*/counterexample")
    tensors = map(onnx.load_tensor, folder.glob("test_data_set_0/input_*.pb"))
    feeds = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors}
    index = tuple(example["index"])
    before, after = (run(onnx.load(folder / f"{side}.onnx"), feeds)["y"][index] for side in ("before", "after"))
    assert abs(before - after) > 1e-3
    assert [before, after] == pytest.approx([float(example["before"]), float(example["after"])], rel=1e-4)


def test_types_only_leaves_values_out_and_says_so(graftsmith, write):
    (entry,) = graftsmith.json("check", write("p.gs", RELU_CLIP), "--types-only")["patterns"]
    assert (entry["verdict"], entry["values"]) == ("proved", None)
    assert entry["bounds"].endswith("; types only")


def test_an_approximation_is_never_called_proved(graftsmith, write):
    path = write("p.gs", "pattern p (float[N] x) => (y) { y = Sin(x) } becomes approximately { y = Identity(x) }")
    output = graftsmith("check", path).stdout
    assert output.startswith("approximate pattern p")
    assert output.endswith("0 proved, 0 refuted, 0 undecided, 1 approximate\n")
    assert graftsmith.json("check", path)["verdict"] == "approximate"


def test_an_operator_without_a_formula_is_undecided(graftsmith, write):
    text = """
    rule my.Op since 1 (float[N] x) => (float[N] y)
    pattern p (float[N] x) => (y) { y = my.Op(x) } becomes { y = Identity(x) }
    """
    (entry,) = graftsmith.json("check", write("p.gs", text), status=3)["patterns"]
    assert (entry["types"], entry["values"]) == ("proved", "undecided")
    assert "Op" in entry["reason"]


def batch_of(graftsmith, write, tmp_path, text):
    graftsmith("gen", "--patterns", write("p.gs", text), "-n", 12, "--near-misses", 0, "-o", tmp_path / "batch")
    return list(checked(tmp_path / "batch"))


def test_gen_aims_at_one_input_in_four_billion(graftsmith, write, tmp_path):
    batch_of(graftsmith, write, tmp_path, NEEDLE)
    inputs = map(onnx.load_tensor, tmp_path.glob("batch/*/test_data_set_0/input_*.pb"))
    assert any(np.any(onnx.numpy_helper.to_array(tensor) == 123456789) for tensor in inputs)


def test_gen_aims_at_the_one_size_that_breaks_the_types(graftsmith, write, tmp_path):
    text = """
    pattern cut (float[N] x) => (y) { y = Relu(x) }
    becomes (const int64[1] start = 0, const int64[1] end = 999) { r = Relu(x)  y = Slice(r, start, end) }
    """
    models = (
        model for _, model, _ in batch_of(graftsmith, write, tmp_path, text.replace("{ y", "when opset >= 13 { y"))
    )
    inferred = (onnx.shape_inference.infer_shapes(model, data_prop=True).graph.value_info for model in models)
    assert [1000] in [[dim.dim_value for dim in v.type.tensor_type.shape.dim] for values in inferred for v in values]


def test_examples_are_written_with_their_ranges(graftsmith, write, tmp_path):
    path = write("p.gs", "pattern p (float[N] x in [1, 2]) => (y) { y = Abs(x) } becomes { y = Identity(x) }")
    graftsmith("check", path, "-o", tmp_path / "out", "--examples", 2)
    written = [json.loads(path.read_text())["ranges"] for path in tmp_path.glob("out/p/*/instance.json")]
    assert written == [{"x": [1, 2]}] * 2
