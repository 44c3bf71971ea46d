"""`run`, `report` and `merge`, on a mock compiler with planted bugs and once on ONNX Runtime."""

import json
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from helpers.campaigns import PATTERNS, SEED, Mock, bare_python, contents, sql, stored_tests  # noqa: F401

TESTS = 300
UNGUIDED = ["--search", "random"]
HOSTILE = "<script>alert(1)</script>&\"'"


@pytest.fixture(scope="module")
def mock(tmp_path_factory):
    return Mock(tmp_path_factory.mktemp("campaign") / "mock")


@pytest.fixture(scope="module")
def undisturbed(graftsmith, mock):
    out = mock.folder.parent / "undisturbed"
    graftsmith(*mock.run(out, "-n", TESTS), status=1)
    return out


def assert_folders_hold_the_store(folder):
    for category, number in sql(folder, "SELECT category, number FROM examples"):
        example = folder / ("findings" if category == "finding" else "invalid") / str(number)
        assert (example / "model.onnx").stat().st_size > 0


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def started(graftsmith, arguments):
    command = [graftsmith.path, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_planted_bugs_become_one_finding_each(graftsmith, undisturbed):
    report = graftsmith.json("report", undisturbed)
    findings = {(finding["kind"], *finding["passes"]): finding for finding in report["findings"]}
    assert {("error", "FoldSoftsign"), ("mismatch", "FoldAbs")} <= set(findings)
    assert all(set(key[1:]) <= {"FoldSoftsign", "FoldAbs"} for key in findings)
    results = report["results"]
    assert report["tests"] == TESTS == sum(results.values())
    assert sum(finding["count"] for finding in report["findings"]) == results["error"] + results["mismatch"]
    assert report["passes"]["FoldTanh"] == report["valid"]
    assert report["unreached"] == ["FoldNothing"]
    for finding in report["findings"]:
        assert (undisturbed / finding["model"]).with_name("repro.py").exists()


def test_refused_models_are_kept_apart(graftsmith, undisturbed):
    report = graftsmith.json("report", undisturbed)
    [refused] = report["invalid"]
    assert refused["count"] == report["patterns"]["round_down"] == report["tests"] - report["valid"]
    assert (undisturbed / refused["model"]).with_name("message.txt").read_text() == "no Floor here\n"


def test_one_thread_and_several_runs_give_the_same_store(graftsmith, mock, undisturbed, tmp_path):
    graftsmith(*mock.run(tmp_path, "-n", 37, "--threads", 1), status=1)
    assert "resuming after 37 tests" in graftsmith(*mock.run(tmp_path, "-n", TESTS, "--threads", 5), status=1).stderr
    graftsmith(*mock.run(tmp_path, "-n", 10), status=1)
    assert contents(tmp_path) == contents(undisturbed)


def test_twenty_kills_change_nothing(graftsmith, undisturbed, tmp_path):
    slow, out = Mock(tmp_path / "mock", DELAY=0.004), tmp_path / "out"
    chance = random.Random(5)
    notes = {}
    for kill in range(20):
        before = stored_tests(out)
        with started(graftsmith, slow.run(out, "-n", TESTS)) as campaign:
            wait_until(lambda: campaign.poll() is not None or slow.workers())
            time.sleep(chance.uniform(0, 0.15))
            for pid in slow.workers()[:1]:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            if chance.random() < 0.5:
                wait_until(lambda before=before: stored_tests(out) > before or campaign.poll() is not None)
            time.sleep(chance.uniform(0, 0.1))
            assert campaign.poll() in (None, 1)
        wait_until(lambda: not slow.workers())
        assert stored_tests(out) >= before
        for folder in out.glob("findings/*"):
            notes[folder / f"note{kill}.txt"] = f"filed {kill}"
            (folder / f"note{kill}.txt").write_text(f"filed {kill}")
    graftsmith(*slow.run(out, "-n", TESTS), status=1)
    assert notes and all(path.read_text() == text for path, text in notes.items())
    for path in notes:
        path.unlink()
    assert contents(out) == contents(undisturbed)


def test_a_busy_folder_refuses_a_writer_and_serves_a_reader(graftsmith, mock, tmp_path):
    with started(graftsmith, mock.run(tmp_path)) as campaign:
        wait_until(lambda: stored_tests(tmp_path))
        refusal = graftsmith(*mock.run(tmp_path, "-n", 1), status=2).stderr
        assert f"{tmp_path}: error: the folder is busy: process {campaign.pid} " in refusal
        seen = graftsmith.json("report", tmp_path)["tests"]
        campaign.send_signal(signal.SIGINT)
        summary, messages = campaign.communicate(timeout=120)
    assert campaign.returncode == 130
    assert 0 < seen <= stored_tests(tmp_path)
    assert f"mock 1: {stored_tests(tmp_path):.0f} tests" in summary
    assert "the same command resumes" in messages


def test_a_time_limit_ends_a_run_even_in_a_hang(graftsmith, tmp_path):
    stuck = Mock(tmp_path / "mock", DELAY=3000)
    done = graftsmith(*stuck.run(tmp_path / "out", "--timeout", "0.1s", "--test-timeout", "1h"), status=3)
    assert "nothing was checked" in done.stderr
    assert not stuck.workers()


def test_a_failure_whose_triage_is_cut_off_is_mentioned(graftsmith, tmp_path):
    stuck = Mock(tmp_path / "mock", patterns=PATTERNS[: PATTERNS.index("pattern absolute")])
    blaming = tmp_path / "blaming"
    hang = f"job.disabled and (Path({str(blaming)!r}).touch(), time.sleep(3000))"
    stuck.script.write_text(stuck.script.read_text().replace("time.sleep(DELAY)", hang))
    with started(graftsmith, stuck.run(tmp_path / "out", "--test-timeout", "1h", "--threads", 1)) as campaign:
        wait_until(blaming.exists)
        campaign.send_signal(signal.SIGINT)
        messages = campaign.communicate(timeout=120)[1]
    assert "warning: test 0 failed (error), but the run ended before that was stored" in messages


def test_a_full_disk_loses_nothing(graftsmith, mock, undisturbed, tmp_path):
    graftsmith(*mock.run(tmp_path, "-n", 1), status=(0, 1, 3))
    limit = 20000  # room for a finding's files, but not for a page of the store

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    failed = graftsmith(*mock.run(tmp_path, "-n", TESTS), status=2, preexec_fn=fill_disk)
    assert "campaign.sqlite: error: cannot use the store: " in failed.stderr
    assert graftsmith.json("report", tmp_path)["tests"] == 1
    graftsmith(*mock.run(tmp_path, "-n", TESTS), status=1)
    assert contents(tmp_path) == contents(undisturbed)


def test_other_options_are_refused(graftsmith, mock, undisturbed):
    for arguments, message in [
        (mock.run(undisturbed, "--seed", 9), r"seed '\d+', but this command has '9'"),
        (mock.run(undisturbed, "--disable", "FoldAbs"), "disabled '', but this command has 'FoldAbs'"),
        (mock.run(undisturbed, "--shard", "1/2"), "shards '1', but this command has '2'"),
    ]:
        refusal = graftsmith(*arguments, "-n", TESTS + 1, status=2).stderr
        assert re.search(f"{undisturbed}: error: this campaign has {message}", refusal)
    assert stored_tests(undisturbed) == TESTS


def test_a_store_without_tests_takes_other_settings(graftsmith, mock, undisturbed, tmp_path):
    graftsmith(*mock.run(tmp_path, "-n", 0, "--seed", 9, "--search", "beam", "--disable", "FoldAbs"))
    graftsmith(*mock.run(tmp_path, "-n", TESTS), status=1)
    assert contents(tmp_path) == contents(undisturbed)


def test_bad_folders_and_options_are_explained(graftsmith, mock, undisturbed, tmp_path, write):
    assert f"{tmp_path}: error: there is no campaign here" in graftsmith("report", tmp_path, status=2).stderr
    garbage = write("garbage/campaign.sqlite", "not SQLite" * 100)
    assert (
        f"{garbage}: error: cannot use the store: file is not a"
        in graftsmith("report", garbage.parent, status=2).stderr
    )
    mine = write("mine/findings/1/notes.txt", "mine")
    assert "a folder 'findings' here but no store" in graftsmith(*mock.run(tmp_path / "mine", "-n", 1), status=2).stderr
    assert mine.exists()
    misspelt = graftsmith(*mock.run(tmp_path, "--disable", "FoldAbz"), status=2).stderr
    assert "mock 1 has no pass 'FoldAbz'; did you mean 'FoldAbs'?" in misspelt
    assert "--profile needs precommit, nightly or" in graftsmith(*mock.run(tmp_path, "--profile", "x"), status=2).stderr
    newer = shutil.copytree(undisturbed, tmp_path / "newer")
    sql(newer, "PRAGMA user_version = 2")
    for arguments in (["report", newer], mock.run(newer, "-n", 1), ["merge", newer, "-o", tmp_path / "merged"]):
        assert "campaign.sqlite: error: the store has version 2, and" in graftsmith(*arguments, status=2).stderr


def test_disabled_passes_raise_no_alarm(graftsmith, mock, tmp_path):
    report = graftsmith.json(*mock.run(tmp_path, "-n", 60, "--disable", "FoldSoftsign", "--disable", "FoldAbs"))
    assert set(report["passes"]) == {"FoldNeg", "FoldTanh"}
    assert report["findings"] == []


def test_merged_shards_equal_the_whole(graftsmith, mock, tmp_path):
    undisturbed = tmp_path / "whole"
    graftsmith(*mock.run(undisturbed, "-n", TESTS, *UNGUIDED), status=1)
    shards, merged = [tmp_path / f"shard{index}" for index in (1, 2, 3)], tmp_path / "merged"
    graftsmith(*mock.run(shards[0], "-n", 50, "--shard", "1/3", *UNGUIDED), status=1)
    early = shutil.copytree(shards[0], tmp_path / "early")
    graftsmith("merge", early, "-o", merged)
    for index, shard in enumerate(shards, 1):
        graftsmith(*mock.run(shard, "-n", TESTS, "--shard", f"{index}/3", *UNGUIDED), status=1)
    report, whole = graftsmith.json("merge", *shards, "-o", merged), graftsmith.json("report", undisturbed)
    for field in ("digest", "tests", "valid", "results", "passes", "pass_pairs", "patterns"):
        assert report[field] == whole[field]
    assert {f["bucket"] for f in report["findings"]} >= {f["bucket"] for f in whole["findings"]}
    assert sum(f["count"] for f in report["findings"]) == sum(f["count"] for f in whole["findings"])
    assert_folders_hold_the_store(merged)
    once = contents(merged)
    graftsmith("merge", *reversed(shards), early, merged, "-o", merged)
    assert contents(merged) == once
    refusal = graftsmith("merge", undisturbed, "-o", merged, status=2).stderr
    assert "this campaign has shards '3', but" in refusal


def test_shards_go_on_from_a_merged_campaign_with_its_plan_and_its_causes(graftsmith, mock, tmp_path):
    first, merged = tmp_path / "first", tmp_path / "merged"
    graftsmith(*mock.run(first, "-n", 200, "--shard", "1/2"), status=1)
    graftsmith(*mock.run(tmp_path / "second", "-n", 2, "--shard", "2/2"), status=(0, 1, 3))
    graftsmith("merge", tmp_path / "second", first, "-o", merged)
    assert sql(merged, "SELECT * FROM guide") == sql(first, "SELECT * FROM guide") != []
    stopped = shutil.copytree(merged, tmp_path / "stopped")
    for folder, tests in [(merged, 80), (stopped, 22), (stopped, 80)]:
        report = graftsmith.json(*mock.run(folder, "-n", tests, "--shard", "2/2"), status=1)
    assert contents(stopped) == contents(merged)
    assert report["tests"] == 140 and sql(merged, "SELECT learnt FROM guide")[0][0] > 120
    assert sum(f["count"] for f in report["findings"]) == report["results"]["error"] + report["results"]["mismatch"]
    graftsmith("merge", merged, "-o", first)
    assert graftsmith.json(*mock.run(first, "-n", 220, "--shard", "1/2"), status=1)["tests"] == 150


def test_the_default_folder_is_in_the_working_one(graftsmith, mock, tmp_path):
    graftsmith(*mock.run(tmp_path)[:-2], "-n", 0, cwd=tmp_path)
    assert graftsmith.json("report", tmp_path / "graftsmith-campaign")["tests"] == 0


def test_merge_writes_only_inside_its_folder(graftsmith, undisturbed, tmp_path):
    source = shutil.copytree(undisturbed, tmp_path / "source")
    sql(source, "UPDATE files SET path = '../../../escaped' WHERE path = 'repro.py'")
    refusal = graftsmith("merge", source, "-o", tmp_path / "merged", status=2).stderr
    assert "the stored file '../../../escaped' lies outside its folder" in refusal
    assert not (tmp_path / "escaped").exists()


def test_only_new_findings_fail_a_job(graftsmith, mock, undisturbed, tmp_path, write):
    known = write("known.txt", "# Filed upstream.")
    graftsmith("report", undisturbed, "--write-known", known)
    text = known.read_text()
    graftsmith("report", undisturbed, "--write-known", known)
    assert known.read_text() == text and text.startswith("# Filed upstream.\n")
    out = shutil.copytree(undisturbed, tmp_path / "out")
    assert graftsmith.json(*mock.run(out, "-n", TESTS, "--known", known))["new_findings"] == 0
    known.write_text("".join(text.splitlines(keepends=True)[:-1]))
    assert graftsmith.json(*mock.run(out, "-n", TESTS, "--known", known), status=1)["new_findings"] == 1
    suite = ElementTree.parse(out / "junit.xml").find("testsuite")
    assert len(suite.findall("testcase/failure")) == int(suite.get("failures")) == 1
    assert len(suite.findall("testcase/skipped")) == int(suite.get("skipped")) > 0
    titles = [finding["title"] for finding in graftsmith.json("report", out)["findings"]]
    assert suite.find("testcase/failure").get("message") in titles
    assert len(suite) == int(suite.get("tests"))
    for text, message in [("\nversion 2\n", "2:1: error: the file has version 2"), ("bug\n", "1:1: error: a file of")]:
        known.write_text(text)
        assert f"{known}:{message}" in graftsmith("report", out, "--known", known, status=2).stderr


def test_a_bug_is_known_under_either_name_of_its_pass(graftsmith, tmp_path, write):
    twins = Mock(tmp_path / "mock", BUGS={"FoldSoftsign"})
    declared = r"def twin_passes = [\"FoldSoftsign\", \"FoldEarly\"] def own_kernels"
    twins.script.write_text(twins.script.read_text().replace("def own_kernels", declared))
    [finding] = graftsmith.json(*twins.run(tmp_path / "out", "-n", 20), status=1)["findings"]
    buckets = [f"{name}: error: cannot fold" for name in ("FoldEarly", "FoldSoftsign")]
    assert [finding["bucket"], *finding["aliases"]] == buckets
    for bucket in buckets:
        graftsmith("report", tmp_path / "out", "--known", write("known.txt", f"version 1\n{bucket}\n"))


def test_stored_findings_are_replayed_first(graftsmith, undisturbed, tmp_path):
    better = Mock(tmp_path / "better", VERSION="2", BUGS={"FoldAbs"})
    report = graftsmith.json(*better.run(tmp_path / "new", "-n", 0, "--replay-first", undisturbed), status=1)
    status = {replay["bucket"].split(":")[0]: replay["status"] for replay in report["replayed"]["findings"]}
    assert (status["FoldSoftsign"], status["FoldAbs"]) == ("fixed", "failing")
    older = Mock(tmp_path / "older", VERSION="0", NEWEST_OPSET=6)
    undecided = graftsmith("replay", undisturbed, "--target", older.script, status=3).stdout
    assert "and the compiler reads up to 6" in undecided and "0 fixed" in undecided
    # A development build gets its fixes without a new version.
    out = shutil.copytree(undisturbed, tmp_path / "out")
    fixed = Mock(tmp_path / "fixed", BUGS=set())
    done = graftsmith(*fixed.run(out, "-n", TESTS + 10, "--profile", "precommit"))
    assert "replayed: 0 still failing" in done.stdout


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_reports_keep_names_as_text(graftsmith, tmp_path):
    seed = SEED.replace("tiny", json.dumps(HOSTILE))
    hostile = Mock(tmp_path / "mock", seed=seed, VERSION=HOSTILE, MESSAGE=HOSTILE + "\x1b[2J\uffff")
    done = graftsmith(*hostile.run(tmp_path / "out", "-n", 30), status=1)
    assert "\x1b" not in done.stdout
    page = Page(tmp_path / "out/report.html")
    assert page.text.count(HOSTILE) >= 4
    assert not [tag for tag, attributes in page.tags if tag in ("script", "link") or "src" in attributes]
    assert ("g", {"class": "graft"}) in page.tags
    failures = ElementTree.parse(tmp_path / "out/junit.xml").iter("failure")
    assert any(failure.text.startswith(HOSTILE) for failure in failures)


def test_a_campaign_on_onnx_runtime(graftsmith, tmp_path):
    options = ["--python", sys.executable, "--near-misses", 0, "--threads", 1]
    report = graftsmith.json("run", "-n", 40, *options, "-o", tmp_path, status=(0, 1))
    assert report["tests"] == 40 and report["valid"] >= 39
    assert len(report["passes"]) >= 15
