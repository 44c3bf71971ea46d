"""What the reproducers of all targets share."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graftsmith.worker import repro_tail
from graftsmith_worker import NUMPY_DTYPES, Job, Tensor

IMPORTS = (
    "import pickle\nimport sys\nfrom collections.abc import Callable\nfrom typing import Any\n\nimport numpy as np\n"
)


def array_literal(array: Any) -> str:
    """Python source that makes this NumPy array again, given `import numpy as np`."""
    if array.dtype.kind == "f":  # NumPy prints the fewest digits that give the value back.
        items = "[" + re.sub("nan|inf", r"np.\g<0>", ", ".join(map(str, array.ravel()))) + "]"
    else:
        items = repr(array.ravel().tolist())
    return f"np.array({items}, {array.dtype.name!r}).reshape({list(array.shape)})"


def _entries(entries: dict[str, str]) -> str:
    return "{\n" + "".join(f"        {name!r}: {value},\n" for name, value in entries.items()) + "    }"


def _allowance(tensor: Tensor) -> str:
    """Rounded down to a few digits, so that what is wrong stays so."""
    array = tensor.array()
    items = [re.sub("inf", "np.inf", f"{item * 0.995:.3g}") for item in array.flat]
    if len(set(items)) <= 1:
        return items[0] if items else "0"
    return f"np.reshape([{', '.join(items)}], {list(array.shape)})"


def expected_literal(tensor: Tensor) -> str:
    if tensor.data is None:
        return f"np.zeros({list(tensor.shape)}, {np.dtype(NUMPY_DTYPES[tensor.dtype]).name!r})"
    return array_literal(tensor.array())


def ending(
    job: Job,
    tolerances: dict[str, float],
    inputs: Callable[[Job], str],
    sides: Sequence[str] = ("unoptimised", "optimised"),
    expected: Callable[[Tensor], str] = expected_literal,
) -> str:
    """Follows `IMPORTS` and a function `prepare` (see repro_tail.py). `inputs` writes a job's inputs for it."""
    check = job.check
    allowed = {name: repr(tolerance) for name, tolerance in tolerances.items()}
    allowed |= {tensor.name: _allowance(tensor) for tensor in check.allowed}
    allowed |= {tensor.name: "np.inf" for tensor in check.expected if tensor.data is None}
    entries = {"sides": repr(list(sides)), "allowed": _entries(allowed)}
    if check.unoptimised:
        entries["expected"] = _entries({tensor.name: expected(tensor) for tensor in check.expected})
    if check.earlier:
        entries["earlier"] = inputs(replace(job, inputs=check.earlier))
        entries["earlier_runs"] = repr(check.earlier_runs)
    if check.watches_inputs:
        entries["watches_inputs"] = "True"
    listed = "".join(f"    {name!r}: {value},\n" for name, value in entries.items())
    functions = f"\n\n{inspect.getsource(repro_tail.agree)}\n\n{inspect.getsource(repro_tail.conclude)}\n\n"
    return f"{functions}INPUTS = {inputs(job)}\nCHECK = {{\n{listed}}}\nsys.exit(conclude(prepare, INPUTS, CHECK))\n"
