"""`run --scheduler`, on a real Dask scheduler and three workers, all on loopback."""

import json
import os
import socket
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from helpers.campaigns import Mock

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
WITHOUT_EXAMPLES = """import functools, json, runpy, sys
json.loads = functools.partial(json.loads, object_hook=lambda item: {k: v for k, v in item.items() if k != "example"})
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Cluster:
    def __init__(self, python, folder):
        self.python, self.folder, self.processes = python, folder, []
        file = folder / "scheduler.json"
        self.start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.options = ["--scheduler", self.address, "--dask-python", python]

    def start(self, *words):
        environment = os.environ | {"TMPDIR": str(self.folder)}
        command = [self.python, "-m", "dask", *words, *LOOPBACK]
        with (self.folder / f"log-{len(self.processes)}").open("w") as log:
            self.processes.append(subprocess.Popen(command, cwd=self.folder, env=environment, stdout=log, stderr=log))
        return self.processes[-1]

    def add_worker(self):
        return self.start("worker", self.address, "--nthreads", "1", "--no-nanny")


@pytest.fixture(scope="module")
def cluster(graftsmith, dask, tmp_path_factory):
    made = Cluster(dask, tmp_path_factory.mktemp("cluster"))
    made.add_worker()
    made.add_worker()
    yield made
    for process in made.processes:
        process.kill()
        process.wait()


def contents(folder):
    """Every row of the store, the findings' files among them."""
    with closing(sqlite3.connect(folder / "campaign.sqlite")) as store:
        return sorted(store.iterdump())


def children(process):
    """Of each of its threads, which come and go."""
    found = []
    with suppress(OSError):
        for listing in Path(f"/proc/{process.pid}/task").glob("*/children"):
            found += listing.read_text().split()
    return found


def test_a_cluster_that_loses_a_worker_gives_the_store_of_one_machine(graftsmith, cluster, tmp_path):
    mock = Mock(tmp_path / "mock")
    alone = graftsmith.json(*mock.run(tmp_path / "alone", "-n", 400), status=1)
    doomed = cluster.add_worker()
    command = [graftsmith.path, *map(str, mock.run(tmp_path / "spread", "-n", 400, *cluster.options, "--json"))]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as campaign:
        wait_for(lambda: children(doomed) or campaign.poll() is not None)
        assert campaign.poll() is None
        doomed.kill()
        spread = json.loads(campaign.stdout.read())
    assert (campaign.returncode, spread["tests"], len(spread["findings"]), len(spread["invalid"])) == (1, 400, 2, 1)
    assert spread == alone
    assert contents(tmp_path / "spread") == contents(tmp_path / "alone")
    wait_for(lambda: not mock.workers())


def test_reductions_that_a_parcel_left_out_are_made_at_home(graftsmith, cluster, tmp_path):
    mock, forgetful = Mock(tmp_path / "mock"), tmp_path / "python"
    forgetful.write_text(f"#!{cluster.python}\n{WITHOUT_EXAMPLES}")
    forgetful.chmod(0o755)
    graftsmith(*mock.run(tmp_path / "alone", "-n", 30), status=1)
    graftsmith(*mock.run(tmp_path / "spread", "-n", 30, *cluster.options, "--dask-python", forgetful), status=1)
    assert (tmp_path / "spread/invalid/1/model.onnx").exists()
    assert contents(tmp_path / "spread") == contents(tmp_path / "alone")


def test_a_campaign_moves_between_a_machine_and_a_cluster(graftsmith, cluster, root, tmp_path):
    def run(name, tests, *more):
        arguments = ["run", "-o", tmp_path / name, "-n", tests, "--patterns", root / "examples/relu_clip.gs", *more]
        return graftsmith.json(*arguments, status=(0, 1))

    alone = run("alone", 60)
    run("moved", 10)
    run("moved", 50, *cluster.options)
    assert alone["findings"]
    assert run("moved", 60) == alone


def test_stopping_a_campaign_stops_its_parcels(graftsmith, cluster, tmp_path):
    mock = Mock(tmp_path / "mock", DELAY=600)
    command = [graftsmith.path, *map(str, mock.run(tmp_path / "out", "--test-timeout", 600, *cluster.options))]
    with subprocess.Popen(command) as campaign:
        wait_for(lambda: any(map(children, cluster.processes)))
        campaign.kill()
    wait_for(lambda: not any(map(children, cluster.processes)) and not mock.workers())


def test_a_machine_with_another_compiler_is_refused(graftsmith, cluster, tmp_path, monkeypatch):
    mock = Mock(tmp_path / "mock")
    mock.script.write_text(mock.script.read_text().replace('VERSION = "1"', "VERSION = os.environ.get('MOCK', '1')"))
    monkeypatch.setenv("MOCK", "2")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    said = graftsmith(*mock.run(tmp_path / "out", "-n", 50, *cluster.options), status=2).stderr
    assert "target_version is '1' on this machine, and '2' in the campaign" in said
    assert graftsmith.json("report", tmp_path / "out")["tests"] == 0


def test_an_address_without_a_scheduler_is_named(graftsmith, dask, tmp_path):
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{taken.getsockname()[1]}"
        arguments = Mock(tmp_path / "mock").run(tmp_path / "out", "--scheduler", address, "--dask-python", dask)
        assert f"error: the cluster at {address}: " in graftsmith(*arguments, status=2).stderr
