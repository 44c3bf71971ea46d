"""`equiv`: verdicts, bounds and files. ONNX Runtime confirms each counterexample."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import numpy_helper

from helpers.pairs import are_parted, model_text, optimise, read_pairs, run_plainly, stored_inputs

RIGHT, WRONG = (read_pairs(Path(__file__).with_name(name)) for name in ("right.txt", "wrong.txt"))
ANY_SIZE = "1 <= N <= 2147483647"


@pytest.fixture
def files(write):
    return lambda before, after: (write("before.onnxtxt", before), write("after.onnxtxt", after))


@pytest.fixture
def pair(files):
    def write_pair(inputs, before, after, constants="", dtype="float"):
        return files(*(model_text(inputs, dtype, nodes, constants) for nodes in (before, after)))

    return write_pair


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_pair_is_proved(graftsmith, files, name):
    assert graftsmith.json("equiv", *files(*RIGHT[name]))["counterexample"] is None


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_pair_is_refuted(graftsmith, files, tmp_path, name):
    paths = files(*WRONG[name])
    graftsmith("equiv", *paths, "-o", tmp_path / "out", status=1)
    assert are_parted(*paths, stored_inputs(tmp_path / "out"))


def test_the_judge_accepts_every_shared_pair(graftsmith, shared):
    command = [sys.executable, shared / "judge_values.py", graftsmith.path, shared / "data/rewrites"]
    figures = json.loads(subprocess.check_output(command))
    assert (list(figures["right"]), list(figures["wrong"])) == (["proved"], ["refuted"])


def test_a_counterexample_is_small_and_names_its_element(graftsmith, files, tmp_path):
    paths = files(*WRONG["matmul_commutes"])
    found = graftsmith.json("equiv", *paths, "-o", tmp_path / "out", status=1)["counterexample"]
    feeds = stored_inputs(tmp_path / "out")
    values = [run_plainly(path, feeds)[0][tuple(found["index"])] for path in paths]
    assert values == pytest.approx([float(found["before"]), float(found["after"])])
    assert found["text"] == f"y{found['index']} is {found['before']} before and {found['after']} after"
    assert (found["sizes"], sum(map(np.count_nonzero, feeds.values()))) == ({"N": 2}, 2)


def test_bounds_are_stated(graftsmith, files):
    def bounds(name, *options):
        return graftsmith.json("equiv", *files(*RIGHT[name]), *options)["bounds"]

    assert bounds("add_then_sub_wraps_back") == [ANY_SIZE]
    assert bounds("relu_twice", "--dim", "N=7") == ["floats are real numbers", "N = 7"]
    assert "constants may differ by the rounding of a fold" in bounds("division_by_a_constant")
    assert "an input on which the first model is undefined does not count" in bounds("divisions_chain")
    assert "a size that is cast to a float is at most 16777216" in bounds("mean_by_sum")
    assert bounds("same_nonzero_on_equal_inputs")[-1].endswith("equal results on equal inputs: NonZero")


def test_a_size_is_bounded_by_what_the_first_model_accepts(graftsmith, pair):
    positions = "n = Shape(x) p = Slice(table, zero, n) y = Add({}, {})"
    constants = "<float[4] table = {1, 2, 3, 4}, int64[1] zero = {0}>"
    paths = pair("float[N] x", positions.format("x", "p"), positions.format("p", "x"), constants)
    assert "1 <= N <= 4" in graftsmith.json("equiv", *paths)["bounds"]


def test_a_nan_that_changes_is_shown_beside_the_proof(graftsmith, pair):
    paths = pair("float[1] a, float[1] b", "t = Less(a, b) y = Not(t)", "y = GreaterOrEqual(a, b)", dtype="bool")
    special = graftsmith.json("equiv", *paths)["special"]
    assert special["text"] == "y[0] is true before and false after"
    assert "NaN" in special["inputs"][0]["text"] + special["inputs"][1]["text"]


@pytest.mark.parametrize(
    ("dtype", "after", "text"),
    [
        ("float", "t = Log(x) y = Exp(t)", "before and NaN after"),
        ("float", "d = Sub(x, k) t = Mul(x, d) y = Div(t, d)", "y[0] is 12345 before and NaN after"),
        ("int32", "q = Div(x, x) c = Equal(x, x) y = Where(c, x, q)", "Div that makes 'q' divides by 0"),
        ("float", "t = Reshape(x, pairs) s = Shape(x) y = Reshape(t, s)", "Reshape is not valid here"),
    ],
)
def test_the_second_model_may_not_fail_where_the_first_does_not(graftsmith, pair, dtype, after, text):
    paths = pair(f"{dtype}[N] x", "y = Identity(x)", after, "<float k = {12345}, int64[2] pairs = {-1, 2}>", dtype)
    found = graftsmith.json("equiv", *paths, status=1)["counterexample"]
    assert found["kind"] == "fails" and text in found["text"]
    assert graftsmith.json("equiv", *reversed(paths))["verdict"] == "proved"


@pytest.mark.parametrize(
    ("inputs", "reason"),
    [
        ("float[N] x, float[N] z", "only the second model needs the input 'z'"),
        ("double[N] x", "the input 'x' is float[N] before and double[N] after"),
        ("float[1] x", "only the second model fails: its inputs need N == 1"),
    ],
)
def test_inputs_must_agree(graftsmith, files, inputs, reason):
    paths = files(*(model_text(declared, "int64", "y = Size(x)") for declared in ("float[N] x", inputs)))
    assert graftsmith.json("equiv", *paths, status=1)["reason"] == reason


def test_an_input_with_a_default_is_free_unless_one_model_folds_it(graftsmith, files):
    both = "float[2] x, float w"
    before = model_text(both, "float", "y = Mul(x, w)", "<float w = {1}>")
    kept = files(before, model_text(both, "float", "y = Identity(x)", "<float w = {1}>"))
    assert graftsmith.json("equiv", *kept, status=1)["counterexample"]["inputs"][1]["name"] == "w"
    folded = files(before, model_text("float[2] x", "float", "y = Identity(x)"))
    assert "these inputs keep their defaults: w" in graftsmith.json("equiv", *folded)["bounds"]


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        ("y = local.Mystery(x)", "y = local.Mystery(x)", "no rule for operator 'local.Mystery'"),
        ("y = RandomUniformLike(x)", "y = RandomUniformLike(x)", "no formula for RandomUniformLike"),
        ("y = Dropout(x, h, train)", "y = Dropout(x, h, train)", "Dropout is random here"),
        ("y = MatMul(x, x)", "y = MatMul(x, x)", "the first model is not valid"),
        ("t = Tanh(x) y = Add(t, tiny)", "y = Tanh(x)", "by too little to show on a runtime"),
        ("y = Div(x, zero)", "y = Identity(x)", "the first model is undefined on every input"),
    ],
)
def test_what_is_not_proved_is_undecided_with_its_reason(graftsmith, pair, before, after, reason):
    constants = "<float h = {0.5}, float tiny = {1e-6}, float zero = {0}>"
    paths = pair("float[2,3] x, bool train", before, after, constants)
    assert reason in graftsmith.json("equiv", *paths, status=3)["reason"]


def test_an_earlier_counterexample_goes_and_other_files_stay(graftsmith, files, tmp_path):
    out = tmp_path / "out"
    graftsmith("equiv", *files(*WRONG["matmul_commutes"]), "-o", out, status=1)
    (out / "notes.txt").write_text("mine")
    graftsmith("equiv", *files(*RIGHT["relu_twice"]), "-o", out)
    assert (stored_inputs(out), (out / "notes.txt").read_text()) == ({}, "mine")
    (out / "test_data_set_0").mkdir(exist_ok=True)
    (out / "test_data_set_0/input_0.pb").write_text("mine")
    assert "input_0.pb" in graftsmith("equiv", *files(*WRONG["matmul_commutes"]), "-o", out, status=2).stderr
    assert (out / "test_data_set_0/input_0.pb").read_text() == "mine"


def network(path, blocks, size):
    """Embeds tokens as an image, and runs blocks of Conv, BatchNormalization and an activation over it."""
    draw = np.random.default_rng(0)
    nodes = ["e = Gather(table, tokens) x0 = Transpose <perm = [0, 3, 1, 2]> (e)"]
    weights = {"table": draw.normal(0, 1, (5000, 16))}
    for i in range(blocks):
        nodes.append(f"c{i} = Conv <pads = [1, 1, 1, 1]> (x{i}, w{i})")
        nodes.append(f"n{i} = BatchNormalization(c{i}, g{i}, b{i}, m{i}, v{i})")
        nodes.append(f"x{i + 1} = {('Relu', 'Tanh')[i % 2]}(n{i})")
        weights[f"w{i}"] = draw.normal(0, 0.1, (16, 16, 3, 3))
        weights |= {f"{name}{i}": draw.uniform(0.5, 1, 16) for name in "gbmv"}
    text = model_text(f"int64[N,{size},{size}] tokens", "float", "\n".join([*nodes, f"y = Neg(x{blocks})"]))
    model = onnx.parser.parse_model(text)
    model.graph.initializer.extend(numpy_helper.from_array(w.astype(np.float32), name) for name, w in weights.items())
    onnx.save(model, path)


def change(path, rank, index):
    model = onnx.load(path)
    tensor = next(tensor for tensor in model.graph.initializer if len(tensor.dims) == rank)
    weights = numpy_helper.to_array(tensor).copy()
    weights[index] += 0.05
    tensor.CopyFrom(numpy_helper.from_array(weights, tensor.name))
    onnx.save(model, path)


@pytest.mark.parametrize("size", [2, 12])
@pytest.mark.parametrize("weight", [(2, (4321, 7)), (4, (3, 5, 1, 1))])
def test_a_network_equals_its_optimised_form_until_a_weight_changes(graftsmith, tmp_path, size, weight):
    paths = tmp_path / "before.onnx", tmp_path / "after.onnx"
    network(paths[0], 8, size)
    optimise(*paths)
    assert ANY_SIZE in graftsmith.json("equiv", *paths)["bounds"]
    change(paths[1], *weight)
    graftsmith("equiv", *paths, "-o", tmp_path / "out", status=1)
    assert are_parted(*paths, stored_inputs(tmp_path / "out"))


@pytest.mark.parametrize("length", [6, 12, 18, 24, 36])
def test_a_budget_may_run_out_anywhere(graftsmith, pair, length):
    """The terms double at each step, and the two differ only where x is 123456."""
    functions = ["Tanh", "Erf", "Abs", "Round", "Sign", "Relu", "Sigmoid"]
    steps = [
        f"n{i} = Neg(v{i}) f{i} = {functions[(i + length) % 7]}(n{i}) v{i + 1} = Mul(v{i}, s{i})" for i in range(length)
    ]
    chain = " ".join(step.replace(f"v{i + 1} =", f"s{i} = Add(f{i}, x) v{i + 1} =") for i, step in enumerate(steps))
    before = f"v0 = Identity(x) {chain} y = Sin(v{length})"
    after = f"t = Add(x, x) e = Equal(t, k) v0 = Where(e, t, x) {chain} y = Sin(v{length})"
    graftsmith("equiv", *pair("float[3] x", before, after, "<float k = {246912}>"), "--effort", 1, status=(1, 3))
