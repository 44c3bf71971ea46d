"""The models under bugs/ are valid, and still fail as their heads say."""

import json
import re
import runpy
import shutil
import subprocess
from pathlib import Path

import onnx
import onnx.parser
import pytest

BUGS = Path(__file__).parents[2] / "bugs"
SCRIPT = runpy.run_path(str(BUGS / "reproduce.py"))
TARGETS = sorted(folder.name for folder in BUGS.glob("[a-z]*") if folder.is_dir())
BY_PROOF = [model for model in sorted(BUGS.glob("*/*.onnxtxt")) if SCRIPT["head"](model).get("found by") == "proof"]


def stored(model, head, folder):
    """A copy of the model, with its config and any inputs where `replay` looks for them."""
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps({"version": 1, "config": head["config"]}))
    if head["inputs"]:
        inputs = SCRIPT["inputs_of"](onnx.parser.parse_model(model.read_text()), head)
        (folder / "test_data_set_0").mkdir()
        for index, (name, array) in enumerate(inputs.items()):
            onnx.save_tensor(onnx.numpy_helper.from_array(array, name), folder / f"test_data_set_0/input_{index}.pb")
    return shutil.copy(model, folder / f"model{model.suffix}")


def test_every_model_is_proved_valid_unless_that_depends_on_its_inputs(graftsmith):
    models = [model for target in TARGETS for model in (BUGS / target).iterdir()]
    graphs = graftsmith.json("check", *models, status=(0, 3))["graphs"]
    assert len(graphs) == len(models)
    unproved = [Path(graph["file"]) for graph in graphs if graph["verdict"] != "proved"]
    gives_inputs = re.compile(r"^# inputs: |= \{.*=>", re.M)  # in its head, or as defaults
    assert [model for model in unproved if not gives_inputs.search(model.read_text())] == []


@pytest.mark.parametrize("target", TARGETS)
def test_every_bug_is_alive_and_blamed_on_its_pass(graftsmith, python_of, tmp_path, target):
    python = python_of(target)
    heads = {model: SCRIPT["head"](model) for model in sorted((BUGS / target).iterdir())}
    copies = [stored(model, head, tmp_path / model.stem) for model, head in heads.items()]
    lines = graftsmith("replay", *copies, "--target", target, "--python", python, "--json", status=1).stdout
    changed = {
        model.stem: (result["verdict"], result["passes"])
        for (model, head), result in zip(heads.items(), map(json.loads, lines.splitlines()), strict=True)
        if result["verdict"] != head["verdict"] or not set(head["passes"]) <= set(result["passes"])
    }
    assert not changed


@pytest.mark.parametrize("model", BY_PROOF, ids=lambda model: model.stem)
def test_a_bug_that_was_found_by_proof_escapes_every_set_of_inputs(graftsmith, python_of, model):
    target = model.parent.name
    done = graftsmith("replay", model, "--target", target, "--python", python_of(target), status=1)
    assert "the inputs that show it: a counterexample" in done.stdout


@pytest.mark.parametrize("target", [*SCRIPT["REWRITERS"], "onnxruntime", "openvino"])
def test_the_script_tells_a_bug_from_none_without_graftsmith(python_of, write, target):
    def reproduce(model):
        command = [python_of(target), "-I", BUGS / "reproduce.py", model]
        return subprocess.run(command, capture_output=True, text=True)

    wrong = next(model for model in sorted((BUGS / target).iterdir()) if "# verdict: mismatch" in model.read_text())
    done = reproduce(wrong)
    assert done.returncode == 1 and "is wrong" in done.stdout, done.stderr
    right = '<ir_version: 8, opset_import: ["" : 17]> g (float[2] x) => (float[2] y) { y = Neg(x) }'
    assert reproduce(write(f"{target}/right.onnxtxt", right)).returncode == 0
