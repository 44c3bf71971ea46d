"""`make test-wheel`: a wheel that is built from the latest commit, in a new environment outside the checkout.

It takes minutes and needs PyPI, so `make test` does not collect it.
$GRAFTSMITH_WHEEL names a wheel that is built already.
"""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from helpers.pages import follow


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(root, tmp_path_factory):
    if "GRAFTSMITH_WHEEL" in os.environ:
        return Path(os.environ["GRAFTSMITH_WHEEL"]).absolute()
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, f"git+{root.as_uri()}")
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def venv(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a user") / "venv"
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/python", "-m", "pip", "install", f"{wheel}[pytest]", "auditwheel")
    return folder


@pytest.fixture
def environment(venv, tmp_path):
    return {"HOME": str(tmp_path), "PATH": f"{venv}/bin:/usr/bin:/bin", "ORT_DISABLE_TELEMETRY": "1"}


def test_the_wheel_is_small_and_portable(wheel, venv):
    assert wheel.stat().st_size < 60e6
    report = " ".join(run(venv / "bin/python", "-m", "auditwheel", "show", wheel).split())
    assert 'is consistent with the following platform tag: "manylinux' in report


def test_the_libraries_come_from_the_wheel_with_their_licences(wheel, venv):
    [program] = venv.glob("lib/*/site-packages/graftsmith/bin/graftsmith")
    libraries = dict(re.findall(r"^\s*lib([a-z3_]+)\S* => (.*) \(", run("ldd", program), re.M))
    from_the_system = {name for name, path in libraries.items() if not path.startswith(str(venv))}
    assert {"z3", "xgboost"} <= set(libraries)
    assert from_the_system <= {"c", "m", "pthread", "gcc_s", "stdc", "z", "expat"}  # Every manylinux system has them.
    with zipfile.ZipFile(wheel) as archive:
        [notice] = [archive.read(name).decode() for name in archive.namelist() if name.endswith("libraries/z3")]
    assert "Microsoft" in notice and "Permission is hereby granted" in notice


def test_a_first_campaign_tests_the_compiler_of_the_environment(venv, environment, tmp_path):
    options = {"cwd": tmp_path, "env": environment | {"PATH": "/nowhere"}}
    version = run(venv / "bin/python", "-c", "import onnxruntime; print(onnxruntime.__version__, end='')", **options)
    printed = run(venv / "bin/graftsmith", "run", "-n", "200", status=1, **options)
    assert printed.startswith(f"onnxruntime {version}: 200 tests")
    assert "<svg" in (tmp_path / "graftsmith-campaign/report.html").read_text()


def test_the_tutorial(root, environment, tmp_path):
    follow(root / "docs/tutorial.md", tmp_path, environment)
