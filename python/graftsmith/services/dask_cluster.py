"""Carries a campaign's parcels to a Dask cluster, and their results back. It decides nothing."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from graftsmith_worker import Header, Worker, needs, serve

with needs("distributed"):
    import distributed

CONNECT_SECONDS = 10
RETRIES = 2  # of a parcel that fails; Dask itself repeats one whose worker dies
POLL_SECONDS = 0.5


def is_wanted(key: str) -> bool:
    """Dask cannot interrupt a task. It only marks one whose client has gone."""
    task = distributed.get_worker().state.tasks.get(key)
    return task is not None and task.state != "cancelled"


def run_parcel(program: str, arguments: list[str], folder: str, order: bytes) -> bytes:
    """Runs on the cluster, to which it is sent by value: no module of ours is there."""
    found = shutil.which(program) or shutil.which("graftsmith")
    if not found:
        raise RuntimeError(f"{os.uname().nodename} has neither {program} nor graftsmith on its PATH")
    key = distributed.get_worker().get_current_task()
    with tempfile.TemporaryDirectory(prefix="graftsmith-") as scratch:
        Path(scratch, "order").write_bytes(order)
        with subprocess.Popen(
            [found, "run", "--cluster-task", scratch, *arguments],
            cwd=folder if os.path.isdir(folder) else scratch,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        ) as process:
            said = None
            while said is None:
                try:
                    said = process.communicate(timeout=POLL_SECONDS)[1].decode(errors="replace").strip()
                except subprocess.TimeoutExpired:
                    if not is_wanted(key):
                        process.kill()
        if process.returncode:
            raise RuntimeError(f"exit status {process.returncode} on {os.uname().nodename}\n{said}")
        return Path(scratch, "result").read_bytes()


def read_message(data: bytes) -> tuple[Header, list[bytes]]:
    line, _, rest = data.partition(b"\n")
    header = json.loads(line)
    return header, [rest[start:end] for start, end in pairwise(accumulate(header["blobs"], initial=0))]


class Courier(Worker):
    def __init__(self) -> None:
        self.client: Any = None
        self.command: tuple[str, list[str], str] = ("", [], "")
        self.futures: list[Any] = []  # oldest first

    def answer(self, request: Header, blobs: list[bytes]) -> tuple[Header, list[bytes]]:
        if request["request"] == "connect":
            self.client = distributed.Client(request["scheduler"], timeout=CONNECT_SECONDS, set_as_default=False)
            self.command = (os.fsdecode(blobs[0]), [os.fsdecode(word) for word in blobs[1:]], os.getcwd())
        elif self.client is None or self.client.status != "running":
            raise ConnectionError("the connection to the scheduler is lost")
        elif request["request"] == "submit":
            options = {"pure": False, "retries": RETRIES, "priority": -request["first"]}
            self.futures.append(self.client.submit(run_parcel, *self.command, blobs[0], **options))
            return {"status": "ran"}, []
        elif request["request"] == "collect":
            with contextlib.suppress(distributed.TimeoutError):
                header, blobs = read_message(self.futures[0].result(timeout=request["seconds"]))
                self.futures.pop(0).release()
                return {"status": "ran", "parcel": header}, blobs
            return {"status": "ran"}, []
        return {"status": "ran", "threads": sum(self.client.nthreads().values())}, []


if __name__ == "__main__":
    serve(Courier())
