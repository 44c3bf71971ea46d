"""Runs the commands of docs/walk-throughs.md, and compares what they print with the page."""

import doctest
import os
import re
import subprocess
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs/walk-throughs.md"
SECTIONS = dict(section.split("\n", 1) for section in PAGE.read_text().split("\n## ")[1:])


def run_session(text, folder, environment):
    """A command must exit with 0, unless `echo $?` follows it."""
    status = 0
    for step in re.split(r"^\$ ", text, flags=re.M)[1:]:
        command, expected = step.split("\n", 1)
        if command == "echo $?":
            printed, status = f"{status}\n", 0
        else:
            assert status == 0, f"before {command}"
            shell = ["bash", "-c", f"exec 2>&1; {command}"]
            done = subprocess.run(shell, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True, timeout=300)
            printed, status = done.stdout, done.returncode
        assert doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS), f"$ {command}\n{printed}"
    assert status == 0


@pytest.mark.parametrize("title", SECTIONS)
def test_walk_through(graftsmith, tmp_path, title):
    environment = os.environ | {"PATH": f"{graftsmith.path.parent}:{os.environ['PATH']}"}
    blocks = re.findall(r"^```(\w*)\n(.*?)^```$", SECTIONS[title], re.M | re.S)
    assert "console" in dict(blocks)
    for kind, text in blocks:
        if kind == "console":
            run_session(text, tmp_path, environment)
        else:
            (tmp_path / re.match(r"# (\S+)\n", text)[1]).write_text(text)
