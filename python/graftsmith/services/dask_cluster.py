"""Carries a campaign's parcels to a Dask cluster, and their results back. It decides nothing."""

import contextlib
import json
import os
import select
import shutil
import socket
import subprocess
import tempfile
import threading
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from graftsmith_worker import Header, Worker, needs, serve

with needs("distributed"):
    import distributed

CONNECT_SECONDS = 10
RETRIES = 2  # of a parcel that fails; Dask itself repeats one whose worker dies
POLL_SECONDS = 0.5
IDLE_SECONDS = 10  # after which a thread without parcels stops its Graftsmith


def is_wanted(key: str) -> bool:
    """Dask cannot interrupt a task. It only marks one whose client has gone."""
    task = distributed.get_worker().state.tasks.get(key)
    return task is not None and task.state != "cancelled"


class Server:
    """A Graftsmith that runs one thread's parcels, and so keeps its compiler warm from one to the next."""

    def __init__(self, program: str, arguments: list[str], folder: str) -> None:
        found = shutil.which(program) or shutil.which("graftsmith")
        if not found:
            raise RuntimeError(f"{os.uname().nodename} has neither {program} nor graftsmith on its PATH")
        self.scratch = Path(tempfile.mkdtemp(prefix="graftsmith-"))
        self.bell, theirs = socket.socketpair()
        with theirs, (self.scratch / "log").open("wb") as log:
            self.process = subprocess.Popen(
                [found, "run", "--cluster-task", self.scratch, *arguments],
                cwd=folder if os.path.isdir(folder) else self.scratch,
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=log,
            )

    def run(self, order: bytes, key: str) -> bytes:
        (self.scratch / "order").write_bytes(order)
        with contextlib.suppress(ConnectionError):
            self.bell.send(b"\n")
            while not select.select([self.bell], [], [], POLL_SECONDS)[0]:
                if not is_wanted(key):
                    self.process.kill()
            if self.bell.recv(1):
                return (self.scratch / "result").read_bytes()
        status = self.process.wait()
        said = (self.scratch / "log").read_text(errors="replace").strip()
        raise RuntimeError(f"exit status {status} on {os.uname().nodename}\n{said}")

    def close(self) -> None:
        self.bell.close()
        self.process.wait()
        shutil.rmtree(self.scratch)


def run_parcel(campaign: str, program: str, arguments: list[str], folder: str, order: bytes) -> bytes:
    """Runs on the cluster, to which it is sent by value: no module of ours is there."""
    worker = distributed.get_worker()
    idle = vars(worker).setdefault("graftsmith_servers", {})
    place = (campaign, threading.get_ident())

    def retire() -> None:
        if unused := idle.pop(place, None):
            unused[0].close()

    server, timer = idle.pop(place, (None, None))
    if timer:
        timer.cancel()
    server = server or Server(program, arguments, folder)
    try:
        result = server.run(order, worker.get_current_task())
    except BaseException:
        server.process.kill()
        server.close()
        raise
    timer = threading.Timer(IDLE_SECONDS, retire)
    timer.daemon = True
    idle[place] = server, timer
    timer.start()
    return result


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
            self.futures.append(self.client.submit(run_parcel, self.client.id, *self.command, blobs[0], **options))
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
