"""`check --target`, on the real ONNX Runtime, and what must hold of the library that ships."""

import csv
import re

import pytest

RELU_CLIP = """
pattern {name} (T[S...] x, const T lo in [-1, 0], const T hi in [1, 6]) => (y)
  triggers onnxruntime.{trigger}
  when T == float
{{
  r = Relu(x)
  y = Clip(r, lo, hi)
}}
"""


def relu_clip(name="relu_clip", trigger="FuseReluClip"):
    return RELU_CLIP.format(name=name, trigger=trigger)


@pytest.fixture
def check(graftsmith, write):
    def run(text, *options, status=0):
        return graftsmith("check", write("lib.gs", text), "--target", "onnxruntime", *options, status=status)

    return run


@pytest.fixture
def report(graftsmith, write):
    def run(text, *options, status=0):
        result = graftsmith.json("check", write("lib.gs", text), "--target", "onnxruntime", *options, status=status)
        return result["target"] | {"rows": {row["name"]: row for row in result["target"]["patterns"]}}

    return run


def test_table_shows_the_share_and_what_is_left(check):
    table = check(relu_clip(), "--instances", 5).stdout
    assert re.search(r"^relu_clip +proved +FuseReluClip +5/5 100%$", table, re.M)
    unreached = table.split("passes that no pattern reaches:")[1].split("passes that cannot")[0].split()
    assert "ConvBNFusion" in unreached
    assert "FuseReluClip" not in unreached


def test_pattern_that_never_fires_fails(check):
    done = check(relu_clip(trigger="DivMulFusion"), status=1)
    assert "lib.gs:2:9: error: pattern 'relu_clip' never fires DivMulFusion" in done.stderr
    assert re.search(r"0/8 +0% +never fires", done.stdout)


@pytest.mark.parametrize("fired_by_seeds", ["ConvActivationFusion", "ConstantSharing"])
def test_what_the_seed_fires_is_not_credited_to_the_pattern(report, fired_by_seeds):
    text = f"pattern idle (float[N, C, H, W] x) => (y) triggers onnxruntime.{fired_by_seeds} {{ y = Sin(x) }}"
    result = report(text, "--instances", 20, status=1)
    assert (result["rows"]["idle"]["status"], result["rows"]["idle"]["fired"]) == ("never fires", 0)
    assert fired_by_seeds in result["unreached_passes"]


def test_misses_say_at_which_opset(report):
    text = """
    pattern gelu (float[S...] x, const float r = 1.4142135, const float one = 1, const float half = 0.5) => (y)
      triggers onnxruntime.GeluFusionL1
    { a = Div(x, r)  b = Erf(a)  c = Add(b, one)  d = Mul(x, c)  y = Mul(d, half) }
    """
    row = report(text, "--instances", 24)["rows"]["gelu"]
    assert 0 < row["fired"] < row["instances"] == 24
    opsets = [miss["opset"] for miss in row["misses"] if not miss["error"]]
    assert len(opsets) == 24 - row["fired"]
    assert min(opsets) < 20


@pytest.mark.parametrize("misspelt", ["FuseReluClips", "reluclip"])
def test_misspelt_pass_gets_a_suggestion(check, misspelt):
    done = check(relu_clip(trigger=misspelt), status=1)
    assert "lib.gs:2:9: error: pattern 'relu_clip' names a pass that onnxruntime does not have" in done.stderr
    assert "did you mean 'FuseReluClip'?" in done.stderr


def test_pass_out_of_reach_and_pattern_for_another_target_do_not_fail(report):
    elsewhere = relu_clip("elsewhere").replace("onnxruntime.", "tvm.")
    result = report(relu_clip("on_gpu", "BiasSoftmaxFusion") + elsewhere)
    assert [row["status"] for row in result["patterns"]] == ["absent pass", "no pass"]
    assert "BiasSoftmaxFusion" in result["absent_passes"]


def test_pattern_for_a_newer_opset_does_not_fail(report):
    newer = relu_clip().replace("when T == float", "require opset >= 27")
    assert report(newer)["rows"]["relu_clip"]["status"] == "newer opset"


