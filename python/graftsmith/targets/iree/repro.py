"""Writes the stand-alone script of an IREE finding. Whatever comes from the model enters it through `repr`."""

import inspect

from graftsmith.targets.iree import session as iree_session
from graftsmith.targets.iree.importer import Imported
from graftsmith.worker.repro import array_literal, ending
from graftsmith_worker import Job

HEAD = '"""Compiles MLIR with IREE, and runs it. Exits with 0 only if its outputs are right."""\n\n'

BODY = """

def prepare(optimise):
    flags = OPTIMISED if optimise else UNOPTIMISED
    print("iree-compile", *flags, flush=True)
    compiled = iree_compile(MLIR, flags)
    if compiled.returncode:
        raise SystemExit(f"{compiled.stderr.decode(errors='replace')}iree-compile's status: {compiled.returncode}")
    run = load_main(compiled.stdout, DTYPES)
    return lambda inputs: dict(zip(OUTPUTS, run(inputs)))
"""


def _listed(name: str, items: list[str], brackets: str = "[]", separator: str = ",") -> str:
    lines = "".join(f"    {item}{separator}\n" for item in items)
    return f"{name} = {brackets[0]}\n{lines}{brackets[1]}\n"


def script(model: Imported, job: Job, plain: list[str], optimised: list[str], tolerances: dict[str, float]) -> str:
    return "".join(
        [
            HEAD,
            "import pickle\nimport sys\n",
            inspect.getsource(iree_session).partition("\n")[2],
            "\n\n",
            _listed("MLIR", [repr(line) for line in model.mlir.splitlines(keepends=True)], "()", ""),
            _listed("UNOPTIMISED", list(map(repr, plain))),
            _listed("OPTIMISED", list(map(repr, optimised))),
            f"OUTPUTS = {model.outputs!r}\nDTYPES = {model.dtypes!r}\n",
            BODY,
            ending(
                job,
                tolerances,
                lambda of: "[\n" + "".join(f"    {array_literal(a)},\n" for a in model.arguments(of)) + "]",
            ),
        ]
    )
