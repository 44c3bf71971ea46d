"""A campaign on one machine and on three Dask workers, one of which is killed midway: are the stores the same, and what
do a test and a merge cost? Run it with the interpreter of `make target-dask`."""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from distributed import Client, LocalCluster


def finish(process: subprocess.Popen[bytes]) -> tuple[Any, float, float]:
    """The report, and the CPU-seconds of the program itself and of its children."""
    output = process.stdout.read() if process.stdout else b""
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    user, system, child_user, child_system = (int(field) / os.sysconf("SC_CLK_TCK") for field in fields[11:15])
    process.wait()
    return json.loads(output), user + system, child_user + child_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graftsmith")
    parser.add_argument("-n", type=int, default=4000, help="tests")
    options = parser.parse_args()

    def start(folder: str, *more: str) -> subprocess.Popen[bytes]:
        command = [options.graftsmith, "run", "-n", str(options.n), "-o", folder, "--search", "random", "--json"]
        return subprocess.Popen([*command, *more], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)

    with tempfile.TemporaryDirectory() as scratch:
        alone, own, children = finish(start(f"{scratch}/alone", "--threads", "1"))
        print(f"one machine: {1000 * (own + children) / options.n:.1f} CPU-ms a test")
        _, start_up, _ = finish(start(f"{scratch}/alone"))  # Nothing is left to run.
        cluster = LocalCluster(n_workers=3, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
        with cluster, Client(cluster) as client:
            doomed = next(iter(client.run(os.getpid).values()))
            campaign = start(
                f"{scratch}/spread", "--scheduler", cluster.scheduler_address, "--dask-python", sys.executable
            )
            while cluster.scheduler.n_tasks < 12 and not any(Path(scratch).glob("spread/report.html")):
                time.sleep(0.1)
            os.kill(doomed, signal.SIGKILL)
            spread, own, courier = finish(campaign)
            parcels = len({entry[0] for entry in cluster.scheduler.transition_log})
    print(f"cluster: {spread['tests']} tests, {len(spread['findings'])} findings, {parcels} parcels")
    print(f"the same report as one machine: {spread == alone}")
    print(f"sending and merging a parcel: {1000 * (own - start_up) / parcels:.1f} CPU-ms")
    print(f"the Dask client, with its start: {courier:.1f} CPU-seconds")
    sys.exit(spread != alone)


if __name__ == "__main__":
    main()
