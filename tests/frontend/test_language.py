"""The expression language, through rules of a made-up domain; and the command line's frame."""

import pytest

MODEL = '<ir_version: 8, opset_import: ["" : 17, "my" : 1]>\ng (float[N, 6] x) => (float[] y) { y = my.Op(x) }\n'


@pytest.fixture
def infer(graftsmith, write):
    def run(shape, clauses="", status=0):
        rule = write("rule.gs", f"rule my.Op since 1 (T[S...] x) => (T[({shape})...] y)\n{clauses}\n")
        return graftsmith("infer", write("model.gs", MODEL), "--rules", rule, "--json", status=status)

    return run


@pytest.mark.parametrize(
    ("expression", "shape"),
    [
        ("[-7 / 2 + 10, -7 % 2, 7 % -2 + 5]", "[6, 1, 4]"),
        ("[2 * S[0] + 1, product(S) / 3, S[-1]]", '["2*N+1", "2*N", 6]'),
        ("S[1:9] + reverse(S)[:-1] + [len(S[5:])]", "[6, 6, 0]"),
        ("[a * b for a, b in zip([1, 2, 3], [4, 5, 6]) if a != 2]", "[4, 18]"),
        ("broadcast(S, [5, 1, 1], [6])", '[5, "N", 6]'),
        ("sorted([3, 1, 2]) + [index([7, 8], 8), max(flatten([[1], [9, 2]]))]", "[1, 2, 3, 1, 9]"),
        ("[scale(S[0], 0.5), scale(7, 1.5), integer(ceil(2.1))]", '["N/2", 10, 3]'),
        ('[len(split("ab->c", "->")), chars("a")[0], bits(T), integer(is_float(T))]', "[2, 97, 32, 1]"),
        ("[S[0] > 0 ? 1 : S[9], integer(false && S[9] == 1), integer(unknown || true)]", "[1, 0, 1]"),
        ("[[S..., 1][2], opset, outputs]", "[1, 1, 1]"),
    ],
)
def test_expressions(infer, expression, shape):
    assert f'"shape": {shape}' in infer(expression).stdout


def test_a_require_in_a_definition_counts_only_where_its_branch_is_taken(infer):
    result = infer("[S[0] > 4 ? never(1) : 1]", "def never(v) = v\n  require v > 1")
    assert "N <= 4" in result.stdout


def test_a_false_require_shows_the_values(infer):
    message = infer("S", '  require S[1] % 4 == 0 else "not a multiple of 4"', status=1).stderr
    assert "model.gs:2:40: error:" in message
    assert "not a multiple of 4: needs S[1] % 4 == 0, where S = [N, 6]" in message


@pytest.mark.parametrize(
    ("shape", "clauses", "reason"),
    [
        ("[9223372036854775807 + S[1]]", "", "overflows 64 bits"),
        ("[forever(1)]", "def forever(v) = forever(v + 1)", "call each other too deeply"),
        ("S", "  require unknown", "not known"),
    ],
)
def test_what_cannot_be_evaluated_is_undecided(infer, shape, clauses, reason):
    assert reason in infer(shape, clauses, status=3).stderr


@pytest.mark.parametrize(
    ("clauses", "message"),
    [
        ("  require rnak(x) > 0", "rule.gs:2:11: error: 'rnak' is not defined; did you mean 'rank'?"),
        ("  require len(S, S) > 0", "rule.gs:2:11: error: 'len' takes 1 argument, not 2"),
        ("def rank(v) = 1", "rule.gs:2:5: error: 'rank' is a built-in name"),
    ],
)
def test_names_are_checked_before_anything_runs(infer, clauses, message):
    assert message in infer("S", clauses, status=2).stderr


def test_a_mistake_in_a_rule_is_never_proved(infer):
    assert "mistake in the rule for my.Op: cannot do arithmetic on [N, 6] and 1" in infer("S + 1", status=(2, 3)).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["inferr"], "unknown command 'inferr'; did you mean 'infer'?"),
        (["gen", "--sead", "1"], "unknown option '--sead'; did you mean '--seed'?"),
        (["gen", "-n", "ten"], "-n needs a whole number, not 'ten'"),
        (["gen", "--shard", "3/2"], "--shard needs I/N, with I from 1 to N, not '3/2'"),
        (["gen", "--near-misses=2"], "--near-misses needs a number from 0 to 1, not '2'"),
        (["run", "--timeout", "soon"], "--timeout needs a duration such as 90s, 10m or 12h, not 'soon'"),
        (["infer"], "too few arguments"),
    ],
)
def test_usage_errors(graftsmith, arguments, message):
    assert f"graftsmith: error: {message}" in graftsmith(*arguments, status=2).stderr


def test_every_command_has_help(graftsmith):
    commands = [line[2:14].split() for line in graftsmith("--help").stdout.splitlines() if line.startswith("  ")]
    assert ["rules", "check"] in commands
    for words in commands:
        assert graftsmith(*words, "--help").stdout.startswith(f"usage: graftsmith {' '.join(words)}")


def test_a_branch_on_a_symbolic_size_needs_its_nodes_valid_only_where_it_is_taken(graftsmith, write):
    model = """<ir_version: 8, opset_import: ["" : 17]>
g (float[N, M] x) => (float[] y) <int64[1] one = {1}> {
  m = Shape <start = 1> (x)
  c = Equal(m, one)
  y = If(c) <then_branch = a () => (float[] r) { q = Squeeze(x, one)  r = Unsqueeze(q, one) },
             else_branch = b () => (float[] t) { t = Identity(x) }>
}"""
    result = graftsmith.json("infer", write("if.gs", model))
    assert result["outputs"][0]["shape"] == ["N", "M"]
    assert result["requires"] == []
