"""Allocations and writes fail, once or from some point on. Each command succeeds or says why, and loses nothing.

$FAULT_POINTS sets at how many points of each command they fail.
"""

import json
import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from helpers.build import under_sanitizer
from helpers.campaigns import Mock, bare_python, contents, files  # noqa: F401

POINTS = int(os.environ.get("FAULT_POINTS", 12))
CAUSES = {
    "memory": "out of memory|Cannot allocate memory",
    "disk": "No space left on device|disk is full|disk I/O error",
}
FOR_EVER = 2**60
TESTS = 12


@pytest.fixture(scope="module")
def library(graftsmith, tmp_path_factory):
    if under_sanitizer(graftsmith):
        pytest.skip("ASan has its own allocator, and must be loaded first")
    path = tmp_path_factory.mktemp("faults") / "faults.so"
    source = Path(__file__).with_name("faults.c")
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", path, source, "-ldl"], check=True)
    return path


@pytest.fixture(scope="module")
def mock(tmp_path_factory):
    return Mock(tmp_path_factory.mktemp("faults") / "mock")


@pytest.fixture(params=CAUSES)
def with_faults(request, graftsmith, library, tmp_path):
    """Runs a command once for each point, with `folder` as it is now. Yields whether it failed."""
    kind, counted, saved = request.param, tmp_path / "calls", tmp_path / "saved"

    def run(command, folder, first, last, status):
        shutil.rmtree(folder)
        shutil.copytree(saved, folder)
        setting = {"LD_PRELOAD": str(library), "FAULTS": f"{kind} {first} {last} {counted}"}
        print(setting["FAULTS"])
        return graftsmith(*command, status=status, env=os.environ | setting)

    def runs(command, folder, status=0):
        shutil.copytree(folder, saved)
        expected = run(command, folder, 0, 0, status).stdout
        calls, failures = int(counted.read_text()), 0
        for first in random.Random(1).sample(range(1, calls + 1), min(calls, POINTS)):
            done = run(command, folder, first, FOR_EVER if first % 2 else first, (status, 2))
            if done.returncode == 2:
                assert re.search(f"error: .*({CAUSES[kind]})", done.stderr), done.stderr
                failures += 1
            else:
                assert done.stdout == expected
            yield done.returncode == 2
        assert failures

    return runs


@pytest.mark.parametrize(("source", "result"), [("in.gs", "out.onnx"), ("in.onnx", "out.gs")])
def test_convert_leaves_the_old_file_or_the_new(graftsmith, with_faults, root, tmp_path, source, result):
    folder = tmp_path / "folder"
    folder.mkdir()
    graftsmith("convert", root / "corpus/transformer_mlp.gs", "-o", folder / source)
    command = ["convert", folder / source, "-o", folder / result]
    graftsmith(*command)
    after = files(folder)
    (folder / result).write_text("old")
    before = files(folder)
    for failed in with_faults(command, folder):
        assert files(folder) in ([before, after] if failed else [after])


def test_gen_lists_only_whole_tests_and_can_start_again(graftsmith, with_faults, mock, tmp_path):
    folder = tmp_path / "batch"
    command = ["gen", *mock.run(folder, "-n", 3, "--threads", 1)[1:]]
    graftsmith(*command)
    whole = files(folder)
    for failed in with_faults(command, folder):
        left = files(folder)
        lines = left["manifest.jsonl"].splitlines(keepends=True)
        assert lines == whole["manifest.jsonl"].splitlines(keepends=True)[: len(lines)]
        listed = tuple(json.loads(line)["id"] for line in lines)
        assert all(left[name] == data for name, data in whole.items() if name.startswith(listed))
        if failed:
            graftsmith(*command)
        assert files(folder) == whole


def test_run_resumes_to_the_same_campaign(graftsmith, with_faults, mock, tmp_path):
    folder = tmp_path / "campaign"
    command = mock.run(folder, "-n", TESTS, "--threads", 1, "--json")
    graftsmith(*command, status=1)
    whole = contents(folder)
    shutil.rmtree(folder)
    folder.mkdir()
    for failed in with_faults(command, folder, status=1):
        if failed:
            graftsmith(*command, status=1)
        assert contents(folder) == whole


def test_report_leaves_each_page_old_or_new(graftsmith, with_faults, mock, tmp_path):
    folder = tmp_path / "campaign"
    graftsmith(*mock.run(folder, "-n", TESTS), status=1)
    known = tmp_path / "known.txt"
    command = ["report", folder, "--json", "--known", known]
    graftsmith("report", folder, "--write-known", known)
    graftsmith(*command)
    after = files(folder)
    graftsmith("report", folder)
    before = files(folder)
    for failed in with_faults(command, folder):
        left = files(folder)
        for name in ("report.html", "junit.xml"):
            assert before[name] != after[name]
            assert left[name] == after[name] or (failed and left[name] == before[name])
        graftsmith(*command)
        assert files(folder) == after
