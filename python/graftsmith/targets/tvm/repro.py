"""Writes the stand-alone script of a TVM finding: the module as TVMScript, the two pipelines, and a comparison."""

import inspect
import re
from typing import Any

import tvm
from tvm import relax

from graftsmith.targets.tvm import passes, runtime
from graftsmith.targets.tvm.module import Built
from graftsmith.worker.repro import array_literal

HEAD = '''"""Builds a Relax module with the fewest passes, and with more. Exits with 0 only if the two agree."""

import sys
from typing import Any, TypeVar

import numpy as np
import tvm
import tvm_ffi
from tvm import relax
from tvm.relax import transform
from tvm.relax.dpl import is_op, wildcard
from tvm.script import ir as I
from tvm.script import relax as R
from tvm.script import tirx as T
'''

BODY = """
def run(pipeline):
    mod = Module.clone()
    with tvm.target.Target("llvm"):
        for step in pipeline:
            mod = step(mod)
    result = execute(relax.build(mod, tvm.target.Target(TARGET), relax_pipeline=None).mod, mod, INPUTS, WEIGHTS)
    return dict(zip(OUTPUTS, [result] if len(OUTPUTS) == 1 else result))


def agree(name, expected, actual):
    if isinstance(expected, list) != isinstance(actual, list):
        return False
    if isinstance(expected, list):
        pairs = enumerate(zip(expected, actual))
        return len(expected) == len(actual) and all(agree(f"{name}[{i}]", e, a) for i, (e, a) in pairs)
    if expected.dtype != actual.dtype or expected.shape != actual.shape:
        return False
    if not TOLERANCES.get(name):
        return np.array_equal(expected, actual, equal_nan=expected.dtype.kind == "f")
    return np.allclose(expected.astype(float), actual.astype(float), rtol=0, atol=TOLERANCES[name], equal_nan=True)


print("tvm", tvm.__version__, flush=True)
expected = run(REFERENCE)
print("unoptimised: runs", flush=True)
actual = run(OPTIMISED)
wrong = [name for name in OUTPUTS if not agree(name, expected[name], actual[name])]
for name in wrong:
    print(f"output {name!r} differs\\nunoptimised: {expected[name]!r}\\noptimised:   {actual[name]!r}")
print("optimised:", "differs" if wrong else "agrees")
sys.exit(1 if wrong else 0)
"""


def tvmscript(module: Any) -> str:
    """TVM prints most constants as an index into `metadata`, which is written out here."""
    text = module.script()
    constants: list[Any] = []

    def note(expr: Any) -> None:
        is_new = isinstance(expr, tvm.ir.GenericConst) and not any(map(expr.same_as, constants))
        if is_new and "metadata" in expr.script():
            constants.append(expr)

    for name in re.findall(r"^    def (\w+)\(", text, re.MULTILINE):
        if isinstance(module[name], relax.Function):
            relax.analysis.post_order_visit(module[name], note)
    arrays = [constant.value.numpy() for constant in constants]
    listed = "".join(f"    relax.const({array_literal(array)}, {array.dtype.name!r}),\n" for array in arrays)
    text = re.sub(r'metadata\["ir.GenericConst"\]', "CONSTANTS", re.sub(r"^#.*\n?", "", text, flags=re.MULTILINE))
    return (f"CONSTANTS = [\n{listed}]\n\n" if arrays else "") + text.strip() + "\n"


def _pipeline(name: str, steps: list[passes.Step]) -> str:
    return f"{name} = [\n" + "".join(f"    {step.text},\n" for step in steps) + "]\n"


def script(built: Built, feeds: dict[str, Any], steps: list[passes.Step], tolerances: dict[str, float]) -> str:
    """Names from the model enter it through `repr`, or as the identifiers that the builder made of them."""
    inputs = "".join(f"    {array_literal(feeds[name])},\n" for name in built.inputs)
    weights = "".join(f"\n    {name!r}: {array_literal(array)}," for name, array in built.weights.items())
    data = (
        f"INPUTS = [\n{inputs}]\nWEIGHTS = {{{weights}}}\nSIZES = {built.sizes!r}\nOUTPUTS = {built.outputs!r}\n"
        f"TOLERANCES = {tolerances!r}\nTARGET = {runtime.TARGET!r}\n"
    )
    pipelines = "".join(
        _pipeline(name, passes.needed(listed, built.module))
        for name, listed in (("REFERENCE", passes.REFERENCE), ("OPTIMISED", steps))
    )
    helpers = [helper for helper in passes.HELPERS if helper.__name__ in pipelines]
    functions = [inspect.getsource(function) for function in (*helpers, runtime.to_numpy, runtime.execute)]
    return "\n\n".join([HEAD, tvmscript(built.module), data, *functions, pipelines]) + "\n" + BODY
