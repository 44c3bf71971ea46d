"""Small and rare faults, planted in a compiler that is otherwise right, and kernels that are wrong on both sides."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

HEADER = '<ir_version: 8, opset_import: ["" : 18]>\n'
SPOILT = Path(__file__).parent.parent / "workers/spoilt.py"
AFFINE = "g (float[N, 4] x) => (float[N, 4] y) <float a = {1.5}, float b = {0.3}> { p = Mul(x, a) y = Add(p, b) }"
MASKED = "g (float[4, 4] x) => (float[4, 4] y) <float[4] m = {0, 0, 0, -10000}> { y = Add(x, m) }"
DOUBLE = "g (double[8] x) => (double[8] y) <double a = {1.1}> { y = Mul(x, a) }"
INTEGER = "g (int64[8] x) => (int64[8] y) <int64 a = {3}> { y = Max(x, a) }"
QUANTISE = "g (float[64] x) => (int8[64] y) <float s = {0.05}, int8 z = {0}> { y = QuantizeLinear(x, s, z) }"
NO_FORMULA = "g (float[4, 3, 3] x) => (float[4] y) { y = Det(x) }"
SOFTMAX = "g (float[2, 16] x) => (float[2, 16] y) { y = Softmax(x) }"
PRELU = "g (float[2] x) => (float[2] y) <float[2] s = {0.5, 2}> { n = Neg(x) p = PRelu(n, s) y = Abs(p) }"

FAULTS = {
    "a hundredth of a per cent": (AFFINE, "y *= 1.0001"),
    "small beside large": (MASKED, "y[:, 0] *= 1.001"),
    "double in float": (DOUBLE, "y[...] = y.astype('float32')"),
    "one step": (QUANTISE, "y[y < 100] += 1"),
    "without a formula": (NO_FORMULA, "y *= 1.005"),
    "NaN to a number": (AFFINE, "y[np.isnan(y)] = 0"),
    "infinity to a number": (AFFINE, "y[np.isinf(y)] = 3e38"),
    "at zero": (AFFINE, "y[x == 0] = 0"),
    "at a constant": (AFFINE, "y[x == np.float32(0.3)] = 0"),
    "next to a constant": (AFFINE, "y[x == np.nextafter(np.float32(0.3), np.float32(1))] = 0"),
    "beyond float16": (AFFINE, "y[np.isfinite(x) & (x > 65504)] = 65504"),
    "beyond int32": (INTEGER, "y[...] = y.astype('int32')"),
    "beyond double": (INTEGER, "y[abs(x) < 2**60] = y[abs(x) < 2**60].astype(float)"),
    "size 1": (AFFINE, "y += len(x) == 1"),
    "past a tile": (AFFINE, "y[64:] = 0"),
    "second run": (AFFINE, "y += runs == 2"),
    "fourth run": (AFFINE, "y += runs == 4"),
    "small probabilities": (SOFTMAX, "y[y < 1e-6] = 0"),
    "stale result": (AFFINE, "kept = y.copy() if runs == 1 or kept.shape != y.shape else kept; y[...] = kept"),
    "changed input": (AFFINE, "x[0] = 7"),
}


def replay(graftsmith, model, *options):
    return graftsmith.json("replay", model, "--target", SPOILT, "--draws", 1, *options, status=(0, 1))


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_seen_and_blamed(graftsmith, write, name):
    graph, fault = FAULTS[name]
    result = replay(graftsmith, write("m.gs", HEADER + graph), "--config", f"fault={fault}")
    assert (result["verdict"], result["passes"]) == ("mismatch", ["Spoil"])


@pytest.mark.parametrize("graph", [AFFINE, MASKED, DOUBLE, NO_FORMULA], ids=["affine", "masked", "double", "det"])
def test_a_last_place_is_rounding(graftsmith, write, graph):
    fault = "fault=y[...] = np.where(np.isfinite(y) & (y != 0), np.nextafter(y, y * 0), y)"
    assert replay(graftsmith, write("m.gs", HEADER + graph), "--config", fault)["verdict"] == "ok"


def test_an_edge_excuses_its_element_alone(graftsmith, write):
    model = write("m.gs", HEADER + "g (float[16] x) => (float[16] y) <float k = {3}> { p = Div(x, k) y = Floor(p) }")
    on_edge = "(x / 3 == y) & (y > 0) & (y < 100)"
    assert replay(graftsmith, model, "--config", f"fault=y[{on_edge}] -= 1")["verdict"] == "ok"
    beside = f"fault=y[{on_edge} | (x == -0.5) & ({on_edge}).any()] -= 1"
    assert replay(graftsmith, model, "--config", beside)["verdict"] == "mismatch"


def test_indices_divisors_and_declared_ranges_stay_valid(graftsmith, write):
    graph = """g (float[4] x in [1, 2], int64[3] i, int32[3] a, int32[3] b) => (float[3] y, int32[3] q)
               { y = Gather(x, i) q = Div(a, b) }"""
    fault = "fault=assert 1 <= x.min() <= x.max() <= 2"
    assert replay(graftsmith, write("m.gs", HEADER + graph), "--config", fault)["verdict"] == "ok"


def test_inputs_that_break_a_declared_shape_are_left_out(graftsmith, write, tmp_path):
    graph = "g (float[4] x, int64[1] end) => (float[2] y) <int64[1] start = {0}> { y = Slice(x, start, end) }"
    onnx.save(onnx.parser.parse_model(HEADER + graph), tmp_path / "model.onnx")
    (tmp_path / "test_data_set_0").mkdir()
    for index, array in enumerate([np.ones(4, "float32"), np.array([2])]):
        onnx.save_tensor(numpy_helper.from_array(array), tmp_path / f"test_data_set_0/input_{index}.pb")
    assert replay(graftsmith, tmp_path, "--config", "fault=y += len(y) != 2")["verdict"] == "ok"


def test_a_faulty_kernel_is_not_the_fault_of_a_rewriter_that_calls_it(graftsmith, write, tmp_path, monkeypatch):
    """ONNX Runtime 1.26 gives NaN for PRelu of an infinity."""
    rewrite = """import onnx
