"""What two Dask workers find on ONNX Runtime, beside one process that has twice their time. Run it with the interpreter
of `make target-dask`.

The workers' time is the CPU time of the whole cluster, with the scheduler and `run`, divided by the share of the run in
which they had a parcel. So waiting counts against them, and other work on the machine does not.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from typing import Any

from campaign_cpu import run_for
from distributed import Client, LocalCluster, get_task_stream
from search import cpu_seconds

WORKERS = 2


def report_of(command: list[str]) -> Any:
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode not in (0, 1):
        sys.exit(done.stderr.decode())
    return json.loads(done.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `graftsmith run`.")
    parser.add_argument("graftsmith")
    parser.add_argument("-n", type=int, default=4000, help="tests for the cluster")
    options, more = parser.parse_known_args()
    command = [options.graftsmith, "run", "--json", "--threads", "1", *more]
    cluster = LocalCluster(n_workers=WORKERS, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with tempfile.TemporaryDirectory() as scratch:
        with cluster, Client(cluster), get_task_stream() as stream:
            before, began = cpu_seconds(os.getpid()), time.monotonic()
            on_cluster = ["--scheduler", cluster.scheduler_address, "--dask-python", sys.executable]
            spread = report_of([*command, "-o", f"{scratch}/spread", "-n", str(options.n), *on_cluster])
            spent, lasted = cpu_seconds(os.getpid()) - before, time.monotonic() - began
        spans = [span for task in stream.data for span in task["startstops"] if span["action"] == "compute"]
        busy = sum(span["stop"] - span["start"] for span in spans) / (WORKERS * lasted)
        print(
            f"the cluster: {len(spans)} parcels, {spent:.0f} CPU-seconds, with its workers busy {busy:.0%} of the time"
        )
        alone, _, _ = run_for([*command, "-o", f"{scratch}/alone"], spent / busy)
    for name, report in [("two workers", spread), ("one process", alone)]:
        print(f"{name}: {report['tests']} tests, {len(report['findings'])} findings")
    print(f"the workers find {len(spread['findings']) / len(alone['findings']):.0%} of what it finds")


if __name__ == "__main__":
    main()
