"""Formulas in users' own rules: what they mean, and what is said of mistakes."""

import re

import numpy as np
import onnx
import pytest

from helpers.cases import write_case

HEAD = "rule my.Op since 1 <float gain = 2.0> (T[M, N] x) => (T[M, N] y)\n"
MODEL = '<ir_version: 8, opset_import: ["" : 17, "my" : 1]> g (float[2, 3] x) => (float[2, 3] y) { y = my.Op(x) }'
X = np.array([[1, -2, 3], [0.5, 5, -6]], np.float32)


@pytest.fixture
def judged(judge, write, tmp_path):
    def run(rule, expected=X):
        case = write_case(tmp_path / "case", onnx.parser.parse_model(MODEL), ([X], [expected.astype(np.float32)]))
        (record,) = judge(write("rules.gs", rule), case)
        return record

    return run


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [
        ("element y[I...] = gain * x[I]", 2 * X),
        ("element y[i, j] = x[i, N - 1 - j]", X[:, ::-1]),
        ("element y[i, j] = sum(k < N if k <= j: x[i, k])", X.cumsum(1)),
        ("element y[i, j] = x[i, j] - top where top = max(k < M: x[k, j])", X - X.max(0)),
        ("element y[i, j] = f(j) * f(0) where f(k) = x[i, k] + 1", (X + 1) * (X[:, :1] + 1)),
        ("element y[i, j] = x[i, argmax(k < N: x[i, k])]", X.max(1, keepdims=True).repeat(3, 1)),
        ("element y[I...] = 0 if gain == 1.0 element y[I...] = x[I] < 0 ? 0 : x[I]", X.clip(0)),
        ("element y[I...] = either(x[I]) def either(v) = -v", -X),
        (
            "element y[i, j] = sum(k < N: stably(x[i, 0], x[i, k]) * x[i, k])",
            (X * X).sum(1, keepdims=True).repeat(3, 1),
        ),
    ],
)
def test_meaning(judged, clauses, expected):
    record = judged(HEAD + clauses, expected)
    assert (record.get("outside"), record.get("vague")) == (0, 0), record


def test_a_small_error_is_outside_the_bounds(judged):
    assert judged(HEAD + "element y[I...] = gain * x[I]", X * 2.00001)["outside"] == 6


def test_the_example_of_the_manual(judged, root):
    (rule,) = re.findall(r"```\n(rule my\.Center.*?)```", (root / "docs/reference/language.md").read_text(), re.S)
    record = judged(rule.replace("my.Center", "my.Op"), X - X.mean(1, keepdims=True))
    assert (record.get("outside"), record.get("vague")) == (0, 0), record


@pytest.mark.parametrize(
    ("clause", "message"),
    [
        ("element z[I...] = x[I]", "'z' is not an output"),
        ("element y[i, i] = x[i, i]", "'i' names two indices"),
        ("element y[i, 0] = x[i, 0]", "an index of the output is a new name"),
        ("element y[I...] = x[J]", "'J' is not defined"),
        ("element y[I...] = mean(k < N: x[I])", "'mean' is not a reduction"),
        ("element y[I...] = sum(k > N: x[I])", "expected an index and its limit"),
        ("element y[I...] = f(1, 2) where f(k) = k", "'f' takes 1 argument, not 2"),
        ("element y[I...] = f(1) where f(k) = f(k)", "'f' is not defined"),
        ("element y[I...] = M where M = 1", "'M' already names something"),
        ("require erf(1.0) > 0", "'erf' belongs in an `element` clause"),
    ],
)
def test_mistakes_that_loading_finds(graftsmith, write, clause, message):
    done = graftsmith("infer", write("model.gs", MODEL), "--rules", write("rules.gs", HEAD + clause), status=2)
    assert re.search(rf"rules\.gs:2:\d+: error: {re.escape(message)}", done.stderr), done.stderr


@pytest.mark.parametrize(
    ("clause", "message"),
    [
        ("element y[i] = x[i, 0]", "an output of rank 2 has the indices [i]"),
        ("element y[i, j] = x[i]", "a tensor of rank 2 is read with 1 subscript"),
        ("element y[I...] = x", "a formula needs one element here"),
        ("element y[I...] = y[I]", "only an input has elements to read"),
        ("element y[I...] = x[I] > 0", "an element of bool stands where one of float is needed: use `cast`"),
        ("element y[I...] = x[I] ? 1 : 0", "'?' needs a condition"),
        ("element y[i, j] = x[i, x[i, j]]", "a subscript needs an integer"),
        ("element y[i, j] = sum(k < j: x[i, k])", "the limit of an index depends on another index: use `if`"),
        ("element y[i, j] = sum(k < N if x[i, k] > 0: x[i, k])", "may test only indices"),
        ("element y[I...] = cast(x[I], 1.5)", "needs an integer"),
    ],
)
def test_mistakes_that_a_node_brings_out(judged, clause, message):
    reason = judged(HEAD + clause).get("reason", "")
    assert re.search(rf"rules\.gs:2:\d+: mistake in the rule for my\.Op: .*{re.escape(message)}", reason), reason


def test_a_case_that_no_clause_covers_has_no_formula(judged):
    assert judged(HEAD + "element y[I...] = x[I] if gain == 1.0")["reason"].startswith("no formula for my.Op")
