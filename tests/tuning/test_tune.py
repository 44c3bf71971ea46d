"""`tune` on ONNX Runtime, and on a stand-in for TVM whose times are a formula."""

import json
import runpy
import statistics
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

HEAD = '<ir_version: 8, opset_import: ["" : 17]>\n'
COPY = HEAD + "g (float[4] x) => (float[4] y) { y = Identity(x) }"
DENSE = """g (float[N, 32] x, const float[32, 32] w, const float[32] b) => (float[N, 32] y) {
  p = MatMul(x, w)
  s = Add(p, b)
  y = Relu(s)
}"""


def trials(folder):
    return [json.loads(line) for line in (folder / "trials.jsonl").read_text().splitlines()]


@pytest.fixture
def mock(graftsmith, root, write, tmp_path):
    def tune(*arguments, primitives=None, folder="out", status=0, model=True):
        words = ["tune", "--target", root / "tests/workers/tunable.py", "-o", tmp_path / folder, "--json", *arguments]
        words += ["--hardware", "cores=1", *([write("model.gs", COPY)] if model else [])]
        words += ["--primitives", write("extra.gs", primitives)] if primitives else []
        done = graftsmith(*words, status=status)
        return (json.loads(done.stdout) if done.stdout else {}) | {"stderr": done.stderr}

    return tune


def test_a_session_is_tuned_and_opens_with_onnxruntime_alone(graftsmith, write, tmp_path):
    out = tmp_path / "out"
    result = graftsmith.json("tune", write("m.gs", HEAD + DENSE), "--dim", "N=8", "-n", 12, "-o", out)
    assert (result["trials"], result["incorrect"], result["schedule"]) == (12, 0, "best.json")
    assert 0 < result["best_seconds"] <= result["default_seconds"]
    tried = [json.loads(trial["schedule"]) for trial in trials(out)]
    assert len({json.dumps(schedule) for schedule in tried}) == 12
    assert {name for schedule in tried for name in schedule["disabled"]} <= {"MatMulAddFusion", "GemmActivationFusion"}
    assert any(schedule["disabled"] for schedule in tried) and any(schedule["options"] for schedule in tried)
    opening = runpy.run_path(str(out / "apply.py"))["open_session"]
    for chosen in [json.loads((out / "best.json").read_text()), *({"version": 1} | schedule for schedule in tried)]:
        assert opening(str(out / "model.onnx"), chosen).run(None, {"x": np.ones((8, 32), "f")})[0].shape == (8, 32)


def test_a_pass_that_is_wrong_by_default_is_a_finding_and_stays_off(graftsmith, write, tmp_path):
    model = "g (int32[8] x) => (int32[8] y) <int32 lo = {-1}, int32 hi = {6}> { r = Relu(x) y = Clip(r, lo, hi) }"
    out = tmp_path / "out"
    result = graftsmith.json("tune", write("m.gs", HEAD + model), "-n", 3, "-o", out, status=1)
    assert [finding["passes"] for finding in result["findings"]] == [["FuseReluClip"]]
    assert (result["trials"], result["incorrect"]) == (3, 1)
    assert "FuseReluClip" in json.loads((out / "best.json").read_text())["disabled"]
    done = subprocess.run([sys.executable, out / "findings/1/repro.py"], capture_output=True, text=True)
    assert done.returncode == 1 and "unoptimised: runs" in done.stdout and "Clip" in done.stderr


@pytest.mark.parametrize("method", ["random", "greedy", "beam", "mcts", "genetic", "rl"])
def test_each_method_spends_its_trials_and_keeps_the_fastest(mock, tmp_path, method):
    result = mock("--search", method, "-n", 6)
    assert (result["trials"], result["search"], result["clock"]) == (6, method, "cpu")
    assert result["best_seconds"] == pytest.approx(min(trial["seconds"] for trial in trials(tmp_path / "out")))
    assert "kernel 'scan' keeps its loops: it calls a library" in result["stderr"]


def test_the_cost_model_learns_what_the_estimate_misses_and_is_saved(mock, tmp_path):
    best = mock("-n", 32)["best_seconds"]
    blind = trials(tmp_path / "out")[0]
    assert best < 0.7 * blind["seconds"] and blind["predicted"] < 0.2 * blind["seconds"]
    mock("-n", 3, "--cost-model", tmp_path / "out/cost-model.json", folder="again")
    # The search proposes where the model is most hopeful, so one trial can be far off.
    ratios = [trial["predicted"] / trial["seconds"] for trial in trials(tmp_path / "again")]
    assert min(ratios) > 5 * blind["predicted"] / blind["seconds"] and 0.25 < statistics.geometric_mean(ratios) < 4


def test_a_seed_gives_the_same_search(mock, tmp_path):
    for folder, seed in ("a", 1), ("b", 1), ("c", 2):
        mock("-n", 4, "--seed", seed, folder=folder)
    assert trials(tmp_path / "a") == trials(tmp_path / "b") != trials(tmp_path / "c")


