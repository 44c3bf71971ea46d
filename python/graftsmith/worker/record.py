"""A pytest plugin that records each model which the tests give to a compiler (docs/reference/mining.md).

What to watch is up to the target's hook, a module with `install(record)`. It calls `record(model, config)` with the
bytes of an ONNX model and the settings that it is compiled with. If the test applies chosen passes, their names are a
third argument.
"""

import hashlib
import json
import os
import re
import runpy
import signal
import sys
import warnings
from collections.abc import Mapping, Sequence
from multiprocessing.sharedctypes import RawValue
from pathlib import Path
from typing import Any

CONFIG_VERSION = 1
CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL)
TESTS_STARTED = RawValue("q")  # shared with forks


class Recorder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.seen: set[str] = set()

    def __call__(self, model: bytes, config: Mapping[str, str], passes: Sequence[str] = ()) -> None:
        stored = {"version": CONFIG_VERSION, "config": dict(config)} | ({"passes": list(passes)} if passes else {})
        settings = json.dumps(stored, sort_keys=True)
        digest = hashlib.sha256(model + settings.encode()).hexdigest()[:12]
        if digest in self.seen:
            return
        self.seen.add(digest)
        test = os.environ.get("PYTEST_CURRENT_TEST", "collection").rpartition("::")[2].rsplit(" (", 1)[0]
        folder = self.folder / f"{re.sub(r'[^A-Za-z0-9_]+', '_', test)[:80]}-{digest}"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for name, content in ("config.json", f"{settings}\n".encode()), ("model.onnx", model):
                if not (folder / name).exists():  # An earlier run's may have been edited.
                    (folder / name).write_bytes(content)
        except OSError as error:  # The test itself is not at fault.
            warnings.warn(f"graftsmith could not record a model: {error}", stacklevel=2)


def pytest_addoption(parser: Any) -> None:
    parser.addoption("--graftsmith-record", metavar="DIR", help="where to write the models")
    parser.addoption("--graftsmith-hook", metavar="FILE", help="the target's NAME_record.py")


def pytest_load_initial_conftests(early_config: Any) -> None:
    """Before any conftest.py can import the compiler's names."""
    options = early_config.known_args_namespace
    if options.graftsmith_record and options.graftsmith_hook:
        runpy.run_path(options.graftsmith_hook)["install"](Recorder(Path(options.graftsmith_record).resolve()))


def pytest_runtest_logstart() -> None:
    TESTS_STARTED.value += 1


def pytest_collection_finish(session: Any) -> None:
    """Goes on in a fork, and after each test that crashes the compiler in another, with the tests that are left."""
    tests, done = list(session.items), 0
    while True:
        sys.stdout.flush()
        child = os.fork()
        if child == 0:
            session.items[:] = tests[done:]
            return
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status >= 0:
            os._exit(status)
        if -status not in CRASHES or TESTS_STARTED.value == done:
            os.kill(os.getpid(), -status)
            os._exit(128 - status)
        done = TESTS_STARTED.value
        print(f"\n{tests[done - 1].nodeid} crashed with {signal.Signals(-status).name}; going on with the next test")
