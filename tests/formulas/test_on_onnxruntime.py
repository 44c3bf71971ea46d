"""The bounds hold what ONNX Runtime's kernels give, one node at a time, on inputs that are hard to round."""

import collections
import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from onnx import helper
from onnxruntime.capi import onnxruntime_pybind11_state as errors

from helpers.cases import stored_inputs, write_case

NODE_TESTS = Path(onnx.__file__).parent / "backend/test/data/node"
REFUSALS = (errors.Fail, errors.NotImplemented, errors.InvalidGraph, errors.InvalidArgument, errors.RuntimeException)
# Their float inputs after the first are scales or settings.
TAKE_SETTINGS = (
    "Dropout",
    "Q",
    "Dequantize",
    "DynamicQuantizeMatMul",
    "MatMulIntegerToFloat",
    "Resize",
    "Upsample",
)


def session(model):
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return ort.InferenceSession(model.SerializeToString(), options)


def spread(random, shape):
    return random.standard_normal(shape) * 10 ** random.uniform(-3, 2, shape)


def ties(random, shape):
    return random.integers(-6, 7, shape) / 2


def variants(node, inputs, random):
    yield inputs
    # ONNX Runtime does not truncate the float indices of OneHot, as the specification asks.
    varied = 0 if node.op_type in ("OneHot", "Range") else 1 if node.op_type.startswith(TAKE_SETTINGS) else len(inputs)
    for draw in (spread, ties):
        yield [
            np.asarray(draw(random, x.shape), x.dtype) if x.dtype.kind == "f" and position < varied else x
            for position, x in enumerate(inputs)
        ]


