"""`rules check`: each kind of fault is found, with its place and a smallest model."""

import pytest

FLATTEN = """\
rule Flatten since 13 <int axis = {default}> (T[S...] x) => (T[product(S[:a]), {columns}] y)
  require {condition}
  let a = axis < 0 ? axis + rank(x) : axis
"""


def flatten(condition="-rank(x) <= axis && axis <= rank(x)", columns="product(S[a:])", default=1):
    return FLATTEN.format(condition=condition, columns=columns, default=default)


@pytest.fixture
def check(graftsmith, write):
    def run(text, *options, status):
        return graftsmith.json("rules", "check", write("my.gs", text), *options, status=status)["rules"]

    return run


def only_fault(rules):
    (rule,) = rules
    (fault,) = rule["faults"]
    assert rule["verdict"] == "refuted"
    return fault


def test_an_equivalent_rule_is_proved_at_every_opset_it_covers(check):
    (rule,) = check(flatten(), status=0)
    assert (rule["op"], rule["verdict"], rule["compared"], rule["max_rank"]) == ("Flatten", "proved", True, 6)
    assert rule["opsets"][0] == 13 and rule["opsets"][1] >= 26
    assert "ranks up to 6" in rule["bounds"]


def test_the_shared_example_behaves_as_its_comment_says(graftsmith, shared, write):
    path = shared / "examples/flatten_rule.gs"
    graftsmith("rules", "check", path)
    stricter = write("stricter.gs", path.read_text().replace("axis <= rank(x)", "axis < rank(x)"))
    done = graftsmith("rules", "check", stricter, status=1)
    assert "accepts too little" in done.stdout and "Flatten" in done.stdout
    assert done.stderr.startswith(f"{stricter}:5:")


def test_accepting_too_little(check):
    fault = only_fault(check(flatten("-rank(x) <= axis && axis < rank(x)"), status=1))
    assert fault["kind"] == "accepts too little" and "my.gs:2:" in fault["place"]
    assert "(float[1] x)" in fault["model"] and "y = Flatten(x)" in fault["model"]
    assert fault["rule"].startswith("invalid") and fault["builtin"] == "float[1, 1]"


def test_accepting_too_much(check):
    fault = only_fault(check(flatten("-rank(x) <= axis && axis <= rank(x) + 1"), status=1))
    assert fault["kind"] == "accepts too much"
    assert "axis is out of range" in fault["builtin"] and fault["rule"] == "float[1, 1]"


def test_another_shape(check):
    fault = only_fault(check(flatten(columns="sum(S[a:]) + integer(a == rank(x))"), status=1))
    assert (fault["kind"], fault["rule"], fault["builtin"]) == ("other shape", "float[1, 2]", "float[1, 1]")


def test_another_default_is_another_rule(check):
    (rule,) = check(flatten(default=0), status=1)
    assert {fault["kind"] for fault in rule["faults"]} == {"accepts too much", "other shape"}
    assert all("axis" not in fault["model"] for fault in rule["faults"])


def test_a_rule_is_compared_with_each_version(check):
    rules = check(flatten().replace("since 13", "since 9"), status=1)
    assert [(rule["opsets"][0], rule["verdict"]) for rule in rules] == [(9, "refuted"), (11, "proved")]


def test_a_counterexample_is_a_model_that_infer_reads(graftsmith, check, write):
    fault = only_fault(check(flatten("0 <= axis && axis <= rank(x)"), status=1))
    assert graftsmith.json("infer", write("model.gs", fault["model"]))["outputs"][0]["shape"] == [1, 1]


def test_a_fault_that_needs_a_large_size_is_found(check):
    rule = "rule Relu since 14 (T[S...] x) => (T[S...] y)\n  require rank(x) != 5 || S[3] != 1000003\n"
    assert "float[1, 1, 1, 1000003, 1]" in only_fault(check(rule, status=1))["model"]


