"""The man page and the completion that `make install` makes."""

import subprocess
import sys

import pytest


@pytest.fixture(scope="module")
def made(graftsmith, root):
    def make(kind):
        return subprocess.check_output([sys.executable, root / "tools/manual.py", kind, graftsmith.path], text=True)

    return {kind: make(kind) for kind in ("man", "bash")}


def test_the_man_page_has_each_command_and_option(made):
    assert ".SS \\&graftsmith rules check" in made["man"]
    assert ".B \\&\\-\\-near\\-misses SHARE" in made["man"]


@pytest.mark.parametrize(
    ("line", "offered"),
    [("inf", "infer"), ("rules t", "test"), ("gen -n 5 --near", "--near-misses"), ("infer mod", "")],
)
def test_completion(made, line, offered):
    script = f"{made['bash']}\nCOMP_WORDS=(graftsmith {line}); COMP_CWORD={len(line.split())}; _graftsmith\n"
    assert subprocess.check_output(["bash", "-c", script + 'echo "${COMPREPLY[*]}"'], text=True).strip() == offered
