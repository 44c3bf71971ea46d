"""The pytest plugin (docs/reference/pytest.md): a test that takes `proved_model` runs on many generated models."""

from __future__ import annotations

import os
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from graftsmith import api
from graftsmith.pytest_plugin import known
from graftsmith.pytest_plugin.failure import FAILURES, Failure, reduce_failure
from graftsmith.results import Error, Stored, Undecided

if TYPE_CHECKING:
    import numpy as np
    import onnx

# The target is a rewriter that does nothing: its models have only ONNX's own operators, and run on ONNX Runtime.
DEFAULTS = {"n": 100, "near_misses": 0.7, "target": "copy:copy", "known": "graftsmith-known"}
PATH_OPTIONS = ("patterns", "corpus", "rules", "custom_ops", "known")
CASE = "_graftsmith_case"  # the parametrised fixture: the index of a generated model, or a known finding
BATCHES = pytest.StashKey[dict[str, dict[int, Stored]]]()
GIVEN = pytest.StashKey[Stored]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("graftsmith")
    group.addoption("--graftsmith-n", type=int, metavar="N", help="how many models each test gets")
    group.addoption("--graftsmith-seed", type=int, metavar="S", help="the random seed of the models")
    group.addoption("--graftsmith-accept", action="store_true", help="store new failures as known findings")


def pytest_configure(config: pytest.Config) -> None:
    summary = "which models `proved_model` gives; it takes the options of graftsmith.generate"
    config.addinivalue_line("markers", f"graftsmith(n=100, seed=0, patterns=None, known=FOLDER): {summary}")
    config.stash[BATCHES] = {}


def _beside(folder: Path, value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_beside(folder, item) for item in value]
    return folder / value if isinstance(value, str | os.PathLike) else value


def _options(test: pytest.Item) -> dict[str, Any]:
    """The command line outranks the nearest marker, and that those further out."""
    options: dict[str, Any] = dict(DEFAULTS)
    for marker in reversed(list(test.iter_markers("graftsmith"))):
        if len(marker.args) > 1:
            pytest.fail("the graftsmith marker takes the number of models, and then keywords", pytrace=False)
        options.update(zip(["n"], marker.args, strict=False), **marker.kwargs)
    for name in ("n", "seed"):
        if (value := test.config.getoption(f"graftsmith_{name}")) is not None:
            options[name] = value
    return options | {name: _beside(test.path.parent, options[name]) for name in PATH_OPTIONS if name in options}


def _case(item: pytest.Item) -> int | known.Finding | None:
    return item.callspec.params.get(CASE) if hasattr(item, "callspec") else None


def _case_id(case: int | known.Finding) -> str:
    return f"{case:06}" if isinstance(case, int) else f"known-{case.folder.name}"


def _test_name(item: pytest.Item, case: int | known.Finding) -> str:
    """The same for all of a test's models, but not for its other parameters."""
    return f"{item.path.name}::{item.nodeid.partition('::')[2]}".replace(_case_id(case), "*", 1)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Nothing is generated until a test runs."""
    if CASE not in metafunc.fixturenames:
        if any(marker.name == "graftsmith" for marker in metafunc.definition.own_markers):
            pytest.fail(f"{metafunc.definition.name} has the graftsmith marker, but no `proved_model`", pytrace=False)
        return
    options = _options(metafunc.definition)
    if not isinstance(options["n"], int) or options["n"] < 0:
        pytest.fail(f"graftsmith: n must be a whole number, not {options['n']!r}", pytrace=False)
    metafunc.parametrize(CASE, [*known.read(options["known"]), *range(options["n"])], ids=_case_id, indirect=True)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Tests may share a folder of known findings, and each keeps its own."""
    cases = [(item, _case(item)) for item in items]
    items[:] = [
        item for item, case in cases if not isinstance(case, known.Finding) or case.test == _test_name(item, case)
    ]


@pytest.fixture
def _graftsmith_case(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Stored:
    given = request.param
    if isinstance(given, int):
        options = _options(request.node)
        del options["known"]
        batches, key = request.config.stash[BATCHES], repr(options)
        if key not in batches:
            try:
                tests = api.generate(output=tmp_path_factory.mktemp("graftsmith-batch"), **options)
            except Error as error:
                raise pytest.fail.Exception(str(error), pytrace=False) from None
            batches[key] = {int(test.id): test for test in tests}
        given = batches[key].get(given) or pytest.skip("no pattern fits a seed for this test")
    request.node.stash[GIVEN] = given
    return given


@pytest.fixture
def proved_model(_graftsmith_case: Stored) -> onnx.ModelProto:
    """One of many generated models, each proved valid. If the test fails, the model is reduced."""
    return _graftsmith_case.model


@pytest.fixture
def proved_inputs(_graftsmith_case: Stored) -> dict[str, np.ndarray]:
    """Inputs for `proved_model`, by name."""
    return _graftsmith_case.inputs


def _settle_known(finding: known.Finding, error: BaseException | None) -> None:
    if error is None:
        pytest.fail(f"this known finding is fixed: delete {finding.folder}", pytrace=False)
    if Failure.of(error).name == finding.failure:
        pytest.xfail(f"known finding {finding.folder.name}")


def _settle_new(item: pytest.Function, index: int, error: BaseException) -> BaseException:
    """The failure to report: that of the reduced model, where there is one."""
    options, given = _options(item), item.stash[GIVEN]
    output = item.funcargs["tmp_path_factory"].mktemp("graftsmith-finding")  # type: ignore[attr-defined]
    reduced, error, remark = reduce_failure(item, given, error, output, options)
    finding = known.Finding.of(reduced, _test_name(item, index), Failure.of(error).name)
    stored = next((other for other in known.read(options["known"]) if other.cause == finding.cause), None)
    if not stored and item.config.getoption("graftsmith_accept"):
        stored = known.add(finding, options["known"])
    if stored:
        pytest.xfail(f"known finding {stored.folder.name}")
    error.add_note(f"\n{remark}\nTo accept it as a known finding, run pytest with --graftsmith-accept.")
    return error


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    __tracebackhide__ = True
    case = _case(item)
    error: BaseException | None = None
    if case is None or not isinstance(item, pytest.Function):
        return (yield)
    try:
        yield
    except Undecided as undecided:
        pytest.skip(str(undecided))
    except (pytest.xfail.Exception, pytest.exit.Exception):
        raise
    except FAILURES as raised:
        error = raised
    if isinstance(case, known.Finding):
        _settle_known(case, error)
    elif error is not None:
        error = _settle_new(item, case, error)
    if error is not None:
        raise error
