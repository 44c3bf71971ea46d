"""Tests that look like exported models, checked with ONNX's checker and ONNX Runtime."""

import numpy as np
import onnx
import pytest

from helpers.batches import checked, manifest, run, stored_inputs

CONV_MUL = """pattern conv_mul (float[N, C, H, W] x, const float[M, C, 1, 1] w, const float factor) => (y)
{ c = Conv(x, w) y = Mul(c, factor) }"""


@pytest.fixture(scope="module")
def batch(graftsmith, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports") / "batch"
    graftsmith("gen", "-n", 200, "-o", folder, "--exports", 1)
    return folder, list(checked(folder))


def operators(model):
    return {node.op_type for body in (model.graph, *model.functions) for node in body.node}


def names(values):
    return {value.name for value in values}


def captures(model, op):
    outer = names(model.graph.input) | {name for node in model.graph.node for name in node.output}
    nodes = (node for body in (model.graph, *model.functions) for node in body.node if node.op_type == op)
    return any(outer & set(inner.input) for node in nodes for attr in node.attribute for inner in attr.g.node)


def has_shared_weight(model):
    reads = [name for node in model.graph.node for name in set(node.input)]
    return any(reads.count(name) > 1 for name in names(model.graph.initializer))


SIGNS = {
    "computed shapes": lambda model: {"Shape", "Gather", "Unsqueeze", "Concat"} <= operators(model),
    "dynamic sizes": lambda model: "sequence" in str(model.graph.input),
    "Constant nodes": lambda model: "Constant" in operators(model),
    "function": lambda model: any("ref_attr_name" in str(function) for function in model.functions),
    "If": lambda model: captures(model, "If"),
    "Loop": lambda model: captures(model, "Loop"),
    "defaults": lambda model: names(model.graph.input) & names(model.graph.initializer),
    "shared weights": has_shared_weight,
    "outputs that are inputs": lambda model: names(model.graph.input) & names(model.graph.output),
    "declared types": lambda model: len(model.graph.value_info) > 10,
}


@pytest.mark.parametrize("habit", SIGNS)
def test_each_habit_occurs(batch, habit):
    assert any(SIGNS[habit](model) for test, model, _ in batch[1] if habit in test.get("habits", []))


def test_habits_span_the_opsets_and_make_no_near_miss_unasked(batch):
    opsets = [model.opset_import[0].version for test, model, _ in batch[1] if "habits" in test]
    assert min(opsets) <= 8 and max(opsets) >= 26
    assert not any(graft["near_miss"] for test, _, _ in batch[1] for graft in test["grafts"])


def test_what_is_fed_differs_from_the_default(batch):
    folder, tests = batch
    pairs = [
        (stored_inputs(folder, test)[tensor.name], onnx.numpy_helper.to_array(tensor))
        for test, model, _ in tests
        for tensor in model.graph.initializer
        if tensor.name in names(model.graph.input)
    ]
    assert len(pairs) > 20 and not any(np.array_equal(*pair) for pair in pairs)


def test_dynamic_sizes_take_other_values(batch):
    folder, tests = batch
    dynamic = [(test, model) for test, model, _ in tests if "dynamic sizes" in test.get("habits", [])]
    assert len(dynamic) > 20
    for test, model in dynamic:
        feeds = stored_inputs(folder, test)
        for value in model.graph.input:
            dims = value.type.tensor_type.shape.dim
            shape = [
                7 if dim.dim_param == "batch" else size for dim, size in zip(dims, feeds[value.name].shape, strict=True)
            ]
            feeds[value.name] = np.resize(feeds[value.name], shape)
        outputs = run(model, feeds)
        for value in model.graph.output:
            for dim, size in zip(value.type.tensor_type.shape.dim, outputs[value.name].shape, strict=True):
                assert size == (7 if dim.dim_param == "batch" else dim.dim_value or size)


@pytest.mark.parametrize(("flags", "least", "most"), [((), 5, 30), (("--exports", 0), 0, 0)])
def test_the_share_is_the_targets_unless_it_is_given(graftsmith, write, tmp_path, flags, least, most):
    graftsmith("gen", "-n", 60, "-o", tmp_path / "batch", "--patterns", write("p.gs", CONV_MUL), *flags)
    assert least <= sum("habits" in test for test in manifest(tmp_path / "batch")) <= most


def test_near_misses_draw_constants_that_are_not_finite(graftsmith, write, tmp_path):
    graftsmith("gen", "-n", 400, "-o", tmp_path / "b", "--patterns", write("p.gs", CONV_MUL), "--near-misses", 1)
    models = [onnx.load(tmp_path / "b" / test["model"]) for test in manifest(tmp_path / "b")]
    factors = [tensor for model in models for tensor in model.graph.initializer if tensor.name.endswith("_factor")]
    assert any(np.isinf(onnx.numpy_helper.to_array(factor)).any() for factor in factors)


def test_the_ir_version_suits_the_opset_of_every_domain(graftsmith, write, tmp_path):
    pattern = """pattern binarize (float[S...] x) => (y) import "ai.onnx.ml" = 4
      { y = ai.onnx.ml.Binarizer(x) }"""
    graftsmith(
        "gen", "-n", 5, "-o", tmp_path / "b", "--patterns", write("p.gs", pattern), "--opset", 11, "--exports", 0
    )
    for _, model, _ in checked(tmp_path / "b"):
        assert model.ir_version == onnx.helper.find_min_ir_version_for(model.opset_import, ignore_unknown=True) == 9