def rewrite(model):
    model.graph.node[0].CopyFrom(onnx.helper.make_node("PRelu", ["x", "half"], ["y"]))
    return model
"""
    write("to_prelu.py", rewrite)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    graph = "g (float[2] x) => (float[2] y) <float[2] half = {0.5, 0.5}> { y = LeakyRelu <alpha = %s> (x) }"
    for alpha, verdict in [(0.5, "ok"), (0.4, "mismatch")]:
        model = write(f"{alpha}/model.onnxtxt", HEADER + graph % alpha)
        (folder := tmp_path / f"{alpha}/test_data_set_0").mkdir()
        onnx.save_tensor(numpy_helper.from_array(np.array([np.inf, -1], "float32")), folder / "input_0.pb")
        assert graftsmith.json("replay", model, "--target", "to_prelu:rewrite", status=(0, 1))["verdict"] == verdict


@pytest.mark.parametrize(
    ("declaration", "body", "fault"),
    [
        ("def assumes_finite = 1", "y = Exp(x)", "y[~np.isfinite(y)] = 0"),
        ("def flushes_subnormals = 1", "y = Sqrt(x)", "y[abs(x) < 2**-126] = 0"),
        ("def function_slack = 16", "y = Atan(x)", "y *= 1.000003"),
    ],
    ids=["finite", "subnormal", "functions"],
)
def test_what_a_target_allows_itself_is_no_finding(graftsmith, write, declaration, body, fault):
    model = write("m.gs", HEADER + f"g (float[64] x) => (float[64] y) {{ {body} }}")
    lenient = write("lenient.py", SPOILT.read_text().replace('["Spoil"]', f'["Spoil"], declarations="{declaration}"'))
    options = "--draws", 1, "--config", f"fault={fault}"
    assert graftsmith.json("replay", model, "--target", SPOILT, *options, status=1)["verdict"] == "mismatch"
    assert graftsmith.json("replay", model, "--target", lenient, *options)["verdict"] == "ok"


def test_a_shape_on_which_implementations_disagree_is_no_finding(graftsmith, write):
    graph = 'g (float[1, 10] x) => (float[?, ?] y) <float[2] s = {1, 0.7}> { y = Resize(x, "", s) }'
    assert graftsmith.json("replay", write("m.gs", HEADER + graph), "--draws", 1)["verdict"] == "ok"


def replay_stored(graftsmith, folder, graph, x):
    onnx.save(onnx.parser.parse_model(HEADER.replace("18", "19") + graph), folder / "model.onnx")
    (folder / "config.json").write_text('{"version": 1}')
    (folder / "test_data_set_0").mkdir()
    onnx.save_tensor(numpy_helper.from_array(np.array(x, "float32")), folder / "test_data_set_0/input_0.pb")
    return graftsmith.json("replay", folder, status=(0, 1))


def test_float16_may_be_computed_in_float_where_it_would_underflow(graftsmith, tmp_path):
    graph = """g (float[1, 1, 1, 1] x) => (float[1, 1, 3, 3] y)
      <int64[8] pads = {0, 0, 1, 1, 0, 0, 1, 1}, float[1, 1, 1, 1] w = {0.08}>
      { h = Cast <to = 10> (x) p = Pad(h, pads) f = Cast <to = 1> (p) y = Conv(f, w) }"""
    assert replay_stored(graftsmith, tmp_path, graph, [[[[-2.470951e-07]]]])["verdict"] == "ok"


def test_a_kernel_that_fails_on_an_overflow_is_not_the_fault_of_a_fusion(graftsmith, tmp_path):
    graph = """g (float[1, 2, 2] x) => (uint8[1, 2, 4] y)
      <float16[2, 4] w = {15360, 49152, 49664, 17408, 17664, 17920, 18176, 44351},
       float16[4] b = {15360, 16384, 16896, 17408}, float16 step = {9503}>
      { h = Cast <to = 10> (x) p = MatMul(h, w) s = Add(p, b) y = QuantizeLinear(s, step) }"""
    assert replay_stored(graftsmith, tmp_path, graph, [[[28, 467], [-676, -68463]]])["passes"] == []


def test_what_follows_from_a_truth_value_on_its_edge_is_open(graftsmith, write):
    graph = """g (float[4, 8] x in [1, 2]) => (float[4, 1] y) <float[8] k = {1, 2, 3, 4, 5, 6, 7, 30}, float one = {1},
      int64[1] last = {1}>
      { p = Mul(x, k) t = Tanh(p) d = Sub(t, one) b = Cast <to = 9> (d) f = Cast <to = 1> (b)
        y = ReduceSum(f, last) }"""
    assert replay(graftsmith, write("m.gs", HEADER + graph), "--config", "fault=y[y < 8] += 1")["verdict"] == "ok"


def test_a_fault_on_both_sides_is_an_operators(graftsmith, write):
    options = "--config", "sides=both", "--config", "fault=y[x == 0] = 1"
    done = graftsmith("replay", write("m.gs", HEADER + MASKED), "--target", SPOILT, *options, status=1)
    assert "Add is wrong with optimisation off too" in done.stdout


def test_a_kernel_bug_is_cut_to_its_node_and_reproduced(graftsmith, write, tmp_path):
    result = graftsmith.json("reduce", write("m.gs", HEADER + PRELU), "-o", tmp_path / "finding", status=1)
    assert (result["verdict"], result["passes"], result["wrong_side"]) == ("mismatch", [], "unoptimised")
    assert [node.op_type for node in onnx.load(tmp_path / "finding/model.onnx").graph.node] == ["PRelu"]
    done = subprocess.run([sys.executable, tmp_path / "finding/repro.py"], capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "unoptimised: differs")
    assert graftsmith.json("replay", tmp_path / "finding", status=1)["verdict"] == "mismatch"


@pytest.mark.parametrize("name", ["stale result", "fourth run"])
def test_a_finding_keeps_the_runs_that_it_needs(graftsmith, write, tmp_path, name):
    options = "--target", SPOILT, "--config", f"fault={FAULTS[name][1]}"
    graftsmith("reduce", write("m.gs", HEADER + MASKED), "-o", tmp_path / "finding", *options, status=1)
    assert (tmp_path / "finding/test_data_set_1/input_0.pb").exists()
    assert replay(graftsmith, tmp_path / "finding")["passes"] == ["Spoil"]


@pytest.mark.parametrize(("factor", "verdict"), [(1.0001, "ok"), (1.01, "mismatch")])
def test_stored_outputs_are_compared(graftsmith, tmp_path, factor, verdict):
    onnx.save(onnx.parser.parse_model(HEADER + AFFINE), tmp_path / "model.onnx")
    for number, scale in enumerate([1, factor]):
        x = np.arange(4 + 4 * number, dtype="float32").reshape(-1, 4)
        (folder := tmp_path / f"test_data_set_{number}").mkdir()
        onnx.save_tensor(numpy_helper.from_array(x), folder / "input_0.pb")
        onnx.save_tensor(numpy_helper.from_array((x * 1.5 + 0.3) * scale), folder / "output_0.pb")
    assert graftsmith.json("replay", tmp_path, status=(0, 1))["verdict"] == verdict


def test_a_batch_carries_sets_that_a_runner_can_use_alone(graftsmith, tmp_path):
    import onnxruntime

    graftsmith("gen", "-n", 20, "--seed", 1, "--threads", 1, "-o", tmp_path / "batch")
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    passed = []
    for limits in (tmp_path / "batch").glob("*/data.json"):
        session = onnxruntime.InferenceSession(limits.with_name("model.onnx"), options)
        for folder in limits.parent.glob("test_data_set_*"):
            stored = {path.stem: onnx.load_tensor(path) for path in folder.iterdir()}
            feeds = {tensor.name: numpy_helper.to_array(tensor) for stem, tensor in stored.items() if "input" in stem}
            expected = [numpy_helper.to_array(stored[f"output_{i}"]) for i in range(len(session.get_outputs()))]
            pairs = zip(session.run(None, feeds), expected, strict=True)
            passed.append(all(np.allclose(*pair, equal_nan=True, **json.loads(limits.read_text())) for pair in pairs))
    assert len(passed) >= 30
    assert passed.count(False) <= 1  # ONNX Runtime has faulty kernels.


@pytest.mark.parametrize(
    ("name", "passes"),
    [
        ("layernorm_large_mean.onnxtxt", True),
        ("layernorm_large_mean_stored", True),
        ("mvn_constant_input.onnxtxt", False),
        ("prelu_infinite_input.onnxtxt", False),
        ("prelu_infinite_input_stored", False),
    ],
)
def test_public_bugs_that_need_a_particular_input(graftsmith, shared, name, passes):
    result = graftsmith.json("replay", shared / "data/unseen" / name, status=1)
    assert (result["verdict"], bool(result["passes"])) == ("mismatch", passes)


def test_a_factor_may_be_folded_into_whole_weights(graftsmith, write):
    graph = """g (float[1, 2, 8, 8] x) => (y) <float[1, 2, 1, 1] w = {1, -1}, float factor = {2.3}>
    { r = Round(x) s = Add(r, r) t = Mul(s, r) c = Conv(t, w) y = Mul(c, factor) }"""
    result = graftsmith.json("replay", write("m.gs", HEADER + graph), "--draws", 1)
    assert result["verdict"] == "ok" and "ConvMulFusion" in result["fired"]
