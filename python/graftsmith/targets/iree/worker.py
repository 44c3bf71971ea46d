"""IREE's LLVM CPU backend. Each job starts iree-compile, as a user would, and runs the result in this process."""

import ctypes
import os
import re
import signal
import sys
from functools import cache

from graftsmith_worker import (
    PR_SET_PDEATHSIG,
    Description,
    Header,
    Job,
    Program,
    Tensor,
    Unsupported,
    Worker,
    needs,
    serve,
)

with needs("iree-base-compiler iree-base-runtime onnx"):
    from iree.compiler.version import VERSION

    from graftsmith.targets.iree import repro as iree_repro
    from graftsmith.targets.iree import switches
    from graftsmith.targets.iree.importer import OLDEST_OPSET, import_model
    from graftsmith.targets.iree.session import iree_compile, load_main

# MLIR compares a hash of the IR before and after each pass. Without regions, a dump is one line.
WATCH = [
    "--mlir-print-ir-after-all",
    "--mlir-print-ir-after-change",
    "--mlir-print-skip-regions",
    "--mlir-print-local-scope",
    "--mlir-print-assume-verified",
]
DUMP = re.compile(r"^// -----// IR Dump After (?:\S+::)?(\w+?)(?:Pass)?\b.*\n(?:.+\n)*\n*", re.MULTILINE)
# These only run other passes.
DRIVERS = re.compile("OpPipelineAdaptor|FixedPointIterator|(Configure|Translate|Serialize|Link)(All|Target)?Executable")
NO_LOWERING = re.compile(r"failed to legalize operation 'torch\.")
LONGEST_LINE = 500

prctl = ctypes.CDLL(None).prctl


@cache
def known_flags() -> frozenset[str]:
    return frozenset(re.findall(r"^ +--([\w-]+)", iree_compile("", ["--help-hidden"]).stdout.decode(), re.MULTILINE))


def first_error(log: str) -> str:
    """Without its place in the MLIR, which the user has not seen."""
    found = re.search(r"error: (.+)", log)
    return (found[1] if found else log.strip() or "iree-compile failed without a message")[:LONGEST_LINE]


def crash_likewise(number: int, log: str) -> None:
    """The compiler's crash is this worker's. Its reason comes before its backtrace, and is all that is kept."""
    reason = re.split(r"^Please report issues|^Stack dump", log, maxsplit=1, flags=re.MULTILINE)[0]
    print(*(line[:LONGEST_LINE] for line in reason.splitlines()[-3:]), sep="\n", file=sys.stderr, flush=True)
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)


class Iree(Worker):
    seconds = 120.0
    forks = reproduces_checks = True

    def describe(self) -> Description:
        known = known_flags()
        return Description(
            name="iree",
            version=VERSION,
            passes=switches.names(known, present=True),
            absent_passes=switches.names(known, present=False),
            oldest_opset=OLDEST_OPSET,
            newest_opset=22,
        )

    def compile(self, job: Job) -> Program:
        model = import_model(job.model)
        flags = switches.flags_for(job, job.optimise, known_flags())
        watch = WATCH if job.optimise and job.report_passes else []
        compiled = iree_compile(model.mlir, flags + watch, preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGKILL))
        log = compiled.stderr.decode(errors="replace")
        job.fired += [name for name in dict.fromkeys(DUMP.findall(log)) if not DRIVERS.match(name)]
        if compiled.returncode < 0:
            crash_likewise(-compiled.returncode, DUMP.sub("", log))
        if compiled.returncode:
            message = first_error(DUMP.sub("", log))
            raise Unsupported(message) if NO_LOWERING.match(message) else RuntimeError(message)
        main = cache(lambda: load_main(compiled.stdout, model.dtypes))
        return lambda: list(map(Tensor.of, model.outputs, main()(model.arguments(job))))

    def reproducer(self, job: Job, tolerances: dict[str, float]) -> str:
        model = import_model(job.model)
        plain, optimised = (switches.flags_for(job, optimise, known_flags()) for optimise in (False, True))
        return iree_repro.script(model, job, plain, optimised, tolerances)

    def answer(self, request: Header, blobs: list[bytes]) -> tuple[Header, list[bytes]]:
        if request["request"] != "export":
            return super().answer(request, blobs)
        return {"status": "ran"}, [import_model(blobs[0]).mlir.encode()]


if __name__ == "__main__":
    os.environ["LLVM_DISABLE_SYMBOLIZATION"] = "1"  # Nobody reads the backtrace here; repro.py shows it.
    serve(Iree())
