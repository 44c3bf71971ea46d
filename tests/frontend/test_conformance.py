"""Graftsmith and ONNX's checker agree on which functions, calls, imports and tensors are valid."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

from helpers.models import DENSE, HEADER

CALLING = """<ir_version: 10, opset_import: ["" : 17, "local" : 1]>
g (float[2] x) => (float[2] y) { y, z = local.F <alpha = 0.5> (x, x) }
<domain: "local", opset_import: ["" : 17]>
F <alpha> (a, b) => (c, d) { c = LeakyRelu <alpha: float = @alpha> (a) d = Add(a, b) }
"""
FUNCTION_HEADER = '<domain: "local", opset_import: ["" : 17]>'


def calling(old, new):
    assert old in CALLING
    return onnx.parser.parse_model(CALLING.replace(old, new))


def with_function(body, header=FUNCTION_HEADER):
    """One that nothing calls."""
    return onnx.parser.parse_model(f"{CALLING}{header}\nG (a) => (b) {{ {body} }}")


def with_weight(dims=(2,), data_type=TensorProto.FLOAT, **fields):
    model = onnx.parser.parse_model(DENSE)
    model.graph.initializer.append(TensorProto(name="v", dims=dims, data_type=data_type, **fields))
    return model


def with_sparse(values, indices, dims):
    model = onnx.parser.parse_model(DENSE)
    parts = numpy_helper.from_array(np.float32(values), "s"), numpy_helper.from_array(indices)
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, dims))
    return model


def with_alpha(**fields):
    model = onnx.parser.parse_model(HEADER + "g (float x) => (float y) { y = Elu(x) }")
    model.graph.node[0].attribute.append(onnx.AttributeProto(name="alpha", **fields))
    return model


def with_default(declared):
    return onnx.parser.parse_model(DENSE.replace("float[N, 2] x", f"float[N, 2] x, {declared} w"))


def external_and_inline():
    model = with_weight(float_data=[1, 2], data_location=TensorProto.EXTERNAL)
    model.graph.initializer[-1].external_data.add(key="location", value="v.bin")
    return model


FLOAT, EIGHT = onnx.AttributeProto.FLOAT, bytes(8)
# Each with the exit status of `infer`, and its cause.
INVALID = {
    "function without imports": (
        calling(', opset_import: ["" : 17]>\nF', ">\nF"),
        1,
        "function 'F' has no opset_import",
    ),
    "idle function without imports": (with_function("b = Abs(a)", '<domain: "local">'), 1, "'G' has no opset_import"),
    "function at another opset": (calling('["" : 17]>\nF', '["" : 13]>\nF'), 1, "opset 13, where the operator differs"),
    "two functions at odds": (
        onnx.parser.parse_model(
            CALLING
            + "".join(
                f'<domain: "local", opset_import: ["ai.onnx.ml" : {version}]>\n'
                f"G{version} (a) => (b) {{ b = ai.onnx.ml.LabelEncoder(a) }}\n"
                for version in (2, 4)
            )
        ),
        1,
        "opset 4, where the operator differs",
    ),
    "idle function with too many inputs": (with_function("b = Abs(a, a)"), 1, "takes at most 1 input"),
    "idle function with a wrong attribute": (with_function("b = Abs <k = 1> (a)"), 1, "no attribute 'k'"),
    "idle function with a later operator": (with_function("b = Mish(a)"), 1, "does not exist at opset 17"),
    "idle function with an undeclared reference": (
        with_function("b = Elu <alpha: int = @k> (a)"),
        1,
        "'G' declares no attribute 'k'",
    ),
    "an output declared twice": (calling("(c, d) {", "(c, c) {"), 1, "declares the output 'c' twice"),
    "call with fewer outputs": (calling("y, z =", "y ="), 1, "has 1 output, but the function declares 2"),
    "raw and typed data": (with_weight(raw_data=EIGHT, float_data=[1, 2]), 2, "in both float_data and raw_data"),
    "two typed fields": (with_weight(float_data=[1, 2], int64_data=[1, 2]), 2, "in both float_data and int64_data"),
    "the wrong typed field": (with_weight(int64_data=[1, 2]), 2, "has 0 values"),
    "data in an empty tensor": (with_weight([0], int64_data=[1]), 2, "has no elements, but data in int64_data"),
    "raw strings": (with_weight([1], TensorProto.STRING, raw_data=b"a", string_data=[b"a"]), 2, "in both"),
    "external and inline data": (external_and_inline(), 2, "is external, but also has data in float_data"),
    "no dtype": (with_weight(data_type=0, raw_data=EIGHT), 2, "tensor 'v'"),
    "negative dimension": (with_weight([-2], raw_data=EIGHT), 2, "tensor 'v'"),
    "sparse indices out of order": (with_sparse([1, 2], np.int64([2, 1]), [4]), 2, "not in ascending order"),
    "a sparse index twice": (with_sparse([1, 2], np.int64([1, 1]), [4]), 2, "not in ascending order"),
    "sparse indices of int32": (with_sparse([1], np.int32([1]), [4]), 2, "int64"),
    "sparse values of rank 2": (with_sparse([[1]], np.int64([1]), [4]), 2, "rank 1"),
    "a sparse scalar": (with_sparse([1], np.int64([0]), []), 2, "dimensions"),
    "attribute in the wrong field": (with_alpha(type=FLOAT, i=2), 2, "'alpha' is of kind float, but holds"),
    "attribute in two fields": (with_alpha(type=FLOAT, f=2, floats=[1]), 2, "'alpha' is of kind float, but holds"),
    "default of another shape": (with_default("float[1]"), 1, "'w' is declared float[1] but is float[2]"),
    "default of another dtype": (with_default("double[2]"), 1, "'w' is declared double[2] but is float[2]"),
}
# The checker lets these pass, and no runtime does.
UNRUNNABLE = {
    "call with more outputs": (calling("y, z =", "y, z, w ="), 1, "has 3 outputs, but the function declares 2"),
    "call without an input": (calling("(x, x)", "(x)"), 1, "needs at least 2 inputs"),
    "call with an attribute of another kind": (calling("alpha = 0.5", "alpha = [1]"), 1, "must be of kind float"),
}
VALID = {
    "a call": calling("F", "F"),
    "a function at an opset that changes nothing": calling('["" : 17]>\nF', '["" : 16]>\nF'),
    "an output left out by name": calling("y, z =", 'y, "" ='),
    "an attribute left out": calling("<alpha = 0.5>", ""),
    "an idle function": with_function("b = Abs(a)"),
    "empty raw data beside typed data": with_weight(raw_data=b"", float_data=[1, 2]),
    "an empty tensor": with_weight([0]),
    "a sparse tensor": with_sparse([1, 2], np.int64([[0, 1], [1, 0]]), [2, 2]),
    "a default": with_default("float[2]"),
}


def saved(folder, model):
    (folder / "v.bin").write_bytes(EIGHT)
    (folder / "m.onnx").write_bytes(model.SerializeToString())
    return folder / "m.onnx"


@pytest.mark.parametrize("name", INVALID)
def test_what_the_checker_rejects_is_not_proved(graftsmith, tmp_path, name):
    model, status, cause = INVALID[name]
    path = saved(tmp_path, model)
    with pytest.raises((onnx.checker.ValidationError, onnx.shape_inference.InferenceError)):
        onnx.checker.check_model(path, full_check=True)
    assert cause in graftsmith("infer", path, status=status).stderr


@pytest.mark.parametrize("name", UNRUNNABLE)
def test_a_call_that_does_not_suit_its_function_is_refuted(graftsmith, tmp_path, name):
    model, status, cause = UNRUNNABLE[name]
    assert cause in graftsmith("infer", saved(tmp_path, model), status=status).stderr


@pytest.mark.parametrize("name", VALID)
def test_what_the_checker_accepts_is_proved(graftsmith, tmp_path, name):
    path = saved(tmp_path, VALID[name])
    onnx.checker.check_model(path, full_check=True)
    assert graftsmith.json("infer", path)["verdict"] == "proved"


RESHAPE = """<ir_version: %d, opset_import: ["" : 8]>
g (float[6] x, int64[2] shape) => (float[?, ?] y) <int64[2] shape = {2, 3}> { y = Reshape(x, shape) }"""


def test_a_default_proves_no_shape(graftsmith, tmp_path):
    path = saved(tmp_path, onnx.parser.parse_model(RESHAPE % 4))
    feeds = {"x": np.zeros(6, np.float32), "shape": np.int64([3, 2])}
    assert onnxruntime.InferenceSession(path).run(None, feeds)[0].shape == (3, 2)
    assert graftsmith.json("infer", path, status=3)["outputs"][0]["shape"] == [None, None]
    assert "'shape' is also an input" in graftsmith("infer", path, status=3).stderr


def test_before_ir_4_an_initializer_is_a_constant(graftsmith, write):
    assert graftsmith.json("infer", write("m.gs", RESHAPE % 3))["outputs"][0]["shape"] == [2, 3]


def test_a_default_does_not_fix_the_size_of_its_input(graftsmith, write):
    text = HEADER + "g (float[K] w) => (y) <float[2] w = {1, 2}> { y = Abs(w) }"
    assert graftsmith.json("infer", write("m.gs", text))["outputs"][0]["shape"] == ["K"]


@pytest.mark.parametrize("imports", ['"" : 11, "" : 18', '"" : 18, "" : 11', '"ai.onnx" : 11, "" : 18'])
@pytest.mark.parametrize("binary", [False, True])
def test_a_domain_imported_twice_has_its_highest_version(graftsmith, write, tmp_path, imports, binary):
    text = f"<ir_version: 8, opset_import: [{imports}]> g (float[2] x) => (float[2] y) {{ y = Mish(x) }}"
    path = saved(tmp_path, onnx.parser.parse_model(text)) if binary else write("m.gs", text)
    assert graftsmith.json("infer", path)["verdict"] == "proved"


@pytest.mark.parametrize("name", ["?", "*", "-1", "None"])
def test_dimensions_with_a_placeholder_for_a_name_are_unrelated(graftsmith, tmp_path, name):
    model = onnx.parser.parse_model(
        HEADER + "g (float[N, 2] a, float[N, 2] b) => (float[N, 2] y) { y = Concat <axis = 0> (a, b) }"
    )
    assert graftsmith.json("infer", saved(tmp_path, model), status=1)["verdict"] == "refuted"
    for value in (*model.graph.input, *model.graph.output):
        value.type.tensor_type.shape.dim[0].dim_param = name
    assert graftsmith.json("infer", saved(tmp_path, model))["outputs"][0]["shape"] == ["a[0]+b[0]", 2]
