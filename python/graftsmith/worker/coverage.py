"""The worker's part of --coverage: tracing passes that are written in Python, and writing compiled code's counters."""

import ctypes
import importlib.util
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

COMPILED = {".c", ".cc", ".cpp", ".cxx", ".cu", ".h", ".hpp"}
WRITING_SECONDS = 300
Arc = tuple[int, int]


def _files_of(source: str) -> list[Path]:
    """Of a path, or of a module or package. Nothing for a path that exists only where the compiler was built."""
    places = [source]
    if "/" not in source:
        try:
            spec = importlib.util.find_spec(source)
        except (ImportError, ValueError):
            spec = None
        if not spec:
            raise LookupError(f"'{source}' is no file, folder or module")
        places = list(spec.submodule_search_locations or [str(spec.origin)])
    paths = [Path(place).resolve() for place in places if os.path.exists(place)]
    return sorted(file for path in paths for file in (path.rglob("*") if path.is_dir() else [path]))


def _portable_name(path: str) -> str:
    """The same in every environment that has the package."""
    return path.rpartition("-packages/")[2]


class Tracer:
    """Branches are those of coverage.py: the ways out of a line that has several."""

    def __init__(self, sources: Sequence[str]) -> None:
        files = [file for source in sources for file in _files_of(source)]
        self.paths = sorted({str(file) for file in files if file.suffix == ".py"})
        self.compiled = not self.paths or any(file.suffix in COMPILED for file in files)
        self.coverage: Any = self._open() if self.paths else None
        self.reporters: dict[str, Any] = {}
        self.untaken: dict[str, set[Arc]] = {}

    def _open(self) -> Any:
        try:
            coverage = importlib.import_module("coverage")
        except ImportError:
            raise LookupError(f"it needs coverage.py: {sys.executable} -m pip install coverage") from None
        measurer = coverage.Coverage(data_file=None, config_file=False, branch=True, include=self.paths)
        measurer.set_option("run:disable_warnings", ["no-data-collected", "already-imported", "no-sysmon"])
        return measurer

    @contextmanager
    def tracing(self) -> Iterator[None]:
        if self.coverage:
            self.coverage.start()
        try:
            yield
        finally:
            if self.coverage:
                self.coverage.stop()

    def _reporter(self, path: str) -> Any:
        if path not in self.reporters:
            self.reporters[path] = importlib.import_module("coverage.python").PythonFileReporter(path, self.coverage)
        return self.reporters[path]

    def _branches(self, path: str) -> set[Arc]:
        reporter = self._reporter(path)
        forks = {line for line, exits in reporter.exit_counts().items() if exits > 1}
        excluded = reporter.excluded_lines()
        return {(start, end) for start, end in reporter.arcs() if start in forks and end not in excluded}

    def _newly_taken(self, path: str, arcs: list[Arc]) -> list[str]:
        if path not in self.untaken:
            self.untaken[path] = self._branches(path)
        taken = self.untaken[path] & self._reporter(path).translate_arcs(arcs)
        self.untaken[path] -= taken
        return [f"{start}>{end if end > 0 else 'exit'}" for start, end in sorted(taken)]

    def news(self, totals: bool) -> dict[str, Any]:
        """The branches taken for the first time since the last call; with `totals`, how many each file has."""
        data = self.coverage.get_data() if self.coverage else None
        files = []
        for path in self.paths:
            arcs = data.arcs(path) if data else None
            taken = self._newly_taken(path, arcs) if arcs else []
            branches = len(self._branches(path)) if totals else 0
            if taken or branches:
                files.append({"path": _portable_name(path), "branches": branches, "taken": taken})
        return {"files": files, "compiled": self.compiled}

    def write_counters(self) -> dict[str, Any]:
        """Instrumented code writes its counters when the process ends, so a copy of the process ends."""
        child = os.fork()
        if not child:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(WRITING_SECONDS)
            ctypes.CDLL(None).exit(0)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code:
            raise OSError(f"the copy of the worker that writes the counters ended with status {code}")
        return {}
