"""`rules test`, against the real ONNX and ONNX Runtime."""

import re

import onnx
import pytest

FLATTEN = """\
rule Flatten since 13 until 20 <int axis = 1> (T[S...] x) => (T[product(S[:a]), product(S[a:]){extra}] y)
  require -rank(x) <= axis && axis {limit} else "my limit"
  let a = axis < 0 ? axis + rank(x) : axis
"""
HEADER = "version 1\n"


def rules_test(graftsmith, against, *options, status=0):
    return graftsmith.json("rules", "test", "--against", against, "--threads", 1, *options, status=status)


def new(result):
    return [found for found in result["disagreements"] if found["new"]]


def operators(*names):
    return [word for name in names for word in ("--op", name)]


@pytest.mark.skipif(not onnx.__version__.startswith("1.22."), reason="these are faults of onnx 1.22")
def test_finds_faults_of_onnx_unaided(graftsmith):
    options = [*operators("MaxPool", "Einsum", "Conv"), "--opset", 18, "--no-known"]
    found = new(rules_test(graftsmith, "onnx", *options, status=1))

    def models(op, kind, cause=""):
        return [f["model"] for f in found if (f["op"], f["kind"]) == (op, kind) and cause in f["cause"]]

    assert any("ceil_mode = 1" in model for model in models("MaxPool", "other type"))
    assert any(re.search(r"\[[^]]*\b1\b[^]]*\] xs0", model) for model in models("Einsum", "other type"))
    (conv,) = models("Conv", "accepts invalid", "channels differ")
    assert max(int(n) for dims in re.findall(r"float\[([\d, ]+)\]", conv) for n in dims.split(",")) == 2


@pytest.mark.parametrize("against", ["onnx", "onnxruntime"])
def test_built_in_rules_have_only_known_disagreements(graftsmith, against):
    ops = operators("Reshape", "Slice", "Gemm", "Split", "Squeeze", "SequenceAt")
    result = rules_test(graftsmith, against, *ops, "--opset", 18)
    assert result["operators"] == 6 and 100 < result["valid"] < result["cases"] - 100
    known = [found for found in result["disagreements"] if found["specification"]]
    assert known and all(found["why"] and found["model"] for found in known)


@pytest.mark.parametrize(
    ("limit", "extra", "kind"),
    [
        ("< rank(x)", "", "accepts invalid"),
        ("<= rank(x) + 1", "", "rejects valid"),
        ("<= rank(x)", " + 1", "other type"),
    ],
)
def test_a_users_fault_is_reported_as_a_minimal_model(graftsmith, write, limit, extra, kind):
    path = write("my.gs", FLATTEN.format(limit=limit, extra=extra))
    found = new(rules_test(graftsmith, "onnxruntime", path, status=1))[0]
    assert (found["op"], found["kind"]) == ("Flatten", kind)
    assert re.search(r"\(float(\[1(, 1)*\])? x\)", found["model"])


def test_a_right_rule_passes(graftsmith, write):
    path = write("my.gs", FLATTEN.format(limit="<= rank(x)", extra=""))
    assert rules_test(graftsmith, "onnxruntime", "--rules", path)["cases"] > 10


def test_a_known_cause_does_not_hide_a_users_fault(graftsmith, write):
    known = "the target shape has another number of elements"
    rule = f"""rule Reshape since 14 until 18 (T[S...] x, int64[] target) => (T[values(target)...] y)
      require rank(target) == 1 && all([v >= 1 for v in values(target)]) && product(values(target)) == size(x)
      require size(x) != 1 else "{known}"
    """
    assert any(found["cause"] == known for found in new(rules_test(graftsmith, "onnx", write("my.gs", rule), status=1)))


def test_the_result_depends_on_the_seed_and_not_on_the_threads(graftsmith):
    def run(seed, threads):
        options = [*operators("Pad", "Tile", "TopK"), "--opset", 13, "--seed", seed, "--threads", threads]
        return graftsmith("rules", "test", "--against", "onnx", "--verbose", *options).stdout

    assert run(1, 1) == run(1, 3) != run(2, 1)


def test_nothing_to_run_is_undecided(graftsmith):
    result = rules_test(graftsmith, "onnx", "--op", "If", status=3)
    assert "no graph is made" in result["untested"][0]["reason"]


def test_mutants_are_killed_or_proved_equivalent(graftsmith):
    result = rules_test(graftsmith, "onnxruntime", "--op", "Flatten", "--mutants", 100)
    assert result["population"] == len(result["mutants"]) >= 15
    assert {mutant["kind"] for mutant in result["mutants"]} == {"flipped comparison", "off by one", "dropped condition"}
    assert result["killed"] >= 0.8 * result["population"]


@pytest.mark.parametrize(
    ("op", "text", "sign"),
    [
        ("Optional", "rule Optional since 15 (x) => (y)\n  let y = optional_of(x, true)", "optional(optional("),
        ("Unique", "def offsets(lists) = len(lists) == 0 ? [0] : outer_sums(lists[0], [0])", "[2, "),
        ("StringNormalizer", "rule StringNormalizer since 10 (T[B..., C] x) => (T[B..., max(C, 1)] y)", "stopwords"),
    ],
)
def test_cases_have_containers_constant_matrices_and_listed_words(graftsmith, write, op, text, sign):
    against, kind = ("onnx", "rejects valid") if op == "Optional" else ("onnxruntime", "other type")
    found = new(rules_test(graftsmith, against, write("my.gs", text + "\n"), "--op", op, status=1))
    assert any(each["kind"] == kind and sign in each["model"] for each in found)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("version 2\n", 1, "this list has version 2, and this build reads up to 1"),
        ("Relu\n", 1, "starts with 'version 1'"),
        (HEADER + "Relu\t7-\n", 2, "a row has 7 fields between tabs, but this has 2"),
        (HEADER + "Relu\t9-7\tother type\tany\t\trule\twhy\n", 2, "opsets are written 13, 13-17 or 13-"),
        (HEADER + "Relu\t7-\todd\tany\t\trule\twhy\n", 2, "'odd' is no kind of disagreement"),
        (HEADER + "Relu\t7-\tother type\tany\t*\trule\twhy\n", 2, "would hide new disagreements"),
        (HEADER + "Relu\t7-\tother type\tany\t\tus\twhy\n", 2, "supports 'rule', 'target' or 'neither', not 'us'"),
    ],
)
def test_a_bad_list_is_refused(graftsmith, write, text, line, message):
    path = write("known.tsv", text)
    done = graftsmith("rules", "test", "--against", "onnx", "--op", "Relu", "--known", path, status=2)
    assert done.stderr.startswith(f"{path}:{line}:1: error:") and message in done.stderr


def test_a_list_as_a_spreadsheet_saves_it(graftsmith, write):
    command = ["rules", "test", "--against", "onnx", "--op", "Relu", "--known", write("known.tsv", "")]
    rows = ["version 1" + 6 * "\t", '"# mine, all of it"', 6 * "\t", 'Relu\t7-\t"other type"\tany\t\t"us, ""we"""\twhy']
    command[-1].write_text("\r\n".join(rows), "utf-8-sig")
    assert """not 'us, "we"'""" in graftsmith(*command, status=2).stderr
    command[-1].write_text("\r\n".join(rows).replace('"us, ""we"""', "rule"), "utf-8-sig")
    graftsmith(*command)
    command[-1].write_text("\r\n".join(rows), "utf-16")
    assert "save it as UTF-8" in graftsmith(*command, status=2).stderr


def test_the_target_must_be_named(graftsmith):
    assert "--against is needed" in graftsmith("rules", "test", status=2).stderr
