"""Each limit of docs/reference/limits.md is refused by name, within 1 GB of address space."""

import json
import resource

import pytest

from helpers.build import under_sanitizer
from helpers.limits import PAST_A_LIMIT, nested_loops, write_past_a_limit


@pytest.fixture(scope="module")
def capped(graftsmith):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))

    # ASan reserves terabytes.
    before = None if under_sanitizer(graftsmith) else cap
    return lambda *arguments, status: graftsmith(*arguments, status=status, preexec_fn=before)


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_file_past_a_limit(capped, tmp_path, name):
    message = capped("infer", write_past_a_limit(tmp_path, name), status=2).stderr
    assert message.startswith(str(tmp_path / name)) and PAST_A_LIMIT[name][1] in message


@pytest.mark.parametrize("trips", [None, 2, 8, 100])
@pytest.mark.parametrize("depth", [12, 30])
def test_nested_loops_that_keep_their_shape_are_proved(capped, write, depth, trips):
    done = capped("infer", write("m.gs", nested_loops(depth, trips, "Add({0}, x)")), "--json", status=0)
    assert json.loads(done.stdout)["outputs"][0]["shape"] == [2]


@pytest.mark.parametrize(("depth", "trips", "size"), [(3, 2, 18), (30, None, None), (30, 2, None), (30, 100, None)])
def test_nested_loops_that_grow_are_exact_or_open(capped, write, depth, trips, size):
    model = write("m.gs", nested_loops(depth, trips, "Concat <axis = 0> ({0}, x)"))
    done = capped("infer", model, "--json", status=0 if size else 3)
    assert json.loads(done.stdout)["outputs"][0]["shape"] == [size]
    assert "too many steps" not in done.stdout


def test_a_mistake_at_the_bottom_of_nested_loops_is_found(capped, write):
    assert "Not" in capped("infer", write("m.gs", nested_loops(30, None, "Not({0})")), status=1).stderr


@pytest.mark.parametrize(
    ("condition", "reason"),
    [
        ("A*A*A + B*B*B == C*C*C", "the solver's budget is spent"),
        # Z3 spends its time here without counting it.
        ("A*A*A*A*A + B*B*B*B*B + C*C*C*C*C == D*D*D*D*D + 7 && A % B == C / D", "the solver stalled, and was stopped"),
    ],
)
def test_a_question_too_hard_is_undecided(capped, write, condition, reason):
    pattern = write("p.gs", f"pattern p (float[A, B, C, D] x) => (y) require {condition} {{ y = Relu(x) }}")
    assert f"pattern 'p' is undecided: {reason}" in capped("check", pattern, "--threads", 1, status=3).stderr
