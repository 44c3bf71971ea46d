# The end of every reproducer, which holds this text from its first function on. It imports nothing of Graftsmith's.
import pickle
from collections.abc import Callable
from typing import Any

import numpy as np


def agree(name: str, expected: Any, actual: Any, allowed: dict[str, Any]) -> bool:
    """`allowed` says, by name, how far each element may be off. Where it is infinite, anything will do."""
    if type(expected) is not type(actual):
        return False
    if isinstance(expected, list | tuple):
        names = [f"{name}[{index}]" if isinstance(expected, list) else name for index in range(len(expected))]
        return len(expected) == len(actual) and all(map(agree, names, expected, actual, [allowed] * len(names)))
    if not isinstance(expected, np.ndarray):
        return bool(expected == actual)
    if expected.dtype != actual.dtype or expected.shape != actual.shape:
        return False
    if expected.dtype.kind in "OUSc":
        return np.array_equal(expected, actual)
    most = np.asarray(allowed.get(name, 0))
    with np.errstate(all="ignore"):
        near = (most > 0) & (np.abs(expected.astype(float) - actual.astype(float)) <= most)
        return bool(np.all((expected == actual) | (expected != expected) & (actual != actual) | near | np.isinf(most)))


def conclude(prepare: Callable[[bool], Callable[[Any], dict[str, Any]]], inputs: Any, check: dict[str, Any]) -> int:
    """`prepare(optimise)` compiles the model, and returns a function from inputs to outputs by name."""
    sides = check["sides"]

    def outputs(optimise: bool) -> dict[str, Any]:
        run = prepare(optimise)
        for _ in range(check.get("earlier_runs", 0)):
            run(check["earlier"])
        before = check.get("watches_inputs") and pickle.dumps(inputs)
        results = run(inputs)
        if before and before != pickle.dumps(inputs):
            raise SystemExit(f"{sides[optimise]}: changes its inputs")
        return results

    expected = actual = outputs(False)
    print(f"{sides[0]}: runs", flush=True)
    if "expected" in check:
        expected, sides = check["expected"], ["expected", sides[0]]
    else:
        actual = outputs(True)
    wrong = [name for name in expected if not agree(name, expected[name], actual.get(name), check["allowed"])]
    for name in wrong:
        print(f"output {name!r} differs\n{sides[0]}: {expected[name]!r}\n{sides[1]}: {actual.get(name)!r}")
    print(f"{sides[1]}:", "differs" if wrong else "agrees")
    return 1 if wrong else 0