def test_bounds_of_a_data_dependent_size_are_compared(check):
    rule = "rule NonZero since 13 (T[S...] x) => (int64[rank(x), known(x) ? {exact} : data_size(0, size(x){more})] y)"
    exact = "sum([integer(v != 0) for v in values(x)])"
    assert only_fault(check(rule.format(exact=exact, more=" + 1"), status=1))["kind"] == "other shape"
    assert all(not rule["faults"] for rule in check(rule.format(exact=exact, more=""), status=(0, 3)))


def test_a_changed_definition_is_checked_in_the_rules_that_use_it(check):
    rules = check("def globally_pooled(S) = S[:2]", "--op", "GlobalMaxPool", status=1)
    assert "other shape" in {fault["kind"] for fault in rules[0]["faults"]}


@pytest.mark.parametrize(
    ("text", "kind", "line", "shown"),
    [
        ("(T[N] x) => (T[N - 2] y)", "unsafe", 1, "float[1] x"),
        ("<int k> (T[N] x) => (T[M] y)\n  require k >= 0\n  let M = N / k", "unsafe", 3, "k = 0"),
        ("<int a> (T[S...] x) => (T[M] y)\n  require 0 <= a && a <= rank(x)\n  let M = S[a]", "unsafe", 3, "(float x)"),
        ("(T[N] x) => (T[2, N / 2] y)\n  ensure size(y) == size(x)", "invariant", 2, "float[1] x"),
        ("(T[N] x) => (T[N] y)\n  require N % 2 == 1 && N % 4 == 2", "unsatisfiable", 1, None),
        ("(T[S...] x) => (T[M] y)\n  let M = rank(x) == 2 ? S + 1 : 1", "error", 2, "float[1, 1] x"),
    ],
)
def test_faults_of_a_rule_in_itself(check, text, kind, line, shown):
    fault = only_fault(check(f"rule my.Op since 1 {text}\n", status=1))
    assert fault["kind"] == kind and f"my.gs:{line}:" in fault["place"]
    assert fault["model"] is None if shown is None else shown in fault["model"]


def test_rules_that_overlap_give_two_answers(graftsmith, write):
    path = write("my.gs", "rule my.Op since 1 until 3 (x) => (float y)\nrule my.Op since 2 (x) => (int64 y)\n")
    done = graftsmith("rules", "check", path, status=(1, 2))
    assert done.stderr.startswith(f"{path}:2:6: error:")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("<float f> (T[N] x) => (T[scale(N, f * f)] y)", "'f' is sampled"),
        ("<graph g> (x) => (y)\n  let y = run(g, [x])[0]", "no graph is made for attribute 'g'"),
        ("(T[N] x) => (y)\n  let y = tensor(T, unknown)", "not known"),
    ],
)
def test_what_is_not_covered_is_undecided(check, text, reason):
    (rule,) = check(f"rule my.Op since 1 {text}\n", status=3)
    assert rule["verdict"] == "undecided" and reason in rule["reason"] and rule["bounds"] is None


def test_a_float_that_is_only_compared_with_numbers_is_covered(check):
    rule = "rule Celu since 12 <float alpha = 1.0> (T[S...] x) => (T[S...] y)\n  require alpha != 0.0"
    check(rule, status=0)
    assert "alpha = 0.25" in only_fault(check(rule + " && alpha != 0.25", status=1))["model"]


def test_built_in_rules_are_proved(graftsmith):
    ops = ["Conv", "Reshape", "Slice", "Concat", "MatMul", "Gather", "MaxPool"]
    result = graftsmith.json("rules", "check", "--opset", 17, *(word for op in ops for word in ("--op", op)))
    assert sorted(rule["op"] for rule in result["rules"]) == sorted(ops)
    assert all(rule["max_rank"] >= 3 for rule in result["rules"])


def test_mistakes_in_the_command(graftsmith, write):
    assert "did you mean 'Flatten'" in graftsmith("rules", "check", "--op", "Flaten", status=2).stderr
    empty = write("empty.gs", "def one = 1\n")
    assert f"there is no rule in {empty}" in graftsmith("rules", "check", empty, status=2).stderr