@pytest.mark.parametrize(("step", "kind"), [("spoil", "mismatch"), ("crash", "crash")])
def test_a_wrong_schedule_is_rejected_blamed_and_plotted(mock, tmp_path, step, kind):
    result = mock("-n", 12, "--search", "random", primitives=f'def block_bad = [["{step}"]]', status=1)
    out = tmp_path / "out"
    wrong = [trial for trial in trials(out) if trial["verdict"] == "incorrect"]
    assert wrong == [trial for trial in trials(out) if "block_bad" in trial["schedule"]]
    assert 1 < len(wrong) == result["incorrect"] < 12
    assert [(f["kind"], f["passes"], f["count"]) for f in result["findings"]] == [(kind, ["block_bad"], len(wrong))]
    assert step not in (out / "best.json").read_text() and result["best_seconds"] >= 1e-4
    assert "block_bad" in (out / "findings/1/report.md").read_text()
    plot = ElementTree.parse(out / result["plot"]).getroot()
    assert len(plot.findall("{*}path[@class='wrong']")) == len(wrong) + 1  # One is in the legend.
    assert [title.text.count("<product>") for title in plot.findall("{*}circle/{*}title")] == [1] * (12 - len(wrong))


def test_a_refused_candidate_is_no_trial_and_a_slow_one_is_no_finding(mock, tmp_path):
    result = mock("-n", 6, "--search", "random", primitives='def block_odd = [["refuse"]]')
    assert result["trials"] == 6 and result["refused"] > 0 and "the first: no such loop" in result["stderr"]
    slow = 'def block_odd = [["sleep"]]'
    result = mock("-n", 3, "--search", "random", "--test-timeout", "1.5s", primitives=slow, folder="slow")
    assert result["incorrect"] == 0 and "too slow" in [trial["verdict"] for trial in trials(tmp_path / "slow")]


def test_training_is_measured_on_programs_that_it_has_not_seen(mock, tmp_path):
    result = mock("--train", 6, "-n", 20, model=False)
    held_out = result["held_out"]
    assert (result["programs"], result["samples"], held_out["kernels"], held_out["samples"]) == (6, 120, 2, 40)
    assert held_out["rank_correlation"] > max(0.7, held_out["estimate_alone"])
    mock("-n", 4, "--cost-model", tmp_path / "out" / result["cost_model"], folder="tuned")
    assert statistics.median(trial["seconds"] for trial in trials(tmp_path / "tuned")) <= 2e-4


@pytest.mark.parametrize(
    ("primitives", "message"),
    [
        ("def unroll = []", "extra.gs: error: there is no primitive here"),
        ("def tile_x(extent) = []", "extra.gs:1:5: error: 'tile_x' takes 'extent', but the facts at its place are"),
        ("def tile_x = [nothing]", "extra.gs:1:15: error:"),
        ('def block_x = ["unroll"]', "extra.gs:1:5: error: 'block_x' must give a list of steps"),
        ('def block_x(lanes) = []\n  require lanes + "a" > 1', "extra.gs:2:11: error: in 'block_x':"),
    ],
)
def test_a_faulty_primitive_is_an_error(mock, primitives, message):
    assert message in mock("-n", 12, "--search", "random", primitives=primitives, status=2)["stderr"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--dim", "N=2", "-n", 0], "-n must be at least 1"),
        (["--train", 2], "give either a model or --train N"),
        (["--gpus", 1], "schedules are for the CPU"),
        (["--search", "best"], "genetic"),
        (["--hardware", "cores=0"], "cores must be from 1 to"),
        (["--hardware", "gpu=1"], "--hardware has no key 'gpu'"),
        (["--dim", "N=2", "--hardware", "cpu=znver3"], "takes no 'cpu'"),
        ([], "a schedule is for fixed sizes: give --dim 'N=SIZE'"),
        (["--dim", "N=2", "--cost-model", __file__], "this is not a cost model"),
    ],
)
def test_bad_usage(graftsmith, write, tmp_path, arguments, message):
    assert message in graftsmith("tune", write("m.gs", HEAD + DENSE), "-o", tmp_path / "o", *arguments, status=2).stderr


def test_earlier_results_are_kept(mock, write):
    kept = write("out/best.json", "mine")
    assert "this folder is not empty" in mock(status=2)["stderr"]
    assert kept.read_text() == "mine"


def test_a_target_without_schedules_says_so(graftsmith, root, write, tmp_path):
    worker = root / "tests/workers/skewed.py"
    done = graftsmith("tune", write("m.gs", COPY), "--target", worker, "-o", tmp_path / "o", status=2)
    assert "cannot tune on skewed: its worker has no schedules" in done.stderr


def test_a_model_that_does_not_run_is_undecided(graftsmith, write, tmp_path):
    model = write("m.gs", HEAD + "g (int16[4] x) => (int16[4] y) { y = Relu(x) }")
    result = graftsmith.json("tune", model, "-o", tmp_path / "o", status=3)
    assert (result["trials"], result["schedule"], result["best_seconds"]) == (0, None, None)
