"""Tying reports to tests, noise, and what counts as checked. The tools meet real compilers in tests/targets."""

import os
import re

import pytest

from helpers.custom_ops import FOLDER, build, campaign, found

FINISHED = "[mssanitizer] Sanitizer finished on kernel k. No error detected.\n"


@pytest.fixture
def worker(root):
    return ["--target", root / "tests/workers/kernels.py"]


@pytest.fixture
def model(write):
    def of(operator):
        head = '<ir_version: 8, opset_import: ["" : 17, "example" : 1]>'
        return write("model.gs", f"{head} g (float[40] x) => (float[40] y) {{ y = {operator}(x) }}")

    return of


@pytest.fixture
def replay(graftsmith, worker, model):
    def run(operator, library, *options, status):
        rules = ["--rules", FOLDER / "rules.gs", "--draws", 1]
        return graftsmith.json(
            "replay", model(operator), *worker, *rules, "--custom-ops", library, *options, status=status
        )

    return run


@pytest.mark.parametrize("forks", [True, False])
def test_a_place_is_reported_for_each_test_that_reaches_it(graftsmith, worker, tmp_path, monkeypatch, forks):
    if forks:
        monkeypatch.setenv("KERNELS_FORKS", "1")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    library = build(tmp_path, "ubsan", planted=True)
    report = graftsmith.json(*campaign(library, "ubsan", 8, ["Checksum", "Share"]), *worker, status=1)
    assert found(report) == {("undefined", "signed integer overflow in checksum")}
    assert report["results"]["undefined"] >= 3
    assert report["results"]["undefined"] + report["sanitizer"]["checked"]["libplanted.so"] == 8
    assert "runtime error: signed integer overflow" in (tmp_path / "libplanted/findings/1/report.md").read_text()
    assert not list(tmp_path.glob("graftsmith-tool-*"))


def test_a_finding_is_fixed_only_once_its_sanitizer_has_looked(graftsmith, worker, tmp_path):
    planted, correct = (build(tmp_path, "ubsan", planted=planted) for planted in (True, False))
    graftsmith(*campaign(planted, "ubsan", 2, ["Checksum"]), *worker, status=1)

    def verdict(library, *options, status):
        words = ["replay", planted.with_suffix(""), *worker, "--custom-ops", library, *options]
        return graftsmith.json(*words, status=status)["findings"][0]

    assert verdict(planted, "--sanitizer", "ubsan", status=1)["status"] == "failing"
    assert verdict(correct, "--sanitizer", "ubsan", status=0)["status"] == "fixed"
    assert verdict(correct, status=3)["detail"] == "it was found with --sanitizer ubsan"
    assert (
        "-fsanitize=undefined"
        in verdict(build(tmp_path, None, planted=True), "--sanitizer", "ubsan", status=3)["detail"]
    )


def test_a_defect_of_the_optimised_run_is_blamed_on_a_pass(replay, tmp_path):
    library = build(tmp_path, "ubsan", planted=True)
    result = replay("Identity", library, "--sanitizer", "ubsan", "--config", "adds=checksum", status=1)
    assert (result["verdict"], result["passes"]) == ("undefined", ["Second"])


