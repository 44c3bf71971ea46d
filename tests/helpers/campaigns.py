"""Campaigns on a mock compiler, and what they store."""

import re
import shlex
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

PATTERNS = "".join(
    f"pattern {name} (float[S...] x) => (float[S...] y)\n  triggers mock.{trigger}\n{{\n  y = {operator}(x)\n}}\n"
    for name, trigger, operator in [
        ("softsign", "FoldSoftsign", "Softsign"),
        ("absolute", "FoldAbs", "Abs"),
        ("negate", "FoldNeg", "Neg"),
        ("round_down", "FoldNeg", "Floor"),
    ]
)

SEED = """<ir_version: 8, opset_import: ["" : 17]>
tiny (float[2, 3] x, const float[3, 3] w) => (float[2, 3] y)
{
  h = MatMul(x, w)
  t = Tanh(h)
  y = Add(t, x)
}
"""


class Mock:
    """The mock compiler with some of its constants changed, and the arguments of a campaign on it."""

    def __init__(self, folder, seed=SEED, patterns=PATTERNS, **constants):
        folder.mkdir(parents=True)
        script = (Path(__file__).parents[1] / "workers/campaign_mock.py").read_text()
        for name, value in constants.items():
            script = script.replace(re.search(rf"^{name} = .*$", script, re.M)[0], f"{name} = {value!r}")
        self.folder, self.script = folder, folder / "mock.py"
        self.script.write_text(script)
        (folder / "patterns.gs").write_text(patterns)
        (folder / "seed.gs").write_text(seed)
        (folder / "workers.txt").touch()

    def run(self, out, *more):
        inputs = ["--patterns", self.folder / "patterns.gs", "--corpus", self.folder / "seed.gs"]
        return ["run", "--target", self.script, *inputs, "--near-misses", 0, "--threads", 2, "-o", out, *more]

    def workers(self):
        """The process ids of its workers that are alive."""
        alive = []
        for pid in (self.folder / "workers.txt").read_text().split():
            with suppress(OSError):
                alive += [int(pid)] * (bytes(self.script) in Path(f"/proc/{pid}/cmdline").read_bytes())
        return alive


@pytest.fixture(scope="module", autouse=True)
def bare_python(graftsmith, tmp_path_factory):
    """Without packages there is no third opinion, whose imports would take longer than a whole campaign."""
    script = tmp_path_factory.mktemp("python") / "python"
    script.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -S "$@"\n')
    script.chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRAFTSMITH_PYTHON", str(script))
        yield


def sql(folder, statement):
    with closing(sqlite3.connect(folder / "campaign.sqlite", timeout=60)) as store, store:
        return store.execute(statement).fetchall()


def stored_tests(folder):
    with suppress(sqlite3.OperationalError):
        if (folder / "campaign.sqlite").exists():
            return sql(folder, "SELECT total(done) FROM shards")[0][0]
    return 0


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def contents(folder):
    """The whole store and every file beside it."""
    with closing(sqlite3.connect(folder / "campaign.sqlite")) as store:
        dump = list(store.iterdump())
    return dump, {name: data for name, data in files(folder).items() if name != "campaign.sqlite"}
