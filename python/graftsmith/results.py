"""What the functions of the API return and raise. Each result repeats the `--json` output of its command."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import numpy as np
    import onnx

Json = dict[str, Any]
Verdict = Literal["proved", "refuted", "undecided"]


class Error(Exception):
    """Bad input or usage. The message names the file, the place and the cause."""


class Undecided(AssertionError):
    """`assert_equivalent` found neither a proof nor a difference."""


def read_inputs(folder: Path) -> list[bytes]:
    """The stored inputs of a folder in ONNX's backend-test layout."""
    files = (folder / "test_data_set_0").glob("input_*.pb")
    return [path.read_bytes() for path in sorted(files, key=lambda path: int(path.stem.removeprefix("input_")))]


def to_arrays(stored: list[bytes]) -> dict[str, np.ndarray]:
    import onnx

    return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in map(onnx.load_tensor_from_string, stored)}


@dataclass(frozen=True)
class Result:
    json: Json = field(repr=False)  # all that the command printed with --json
    diagnostics: str = field(repr=False)  # what it printed on standard error


@dataclass(frozen=True)
class Proof(Result):
    verdict: Verdict

    def __bool__(self) -> bool:
        """So that `assert equiv(a, b)` holds only of what is proved."""
        return self.verdict == "proved"


@dataclass(frozen=True)
class Stored:
    """A model and its inputs, on disk. Each use of `model` or `inputs` reads a fresh copy."""

    folder: Path

    @property
    def path(self) -> Path:
        return self.folder / "model.onnx"

    @property
    def model(self) -> onnx.ModelProto:
        import onnx

        return onnx.load(self.path)

    @property
    def inputs(self) -> dict[str, np.ndarray]:
        return to_arrays(read_inputs(self.folder))


@dataclass(frozen=True)
class Checked:
    """One graph or pattern."""

    name: str
    file: str
    verdict: Verdict


@dataclass(frozen=True)
class Check(Proof):
    graphs: list[Checked]
    patterns: list[Checked]


@dataclass(frozen=True)
class Value:
    """None stands for a dtype, a shape or a dimension that is not known."""

    name: str
    dtype: str | None
    shape: list[int | str | None] | None


@dataclass(frozen=True)
class Inference(Proof):
    outputs: list[Value]
    values: list[Value] = field(repr=False)
    requires: list[str]


@dataclass(frozen=True)
class Counterexample:
    text: str  # the difference, in words
    shown_inputs: list[str]  # each as text, with the middle of a long one left out
    stored_inputs: list[bytes] = field(repr=False)

    @property
    def inputs(self) -> dict[str, np.ndarray]:
        return to_arrays(self.stored_inputs)

    def __str__(self) -> str:
        return "\n".join([self.text, *(f"  with {shown}" for shown in self.shown_inputs)])


@dataclass(frozen=True)
class Equivalence(Proof):
    reason: str
    bounds: list[str]
    counterexample: Counterexample | None


@dataclass(frozen=True)
class GeneratedTest(Stored):
    id: str
    json: Json = field(repr=False)  # its line of the manifest


@dataclass(frozen=True)
class Finding(Stored):
    kind: str
    passes: list[str]
    title: str
    count: int
    known: bool
    json: Json = field(repr=False)


@dataclass(frozen=True)
class Campaign(Result):
    folder: Path
    status: int  # the command's exit status: 0 all is well, 1 a finding that is not known, 3 nothing was checked
    tests: int
    valid: int
    passes: dict[str, int] = field(repr=False)
    proofs: dict[str, dict[Verdict, int]] = field(repr=False)  # by pass
    findings: list[Finding]

    def __bool__(self) -> bool:
        return self.status == 0


@dataclass(frozen=True)
class Replay(Result):
    verdict: str  # "ok", "invalid", "error", "crash", "hang", "mismatch", or a sanitizer's
    passes: list[str]
    detail: str | None

    def __bool__(self) -> bool:
        return self.verdict == "ok"


@dataclass(frozen=True)
class Reduction(Replay):
    reduced: Stored | None  # None if the model does not fail
