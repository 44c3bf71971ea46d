"""Relax's forms in the language: types, mistakes, near misses and reduction. None of it needs TVM."""

import json
import re

import onnx
import pytest

DOMAINS = '"" : 17, "relax" : 1, "relax.nn" : 1, "private" : 1'
HEAD = f"<ir_version: 8, opset_import: [{DOMAINS}]>\n"


@pytest.fixture
def worker(root):
    return root / "tests/workers/relax_like.py"


def test_the_documented_module_has_its_types_in_both_formats(graftsmith, write, tmp_path, root):
    text = re.search(r"```\n(<ir_version.*?)```", (root / "docs/reference/relax.md").read_text(), re.DOTALL)[1]
    graftsmith("convert", write("m.gs", text), "-o", tmp_path / "m.onnx")
    for model in ("m.gs", "m.onnx"):
        outputs = graftsmith.json("infer", tmp_path / model)["outputs"]
        assert [(output["dtype"], output["shape"]) for output in outputs] == [("float", ["N", 8]), ("int64", ["N"])]


@pytest.mark.parametrize(
    ("inputs", "nodes", "shape"),
    [
        (
            "float[1, 8, 8, 3] x, float[3, 3, 3, 5] w",
            'y = relax.nn.conv2d <strides = [2], padding=[1, 0], data_layout = "NHWC", kernel_layout = "HWIO"> (x, w)',
            [1, 4, 3, 5],
        ),
        ("float[1, 4, 5] x, float[4, 3, 2] w", "y = relax.nn.conv1d_transpose <groups = 2> (x, w)", [1, 6, 6]),
        ("float[7, 2] x", "t = relax.split <sections = 3> (x) y = relax.tuple_item <index = 2> (t)", [1, 2]),
        ("float[7, 2] x", "a, y = relax.split <indices = [3]> (x)", [4, 2]),
        ("float[N, 2] x", "t = relax.tuple(x, x) y = relax.concat(t)", ["2*N", 2]),
        ("float[5] x", "y = relax.strided_slice <axes = [0], begin = [-9], end = [-9], strides = [-1]> (x)", [0]),
        ("float[N, 3] x, float[3, N] z", "s = relax.shape_of(z) y = relax.reshape(x, s)", [3, "N"]),
    ],
)
def test_types(graftsmith, write, inputs, nodes, shape):
    model = write("m.gs", f"{HEAD}m ({inputs}) => (float[] y) {{ {nodes} }}")
    assert graftsmith.json("infer", model)["outputs"][0]["shape"] == shape


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ("t = relax.tuple(x, x) y = relax.tuple_item <index = 2> (t)", "the index is out of range"),
        ("y = relax.tuple_item <index = 0> (x)", "a tuple is expected"),
        ("t = relax.tuple(x, i) y = relax.concat(t)", "the tensors differ in dtype"),
        ("y, b = relax.split <sections = 3> (x)", "one output for each item, or one for the tuple"),
        ("s = Constant <value = int64[1] {-1}> () y = relax.reshape(x, s)", "a size is negative"),
        ("s = Constant <value = int64[1] {5}> () y = relax.match_cast(x, s)", "the tensor has another shape"),
        ("y = relax.closure <body = f (a, b) => (c) { c = relax.add(a, b) }> (x)", "one input for each of the node's"),
    ],
)
def test_mistakes_are_refuted_where_they_are(graftsmith, write, nodes, cause):
    errors = graftsmith("infer", write("m.gs", f"{HEAD}m (float[6] x, int32[6] i) => (y)\n{{ {nodes} }}"), status=1)
    assert "m.gs:3:" in errors.stderr and cause in errors.stderr


def test_the_rules_of_tuples_shapes_and_layouts_are_proved(graftsmith):
    names = ["relax.tuple*", "relax.split", "relax.concat", "relax.reshape", "relax.nn.max_pool1d"]
    rules = graftsmith.json("rules", "check", "--max-rank", 3, *(word for op in names for word in ("--op", op)))[
        "rules"
    ]
    assert [rule["verdict"] for rule in rules] == ["proved"] * 6


