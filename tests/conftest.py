import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest.register_assert_rewrite("helpers")
# Some tests import compilers outside a worker, and these would report their use.
os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENVINO_TELEMETRY_OPTOUT="1")

ROOT = Path(__file__).resolve().parent.parent


class Graftsmith:
    """The built program. Calling it checks the exit status, and shows its messages when that is not as expected."""

    path = Path(os.environ.get("GRAFTSMITH", ROOT / "build/graftsmith"))

    def __call__(self, *arguments, status=0, **options):
        command = [self.path, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=900, **options)
        allowed = status if isinstance(status, tuple) else (status,)
        assert done.returncode in allowed, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def json(self, *arguments, status=0):
        return json.loads(self(*arguments, "--json", status=status).stdout)


@pytest.fixture(scope="session")
def graftsmith(tmp_path_factory):
    os.environ.setdefault("GRAFTSMITH_PYTHON", sys.executable)
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    # The sanitizers' default status, 1, would pass for "refuted".
    os.environ["ASAN_OPTIONS"] = os.environ["UBSAN_OPTIONS"] = "exitcode=99"
    return Graftsmith()


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "judge.py").exists():
        pytest.skip("needs the judges and data of ../shared")
    return folder


def interpreter_of(name):
    """The one that `make target-NAME` installs."""
    python = ROOT / f".venv-{name}/bin/python"
    if not python.exists():
        pytest.skip(f"needs `make target-{name}`")
    return python


@pytest.fixture(scope="session")
def python_of():
    return interpreter_of


def installed_on_demand(name):
    return pytest.fixture(scope="session", name=name)(lambda: interpreter_of(name))


tvm, inductor, iree, dask = map(installed_on_demand, ("tvm", "inductor", "iree", "dask"))


@pytest.fixture(scope="session")
def newest_onnx():
    """The interpreter that has the newest onnx and ONNX Runtime. The tests' own has the versions of the judges."""
    return interpreter_of("onnxruntime")


@pytest.fixture
def write(tmp_path):
    """Writes a file in the test's own folder, and returns its path."""

    def write_file(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    return write_file
