"""Workers: how they are found, and what happens when they misbehave."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import onnxruntime
import pytest

HEADER = '<ir_version: 8, opset_import: ["" : 17]>\n'
FAULTY = Path(__file__).parent.parent / "workers/faulty.py"
COUNTING = """
from pathlib import Path
from graftsmith_worker import Description, Worker, serve
class Counting(Worker):
    def describe(self):
        with Path(__file__).with_name("asked").open("a") as file:
            file.write("x")
        return Description("counting", "%s")
serve(Counting())
"""


@pytest.fixture(params=["alone", "forking"])
def either_way(monkeypatch, request):
    if request.param == "forking":
        monkeypatch.setenv("FAULTY_FORKS", "1")


@pytest.fixture
def faulty(write):
    """The arguments that replay a model on the faulty worker."""
    model = write("same.gs", HEADER + "same (float[2] x) => (float[2] y) { y = Identity(x) }")

    def arguments(fault, **config):
        settings = [f"--config={key}={value}" for key, value in {"fault": fault, **config}.items()]
        return ["replay", model, "--target", FAULTY, "--draws", 1, *(w for s in settings for w in s.split("=", 1))]

    return arguments


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_targets_gives_the_installed_version(graftsmith):
    (target,) = graftsmith.json("targets", "onnxruntime")["targets"]
    assert (target["ready"], target["version"]) == (True, onnxruntime.__version__)
    assert target["passes"].index("EliminateIdentity") < target["passes"].index("ConstantFolding")
    assert "BiasSoftmaxFusion" not in target["passes"]


def test_a_missing_compiler_gets_the_command_that_installs_it(graftsmith, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    python = tmp_path / "bare/bin/python"
    said = graftsmith("targets", "onnxruntime", "--python", python, status=1).stdout
    assert f"install it with: {python} -m pip install onnxruntime" in said


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target", "onnxruntim"], "unknown target 'onnxruntim': give one of"),
        (["--target", "./nowhere.py"], "./nowhere.py: error: cannot read the worker script"),
        (["--python", "./no-python"], "with ./no-python: exited with status 127\nno such program"),
        (["--config", "novalue"], "--config needs KEY=VALUE, not 'novalue'"),
    ],
)
def test_bad_options(graftsmith, options, message):
    assert message in graftsmith("replay", "model.gs", *options, status=2).stderr


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("raise KeyError('at import')", "KeyError: 'at import'"),
        ("import os; os.write(3, b'{\"protocol\": 2}\\n')", "it speaks protocol 2, and this Graftsmith speaks 1"),
    ],
)
def test_a_worker_that_does_not_start(graftsmith, write, script, message):
    assert message in graftsmith("targets", write("broken.py", script), status=1).stdout


def test_a_description_is_cached_until_the_worker_changes(graftsmith, write, tmp_path):
    def version():
        return graftsmith.json("targets", tmp_path / "counting.py")["targets"][0]["version"]

    write("counting.py", COUNTING % "1")
    assert [version(), version(), (tmp_path / "asked").read_text()] == ["1", "1", "x"]
    write("counting.py", COUNTING % "22")
    assert [version(), (tmp_path / "asked").read_text()] == ["22", "xx"]


def test_without_a_cache_folder_a_private_one_is_used_and_repaired(graftsmith, write, tmp_path):
    environment = os.environ | {"XDG_CACHE_HOME": str(write("file", "")), "TMPDIR": str(tmp_path)}
    graftsmith("targets", FAULTY, env=environment)
    private = tmp_path / f"graftsmith-{os.geteuid()}"
    (module,) = private.glob("*/graftsmith_worker.py")
    module.write_text("damaged")
    graftsmith("targets", FAULTY, env=environment)
    assert "def serve" in module.read_text()
    private.chmod(0o777)
    assert "others could write to it" in graftsmith("targets", FAULTY, env=environment, status=1).stdout


@pytest.mark.parametrize(
    ("fault", "options", "verdict", "detail"),
    [
        ("crash", [], "crash", "killed by SIGSEGV"),
        ("exit", [], "crash", "exited with status 7"),
        ("hang", ["--test-timeout", "1s"], "hang", "no answer within 1 s"),
        ("memory", ["--memory", "100M"], "crash", "went over the memory limit"),
        ("memory of a child", ["--memory", "100M"], "crash", "went over the memory limit"),
        ("error", [], "error", "node 'n7' has 3 inputs ``` # heading"),
        ("descriptors", [], "error", "[0, 1, 2, 3]"),
    ],
)
def test_a_fault_is_named_and_blamed(graftsmith, faulty, either_way, fault, options, verdict, detail):
    with open(os.devnull) as inherited:
        done = graftsmith(*faulty(fault), *options, "--json", status=1, pass_fds=[inherited.fileno()])
    result = json.loads(done.stdout)
    assert (result["verdict"], result["detail"], result["passes"]) == (verdict, detail, ["Second"])


@pytest.mark.parametrize("fault", ["unsupported", "chatter", "die once"])
def test_what_is_no_finding(graftsmith, faulty, either_way, tmp_path, fault):
    done = graftsmith(*faulty(fault, file=tmp_path / "died"))
    assert (done.stdout.splitlines()[0], done.stderr) == ("ok on faulty 0.1", "")


@pytest.mark.parametrize(
    "reply",
    [
        "not json\\n",
        '{"status": "splendid"}\\n',
        '{"status": "ran", "outputs": [{"name": "y", "dtype": "float", "shape": [2], "blob": 0}], "blobs": [3]}\\nabc',
        '{"status": "ran", "outputs": [{"name": "y", "dtype": "float", "shape": [2], "blob": 5}]}\\n',
        '{"status": "ran", "outputs": [{"name": "y", "dtype": "string", "shape": [], "blob": 0}], "blobs": [4]}\\nzzzz',
    ],
)
def test_a_broken_protocol_is_no_verdict(graftsmith, faulty, reply):
    done = graftsmith(*faulty("reply", reply=reply), status=2)
    assert (done.stdout, "breaks the protocol" in done.stderr) == ("", True)


def test_a_worker_does_not_outlive_its_parent(graftsmith, faulty, either_way, tmp_path):
    def is_running(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except (FileNotFoundError, ProcessLookupError):
            return False

    file = tmp_path / "pid"
    with subprocess.Popen([graftsmith.path, *map(str, faulty("sleep", file=file))]) as parent:
        wait_for(file.exists)
        assert is_running(file.read_text())
        parent.kill()
    wait_for(lambda: not is_running(file.read_text()))


def test_a_report_shows_last_words_and_keeps_messages_in_their_fence(graftsmith, faulty, tmp_path):
    graftsmith("reduce", *faulty("crash")[1:], "-o", tmp_path / "crash", status=1)
    assert "killed by SIGSEGV\nlast words\n" in (tmp_path / "crash/report.md").read_text()
    graftsmith("reduce", *faulty("error")[1:], "-o", tmp_path / "error", status=1)
    assert "````\nnode 'n7' has 3 inputs ``` # heading\n````" in (tmp_path / "error/report.md").read_text()


def test_the_example_worker_has_its_bug_found(graftsmith, root, write, tmp_path):
    body = "a = Neg(x) b = LeakyRelu <alpha = 0.5> (a) c = Abs(b) y = Add(c, x)"
    model = write("toy.gs", HEADER + f"toy (float[8] x) => (float[8] y) {{ {body} }}")
    target = root / "examples/my_worker.py"
    result = graftsmith.json("reduce", model, "--target", target, "-o", tmp_path / "small.gs", status=1)
    assert (result["verdict"], result["passes"], result["nodes"]) == ("mismatch", ["DropAbs"], 2)
    assert result["wrong_side"] == "optimised"
