"""Guided campaigns, on the mock compiler. test_campaign.py kills and resumes those of the default search."""

import hashlib
import shutil

import pytest

from helpers.campaigns import PATTERNS, Mock, bare_python, contents, sql  # noqa: F401

# A clock on which a test takes a fifth of a second, and twenty times that with an Abs.
CLOCK = """
import graftsmith_worker
ticks = [0.0]
graftsmith_worker.cpu_seconds = lambda: ticks[0]
compile_for_free = Mock.compile
def compile_at_a_cost(self, job):
    ticks[0] += 2 if has(job.model, "Abs") else 0.1
    return compile_for_free(self, job)
Mock.compile = compile_at_a_cost
serve(Mock())
"""
THREE_PATTERNS = PATTERNS[: PATTERNS.index("pattern round_down")]


@pytest.fixture(scope="module")
def mock(tmp_path_factory):
    return Mock(tmp_path_factory.mktemp("guided") / "mock", patterns=THREE_PATTERNS, BUGS={"FoldSoftsign"})


@pytest.fixture(scope="module")
def guided(graftsmith, mock):
    out = mock.folder.parent / "guided"
    graftsmith(*mock.run(out, "-n", 200), status=1)
    return out


@pytest.mark.parametrize("search", ["greedy", "beam", "mcts", "genetic"])
def test_threads_and_resumes_change_nothing(graftsmith, mock, tmp_path, search):
    report = graftsmith.json(*mock.run(tmp_path / "whole", "-n", 70, "--search", search, "--threads", 3), status=1)
    assert (report["search"], report["tests"]) == (search, 70)
    for tests in (26, 70):
        graftsmith(*mock.run(tmp_path / "parts", "-n", tests, "--search", search, "--threads", 1), status=(0, 1))
    assert contents(tmp_path / "parts") == contents(tmp_path / "whole")


def test_a_known_bucket_gets_less_effort(graftsmith, mock, guided, tmp_path):
    unguided = graftsmith.json(*mock.run(tmp_path / "unguided", "-n", 200, "--search", "random"), status=1)
    assert unguided["search"] == "random"
    early = graftsmith.json("report", guided)["patterns"]
    report = graftsmith.json(*mock.run(shutil.copytree(guided, tmp_path / "guided"), "-n", 400), status=1)
    later = {name: count - early[name] for name, count in report["patterns"].items()}
    assert report["search"] == "rl"
    # These count tests, and a guided one has several grafts, so the difference in grafts is larger.
    assert (
        0
        < later["softsign"] / later["negate"]
        < 0.6
        < unguided["patterns"]["softsign"] / unguided["patterns"]["negate"]
    )
    assert [finding["count"] for finding in report["findings"]] == [report["results"]["error"]]


def test_the_plan_holds_only_the_next_tests(guided):
    [(first, last, count)] = sql(guided, "SELECT min(test), max(test), count(*) FROM plan")
    assert 185 < first <= 200 < last < 250 and count == last - first + 1


def test_a_merged_copy_resumes_alike(graftsmith, mock, guided, tmp_path):
    copy = shutil.copytree(guided, tmp_path / "copy")
    graftsmith("merge", guided, "-o", tmp_path / "merged")
    reports = [graftsmith.json(*mock.run(folder, "-n", 260), status=1) for folder in (copy, tmp_path / "merged")]
    assert reports[0]["digest"] == reports[1]["digest"]


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM guide",
        "DELETE FROM plan WHERE test = 210",
        "UPDATE guide SET search = substr(search, 1, 40)",
        "UPDATE plan SET moves = x'020001017f'",
        "UPDATE plan SET lesson = x'ff' WHERE lesson IS NOT NULL",
    ],
)
def test_a_damaged_plan_is_refused(graftsmith, mock, guided, tmp_path, damage):
    out = shutil.copytree(guided, tmp_path / "out")
    sql(out, damage)
    refusal = graftsmith(*mock.run(out, "-n", 260), status=2).stderr
    assert "campaign.sqlite: error: the campaign's plan is damaged" in refusal


def test_a_cost_model_steers_clear_of_costly_tests(graftsmith, tmp_path):
    mock, model = Mock(tmp_path / "mock", patterns=THREE_PATTERNS, BUGS=set()), tmp_path / "new/model.json"
    mock.script.write_text(mock.script.read_text().replace("serve(Mock())", CLOCK))
    blind = graftsmith.json(*mock.run(tmp_path / "blind", "-n", 60, "--save-cost-model", model))
    seeing = graftsmith.json(*mock.run(tmp_path / "seeing", "-n", 60, "--cost-model", model))
    assert 0 < seeing["patterns"]["absolute"] < blind["patterns"]["absolute"] / 2
    refined = tmp_path / "refined.json"
    for tests in (21, 60):
        graftsmith(*mock.run(tmp_path / "again", "-n", tests, "--cost-model", model, "--save-cost-model", refined))
    assert contents(tmp_path / "again") == contents(tmp_path / "seeing")
    notes = graftsmith(*mock.run(tmp_path / "seeing", "-n", 70, "--cost-model", refined)).stderr
    assert "the campaign goes on with cost_model" in notes
    refusal = graftsmith(*mock.run(tmp_path / "x", "--cost-model", model, "--save-cost-model", model), status=2).stderr
    assert "--save-cost-model needs another file" in refusal


def test_options_that_do_not_fit_are_refused_before_anything_is_written(graftsmith, mock, tmp_path, write):
    other = write("other.json", "{}")
    for arguments, message in [
        (["--search", "annealing"], "there is no search 'annealing'; use random, greedy, beam"),
        (["--search", "random", "--cost-model", other], "--cost-model has no effect"),
        (["--cost-model", other], f"{other}: error: this is not a cost model"),
        (["--save-cost-model", tmp_path], "is a folder"),
    ]:
        assert message in graftsmith(*mock.run(tmp_path / "out", "-n", 1, *arguments), status=2).stderr
        assert not (tmp_path / "out").exists()


def test_paths_are_counted_exactly_and_then_estimated_in_fixed_space(graftsmith, mock, guided, tmp_path):
    assert (
        graftsmith.json("report", guided)["pass_paths"]
        == len(sql(guided, "SELECT * FROM tallies WHERE kind = 'path'"))
        > 3
    )
    out = shutil.copytree(guided, tmp_path / "out")
    hashes = [hashlib.sha256(str(number).encode()).hexdigest()[:16] for number in range(20000)]
    sql(out, "INSERT INTO tallies VALUES " + ",".join(f"('path', '{name}', 1, 1, 0)" for name in hashes))
    assert graftsmith.json(*mock.run(out, "-n", 201), status=1)["pass_paths"] == pytest.approx(20000, rel=0.07)
    assert sql(out, "SELECT count(*) FROM tallies WHERE kind = 'path'") == [(2048,)]
