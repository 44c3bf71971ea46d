"""Proves rewrites of ONNX graphs right or wrong, and tests the compilers that make them.

docs/reference/python.md describes this interface. Workers import this package in other interpreters, so each name is
loaded when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graftsmith.api import assert_equivalent, check, equiv, generate, infer, reduce, replay, run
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
        Reduction,
        Replay,
        Undecided,
        Value,
    )

__all__ = [
    "Campaign",
    "Check",
    "Checked",
    "Counterexample",
    "Equivalence",
    "Error",
    "Finding",
    "GeneratedTest",
    "Inference",
    "Reduction",
    "Replay",
    "Undecided",
    "Value",
    "assert_equivalent",
    "check",
    "equiv",
    "generate",
    "infer",
    "reduce",
    "replay",
    "run",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'graftsmith' has no attribute '{name}'")
    return getattr(import_module("graftsmith.results" if name[0].isupper() else "graftsmith.api"), name)


def __dir__() -> list[str]:
    return __all__