def test_what_happens_without_the_test_is_noise_and_is_named(replay, tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELS_START", "checksum")
    result = replay("Identity", build(tmp_path, "ubsan", planted=True), "--sanitizer", "ubsan", status=0)
    assert result["sanitizer"]["ignored"] == ["signed integer overflow in checksum"]


def test_code_that_was_not_built_for_the_tool_is_not_called_clean(graftsmith, replay, worker, tmp_path):
    library = build(tmp_path, None, planted=True)
    result = replay("example.Checksum", library, "--sanitizer", "asan", status=3)
    assert (result["verdict"], result["sanitizer"]["checked"]) == ("unchecked", None)
    done = graftsmith(*campaign(library, "ubsan", 3, ["Checksum"]), *worker, status=3)
    assert "ubsan has nothing to check so far" in done.stderr
    assert "ubsan did not check 3 tests: nothing that the worker has loaded was built with" in done.stdout
    assert "Not checked" in (tmp_path / "libplanted/report.html").read_text()
    assert "3 tests not checked" in (tmp_path / "libplanted/junit.xml").read_text()


def test_a_worker_that_is_not_under_valgrind_is_not_called_clean(replay, write, tmp_path):
    leaves = write("valgrind", '#!/bin/sh\nwhile [ "${1#--}" != "$1" ]; do shift; done\nexec "$@"\n')
    leaves.chmod(0o755)
    library = build(tmp_path, None, planted=False)
    result = replay("Identity", library, "--sanitizer", "valgrind", "--sanitizer-path", leaves, status=3)
    assert "has left the tool" in result["sanitizer"]["unchecked"]


@pytest.mark.parametrize(
    ("name", "report", "verdict", "command"),
    [
        ("mssanitizer:memcheck,racecheck", None, "memory", r"-t memcheck -t racecheck --log-file \S+ --more --"),
        ("mssanitizer", FINISHED, "ok", r"-t memcheck --log-file \S+ --more --"),
        ("mssanitizer", "", "unchecked", ".*"),
        ("compute-sanitizer:initcheck", None, "memory", r"--tool initcheck --log-file \S+ --launch-timeout 0 --more"),
        ("compute-sanitizer", "========= ERROR SUMMARY: 0 errors\n", "ok", "--tool memcheck .*"),
    ],
)
def test_a_device_tool_is_read_after_it_has_ended(replay, root, tmp_path, monkeypatch, name, report, verdict, command):
    sample = root / f"tests/data/sanitizers/{name.partition(':')[0]}.txt"
    monkeypatch.setenv("DEVICE_REPORT", sample.read_text() if report is None else report)
    monkeypatch.setenv("DEVICE_COMMAND", str(tmp_path / "command"))
    tool = ["--sanitizer", name, "--sanitizer-path", root / "tests/workers/device_tool.py", "--sanitizer-option=--more"]
    status = {"ok": 0, "memory": 1, "unchecked": 3}[verdict]
    assert replay("Identity", build(tmp_path, None, planted=False), *tool, status=status)["verdict"] == verdict
    assert re.fullmatch(command, (tmp_path / "command").read_text())


def test_an_operator_gets_valid_cases_at_the_edges_of_its_rule_and_of_tiles(graftsmith, write, tmp_path):
    rules = write(
        "window.gs",
        """rule example.Window since 1 <int width> (T[N, L] x, T[N] gain) => (T[N, L - width + 1] y)
             require T == float && 1 <= width && width <= L""",
    )
    worker = write(
        "log.py",
        f"""import onnx
from graftsmith_worker import Description, Worker, serve
class Log(Worker):
    def describe(self):
        return Description("log", "1")
    def compile(self, job):
        width = onnx.load_from_string(job.model).graph.node[0].attribute[0].i
        print(width, *job.inputs[0].shape, *job.inputs[1].shape, file=open({str(tmp_path / "seen")!r}, "a"))
        return list
serve(Log())""",
    )
    options = ["--target", worker, "--rules", rules, "--operator", "example.Window", "--threads", 1]
    assert graftsmith.json("run", "-o", tmp_path / "out", "-n", 150, *options)["results"] == {"ok": 150}
    cases = [tuple(map(int, line.split())) for line in (tmp_path / "seen").read_text().splitlines()]
    assert all(1 <= width <= length and rows == gains >= 1 for width, rows, length, gains in cases)
    assert any(width == length > 1 for width, _, length, _ in cases)
    assert any(width == 1 < length for width, _, length, _ in cases)
    assert {length % 128 for _, _, length, _ in cases if length > 126} >= {127, 0, 1}
    assert any(rows > 64 for _, rows, _, _ in cases)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--sanitizer", "msan"], "unknown sanitizer 'msan': give one of valgrind, asan"),
        (["--sanitizer", "asan:memcheck"], "takes nothing after a colon"),
        (["--sanitizer", "mssanitizer:leaks"], "has no tool 'leaks'"),
        (["--sanitizer", "compute-sanitizer:memcheck,racecheck"], "one tool at a time"),
        (["--sanitizer", "mssanitizer", "--sanitizer-path", os.devnull], "mssanitizer is not at /dev/null"),
        (["--sanitizer", "asan", "--sanitizer-path", "absent.so"], "absent.so: error: there is no such runtime"),
        (["--sanitizer", "asan", "--coverage"], "each need a campaign of their own"),
        (["--sanitizer-option", "x"], "need --sanitizer"),
        (["--custom-ops", "absent.so"], "absent.so: error: cannot read the file"),
        (["--custom-ops", __file__], "this worker loads no --custom-ops"),
        (["--operator", "example.Absent"], "no rule for operator 'example.Absent'"),
    ],
)
def test_a_mistake_is_named(graftsmith, root, tmp_path, options, message):
    target = ["--target", root / "tests/workers/faulty.py", "--patterns", root / "examples/relu_clip.gs"]
    assert message in graftsmith("run", "-o", tmp_path / "out", "-n", 1, *target, *options, status=2).stderr
