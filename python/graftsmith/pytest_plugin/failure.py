"""Reduces the model of a failed test. The program's reducer proposes each model, and the test is called on it again."""

from __future__ import annotations

import io
import shutil
import tempfile
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout, suppress
from multiprocessing.connection import Client, Listener
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from graftsmith import api
from graftsmith.results import Error, Reduction, Stored

FAILURES = (Exception, pytest.fail.Exception)
FIXTURES = {"proved_model", "proved_inputs"}
WORKER = Path(__file__).with_name("worker.py")
MODEL_FILES = ("model.onnx", "model.onnxtxt")
LONGEST_SHOWN_MODEL = 4000


class Failure(NamedTuple):
    name: str  # "AssertionError in test_folding"
    line: int | None

    @staticmethod
    def of(error: BaseException) -> Failure:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return Failure(f"{type(error).__name__} in {place.name}", place.lineno)


def _call(item: pytest.Function, model: Any, inputs: dict[str, Any]) -> BaseException | None:
    item.funcargs.update(proved_model=model, proved_inputs=inputs)
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            item.runtest()
    except (*FAILURES, pytest.skip.Exception) as error:
        return error
    return None


def _reduce(item: pytest.Function, given: Stored, failure: Failure, output: Path, options: dict[str, Any]) -> Reduction:
    """The test stays on pytest's thread, so the program is waited for on another."""
    import onnx

    def stop_listening(_: object) -> None:
        with Client(listener.address) as connection:
            connection.send(None)

    with Listener(family="AF_UNIX") as listener, ThreadPoolExecutor(1) as pool:
        shared = {name: options.get(name) for name in ("rules", "custom_ops")}
        job = pool.submit(api.reduce, given.path, output, target=WORKER, config={"test": listener.address}, **shared)
        job.add_done_callback(stop_listening)
        try:
            while True:
                with listener.accept() as connection, suppress(EOFError, OSError):
                    if (candidate := connection.recv()) is None:
                        return job.result()
                    error = _call(item, onnx.load_from_string(candidate[0]), candidate[1])
                    connection.send(error is not None and Failure.of(error) == failure)
        finally:
            listener.close()  # After an interrupt, the worker is refused and the program ends.


def _users(item: pytest.Function) -> list[str]:
    """The other fixtures that are made from the model. They cannot be made again for a smaller one."""
    fixtures = item._fixtureinfo.name2fixturedefs
    return [name for name, definitions in fixtures.items() if FIXTURES & set(definitions[-1].argnames)]


def reduce_failure(
    item: pytest.Function, given: Stored, error: BaseException, output: Path, options: dict[str, Any]
) -> tuple[Stored, BaseException, str]:
    """The smallest model found, how the test fails on it, and a description of it."""

    def unreduced(reason: str) -> tuple[Stored, BaseException, str]:
        return given, error, f"The model is {given.path}. It is not reduced: {reason}."

    if users := _users(item):
        return unreduced(f"the fixture '{users[0]}' is made from it")
    with tempfile.TemporaryDirectory(prefix="graftsmith-") as scratch:
        try:
            result = _reduce(item, given, Failure.of(error), Path(scratch, "reduced"), options)
        except Error as trouble:
            return unreduced(str(trouble))
        if not result.reduced:
            return unreduced("the test passed when it was called again" if result else f"{result.detail}")
        for name in MODEL_FILES:
            shutil.copyfile(result.reduced.folder / name, output / name)
        if (inputs := result.reduced.folder / "test_data_set_0").exists():
            shutil.copytree(inputs, output / inputs.name, ignore=shutil.ignore_patterns("output_*"))
    reduced = Stored(output)
    again = _call(item, reduced.model, reduced.inputs)
    if again is None or Failure.of(again) != Failure.of(error):
        return unreduced("the test does not fail each time")
    text = (output / "model.onnxtxt").read_text(errors="replace")
    remark = f"Reduced from {result.json['nodes_before']} nodes to {result.json['nodes']}, in {reduced.path}"
    return reduced, again, f"{remark}:\n{text}" if len(text) <= LONGEST_SHOWN_MODEL else remark