def test_becomes_is_compared_with_what_the_target_makes(report):
    true = relu_clip("true") + "becomes (const T zero = 0) { y = Clip(x, zero, hi) }"
    other = relu_clip("other") + "becomes { r = Relu(x)  y = Min(r, hi) }"
    rows = report(true + other, "--instances", 3)["rows"]
    assert rows["true"]["becomes"]["compared"] == rows["true"]["becomes"]["same_operators"] > 0
    assert rows["other"]["becomes"]["other_operators"] == "it makes Clip, where `becomes` has Min, Relu"
    assert rows["true"]["becomes"]["difference"] is rows["other"]["becomes"]["difference"] is None


def test_a_target_that_makes_other_values_than_becomes_fails(graftsmith, write, root):
    text = """
    pattern sub_neg (float[N] a, float[N] b) => (y) triggers rewriter.optimise
    { d = Sub(a, b)  y = Neg(d) } becomes { y = Sub(b, a) }
    """
    options = "--target", "careless_rewriter:optimise", "--instances", 3
    done = graftsmith("check", write("lib.gs", text), *options, status=1, cwd=root / "tests/workers")
    assert "error: optimise makes other values of pattern 'sub_neg' than `becomes` gives" in done.stderr


def test_refuted_pattern_is_not_run(report):
    wrong = "pattern wrong (T[M, N] x) => (T[M, N] y) triggers onnxruntime.TransposeOptimizer { y = Transpose(x) }"
    row = report(wrong, status=1)["rows"]["wrong"]
    assert (row["proof"], row["status"], row["instances"]) == ("refuted", "not tried", 0)


def test_result_depends_on_neither_threads_nor_neighbours(report, root):
    text = (root / "patterns/onnxruntime/elementwise.gs").read_text()
    alone = report(text, "--threads", 1)
    assert report(text, "--threads", 3) == alone
    assert report(relu_clip("first") + text)["rows"]["not_where"] == alone["rows"]["not_where"]


def test_missing_interpreter_is_bad_usage(check):
    assert "no-such-python" in check(relu_clip(), "--python", "no-such-python", status=2).stderr


def test_table_names_duplicates_and_subsumed_patterns(check):
    narrow = relu_clip("narrow").replace("S...", "M, N")
    table = check(relu_clip() + relu_clip("again") + narrow, "--instances", 1).stdout
    assert re.search(r"^relu_clip .*100%$", table, re.M)
    assert re.search(r"^again .* duplicate of relu_clip$", table, re.M)
    assert re.search(r"^narrow .* subsumed by relu_clip$", table, re.M)


def test_library_reaches_every_pass_and_repeats_nothing(graftsmith, root):
    options = "--target", "onnxruntime", "--instances", 3, "--types-only"
    result = graftsmith.json("check", root / "patterns/onnxruntime", *options)
    rows = result["target"]["patterns"]
    assert result["target"]["unreached_passes"] == []
    assert sum(row["fired"] for row in rows) >= 0.95 * sum(row["instances"] for row in rows)
    assert [row["name"] for row in rows if row["duplicate_of"] or row["subsumed_by"]] == []
    assert [entry["name"] for entry in result["patterns"] if entry["diagnostics"]] == []


def test_library_names_every_pass_that_can_fire(root, shared):
    text = "".join(path.read_text() for path in (root / "patterns/onnxruntime").glob("*.gs"))
    named = set(re.findall(r"triggers onnxruntime\.(\w+)", text))
    with (shared / "facts/onnxruntime-passes.tsv").open() as table:
        on_cpu = {row["name"] for row in csv.DictReader(table, delimiter="\t") if row["on_cpu"] != "no"}
    containers = {"Level1_RuleBasedTransformer", "Level2_RuleBasedTransformer"}
    assert on_cpu - named == containers | {"MemcpyTransformer", "FreeDimensionOverrideTransformer"}


@pytest.mark.parametrize("file", ["onnxruntime/elementwise", "onnxruntime/gelu", "inductor/joint_graph"])
def test_shipped_rewrites_keep_their_values(graftsmith, root, file):
    """A sample: bench/rewrites.py proves them all."""
    entries = graftsmith.json("check", root / f"patterns/{file}.gs")["patterns"]
    assert "proved" in {entry["values"] for entry in entries} <= {"proved", "approximate", None}
