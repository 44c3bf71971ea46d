"""Writes the stand-alone script of a TVM finding: the module as TVMScript, the two pipelines, and a comparison."""

import inspect
import re
from typing import Any

import tvm
from tvm import relax

from graftsmith.targets.tvm import passes, runtime
from graftsmith.targets.tvm.module import Built
from graftsmith.worker.repro import IMPORTS, array_literal, ending
from graftsmith_worker import Job

HEAD = f'''"""Builds a Relax module with the fewest passes, and with more. Exits with 0 only if all is right."""

from typing import TypeVar
{IMPORTS}import tvm
import tvm_ffi
from tvm import relax
from tvm.relax import transform
from tvm.relax.dpl import is_op, wildcard
from tvm.script import ir as I
from tvm.script import relax as R
from tvm.script import tirx as T
'''

BODY = """
def prepare(optimise):
    print("tvm", tvm.__version__, flush=True)
    mod = Module.clone()
    with tvm.target.Target("llvm"):
        for step in OPTIMISED if optimise else REFERENCE:
            mod = step(mod)
    executable = relax.build(mod, tvm.target.Target(TARGET), relax_pipeline=None).mod

    def run(inputs):
        result = execute(executable, mod, inputs, WEIGHTS)
        return dict(zip(OUTPUTS, [result] if len(OUTPUTS) == 1 else result))

    return run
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


def script(built: Built, job: Job, steps: list[passes.Step], tolerances: dict[str, float]) -> str:
    """Names from the model enter it through `repr`, or as the identifiers that the builder made of them."""

    def inputs(of: Job) -> str:
        feeds = of.feeds()
        return "[\n" + "".join(f"    {array_literal(feeds[name])},\n" for name in built.inputs) + "]"

    weights = "".join(f"\n    {name!r}: {array_literal(array)}," for name, array in built.weights.items())
    data = (
        f"WEIGHTS = {{{weights}}}\nSIZES = {built.sizes!r}\nOUTPUTS = {built.outputs!r}\nTARGET = {runtime.TARGET!r}\n"
    )
    pipelines = "".join(
        _pipeline(name, passes.needed(listed, built.module))
        for name, listed in (("REFERENCE", passes.REFERENCE), ("OPTIMISED", steps))
    )
    helpers = [helper for helper in passes.HELPERS if helper.__name__ in pipelines]
    functions = [inspect.getsource(function) for function in (*helpers, runtime.to_numpy, runtime.execute)]
    return (
        "\n\n".join([HEAD, tvmscript(built.module), data, *functions, pipelines])
        + "\n"
        + BODY
        + ending(job, tolerances, inputs)
    )
