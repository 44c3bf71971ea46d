"""The real tools, on a library of custom operators in the real ONNX Runtime and PyTorch."""

import os
import shutil

import pytest

from helpers.custom_ops import FOLDER, PLANTED, build, campaign, found

TESTS = 18
# A fault that the tool does not see may damage memory or change results, at random.
SAFE_UNDER = {
    "asan": ["Twice", "Share", "RunningPeak"],
    "tsan": ["Share", "RunningPeak", "Checksum"],
    "ubsan": ["Share", "RunningPeak", "Checksum"],
    "valgrind": ["Twice", "RunningPeak", "Shift"],
}
needs_valgrind = pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")
slow = pytest.mark.skipif(
    "GRAFTSMITH_SLOW_TESTS" not in os.environ, reason="set GRAFTSMITH_SLOW_TESTS: they take minutes"
)
VALGRIND = pytest.param("valgrind", marks=needs_valgrind)
SLOW_VALGRIND = pytest.param("valgrind", marks=[needs_valgrind, slow])


def check_planted(graftsmith, folder, sanitizer, host, *target):
    library = build(folder, sanitizer, planted=True, host=host)
    report = graftsmith.json(*campaign(library, sanitizer, TESTS, SAFE_UNDER[sanitizer]), *target, status=1)
    assert found(report) == PLANTED[sanitizer]
    assert [finding["nodes"] for finding in report["findings"]] == [1] * len(PLANTED[sanitizer])
    assert report["valid"] == TESTS
    assert "dismissed" not in report["results"]  # Every report came again, though a process makes it only once.


def check_correct(graftsmith, folder, sanitizer, host, *target):
    library = build(folder, sanitizer, planted=False, host=host)
    report = graftsmith.json(*campaign(library, sanitizer, TESTS), *target)
    scope = "all code in the worker's process" if sanitizer == "valgrind" else library.name
    assert report["results"] == {"ok": TESTS}
    assert report["sanitizer"]["checked"] == {scope: TESTS}


@pytest.mark.parametrize("sanitizer", ["asan", "tsan", "ubsan", VALGRIND])
def test_planted_faults_are_found_in_onnxruntime(graftsmith, tmp_path, sanitizer):
    check_planted(graftsmith, tmp_path, sanitizer, "onnxruntime")


@pytest.mark.parametrize("sanitizer", ["asan", "tsan", pytest.param("ubsan", marks=slow), SLOW_VALGRIND])
def test_a_correct_build_has_no_finding_in_onnxruntime(graftsmith, tmp_path, sanitizer):
    check_correct(graftsmith, tmp_path, sanitizer, "onnxruntime")


@pytest.mark.parametrize("sanitizer", ["asan", "tsan", SLOW_VALGRIND])
def test_planted_faults_are_found_in_pytorch(graftsmith, inductor, tmp_path, sanitizer):
    check_planted(graftsmith, tmp_path, sanitizer, "pytorch", "--target", FOLDER / "operators.py", "--python", inductor)


@pytest.mark.parametrize(
    "sanitizer", [pytest.param("asan", marks=slow), pytest.param("tsan", marks=slow), SLOW_VALGRIND]
)
def test_a_correct_build_has_no_finding_in_pytorch(graftsmith, inductor, tmp_path, sanitizer):
    check_correct(graftsmith, tmp_path, sanitizer, "pytorch", "--target", FOLDER / "operators.py", "--python", inductor)


def test_a_fault_deep_in_a_model_is_reduced_to_its_node_and_size(graftsmith, write, tmp_path):
    """ASan ends the run at the fault, so the values that reach it must be recorded from the nodes before it."""
    model = write(
        "deep.gs",
        """<ir_version: 8, opset_import: ["" : 17, "example" : 1]>
        deep (float[5, 3] x, float[3, 10] w) => (y) <int64[1] flat = {-1}>
        { p = MatMul(x, w) q = Reshape(p, flat) r = example.Twice(q) s = Relu(r) y = ReduceSum(s) }""",
    )
    library = build(tmp_path, "asan", planted=True, host="onnxruntime")
    tools = ["--rules", FOLDER / "rules.gs", "--custom-ops", library, "--sanitizer", "asan"]
    result = graftsmith.json("reduce", model, "-o", tmp_path / "small", *tools, status=1)
    assert (result["verdict"], result["nodes"], result["proved"]) == ("memory", 1, True)
    assert "(float[17] q)" in (tmp_path / "small/model.onnxtxt").read_text()
    assert "to the right of 68-byte region" in result["sanitizer"]["report"].replace("after", "to the right of")
