"""TVM's Relax, compiled with LLVM for the CPU (docs/reference/tvm.md)."""

import os
import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from graftsmith_worker import Description, Excuse, Job, Program, Tensor, Unsupported, Worker, flatten, needs, serve

# TVM would spend a second on the symbols of a C++ backtrace, for each error and each crash.
os.environ.setdefault("TVM_TRACEBACK_LIMIT", "0")

with needs("apache-tvm==0.27.0.post1 apache-tvm-ffi==0.1.14.post1 onnx"):
    import onnx
    import tvm
    from tvm import relax, tirx

    from graftsmith.targets.tvm import module as tvm_module
    from graftsmith.targets.tvm import passes, repro, runtime
    from graftsmith.targets.tvm.ops import DTYPES
    from graftsmith.targets.tvm.schedule import ScheduleTuning

EXCUSES = [
    Excuse("ToMixedPrecision computes in float16", [], disabled=["ToMixedPrecision"], setting="ToMixedPrecision"),
    Excuse(
        "DecomposeOpsForTraining normalises by the batch's own statistics",
        ["BatchNormalization", "relax.nn.batch_norm"],
        disabled=["DecomposeOpsForTraining"],
    ),
    Excuse(
        "passes for inference normalise by the moving statistics",
        ["relax.nn.batch_norm"],
        disabled=["DecomposeOpsForInference", "FoldBatchnormToConv2D"],
    ),
]
LACKS = re.compile(r"not (yet )?(supported|implemented)|(only|does not) supports?\b|unsupported", re.IGNORECASE)
NOT_LOWERED = "cannot emit this Relax operator"


@contextmanager
def lack_is_no_failure(job: Job) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # An operator that a pass made, and that cannot be lowered, is that pass's bug.
        not_lowered = NOT_LOWERED in str(error) and not job.optimise
        if not_lowered or isinstance(error, NotImplementedError) or LACKS.search(str(error).partition("\n")[0]):
            raise Unsupported(error) from None
        raise


def load(job: Job) -> tvm_module.Built:
    model = onnx.load_from_string(job.model)
    frontend = job.config.get("frontend", "direct")
    if frontend not in ("direct", "onnx"):
        raise Unsupported(f"the frontend is 'direct' or 'onnx', not '{frontend}'")
    shapes = {tensor.name: tensor.shape for tensor in job.input_types()}
    if frontend == "onnx":
        return tvm_module.import_with_frontend(model, shapes)
    return tvm_module.build(model, shapes, passes.takes_weights(job.config), job.feeds)


def inferred(name: str, ty: Any) -> list[Tensor]:
    """Relax's own type for an output."""
    if isinstance(ty, relax.TupleType):
        return [tensor for index, item in enumerate(ty.fields) for tensor in inferred(f"{name}[{index}]", item)]
    if not isinstance(ty, relax.TensorType) or ty.ndim < 0 or str(ty.dtype) not in DTYPES.values():
        raise Unsupported(f"Relax infers no rank or no dtype for '{name}'")
    dims = ty.shape.values if isinstance(ty.shape, relax.ShapeExpr) else [None] * ty.ndim
    number = next(number for number, dtype in DTYPES.items() if dtype == str(ty.dtype))
    dtype = onnx.TensorProto.DataType.Name(number).lower()
    return [Tensor(name, dtype, [int(dim) if isinstance(dim, tirx.IntImm) else -1 for dim in dims])]


class Tvm(Worker):
    seconds = 60.0
    forks = reproduces_checks = True
    pass_sources = (
        "tvm.relax.transform",
        "tvm.relax.backend.dispatch_sampling",
        "tvm.relax.backend.dispatch_sort_scan",
    )

    def __init__(self) -> None:
        self.linker = runtime.Linker()
        runtime.remember_folding_kernels()

    def describe(self) -> Description:
        return Description(
            name="tvm",
            version=tvm.__version__,
            passes=passes.NAMES,
            absent_passes=[name for name in passes.EVERY_NAME if name not in passes.NAMES],
            newest_opset=23,
            newest_ir_version=onnx.IR_VERSION,
            excuses=EXCUSES,
            opt_ins=dict.fromkeys(passes.OPT_INS, "1"),
        )

    def compile(self, job: Job) -> Program:
        steps = passes.chosen(job.config, job.disabled) if job.optimise else passes.REFERENCE
        with lack_is_no_failure(job):
            built = load(job)
            steps = passes.needed(steps, built.module)
            if job.config.get("outputs") == "types":
                ty = built.module["main"].ret_ty
                types = zip(built.outputs, [ty] if len(built.outputs) == 1 else ty.fields, strict=True)
                return lambda: [tensor for name, ty in types for tensor in inferred(name, ty)]
            fired = job.fired if job.optimise and job.report_passes else None
            # Whoever only compiles wants to know of the passes that were asked about, so the rest wait for the run.
            asked = [place + 1 for place, step in enumerate(steps) if step.name in job.asked and not job.every_pass]
            stop = max(asked, default=len(steps))
            module = passes.run(built.module, steps[:stop], built.weights, built.sizes, fired)

        @cache
        def link() -> tuple[Any, Any]:
            with lack_is_no_failure(job):
                lowered = passes.run(module, steps[stop:], built.weights, built.sizes, fired)
                return self.linker.link(lowered), lowered

        def run() -> list[Tensor]:
            executable, lowered = link()
            feeds = job.feeds()
            result = runtime.execute(executable, lowered, [feeds[name] for name in built.inputs], built.weights)
            values = zip(built.outputs, [result] if len(built.outputs) == 1 else result, strict=True)
            return [tensor for name, value in values for tensor in flatten(name, value)]

        return run

    def reproducer(self, job: Job, tolerances: dict[str, float]) -> str | None:
        return repro.script(load(job), job, passes.chosen(job.config, job.disabled), tolerances)


class TunableTvm(ScheduleTuning, Tvm):
    pass


if __name__ == "__main__":
    signal.signal(signal.SIGSEGV, signal.SIG_DFL)
    serve(TunableTvm())
