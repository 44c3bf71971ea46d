"""`tune` on TVM itself."""

import json
import subprocess

import pytest

HEAD = '<ir_version: 8, opset_import: ["" : 17]>\n'
DENSE = "g (float[48, 64] a, float[64, 48] b) => (float[48, 48] y) { p = MatMul(a, b) y = Relu(p) }"
GRAPH = """g (float[1, 4, 16, 16] x, const float[8, 4, 3, 3] w) => (float[1, 8, 16, 16] c, float[128, 16] y)
  <int64[2] rows = {128, 16}>
{
  t = Conv<pads = [1, 1, 1, 1]>(x, w)
  c = Relu(t)
  r = Reshape(c, rows)
  y = Softmax(r)
}"""


@pytest.fixture
def tune(graftsmith, tvm, write, tmp_path):
    def run(model, *arguments, status=0):
        words = [write("m.gs", HEAD + model), "--target", "tvm", "--python", tvm, "-o", tmp_path / "out", *arguments]
        return graftsmith.json("tune", *words, status=status)

    return run


def trials(folder):
    return [json.loads(line) for line in (folder / "trials.jsonl").read_text().splitlines()]


def test_tvm_takes_every_schedule_of_a_graph_and_computes_the_same(tune, tmp_path):
    result = tune(GRAPH, "-n", 20, "--search", "random", "--hardware", "cores=2")
    assert (result["trials"], result["incorrect"], result["refused"], result["clock"]) == (20, 0, 0, "wall")
    assert "outer_parallel" in "".join(trial["schedule"] for trial in trials(tmp_path / "out"))


def test_the_best_schedule_applies_with_tvm_alone(tune, tvm, write, tmp_path):
    pragma = write("p.gs", 'def tile_unroll = [["annotate", "$loop", "pragma_auto_unroll_max_step", 16]]')
    result = tune(DENSE, "-n", 4, "--hardware", "cores=1", "--primitives", pragma)
    out = tmp_path / "out"
    assert (result["incorrect"], result["refused"]) == (0, 0)
    (trace,) = json.loads((out / "best.json").read_text())["kernels"].values()
    assert {"Split", "Vectorize", "Annotate"} <= {instruction[0] for instruction in trace[0]}
    assert "outputs agree" in subprocess.check_output([tvm, "-I", out / "apply.py"], text=True)


def test_a_schedule_that_is_wrong_on_purpose_is_rejected_and_reported(tune, tvm, write, tmp_path):
    narrow = write("p.gs", 'def block_narrow = [["unsafe_set_dtype", "$block", 0, "int8"]]')
    result = tune(DENSE, "-n", 6, "--search", "random", "--hardware", "cores=1", "--primitives", narrow, status=1)
    out = tmp_path / "out"
    wrong = [trial["verdict"] for trial in trials(out) if "block_narrow" in trial["schedule"]]
    assert wrong == ["incorrect"] * result["incorrect"]
    assert [(finding["kind"], finding["passes"]) for finding in result["findings"]] == [("mismatch", ["block_narrow"])]
    assert "SetDType" not in (out / "best.json").read_text()
    done = subprocess.run([tvm, "-I", out / "findings/1/repro.py"], capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "outputs differ: ['y']")


def test_an_unknown_processor_is_an_error(graftsmith, tvm, write, tmp_path):
    words = [write("m.gs", HEAD + DENSE), "--target", "tvm", "--python", tvm, "-o", tmp_path / "out"]
    assert "LLVM knows no processor 'z80'" in graftsmith("tune", *words, "--hardware", "cpu=z80", status=2).stderr
