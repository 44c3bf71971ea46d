"""Writes the stand-alone script of an IREE finding. Whatever comes from the model enters it through `repr`."""

import inspect
from typing import Any

from graftsmith.targets.iree import session as iree_session
from graftsmith.targets.iree.importer import Imported
from graftsmith.worker.repro import array_literal

HEAD = '"""Compiles MLIR with IREE, unoptimised and optimised, and runs both. Exits with 0 only if they agree."""\n\n'

BODY = """

def run(flags):
    print("iree-compile", *flags, flush=True)
    compiled = iree_compile(MLIR, flags)
    if compiled.returncode:
        raise SystemExit(f"{compiled.stderr.decode(errors='replace')}iree-compile's status: {compiled.returncode}")
    return run_main(compiled.stdout, INPUTS, DTYPES)


def agree(expected, actual, tolerance):
    if expected.dtype != actual.dtype or expected.shape != actual.shape:
        return False
    if tolerance == 0:
        return np.array_equal(expected, actual, equal_nan=expected.dtype.kind == "f")
    return np.allclose(expected.astype(float), actual.astype(float), rtol=0, atol=tolerance, equal_nan=True)


expected = run(UNOPTIMISED)
print("unoptimised: runs", flush=True)
wrong = False
for name, before, after in zip(OUTPUTS, expected, run(OPTIMISED)):
    if not agree(before, after, TOLERANCES.get(name, 0)):
        wrong = True
        print(f"output {name!r} differs\\nunoptimised: {before!r}\\noptimised:   {after!r}")
print("optimised:", "differs" if wrong else "agrees")
raise SystemExit(1 if wrong else 0)
"""


def _listed(name: str, items: list[str], brackets: str = "[]", separator: str = ",") -> str:
    lines = "".join(f"    {item}{separator}\n" for item in items)
    return f"{name} = {brackets[0]}\n{lines}{brackets[1]}\n"


def script(
    model: Imported, inputs: list[Any], plain: list[str], optimised: list[str], tolerances: dict[str, float]
) -> str:
    return "".join(
        [
            HEAD,
            inspect.getsource(iree_session).partition("\n")[2],
            "\n\n",
            _listed("MLIR", [repr(line) for line in model.mlir.splitlines(keepends=True)], "()", ""),
            _listed("UNOPTIMISED", list(map(repr, plain))),
            _listed("OPTIMISED", list(map(repr, optimised))),
            _listed("INPUTS", list(map(array_literal, inputs))),
            f"OUTPUTS = {model.outputs!r}\nDTYPES = {model.dtypes!r}\nTOLERANCES = {tolerances!r}\n",
            BODY,
        ]
    )
