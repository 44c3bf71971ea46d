"""A pytest plugin that records each model which the tests give to a compiler (docs/mining.md).

What to watch is up to the target's hook, a module with `install(record)`. It calls `record(model, config)` with the
bytes of an ONNX model and the settings that it is compiled with.
"""

import hashlib
import json
import os
import re
import runpy
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

CONFIG_VERSION = 1


class Recorder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.seen: set[str] = set()

    def __call__(self, model: bytes, config: Mapping[str, str]) -> None:
        settings = json.dumps({"version": CONFIG_VERSION, "config": dict(config)}, sort_keys=True)
        digest = hashlib.sha256(model + settings.encode()).hexdigest()[:12]
        if digest in self.seen:
            return
        self.seen.add(digest)
        test = os.environ.get("PYTEST_CURRENT_TEST", "collection").rpartition("::")[2].rsplit(" (", 1)[0]
        folder = self.folder / f"{re.sub(r'[^A-Za-z0-9_]+', '_', test)[:80]}-{digest}"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "config.json").write_text(settings + "\n")
            (folder / "model.onnx").write_bytes(model)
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
