"""A worker that returns its first input as `y`, and whose pass Second misbehaves as the config's "fault" says."""

import os
import signal
import time
from pathlib import Path

from graftsmith_worker import CHANNEL, Description, Unsupported, Worker, serve


def die_once(config):
    marker = Path(config["file"])
    if not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)


def sleep_and_say_so(config):
    Path(config["file"] + ".part").write_text(str(os.getpid()))
    os.rename(config["file"] + ".part", config["file"])
    time.sleep(600)


def hoard(config):
    hoarded = b"x" * (200 << 20)
    time.sleep(600)
    return hoarded


def fail(error):
    raise error


FAULTS = {
    "crash": lambda config: print("last words") or os.kill(os.getpid(), signal.SIGSEGV),
    "exit": lambda config: os._exit(7),
    "hang": lambda config: time.sleep(600),
    "memory": hoard,
    "memory of a child": lambda config: os.wait() if os.fork() else hoard(config),
    "error": lambda config: fail(ValueError("node 'n7' has 3 inputs ``` # heading")),
    "unsupported": lambda config: fail(Unsupported("not yet")),
    "reply": lambda config: os.write(CHANNEL, config["reply"].encode().replace(b"\\n", b"\n")),
    "chatter": lambda config: print("noise\n" * 100_000),
    "descriptors": lambda config: fail(ValueError([n for n in range(256) if os.path.exists(f"/proc/self/fd/{n}")])),
    "die once": die_once,
    "sleep": sleep_and_say_so,
}


class Faulty(Worker):
    forks = "FAULTY_FORKS" in os.environ

    def describe(self):
        return Description("faulty", "0.1", passes=["First", "Second", "Third"])

    def compile(self, job):
        if job.optimise and "Second" not in job.disabled and "fault" in job.config:
            FAULTS[job.config["fault"]](job.config)
            if job.config["fault"] == "reply":
                time.sleep(600)
        job.inputs[0].name = "y"
        return lambda: job.inputs[:1]


serve(Faulty())
