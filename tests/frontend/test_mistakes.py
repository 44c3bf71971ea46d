"""What a new user mistypes or pastes, through the commands that they would meet it in."""

import pytest

MODEL = '<ir_version: 8, opset_import: ["" : 17]>\ng (float[2, 3] x) => (float[2, 3] y)\n{ h = Neg(x) y = Abs(h) }\n'
PATTERN = """pattern p (float[M, N] x, const float lo, const float hi in [1, 6]) => (y)
  triggers onnxruntime.FuseReluClip
{ r = Relu(x)  y = Clip(r, lo, hi) }
"""


@pytest.fixture
def gen(graftsmith, write, tmp_path):
    def run(pattern=PATTERN, seed=MODEL, status=0):
        files = ["--patterns", write("p.gs", pattern), "--corpus", write("seed.gs", seed)]
        return graftsmith("gen", "-n", 1, *files, "-o", tmp_path / "batch", status=status).stderr

    return run


@pytest.mark.parametrize("space", ["\u00a0", "\u2009", "\u202f", " \u200b"])
def test_spaces_of_a_web_page_are_spaces(graftsmith, write, space):
    pasted = graftsmith("check", write("m.gs", (MODEL + PATTERN).replace(" ", space))).stdout
    assert pasted == graftsmith("check", write("m.gs", MODEL + PATTERN)).stdout


def test_misspelt_operator(graftsmith, write, gen):
    suggestion = "no rule for operator 'Clp'; did you mean 'Clip'?"
    assert suggestion in graftsmith("infer", write("m.gs", MODEL.replace("Abs", "Clp")), status=3).stderr
    assert suggestion in graftsmith("check", write("p.gs", PATTERN.replace("= Clip", "= Clp")), status=3).stderr
    assert suggestion in gen(seed=MODEL.replace("Abs", "Clp"), status=2)
    errors = gen(PATTERN.replace("= Clip", "= Clp"), status=2)
    assert "p.gs:3:20: note:" in errors
    assert suggestion in errors


def test_misspelt_attribute(graftsmith, write):
    errors = graftsmith("infer", write("m.gs", MODEL.replace("Abs", "Softmax <axsi = 1>")), status=1).stderr
    assert "it has no attribute 'axsi' at opset 17; did you mean 'axis'?" in errors


def test_misspelt_pass(gen):
    errors = gen(PATTERN.replace("FuseReluClip", "FuseRelClip"))
    assert "p.gs:1:9: warning: pattern 'p' names a pass that onnxruntime does not have" in errors
    assert "did you mean 'FuseReluClip'?" in errors
    assert "warning" not in gen()


def test_misspelt_target_in_a_trigger(graftsmith, write):
    library = write("p.gs", PATTERN.replace("onnxruntime", "onxruntime"))
    errors = graftsmith("check", library, "--target", "onnxruntime", status=1).stderr
    assert "p.gs:1:9: error: pattern 'p' names a pass that onnxruntime does not have" in errors
    assert "did you mean 'onnxruntime.FuseReluClip'?" in errors


def test_opset_newer_than_the_rules(graftsmith, write, gen):
    newer, cause = MODEL.replace("17", "99"), "opset 99 is newer than the rules"
    for command in (["infer"], ["check"], ["prove", write("p.gs", PATTERN)]):
        assert f"m.gs:1:1: warning: undecided: {cause}" in graftsmith(*command, write("m.gs", newer), status=3).stderr
    assert cause in gen(seed=newer, status=2)


def test_a_folder_is_searched_in_any_case_and_script(graftsmith, write, tmp_path):
    write("mes modèles/重み (copy 2)/A.GS", MODEL)
    write("mes modèles/B.OnnxTxt", MODEL)
    assert [graph["verdict"] for graph in graftsmith.json("check", tmp_path)["graphs"]] == ["proved", "proved"]


def test_built_in_seeds_that_are_left_out_take_one_line(graftsmith, write, tmp_path):
    errors = graftsmith(
        "gen", "-n", 1, "--opset", 11, "--patterns", write("p.gs", PATTERN), "-o", tmp_path / "b"
    ).stderr
    [warning] = [line for line in errors.splitlines() if "warning" in line]
    assert "transformer_mlp" in warning.split("are left out: ")[1]


def test_help_takes_a_command(graftsmith):
    assert graftsmith("help", "rules", "check").stdout == graftsmith("rules", "check", "--help").stdout
