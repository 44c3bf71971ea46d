"""A campaign goes on after a change of the compiler, the patterns or the seeds."""

import shutil
from xml.etree import ElementTree

import pytest

from helpers.campaigns import PATTERNS, SEED, Mock, bare_python, contents  # noqa: F401


@pytest.fixture(scope="module")
def mock(tmp_path_factory):
    return Mock(tmp_path_factory.mktemp("editions") / "mock")


@pytest.fixture(scope="module")
def first(graftsmith, mock):
    graftsmith(*mock.run(mock.folder.parent / "first", "-n", 40), status=1)
    return mock.folder.parent / "first"


@pytest.fixture
def out(first, tmp_path):
    return shutil.copytree(first, tmp_path / "out")


def statuses(report):
    return {finding["passes"][0]: finding["status"] for finding in report["findings"]}


def test_a_new_compiler_says_what_it_fixed(graftsmith, out, tmp_path):
    (out / "findings/1/notes.txt").write_text("filed")
    done = graftsmith(*Mock(tmp_path / "2", VERSION="2", BUGS={"FoldAbs"}).run(out, "-n", 80), status=1)
    assert "the campaign goes on with target_version '2' in place of '1'" in done.stderr
    assert "1 still failing, 1 fixed" in done.stdout and "tests before 40 ran on version 1" in done.stdout
    report = graftsmith.json("report", out)
    assert statuses(report) == {"FoldSoftsign": "fixed", "FoldAbs": "failing"}
    assert (report["tests"], report["new_findings"], report["fixed_findings"]) == (80, 1, 1)
    assert len(ElementTree.parse(out / "junit.xml").findall(".//failure")) == 1

    graftsmith(*Mock(tmp_path / "3", VERSION="3", BUGS=set()).run(out, "-n", 100))
    report = graftsmith.json(*Mock(tmp_path / "4", VERSION="4", BUGS={"FoldSoftsign"}).run(out, "-n", 120), status=1)
    assert statuses(report) == {"FoldSoftsign": "failing", "FoldAbs": "fixed"}
    versions = [(edition["until"], edition["settings"]["target_version"]) for edition in report["editions"]]
    assert versions == [(40, "1"), (80, "2"), (100, "3")]
    for finding in report["findings"]:
        expected = next((version for until, version in versions if finding["test"] < until), "4")
        assert finding["made_with"]["target_version"] == expected
    assert (out / "findings/1/notes.txt").read_text() == "filed"


def test_a_fixed_finding_that_a_test_meets_again_fails_again(graftsmith, mock, out, tmp_path):
    graftsmith(*Mock(tmp_path / "fixed", BUGS=set()).run(out, "-n", 40, "--profile", "nightly"))
    assert set(statuses(graftsmith.json(*mock.run(out, "-n", 40))).values()) == {"fixed"}
    report = graftsmith.json(*mock.run(out, "-n", 100), status=1)
    assert all(finding["status"] == "failing" and finding["test"] >= 40 for finding in report["findings"])


def test_other_patterns_and_seeds_give_the_same_store_wherever_runs_stop(graftsmith, out, tmp_path):
    more = PATTERNS + "pattern exp (float[S...] x) => (float[S...] y) triggers mock.FoldNothing { y = Exp(x) }"
    changed = Mock(tmp_path / "mock", patterns=more, seed=SEED.replace("Add", "Mul"))
    stopped = shutil.copytree(out, tmp_path / "stopped")
    assert graftsmith.json(*changed.run(out, "-n", 100), status=1)["patterns"]["exp"]
    for tests in (40, 41, 67, 100):
        graftsmith(*changed.run(stopped, "-n", tests), status=1)
    assert contents(stopped) == contents(out)


def test_a_merged_campaign_follows_its_shards(graftsmith, mock, tmp_path):
    shards, merged = [tmp_path / "1", tmp_path / "2"], tmp_path / "merged"
    newer = Mock(tmp_path / "mock", VERSION="2", BUGS={"FoldAbs"})
    for compiler, tests in [(mock, 40), (newer, 80)]:
        for index, shard in enumerate(shards, 1):
            graftsmith(*compiler.run(shard, "-n", tests, "--shard", f"{index}/2"), status=1)
        report = graftsmith.json("merge", *shards, "-o", merged)
    assert (report["tests"], report["settings"]["target_version"], len(report["editions"])) == (80, "2", 2)
    assert statuses(report) == {"FoldSoftsign": "fixed", "FoldAbs": "failing"}
    graftsmith(*newer.run(tmp_path / "other", "-n", 100, "--shard", "1/2"), status=1)
    before = contents(merged)
    refusal = graftsmith("merge", tmp_path / "other", "-o", merged, status=2).stderr
    assert "shard 1 of this campaign has target_version '1', but in" in refusal
    assert contents(merged) == before
