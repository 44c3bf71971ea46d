"""The worker for a user's rewriter: `module:function`, `file.py:function` or `cmd:tool {in} {out}`."""

import hashlib
import importlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from graftsmith.worker.rewriter import Rewriter, first_cause
from graftsmith_worker import Job, needs, serve

with needs("onnx"):
    import onnx
    import onnx.parser

PROBE = '<ir_version: 8, opset_import: ["" : 17]> probe (float[2] x) => (float[2] y) { y = Sin(x) }'

FUNCTION_SOURCE = """import importlib

sys.path.insert(0, {folder!r})


def rewrite(model):
    result = getattr(importlib.import_module({module!r}), {function!r})(model)
    return model if result is None else result
"""

COMMAND_SOURCE = """import subprocess
import tempfile


def rewrite(model):
    with tempfile.TemporaryDirectory() as folder:
        given, made = folder + "/in.onnx", folder + "/out.onnx"
        onnx.save(model, given)
        words = [word.replace("{{in}}", given).replace("{{out}}", made) for word in {words!r}]
        subprocess.run(words, check=True, cwd={folder!r})
        return onnx.load(made)
"""


class UsersRewriter(Rewriter):
    """It is one pass. Its version changes with its files, so that a campaign never mixes two states of it."""

    name = "rewriter"

    def __init__(self, title: str, pass_name: str, files: Iterable[str | None]) -> None:
        super().__init__()
        contents = b"".join(Path(file).read_bytes() for file in files if file and os.path.isfile(file))
        self.version = f"{title} ({hashlib.sha256(contents).hexdigest()[:8]})"
        self.passes = [re.sub(r"\W", "_", pass_name)]

    def apply(self, model: onnx.ModelProto) -> onnx.ModelProto:
        raise NotImplementedError

    def rewrite(self, model: onnx.ModelProto, job: Job) -> onnx.ModelProto:
        if self.passes[0] in job.disabled:
            return model
        nodes = [node.SerializeToString() for node in model.graph.node]
        constants = [tensor.SerializeToString() for tensor in model.graph.initializer]
        result = self.apply(model)
        if nodes != [node.SerializeToString() for node in result.graph.node] or constants != [
            tensor.SerializeToString() for tensor in result.graph.initializer
        ]:
            job.fired += self.passes
        return result


class Function(UsersRewriter):
    """A module is looked for in the current folder first, as by `python -m`. The function may work in place."""

    def __init__(self, target: str) -> None:
        place, _, self.function_name = target.rpartition(":")
        is_file = place.endswith(".py")
        self.folder = os.path.dirname(os.path.abspath(place)) if is_file else os.getcwd()
        self.module = Path(place).stem if is_file else place
        sys.path[0] = self.folder
        module = importlib.import_module(self.module)
        if is_file and not os.path.samefile(module.__file__ or "", place):
            raise ImportError(f"another module is called '{self.module}': rename the file")
        self.function: Any = getattr(module, self.function_name)
        defined_in = sys.modules.get(getattr(self.function, "__module__", ""), module)
        self.pass_sources = [self.module.partition(".")[0]]
        files = [getattr(each, "__file__", None) for each in (module, defined_in)]
        super().__init__(f"{self.module}:{self.function_name}", self.function_name, files)

    def apply(self, model: onnx.ModelProto) -> onnx.ModelProto:
        result = self.function(model)
        if result is not None and not isinstance(result, onnx.ModelProto):
            raise TypeError(f"{self.function_name} returns a {type(result).__name__}, not an onnx.ModelProto")
        return model if result is None else result

    def rewrite_source(self, job: Job) -> str:
        return FUNCTION_SOURCE.format(folder=self.folder, module=self.module, function=self.function_name)


class Command(UsersRewriter):
    """Words are split as a shell would split them, but no shell runs."""

    forks = True

    def __init__(self, command: str) -> None:
        self.words = shlex.split(command)
        if not all(any(mark in word for word in self.words) for mark in ("{in}", "{out}")):
            raise ValueError("the command needs {in} and {out}, as in 'cmd:tool {in} {out}'")
        program = shutil.which(self.words[0])
        if not program:
            raise FileNotFoundError(f"there is no program '{self.words[0]}'")
        super().__init__(command, Path(program).stem, [program, *self.words[1:]])

    def apply(self, model: onnx.ModelProto) -> onnx.ModelProto:
        with tempfile.TemporaryDirectory(prefix="graftsmith-") as folder:
            given, made = f"{folder}/in.onnx", f"{folder}/out.onnx"
            onnx.save(model, given)
            words = [word.replace("{in}", given).replace("{out}", made) for word in self.words]
            done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
            last_words = (done.stderr.strip() or done.stdout.strip()).rpartition("\n")[2].replace(folder + "/", "")
            if done.returncode < 0:
                raise ChildProcessError(f"the command is killed by {signal.Signals(-done.returncode).name}")
            if done.returncode:
                raise ChildProcessError(f"the command exits with status {done.returncode}: {last_words}")
            if not os.path.exists(made):
                raise ChildProcessError(f"the command writes no model: {last_words}")
            return onnx.load(made)

    def rewrite_source(self, job: Job) -> str:
        return COMMAND_SOURCE.format(words=self.words, folder=os.getcwd())


def load(target: str) -> UsersRewriter:
    """A rewriter that fails on the simplest of models is set up wrongly, and its every test would be a finding."""
    try:
        rewriter = Command(target.removeprefix("cmd:")) if target.startswith("cmd:") else Function(target)
        rewriter.apply(onnx.parser.parse_model(PROBE))
    except Exception as error:
        advice = "; --python names the interpreter that has it" if isinstance(error, ModuleNotFoundError) else ""
        sys.exit(f"cannot use the rewriter '{target}': {first_cause(error)}{advice}")
    return rewriter


if __name__ == "__main__":
    serve(load(os.environ["GRAFTSMITH_REWRITER"]))
