"""The Python functions, which call the program under test."""

import subprocess
import sys

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx.reference import ReferenceEvaluator

import graftsmith as api

pytestmark = pytest.mark.usefixtures("graftsmith")
HEAD = '<ir_version: 8, opset_import: ["" : 17]>'


def model(body, inputs="float[2, 3] x", outputs="float[2, 3] y"):
    return onnx.parser.parse_model(f"{HEAD} g ({inputs}) => ({outputs}) {{ {body} }}")


def test_importing_loads_nothing_heavy(root):
    script = "import sys, graftsmith; graftsmith.equiv; print({'onnx', 'numpy', 'pytest'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root / "python", text=True) == "set()\n"
    assert all(getattr(api, name).__name__ == name for name in api.__all__)


def test_infer_takes_a_model_or_a_path(tmp_path, monkeypatch):
    flat = model("y = Flatten(x)", "float[N, 2, 3] x", "float[?, ?] y")
    monkeypatch.chdir(tmp_path)
    onnx.save(flat, "-a model.onnx")
    assert api.infer(flat).outputs == api.infer("-a model.onnx").outputs == [api.Value("y", "float", ["N", 6])]
    assert api.infer(flat, dim={"N": np.int64(4)}).outputs[0].shape == [4, 6]


def test_a_refutation_is_a_false_result_and_no_exception():
    result = api.infer(model("y = MatMul(x, x)"))
    assert (result.verdict, bool(result)) == ("refuted", False)
    assert result.diagnostics.startswith("model.onnx: error:")


def test_equiv_gives_inputs_that_part_the_models():
    before, after = model("y = Relu(x)"), model("y = Abs(x)")
    result = api.equiv(before, after)
    assert (result.verdict, bool(result)) == ("refuted", False)
    outputs = [ReferenceEvaluator(each).run(None, result.counterexample.inputs)[0] for each in (before, after)]
    assert not np.array_equal(*outputs)
    with pytest.raises(AssertionError, match=r"differ: y\[.*\] is 0 before and .* after\n  with x = "):
        api.assert_equivalent(before, after)


def test_only_a_proof_satisfies_assert_equivalent():
    api.assert_equivalent(model("a = Abs(x) y = Relu(a)"), model("y = Abs(x)"))
    with pytest.raises(api.Undecided, match="neither proved"):
        api.assert_equivalent(model("y = RandomNormalLike(x)"), model("y = RandomUniformLike(x)"))


def test_check_lists_graphs_and_patterns(root):
    result = api.check(root / "examples/relu_clip.gs", model("y = Relu(x)"), max_rank=2)
    assert result
    assert [(item.name, item.verdict) for item in result.graphs + result.patterns] == [
        ("g", "proved"),
        ("relu_clip", "proved"),
    ]
    assert "ranks up to 2" in result.json["patterns"][0]["bounds"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.infer("absent.onnx"), "absent.onnx: error: cannot read"),
        (lambda: api.infer(onnx.GraphProto()), "must be a path or an onnx.ModelProto, not GraphProto"),
        (lambda: api.infer(None), "not NoneType"),
        (lambda: api.infer("a\0b"), "null byte"),
        (lambda: api.infer(model("y = Relu(z)")), "model.onnx: error: .*'z'"),
        (lambda: api.infer(model("y = Relu(x)"), max_rnak=2), "did you mean '--max-rank'"),
        (lambda: api.generate(-1), "-n needs a whole number"),
        (lambda: api.replay(model("y = Relu(x)"), target=lambda given: given), "top level of a module"),
    ],
)
def test_bad_input_raises_one_exception(call, message):
    with pytest.raises(api.Error, match=message):
        call()


def test_a_program_that_dies_is_not_blamed_on_its_last_warning(write, monkeypatch):
    program = write("program", "#!/bin/sh\necho 'a warning' >&2\nkill -9 $$\n")
    program.chmod(0o755)
    monkeypatch.setenv("GRAFTSMITH", str(program))
    with pytest.raises(api.Error, match="a warning\ngraftsmith infer ended with status -9"):
        api.infer("model.onnx")


def test_generated_tests_come_with_their_inputs(root):
    seed = model("h = Tanh(x) y = Neg(h)")
    tests = api.generate(3, corpus=[seed], patterns=root / "examples/relu_clip.gs", threads=1)
    assert [test.id for test in tests] == ["000000", "000001", "000002"]
    for test in tests:
        outputs = ReferenceEvaluator(test.model).run(None, test.inputs)
        assert [list(output.shape) for output in outputs] == [output["shape"] for output in test.json["outputs"]]


def test_replay_reduce_and_run(root, write, tmp_path):
    toy, failing = root / "examples/my_worker.py", model("n = Neg(x) r = LeakyRelu(n) y = Abs(r)")
    assert api.replay(model("r = Relu(x) y = Abs(r)"), target=toy)
    replayed = api.replay(failing, target=toy)
    assert (replayed.verdict, replayed.passes, bool(replayed)) == ("mismatch", ["DropAbs"], False)
    assert [node.op_type for node in api.reduce(failing, target=toy).reduced.model.graph.node] == ["LeakyRelu", "Abs"]
    assert api.reduce(failing, target=toy, disable=["DropAbs"]).reduced is None

    pattern = write("p.gs", "pattern p (float[S...] x) => (y) triggers toy.DropAbs { r = LeakyRelu(x) y = Abs(r) }")
    seed = model("h = Neg(x) y = Add(h, x)")
    campaign = api.run(tmp_path / "out", target=toy, n=4, patterns=pattern, corpus=seed, near_misses=0, threads=1)
    assert (campaign.status, campaign.tests, bool(campaign)) == (1, 4, False)
    assert api.replay(campaign.findings[0].path, target=toy).passes == campaign.findings[0].passes == ["DropAbs"]