def node_case(folder, model, node, values, random):
    """`values` has the node's inputs."""
    names = list(dict.fromkeys(filter(None, node.input)))
    # With 7 bits, the products of uint8 and int8 do not saturate on processors without VNNI.
    inputs = [np.asarray(values[name] // 2) if values[name].dtype == np.int8 else values[name] for name in names]
    types = [helper.np_dtype_to_tensor_dtype(x.dtype) for x in inputs]
    declared = map(helper.make_tensor_value_info, names, types, (x.shape for x in inputs))
    graph = helper.make_graph([node], "g", list(declared), [onnx.ValueInfoProto(name=y) for y in node.output if y])
    single = helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
    runner = session(single)
    data_sets = [(xs, runner.run(None, dict(zip(names, xs, strict=True)))) for xs in variants(node, inputs, random)]
    return write_case(folder, single, *data_sets)


def assert_within_bounds(records, least):
    assert [r for r in records if r.get("outside") or r.get("invalid") or "mistake" in r.get("reason", "")] == []
    judged = {Path(r["folder"]).parent.name.split("-")[0] for r in records if r.get("elements") and not r["vague"]}
    assert len(judged) >= least, sorted(judged)


def is_plain(value):
    return value.type.tensor_type.elem_type in (1, 2, 3, 6, 7, 9, 10, 11)


def test_standard_operators(judge, tmp_path):
    random, seen = np.random.default_rng(0), collections.Counter()
    for folder in sorted(NODE_TESTS.iterdir()):
        if "expanded" in folder.name:
            continue
        model = onnx.load(folder / "model.onnx")
        node, graph = model.graph.node[0], model.graph
        if len(graph.node) > 1 or seen[node.op_type] == 3 or not all(map(is_plain, [*graph.input, *graph.output])):
            continue
        try:
            node_case(tmp_path / f"{node.op_type}-{folder.name}", model, node, stored_inputs(folder, model), random)
        except REFUSALS:
            continue
        seen[node.op_type] += 1
    assert_within_bounds(judge(*sorted(tmp_path.iterdir())), 135)


@pytest.mark.parametrize("operator", ["ReduceSum", "ReduceMean", "ReduceProd", "ReduceL1", "ReduceSumSquare"])
def test_an_integer_total_is_exact_unless_it_overflows(judge, tmp_path, operator):
    model = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["" : 11]> g () => () {{ y = {operator} <axes = [1]> (x) }}'
    )
    values = {"x": np.array([[3, -40, 5], [2**31 - 1, 2**30, 3]], np.int32)}
    records = judge(node_case(tmp_path / "case", model, model.graph.node[0], values, None))
    assert {(record["outside"], record["vague"]) for record in records} == {(0, 1)}


ACTIVATIONS = ["Elu", "HardSigmoid", "LeakyRelu", "ParametricSoftplus", "Relu", "ScaledTanh", "Selu", "Sigmoid"]
ACTIVATIONS += ["Softplus", "Softsign", "Tanh", "ThresholdedRelu"]
# An input is a dtype and a shape; `s` is a scale, and `3i` an int32 below 3.
QUANTISED = "u[2,3,4,5], s, u"
FUSED = [
    "Gelu(f[3,4])",
    "QuickGelu <alpha = 1.5> (f[3,4])",
    "BiasGelu(f[3,4], f[4])",
    "FastGelu(f[3,4], f[4])",
    *(
        f'FusedGemm <activation = "{name}", activation_alpha = 0.3, activation_beta = 0.6, activation_gamma = 1.2,'
        " alpha = 0.5, beta = 2.0, transA = 1> (f[4,3], f[4,5], f[5])"
        for name in [
            "Elu",
            "HardSigmoid",
            "LeakyRelu",
            "ParametricSoftplus",
            "Relu",
            "ScaledTanh",
            "Selu",
            "Sigmoid",
            "Softplus",
            "Softsign",
            "Tanh",
            "ThresholdedRelu",
        ]
    ),
    "FusedMatMul <alpha = 0.5, transA = 1> (f[2,1,4,3], f[2,4,5])",
    "FusedMatMul <transB = 1> (f[4], f[2,5,4])",
    "FusedMatMul <transBatchA = 1, transA = 1, transBatchB = 1> (f[4,2,6,3], f[4,2,6,5])",
    'FusedConv <activation = "Clip", activation_params = [-1.0, 2.0], pads = [1, 0, 1, 2], group = 2>'
    " (f[1,4,5,5], f[6,2,3,3], f[6])",
    'FusedConv <activation = "HardSigmoid", activation_params = [0.1, 0.4]> (f[1,2,4], f[3,2,2], f[3], f[1,3,3])',
    "SkipLayerNormalization(f[2,3,8], f[1,3,8], f[8], f[8], f[8])",
    "SkipSimplifiedLayerNormalization(f[2,3,8], f[2,3,8], f[8])",
    "y, index = EmbedLayerNormalization(5i[2,3], 2i[2,3], f[5,8], f[4,8], f[2,8], f[8], f[8], 2i[2,3], 4i[1,3])",
    "Attention <num_heads = 2> (f[2,3,4], f[4,12], f[12], 2i[2,3])",
    "Attention <num_heads = 2, scale = 0.25> (f[2,3,4], f[4,12], f[12], 4i[2])",
    "Attention <num_heads = 2, qkv_hidden_sizes = [4, 4, 6]> (f[2,3,4], f[4,14], f[14], 2i[2,3,3], , f[1,2,3,3])",
    "Attention <num_heads = 1, unidirectional = 1> (f[2,3,4], f[4,12], f[12])",
    "QuantizeLinear(f[2,3], s[3], u[3])",
    "DequantizeLinear(b[2,3], s[3], b[3])",
    f"QLinearAdd({QUANTISED}, u[5], s, u, s, u)",
    f"QLinearMul({QUANTISED}, u[4,1], s, u, s, u)",
    f"QLinearWhere(c[5], {QUANTISED}, u[4,1], s, u, s, u)",
    f"QLinearSigmoid({QUANTISED}, s, u)",
    f"QLinearLeakyRelu <alpha = 0.2> ({QUANTISED}, s, u)",
    f"QLinearSoftmax <axis = 1, opset = 13> ({QUANTISED}, s, u)",
    f"QLinearSoftmax <axis = 2, opset = 11> ({QUANTISED}, s, u)",
    f"QLinearConcat <axis = -2> (s, u, {QUANTISED}, u[2,3,1,5], s, u)",
    f"QLinearGlobalAveragePool <channels_last = 1> ({QUANTISED}, s, u)",
    f"QLinearAveragePool <kernel_shape = [2, 3], pads = [1, 1, 0, 1], channels_last = 1> ({QUANTISED}, s, u)",
    f"QLinearAveragePool <kernel_shape = [2, 2], pads = [1, 0, 0, 1], count_include_pad = 1> ({QUANTISED}, s, u)",
    "NhwcMaxPool <kernel_shape = [2, 2], strides = [1, 2]> (u[2,3,4,5])",
    f"QLinearConv <channels_last = 1, pads = [1, 0, 0, 1]> ({QUANTISED}, u[2,5,2,2], s[2], u, s, u, 900i[2])",
    "QGemm <alpha = 0.5, transB = 1> (u[3,4], s, u, u[5,4], s[5], u[5], 900i[5])",
    "QGemm <transA = 1> (u[4,3], s, u, u[4,5], s, u, , s, u)",
    "MatMulIntegerToFloat(u[2,3,4], b[4,5], s, s[5], u, b[5], f[5])",
    "DynamicQuantizeMatMul(f[2,3,4], u[4,5], s[5], u[5], f[5])",
    "MatMulNBits <K = 40, N = 3, block_size = 16, bits = 4> (f[2,40], u[3,3,8], s[3,3], u[3,2], , f[3])",
    "MatMulNBits <K = 32, N = 3, block_size = 16, bits = 4> (f[2,32], u[3,2,8], s[3,2])",
]


def drawn(spec, random):
    limit, kind, dims = re.fullmatch(r"(\d*)(\w)(?:\[(.*)])?", spec).groups()
    shape = [int(dim) for dim in dims.split(",")] if dims else []
    dtype, low, high = {
        "f": (np.float32, -1, 1),
        "s": (np.float32, 0.005, 0.02),
        "u": (np.uint8, 0, 256),
        "b": (np.int8, -128, 128),
        "i": (np.int32, 0, int(limit or 0)),
        "c": (np.int8, 0, 2),
    }[kind]
    values = np.asarray(random.uniform(low, high, shape)).astype(dtype)
    return values.astype(bool) if kind == "c" else values


@pytest.mark.parametrize("text", FUSED, ids=lambda text: re.search(r"[A-Z]\w+", text)[0])
def test_its_own_operators(judge, tmp_path, text):
    outputs, call, specs = re.fullmatch(r"(?:([\w, ]+) = )?([^(]*)\((.*)\)", text).groups()
    random = np.random.default_rng(0)
    values = {f"x{i}": drawn(spec, random) for i, spec in enumerate(specs.split(", ")) if spec}
    names = ", ".join(f"x{i}" if spec else '""' for i, spec in enumerate(specs.split(", ")))
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 17, "com.microsoft" : 1]>'
        f"g () => () {{ {outputs or 'y'} = com.microsoft.{call}({names}) }}"
    )
    assert_within_bounds(judge(node_case(tmp_path / "case", model, model.graph.node[0], values, random)), 1)
