"""The pytest plugin, in a user's own test suite."""

import os
import re
import subprocess
import sys

import pytest

PATTERN = "pattern leaky_abs (float[S...] x) => (y) { r = LeakyRelu(x) y = Abs(r) }"
SEED = '<ir_version: 8, opset_import: ["" : 17]> g (float[2, 3] x) => (y) { h = Tanh(x) y = Add(h, x) }'
HEAD = """
import os
import graftsmith
import pytest

pytestmark = pytest.mark.graftsmith(2, patterns="p.gs", corpus="seed.gs", near_misses=0, threads=1)

def operators(model):
    return [node.op_type for node in model.graph.node]
"""


@pytest.fixture
def suite(graftsmith, root, write, tmp_path):
    """Runs the tests of a file that lies, with its patterns, below the working folder."""
    write("tests/p.gs", PATTERN)
    write("tests/seed.gs", SEED)

    def run(text, *options, **variables):
        write("tests/test_mine.py", HEAD + text)
        command = [sys.executable, "-m", "pytest", "-q", "-rA", "-p", "graftsmith.pytest_plugin", *options]
        environment = os.environ | {"PYTHONPATH": str(root / "python"), "COLUMNS": "200"} | variables
        command += ["--basetemp", tmp_path / "temporary", "tests"]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout

    return run


def outcomes(printed):
    return {name: outcome for outcome, name in re.findall(r"^([A-Z]+) \S+::(\S+)", printed, re.M)}


def test_models_have_stable_ids_and_inputs(suite):
    text = """
def test_it(proved_model, proved_inputs):
    assert "Abs" in operators(proved_model)
    assert list(proved_inputs) == [value.name for value in proved_model.graph.input]
"""
    assert outcomes(suite(text, "--graftsmith-n=3")) == {f"test_it[00000{index}]": "PASSED" for index in range(3)}


def test_a_failure_is_reduced_while_it_stays_the_same_failure(suite):
    text = """
def test_it(proved_model):
    assert "LeakyRelu" in operators(proved_model), "another failure"
    assert "Abs" not in operators(proved_model)
"""
    printed = suite(text, "-x")
    assert "assert 'Abs' not in ['LeakyRelu', 'Abs']" in printed
    assert re.search(r"Reduced from \d+ nodes to 2", printed)


def test_known_findings_are_expected_until_they_are_fixed(suite, tmp_path):
    text = """
@pytest.mark.parametrize("tool", ["weak", "sound"])
def test_it(proved_model, tool):
    assert tool == "sound" or os.environ["BUG"] not in operators(proved_model)
"""
    assert "2 passed, 2 xfailed" in suite(text, "--graftsmith-accept", "-n", "2", BUG="Abs")
    [finding] = (tmp_path / "tests/graftsmith-known").iterdir()
    assert outcomes(suite(text, "--graftsmith-n=1", BUG="Abs")) == {
        f"test_it[known-{finding.name}-weak]": "XFAIL",
        "test_it[000000-weak]": "XFAIL",
        "test_it[000000-sound]": "PASSED",
    }
    printed = suite(text, "--graftsmith-n=1", BUG="LeakyRelu")
    assert f"this known finding is fixed: delete {finding}" in printed
    assert outcomes(printed)["test_it[000000-weak]"] == "FAILED"


def test_what_cannot_be_decided_or_reduced_says_so(suite):
    text = """
def test_undecided(proved_model):
    raise graftsmith.Undecided("no formula")

@pytest.fixture
def derived(proved_model):
    return operators(proved_model)

def test_derived(derived):
    assert not derived

@pytest.mark.graftsmith(patterns="absent.gs")
def test_bad_option(proved_model):
    pass
"""
    printed = suite(text, "--graftsmith-n=1")
    assert re.search(r"^SKIPPED .*no formula", printed, re.M)
    assert "It is not reduced: the fixture 'derived' is made from it" in printed
    assert "absent.gs: error: cannot read" in printed
    assert "1 failed, 1 skipped, 1 error" in printed
