"""The built-in rules, through `infer`: the cases of tests/data/operators, and the elements that `value` computes."""

import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

CASES = Path(__file__).resolve().parent.parent / "data/operators"
NAMED_SIZE = 6


def cases(name):
    lines = (CASES / name).read_text().replace("\n ", "").splitlines()
    for line in lines:
        if line and not line.startswith("#"):
            opset, inputs, rest, expected = re.fullmatch(r"(\d+) (\(.*?\)) (.*) => (.*)", line).groups()
            operator = re.search(r"\by[, \w]* = ([.\w]+)", rest)[1]
            yield pytest.param(opset, inputs, rest, expected, id=f"{operator}-{opset}")


def model_text(opset, inputs, outputs, rest):
    return f'<ir_version: 10, opset_import: ["" : {opset}, "com.microsoft" : 1]>\ng {inputs} => ({outputs}) {rest}'


def run(text):
    """The outputs of an unoptimised run on ones."""
    model = onnx.parser.parse_model(text)
    feeds = {}
    for value in model.graph.input:
        tensor = value.type.tensor_type
        shape = [NAMED_SIZE if dim.dim_param else dim.dim_value for dim in tensor.shape.dim]
        feeds[value.name] = np.ones(shape, onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def at_named_size(dim):
    return eval(re.sub(r"[A-Z]", str(NAMED_SIZE), dim))


@pytest.mark.parametrize(("opset", "inputs", "rest", "expected"), list(cases("valid.txt")))
def test_valid_graph_has_the_type(graftsmith, write, opset, inputs, rest, expected):
    dtype, dims, spec_only = re.fullmatch(r"(\w+)\[(.*)\]( \(spec\))?", expected).groups()
    dims = dims.split(",") if dims else []
    text = model_text(opset, inputs, f"{dtype}[] y", rest)
    [output] = graftsmith.json("infer", write("case.gs", text), status=(0, 3) if "?" in dims else 0)["outputs"]
    assert ["?" if dim is None else str(dim) for dim in output["shape"]] == dims
    if not spec_only:
        [real] = run(text)
        assert all(dim == "?" or at_named_size(dim) == size for dim, size in zip(dims, real.shape, strict=True))


@pytest.mark.parametrize(("opset", "inputs", "rest", "cause"), list(cases("invalid.txt")))
def test_invalid_graph_is_refuted(graftsmith, write, opset, inputs, rest, cause):
    text = model_text(opset, inputs, "float[] y", rest)
    column = text.splitlines()[1].index(re.search(r"\by(, \w+)* = ", rest)[0]) + 1
    errors = graftsmith("infer", write("case.gs", text), status=1).stderr
    assert cause in errors
    assert int(re.search(r"case\.gs:2:(\d+): error:", errors)[1]) >= column


CONSTANTS = """<int64[2,3] m = {7, -8, 9, -1, 0, 5}, int64[3] v = {2, -3, 4}, int64[2,1] c = {-2, 3},
  int64[2,2,2] t = {1, 2, 3, 4, 5, 6, 7, 8}, float[3] f = {2.5, -7.75, 16777216}, float[3] h = {0.1, 0.3, 1},
  int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] back = {-1}, int64[1] far = {-99},
  int64[2] order = {2, -3}, int64[2] twice = {2, 2}, int64[3] grown = {2, 1, 3}, int64[2] big = {300, 4294967301},
  int64 start = {9}, int64 limit = {-2}, int64 delta = {-3}, int64 shift = {100000000}>"""

COMPUTATIONS = [
    *(f"y = {op}(m, {other})" for op in ("Add", "Sub", "Mul", "Div", "Mod", "Max", "Min") for other in "vc"),
    *(f"y = {op}(m, v)" for op in ("Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual")),
    *(f"y = {op}(m)" for op in ("Abs", "Neg", "Sign", "Transpose", "NonZero", "Shape", "Size", "Flatten", "Identity")),
    *(f"p = Less(m, v) q = Less(m, c) y = {op}(p, q)" for op in ("And", "Or", "Xor")),
    *(f"y = {op}(t, one)" for op in ("ReduceSum", "ReduceProd", "ReduceMax", "ReduceMin")),
    *(f"y = Cast <to = {dtype}> (big)" for dtype in (2, 3, 5, 6, 9, 12)),
    *(f"y = {op}(f)" for op in ("Floor", "Ceil", "Relu", "Identity")),
    *(f"y = {op}(f, h)" for op in ("Add", "Sub", "Mul", "Div", "Min")),
    "y = Mod <fmod = 1> (m, v)",
    "y = Pow(m, two)",
    "y = Clip(m, delta, start)",
    "p = Abs(f) y = Sqrt(p)",
    "y = Reciprocal(h)",
    "p = Less(m, v) q = Not(p) y = Where(q, c, v)",
    "y = Transpose <perm = [1, 2, 0]> (t)",
    "y = Gather <axis = 1> (m, order)",
    "y = GatherElements(v, order)",
    "y = Slice(m, back, far, one, back)",
    "y = Slice(t, one, two, back)",
    "p = Reshape(m, grown) y = Squeeze(p)",
    "y = Concat <axis = 1> (m, c, m)",
    "y = Concat <axis = 0> (v, order)",
    "p, y = Split <axis = 1, num_outputs = 2> (m)",
    "y = Expand(c, grown)",
    "y = Tile(m, twice)",
    "y = Range(start, limit, delta)",
    "y = ConstantOfShape <value = int64[1] {7}> (twice)",
    "y = Constant <value_ints = [3, -4]> ()",
    "y = CastLike(f, m)",
]


@pytest.mark.parametrize("nodes", COMPUTATIONS)
def test_computed_elements_are_those_of_a_run(graftsmith, write, nodes):
    """The elements, made positive, become the dimensions of a tensor that is never built."""
    elements = f"{nodes} whole = Cast <to = 7> (y) flat = Reshape(whole, back) dims = Add(flat, shift)"
    [real] = run(model_text(18, "()", "int64[] dims", f"{CONSTANTS} {{ {elements} }}"))
    text = model_text(18, "()", "float[] z", f"{CONSTANTS} {{ {elements} z = ConstantOfShape(dims) }}")
    assert graftsmith.json("infer", write("case.gs", text))["outputs"][0]["shape"] == real.tolist()
