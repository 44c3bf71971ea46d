"""What a release stored still opens. Each folder of tests/data/releases was written by that release, and never changes.

The campaign, its cost model and the batch are of the mock compiler, and the tuning record is of the tunable one.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from helpers.campaigns import Mock, bare_python, files, sql  # noqa: F401

RELEASES = sorted((Path(__file__).parents[1] / "data/releases").iterdir())


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


@pytest.fixture
def mock(tmp_path):
    return Mock(tmp_path / "mock")


def listed(report):
    return [(finding["id"], finding["bucket"], finding["count"]) for finding in report["findings"]]


def test_a_campaign_is_read_without_a_change_to_its_store(graftsmith, stored, mock, tmp_path):
    campaign = stored / "campaign"
    before = files(campaign)
    report = graftsmith.json("report", campaign, "--known", stored / "known.txt")
    assert (report["tests"], report["valid"], report["new_findings"]) == (30, 23, 0)
    assert listed(report) == [(1, "FoldSoftsign: error: cannot fold", 12), (2, "FoldAbs: wrong values", 11)]
    assert graftsmith.json("replay", campaign, "--target", mock.script, status=1)["failing"] == 2
    after = files(campaign)
    assert after["campaign.sqlite"] == before["campaign.sqlite"]
    assert set(before.values()) <= set(after.values())
    assert listed(graftsmith.json("merge", campaign, "-o", tmp_path / "merged")) == listed(report)
    assert files(tmp_path / "merged/findings/1")["model.onnx"] == before["findings/1/model.onnx"]


def test_a_campaign_goes_on(graftsmith, stored, mock):
    campaign = stored / "campaign"
    (campaign / "findings/1/report.md").write_text("filed")
    made_with = dict(sql(campaign, "SELECT * FROM settings"))
    report = graftsmith.json(*mock.run(campaign, "-n", 90, "--known", stored / "known.txt"))
    assert (report["tests"], report["replayed"]["failing"], report["new_findings"]) == (90, 2, 0)
    assert report["editions"] == [{"shard": 1, "until": 30, "settings": made_with}]
    assert all(finding["count"] > 12 and finding["title"] != finding["bucket"] for finding in report["findings"])
    assert (campaign / "findings/1/report.md").read_text() == "filed"


def test_a_finding_is_recognised_under_another_bucket(graftsmith, stored, mock, tmp_path):
    campaign, known = stored / "campaign", stored / "known.txt"
    for table, column in [("examples", "bucket"), ("repeats", "bucket"), ("tallies", "name")]:
        sql(campaign, f"UPDATE {table} SET {column} = 'FoldAbs: older' WHERE {column} = 'FoldAbs: wrong values'")
    sql(campaign, "DELETE FROM repeats")
    known.write_text(known.read_text().replace("wrong values", "older"))
    graftsmith(*mock.run(tmp_path / "new", "-n", 60, "--known", known), status=1)
    graftsmith(*mock.run(tmp_path / "new", "-n", 60, "--known", known, "--replay-first", campaign))
    report = graftsmith.json(*mock.run(campaign, "-n", 90, "--known", known))
    [finding] = [finding for finding in report["findings"] if finding["passes"] == ["FoldAbs"]]
    assert (finding["bucket"], finding["aliases"]) == ("FoldAbs: older", ["FoldAbs: wrong values"])
    assert finding["count"] > 11


def test_a_batch_runs_and_is_replaced_unless_edited(graftsmith, stored, mock):
    batch = stored / "batch"
    for line in (batch / "manifest.jsonl").read_text().splitlines():
        model = batch / json.loads(line)["model"]
        assert graftsmith.json("infer", model)["verdict"] == "proved"
        graftsmith("replay", model, "--target", mock.script, status=(0, 1))
    for path in batch.rglob("*"):
        os.utime(path, (1000, 1000))
    command = ["gen", *mock.run(batch, "-n", 1)[1:]]
    os.utime(batch / "000001/model.onnx", (1001, 1001))
    assert "000001/model.onnx: error: this file was added or edited" in graftsmith(*command, status=2).stderr
    os.utime(batch / "000001/model.onnx", (1000, 1000))
    graftsmith(*command)
    assert not (batch / "000001").exists()


def test_a_file_of_the_language_is_proved(graftsmith, stored):
    assert "2 proved, 0 refuted" in graftsmith("check", stored / "library.gs").stdout


def test_cost_models_are_used(graftsmith, root, stored, mock, tmp_path):
    arguments = mock.run(tmp_path / "out", "-n", 20, "--cost-model", stored / "cost-model.json")
    assert graftsmith.json(*arguments, status=1)["settings"]["cost_model"]
    tuned = stored / "tuning"
    options = ["--target", root / "tests/workers/tunable.py", "--cost-model", tuned / "cost-model.json", "-n", 3]
    options += ["--python", sys.executable]
    assert graftsmith.json("tune", tuned / "model.onnx", *options, "-o", tmp_path / "again")["trials"] == 3
    for name in ("best.json", "trials.jsonl"):
        then, now = (json.loads((folder / name).read_text().splitlines()[0]) for folder in (tuned, tmp_path / "again"))
        assert then["version"] <= now["version"] and then.keys() <= now.keys()
