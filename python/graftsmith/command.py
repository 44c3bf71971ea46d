"""One call of the program: Python values become its arguments, and its output comes back as JSON."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from graftsmith import program
from graftsmith.results import Error, Json

if TYPE_CHECKING:
    import onnx

FilePath: TypeAlias = "str | os.PathLike[str]"
Model: TypeAlias = "FilePath | onnx.ModelProto"
Target: TypeAlias = "FilePath | Callable[[onnx.ModelProto], onnx.ModelProto]"
ANSWERS, BAD_INPUT = (0, 1, 3), 2  # exit statuses


class Answer(NamedTuple):
    json: Json
    diagnostics: str
    status: int


def import_root(function: Callable[..., Any]) -> str:
    """The folder from which another process can import the function."""
    module = sys.modules.get(getattr(function, "__module__", ""))
    file, name = getattr(module, "__file__", None), getattr(function, "__qualname__", "")
    if not file or function.__module__ == "__main__" or getattr(module, name, None) is not function:
        raise Error(f"a worker cannot import the target {function!r}: define it at the top level of a module")
    return str(Path(file).absolute().parents[function.__module__.count(".") + (Path(file).stem == "__init__")])


class Command:
    """Models that exist only in memory are written to `scratch`, which lasts as long as the `with` block."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.environment = program.environment()

    def __enter__(self) -> Command:
        self._temporary = tempfile.TemporaryDirectory(prefix="graftsmith-")
        self.scratch = Path(self._temporary.name)
        return self

    def __exit__(self, *exception: object) -> None:
        self._temporary.cleanup()

    def file(self, model: Any, name: str) -> str:
        if isinstance(model, str | os.PathLike):
            return os.fspath(model)
        if getattr(getattr(model, "DESCRIPTOR", None), "full_name", None) != "onnx.ModelProto":
            raise Error(f"{name} must be a path or an onnx.ModelProto, not {type(model).__name__}")
        from google.protobuf.message import EncodeError

        path = self.scratch / f"{name}.onnx"
        try:
            path.write_bytes(model.SerializeToString())
        except (EncodeError, ValueError) as error:
            raise Error(f"{name}: {error}; save a model of over 2 GB with external data, and pass its path") from None
        return str(path)

    def words(self, name: str, value: Any) -> Iterator[str]:
        flag = f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"
        if value is None or value is False:
            return
        if value is True:
            yield flag
        elif isinstance(value, str | int | float):
            yield f"{flag}={value}"
        elif isinstance(value, Mapping):
            yield from (f"{flag}={key}={item}" for key, item in value.items())
        elif isinstance(value, list | tuple):
            for index, item in enumerate(value):
                if hasattr(item, "DESCRIPTOR"):
                    item = self.file(item, f"{name}_{index}")
                yield from self.words(name, item)
        elif callable(value):
            folders = [import_root(value), self.environment.get("PYTHONPATH")]
            self.environment["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
            yield f"{flag}={value.__module__}:{value.__qualname__}"
        else:
            yield f"{flag}={value if hasattr(value, '__index__') else self.file(value, name)}"

    def call(self, options: Mapping[str, Any], files: Sequence[str] = ()) -> Answer:
        flags = [word for name, value in options.items() for word in self.words(name, value)]
        try:
            done = subprocess.run(
                [program.path(), self.name, "--json", *flags, "--", *files],
                env=self.environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                check=False,
            )
        except (OSError, ValueError) as error:
            raise Error(f"cannot start {program.path()}: {error}") from None
        printed, diagnostics = (text.replace(f"{self.scratch}/", "") for text in (done.stdout, done.stderr))
        if done.returncode not in ANSWERS:
            ending = (
                "" if done.returncode == BAD_INPUT else f"graftsmith {self.name} ended with status {done.returncode}"
            )
            raise Error((diagnostics + ending).strip())
        return Answer(json.loads(printed), diagnostics, done.returncode)