def readers(graph, makes):
    """The nodes that read what a node for which `makes` holds has made, with the position of that input."""
    made = {node.output[0] for node in graph.node if makes(node)}
    return [(node.op_type, at) for node in graph.node for at, name in enumerate(node.input) if name in made]


def uses_a_private_tuple_whole(model):
    returning = {f.name for f in model.functions if f.domain == "private" and f.node[-1].op_type == "tuple"}
    return any(op not in ("tuple_item", "alias") for op, _ in readers(model.graph, lambda n: n.op_type in returning))


def reshapes_by_a_tensor(model):
    return ("reshape", 1) in readers(model.graph, lambda node: node.op_type == "tensor_to_shape")


def test_near_misses_bring_functions_tuples_and_shape_values_to_a_pattern_without_them(
    graftsmith, write, tmp_path, worker
):
    pattern = """
pattern plain <int axis = -1> (float[S...] x) => (y)
  when single_use(e)
{ e = relax.exp(x)  s = relax.nn.softmax <axis = @axis> (e)  y = relax.tanh(s) }
"""
    seed = f"{HEAD}seed (float[2, 3] x) => (float[2, 3] y) {{ n = relax.negative(x) y = relax.tanh(n) }}"
    options = ["--patterns", write("p.gs", pattern), "--corpus", write("seed.gs", seed), "--near-misses", 1]
    graftsmith("gen", "--target", worker, "-n", 200, "-o", tmp_path / "batch", *options)
    tests = [json.loads(line) for line in (tmp_path / "batch/manifest.jsonl").read_text().splitlines()]
    models = [onnx.load(tmp_path / "batch" / test["model"]) for test in tests]
    assert any(map(uses_a_private_tuple_whole, models)) and any(map(reshapes_by_a_tensor, models))
    assert any(node.op_type == "closure" for model in models for node in model.graph.node)
    assert any(a.ref_attr_name for model in models for f in model.functions for n in f.node for a in n.attribute)
    graftsmith("check", *(tmp_path / "batch" / test["model"] for test in tests), status=(0, 3))  # Sizes may be fed.
    for model in models:
        onnx.checker.check_model(model)


def test_other_targets_get_none_of_these_forms(graftsmith, write, tmp_path):
    pattern = write("p.gs", "pattern p (float[S...] x) => (y) { e = Exp(x) y = Tanh(e) }")
    graftsmith("gen", "--target", "onnx", "-n", 60, "--near-misses", 1, "--patterns", pattern, "-o", tmp_path / "batch")
    assert not any(b"relax" in model.read_bytes() for model in tmp_path.glob("batch/*/model.onnx"))


def test_the_reducer_sees_through_tuples_closures_and_functions(graftsmith, write, tmp_path, worker):
    model = f"""{HEAD}
m (float[2, 3] x) => (float[2, 3] y)
{{
  n = relax.negative(x)
  c = relax.closure <body = g (a) => (b) {{ b = private.f(a) }}> (n)
  t = relax.tuple(x, c)
  u = relax.tuple(t)
  v = relax.tuple_item <index = 0> (u)
  y = relax.tuple_item <index = 1> (v)
}}
<domain: "private", opset_import: [{DOMAINS}]>
f (p) => (r) {{ q = relax.tanh(p)  e = relax.negative(q)  r = relax.exp(e) }}
"""
    graftsmith("reduce", write("m.gs", model), "--target", worker, "-o", tmp_path / "small.onnx", status=(0, 1))
    small = onnx.load(tmp_path / "small.onnx")
    assert [node.op_type for node in small.graph.node] == ["f"]
    assert [node.op_type for node in small.functions[0].node] == ["exp"]
