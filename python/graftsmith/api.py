"""A function for each of the main commands. Any other option is a keyword too: `max_rank=4` is `--max-rank 4`."""

from __future__ import annotations

import atexit
import json
import shutil
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from graftsmith.command import Command, FilePath, Model, Target
from graftsmith.results import (
    Campaign,
    Check,
    Checked,
    Counterexample,
    Equivalence,
    Error,
    Finding,
    GeneratedTest,
    Inference,
    Json,
    Reduction,
    Replay,
    Stored,
    Undecided,
    Value,
    read_inputs,
)


def _folder(output: FilePath | None) -> Path:
    """The folder that the caller named, or one that lasts as long as the interpreter."""
    if output is not None:
        return Path(output).absolute()
    parent = tempfile.mkdtemp(prefix="graftsmith-")
    atexit.register(shutil.rmtree, parent, ignore_errors=True)
    return Path(parent, "output")


def check(*paths: Model, target: Target | None = None, **options: Any) -> Check:
    """Validate graphs and patterns, and prove their rewrites."""
    with Command("check") as command:
        files = [command.file(path, f"model_{index}") for index, path in enumerate(paths)]
        result, diagnostics, _ = command.call({"target": target} | options, files)
    graphs, patterns = (
        [Checked(item["name"], item["file"], item["verdict"]) for item in result[kind]]
        for kind in ("graphs", "patterns")
    )
    return Check(result, diagnostics, result["verdict"], graphs, patterns)


def infer(model: Model, *, dim: Mapping[str, int] | None = None, **options: Any) -> Inference:
    """The dtype and shape of every tensor. `dim` fixes symbolic dimensions."""
    with Command("infer") as command:
        result, diagnostics, _ = command.call({"dim": dim} | options, [command.file(model, "model")])
    outputs, values = (
        [Value(item["name"], item.get("dtype"), item.get("shape")) for item in result[kind]]
        for kind in ("outputs", "values")
    )
    requires = [requirement["condition"] for requirement in result["requires"]]
    return Inference(result, diagnostics, result["verdict"], outputs, values, requires)


def _counterexample(found: Json | None, folder: Path) -> Counterexample | None:
    if not found:
        return None
    shown = [item["text"] for item in found["inputs"]]
    return Counterexample(found["text"], shown, read_inputs(folder) if shown else [])


def equiv(before: Model, after: Model, *, output: FilePath | None = None, **options: Any) -> Equivalence:
    """Prove two models equal, or find inputs that part them. Those are also written to the folder `output`."""
    with Command("equiv") as command:
        folder = command.scratch / "counterexample" if output is None else Path(output)
        files = [command.file(before, "before"), command.file(after, "after")]
        result, diagnostics, _ = command.call({"o": folder} | options, files)
        counterexample = _counterexample(result["counterexample"], folder)
    return Equivalence(result, diagnostics, result["verdict"], result["reason"], result["bounds"], counterexample)


def assert_equivalent(before: Model, after: Model, **options: Any) -> None:
    """Raise AssertionError with the counterexample, or its subclass Undecided, unless the models are proved equal."""
    __tracebackhide__ = True
    if before is after and hasattr(before, "DESCRIPTOR"):
        warnings.warn("both models are one object: if it was optimised in place, optimise a copy", stacklevel=2)
    result = equiv(before, after, **options)
    if result.verdict == "refuted":
        raise AssertionError(f"the models differ: {result.counterexample or result.reason}")
    if not result:
        raise Undecided(f"the models are neither proved equal nor found to differ: {result.reason}")


def generate(
    n: int = 100, output: FilePath | None = None, *, target: Target | None = None, **options: Any
) -> list[GeneratedTest]:
    """Write a batch of `n` proved tests to the folder `output`, or to a temporary one."""
    folder = _folder(output)
    with Command("gen") as command:
        command.call({"n": n, "o": folder, "target": target} | options)
    entries = map(json.loads, (folder / "manifest.jsonl").read_bytes().splitlines())
    return [GeneratedTest((folder / entry["model"]).parent, entry["id"], entry) for entry in entries]


def _finding(item: Json, campaign: Path) -> Finding:
    folder, title = (campaign / item["model"]).parent, item.get("title") or item["bucket"]
    return Finding(folder, item["kind"], item["passes"], title, item["count"], item["known"], item)


def run(
    output: FilePath = "graftsmith-campaign",
    *,
    target: Target | None = None,
    n: int | None = None,
    timeout: float | str | None = None,
    **options: Any,
) -> Campaign:
    """Run or resume the campaign in the folder `output`, until it has `n` tests or `timeout` has passed."""
    folder = _folder(output)
    with Command("run") as command:
        result, diagnostics, status = command.call(
            {"o": folder, "target": target, "n": n, "timeout": timeout} | options
        )
    findings = [_finding(item, folder) for item in result["findings"]]
    counts = result["tests"], result["valid"], result["passes"], result["proofs"]
    return Campaign(result, diagnostics, folder, status, *counts, findings)


def replay(model: Model, *, target: Target | None = None, **options: Any) -> Replay:
    """Run one model with optimisation off and on, and blame passes if the two differ."""
    with Command("replay") as command:
        result, diagnostics, _ = command.call({"target": target} | options, [command.file(model, "model")])
    if "verdict" not in result:
        raise Error(f"{model} is a campaign: replay the `path` of each of its findings")
    return Replay(result, diagnostics, result["verdict"], result["passes"], result["detail"])


def reduce(model: Model, output: FilePath | None = None, *, target: Target | None = None, **options: Any) -> Reduction:
    """Shrink a failing model into the folder `output`, or into a temporary one."""
    folder = _folder(output)
    if folder.suffix.lower() in (".onnx", ".onnxtxt", ".gs"):
        raise Error(f"{output}: the output is a folder, for the model, its inputs and a report")
    with Command("reduce") as command:
        result, diagnostics, _ = command.call({"o": folder, "target": target} | options, [command.file(model, "model")])
    reduced = Stored(folder) if result["output"] else None
    return Reduction(result, diagnostics, result["verdict"], result["passes"], result["detail"], reduced)
