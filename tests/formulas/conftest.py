import json
import subprocess

import pytest


@pytest.fixture(scope="session")
def judge(graftsmith):
    """Runs judge.c on rule files and folders of cases, and gives its record for each stored output."""
    program = graftsmith.path.parent / "tests/formulas/judge"
    if not program.exists():
        pytest.skip(f"needs {program}, which `make test` builds")

    def run(*paths):
        done = subprocess.run([program, *paths], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run
