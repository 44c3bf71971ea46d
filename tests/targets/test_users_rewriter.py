"""`--target module:function` and `--target 'cmd:tool {in} {out}'`."""

import json
import re
import shlex
import subprocess
import sys

import numpy as np
import onnx
import pytest

HEADER = '<ir_version: 8, opset_import: ["" : 17]>\n'
MODEL = HEADER + "g (float[N, 3] x, float[3] w) => (float[N, 3] y) { a = LeakyRelu(x) b = Abs(a) y = Add(b, w) }"

RULES = """
import sys
import onnx

def right(model):
    return model

def drop_abs(model):
    for node in model.graph.node:
        if node.op_type == "Abs":
            node.op_type = "Identity"

def when_abs(change):
    return lambda model: change(model.graph) if any(node.op_type == "Abs" for node in model.graph.node) else None

@when_abs
def raises(graph):
    raise KeyError("perm")

@when_abs
def dangles(graph):
    graph.node[-1].input[0] = "nowhere"

@when_abs
def renames_output(graph):
    graph.node[-1].output[0] = graph.output[0].name = "z"

@when_abs
def drops_input(graph):
    graph.node[-1].input[1] = "b"
    del graph.input[1]

@when_abs
def fixes_batch(graph):
    graph.input[0].type.tensor_type.shape.dim[0].dim_value = 1

@when_abs
def misdeclares(graph):
    graph.output[0].type.tensor_type.shape.dim[0].dim_value = 77

@when_abs
def widens(graph):
    graph.node[-1].output[0] = "sum"
    graph.node.append(onnx.helper.make_node("Cast", ["sum"], ["y"], to=11))
    graph.output[0].type.tensor_type.elem_type = 11

def pair(model):
    return model, True

if __name__ == "__main__":
    model = onnx.load(sys.argv[2])
    globals()[sys.argv[1]](model)
    onnx.save(model, sys.argv[3].removeprefix("--to="))
"""


@pytest.fixture
def folder(write):
    write("it's $HOME; ok/model.gs", MODEL)
    return write("it's $HOME; ok/rules.py", RULES).parent


def replay(graftsmith, folder, target, status):
    return json.loads(graftsmith("replay", "model.gs", "--target", target, "--json", cwd=folder, status=status).stdout)


def command(folder, function):
    return f"cmd:{shlex.quote(sys.executable)} {shlex.quote(str(folder / 'rules.py'))} {function} {{in}} --to={{out}}"


def test_a_right_function_is_ok(graftsmith, folder):
    assert replay(graftsmith, folder, "rules:right", 0)["verdict"] == "ok"


@pytest.mark.parametrize(
    ("function", "detail"),
    [
        ("raises", "KeyError: 'perm'"),
        ("dangles", "the result is not valid"),
        ("renames_output", "the result has the outputs ['z'] in place of ['y']"),
        ("drops_input", "the result lacks the input 'w'"),
        ("fixes_batch", "the result changes the type of the input 'x'"),
        ("misdeclares", "the result declares the shape [77, 3] for 'y'"),
        ("widens", "the result changes the type of the output 'y'"),
    ],
)
def test_a_result_must_be_valid_and_keep_the_interface(graftsmith, folder, function, detail):
    result = replay(graftsmith, folder, f"rules:{function}", 1)
    assert (result["verdict"], result["passes"]) == ("error", [function])
    assert detail in result["detail"]


@pytest.mark.parametrize("form", ["module", "file", "command"])
def test_a_wrong_rule_is_a_mismatch(graftsmith, folder, form):
    forms = {"module": "rules:drop_abs", "file": f"{folder}/rules.py:drop_abs", "command": command(folder, "drop_abs")}
    done = graftsmith("replay", "model.gs", "--target", forms[form], "--draws", 1, cwd=folder, status=1)
    assert "mismatch" in done.stdout


@pytest.mark.parametrize("target", ["rules:drop_abs", "cmd:sh edit.sh {in} {out}"])
def test_a_findings_script_fails_until_the_rule_is_mended(graftsmith, folder, tmp_path, target):
    (folder / "edit.sh").write_text('LC_ALL=C sed s/Abs/Exp/ "$1" >"$2"')
    (folder / "small.gs").write_text(HEADER + "g () => (float y) <float x = {-1}> { y = Abs(x) }")
    graftsmith("reduce", "small.gs", "--target", target, "-o", tmp_path / "finding", cwd=folder, status=(0, 1))

    script = [sys.executable, "-B", tmp_path / "finding/repro.py"]
    done = subprocess.run(script, capture_output=True, text=True)
    assert done.returncode == 1 and "the rewritten model: differs" in done.stdout, done.stderr
    (folder / "rules.py").write_text(RULES.replace('"Identity"', '"Abs"'))
    (folder / "edit.sh").write_text('cp "$1" "$2"')
    assert subprocess.run(script, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("nowhere:f", "No module named 'nowhere'; --python"),
        ("rules:absent", "has no attribute 'absent'"),
        ("rules:pair", "pair returns a tuple, not an onnx.ModelProto"),
        ("cmd:cp {in}", "the command needs {in} and {out}"),
        ("cmd:no-such-tool {in} {out}", "there is no program 'no-such-tool'"),
        ("cmd:true {in} {out}", "the command writes no model"),
    ],
)
def test_a_rewriter_that_is_set_up_wrongly_is_no_finding(graftsmith, folder, target, cause):
    assert cause in graftsmith("replay", "model.gs", "--target", target, cwd=folder, status=2).stderr


def test_a_command_runs_without_a_shell(graftsmith, folder):
    graftsmith("replay", "model.gs", "--target", "cmd:cp {in} {out} ; touch made", cwd=folder, status=2)
    assert not (folder / "made").exists()
    assert replay(graftsmith, folder, "cmd:cp {in} {out}", 0)["verdict"] == "ok"


def test_inputs_that_belie_a_declared_shape_are_not_held_against_a_rewriter(graftsmith, folder, write):
    model = "g (float[4] x, int64[1] end) => (float[2] y) <int64[1] o = {0}> { a = Abs(x) y = Slice(a, o, end) }"
    stored = write("test/model.gs", HEADER + model).parent / "test_data_set_0"
    stored.mkdir()
    for end, status in (2, 1), (3, 3):
        for index, array in enumerate([np.full(4, -1, np.float32), np.array([end])]):
            onnx.save_tensor(onnx.numpy_helper.from_array(array), stored / f"input_{index}.pb")
        graftsmith("replay", stored.parent / "model.gs", "--target", "rules:drop_abs", cwd=folder, status=status)


def test_the_example_is_caught_with_the_guard_that_its_rule_lacks(graftsmith, root, tmp_path):
    target = f"{root}/examples/my_rewriter.py:drop_relu"
    graftsmith("run", "--target", target, "-n", 200, "--threads", 1, "-o", tmp_path, status=1)
    report = graftsmith.json("report", tmp_path, status=(0, 1))
    findings = report["findings"]
    assert report["valid"] >= 198
    assert {tuple(finding["passes"]) for finding in findings} == {("drop_relu",)}
    guarded = next(finding for finding in findings if re.fullmatch(r"low\(\w+\) >= 0", finding["guard"] or ""))
    assert f"when {guarded['guard']}" in (tmp_path / guarded["model"]).with_name("report.md").read_text()
