"""The built-in rewriters and OpenVINO: passes are seen and switched off, and a finding's script stands alone."""

import subprocess

import pytest

HEADER = '<ir_version: 8, opset_import: ["" : 17]>\n'
TRANSPOSES = """g (float[2, 3, 4] x) => (float[3, 4, 2] y)
{ s = Sin(x) a = Transpose <perm = [1, 0, 2]> (s) b = Transpose <perm = [0, 2, 1]> (a) y = Cos(b) }"""


@pytest.mark.parametrize(
    ("target", "name"),
    [
        ("onnxoptimizer", "fuse_consecutive_transposes"),
        ("onnxscript", "transpose_transpose"),
        ("onnxsim", "fuse_consecutive_transposes"),
        ("onnxslim", "EliminationTranspose"),
        ("openvino", "TransposeFuse"),
    ],
)
def test_a_pass_fires_unless_it_is_switched_off(graftsmith, python_of, write, target, name):
    replay = ["replay", write("m.gs", HEADER + TRANSPOSES), "--target", target, "--python", python_of(target)]
    assert name in graftsmith.json(*replay, "--draws", 1)["fired"]
    assert name not in graftsmith.json(*replay, "--draws", 1, "--disable", name)["fired"]


@pytest.mark.parametrize(
    ("target", "bug"),
    [
        ("onnxoptimizer", "pad_max_pool"),
        ("onnxscript", "scatter_with_reduction"),
        ("onnxsim", "rms_norm_subnormal_epsilon"),
        ("onnxslim", "conv_mul_last_axis"),
    ],
)
def test_a_findings_script_shows_the_wrong_values(graftsmith, python_of, root, tmp_path, target, bug):
    model, python = root / f"bugs/{target}/{bug}.onnxtxt", python_of(target)
    graftsmith("reduce", model, "--target", target, "--python", python, "-o", tmp_path, status=1)
    done = subprocess.run([python, "-I", tmp_path / "repro.py"], capture_output=True, text=True)
    assert done.returncode == 1 and "output 'y' differs" in done.stdout, done.stderr


def test_openvino_takes_a_function_with_a_default_and_a_loop_that_passes_its_condition_on(graftsmith, python_of, write):
    model = """<ir_version: 9, opset_import: ["" : 17, "local" : 1]>
    g (float[2] x) => (float[2] y) <int64 trips = {3}>
    { y = Loop (trips, "", x) <body = b (int64 i, bool go, float[2] v) => (bool go, float[2] w) { w = local.f(v) }> }
    <domain: "local", opset_import: ["" : 17]> f <slope: float = 0.5> (a) => (b)
    { b = LeakyRelu <alpha: float = @slope> (a) }"""
    result = graftsmith.json("replay", write("m.gs", model), "--target", "openvino", "--python", python_of("openvino"))
    assert result["verdict"] == "ok"


@pytest.mark.parametrize("target", ["onnxoptimizer", "onnxscript", "onnxsim", "onnxslim", "openvino"])
def test_the_target_runs_what_is_generated_for_it(graftsmith, python_of, tmp_path, target):
    graftsmith("gen", "--target", target, "--python", python_of(target), "--exports", 1, "-n", 5, "-o", tmp_path)
    tests = sorted(tmp_path.glob("0*"))
    done = graftsmith("replay", *tests, "--target", target, "--python", python_of(target), "--json", status=(0, 1))
    assert len(done.stdout.splitlines()) == 5 and '"verdict": "invalid"' not in done.stdout
