"""Known findings: a folder each, with a reduced model, its inputs and finding.json."""

from __future__ import annotations

import hashlib
import json
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from graftsmith.results import Error, Stored

VERSION = 1


@dataclass(frozen=True)
class Finding(Stored):
    test: str
    failure: str  # the exception, and the function that raised it
    operators: list[str]  # of the reduced model

    @staticmethod
    def of(reduced: Stored, test: str, failure: str) -> Finding:
        return Finding(reduced.folder, test, failure, sorted({node.op_type for node in reduced.model.graph.node}))

    @property
    def cause(self) -> tuple[str, ...]:
        return (self.test, self.failure, *self.operators)


def _read_one(path: Path) -> Finding:
    try:
        about = json.loads(path.read_bytes())
        if about["version"] > VERSION:
            raise Error(f"{path}: error: version {about['version']} is newer than this Graftsmith reads")
        return Finding(path.parent, about["test"], about["failure"], about["operators"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise Error(f"{path}: error: not a known finding: {error!r}") from None


def read(folder: Path) -> list[Finding]:
    return [_read_one(path) for path in sorted(folder.glob("[!.]*/finding.json"))]


def add(finding: Finding, folder: Path) -> Finding:
    """The finding appears in one step. Of several processes that add one cause, the first wins."""
    digest = hashlib.sha256("\n".join(finding.cause).encode()).hexdigest()[:8]
    home = folder / "-".join([*(re.sub(r"\W", "_", name) for name in finding.operators[:4]), digest])
    about = {"version": VERSION, "test": finding.test, "failure": finding.failure, "operators": finding.operators}
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
        draft = Path(shutil.copytree(finding.folder, Path(scratch, "draft")))
        (draft / "finding.json").write_text(json.dumps(about, indent=2) + "\n")
        try:
            draft.rename(home)
        except OSError:
            if not (home / "finding.json").exists():
                raise
    return _read_one(home / "finding.json")
