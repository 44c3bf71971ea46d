"""TorchInductor on the CPU, against PyTorch's eager mode (docs/reference/inductor.md)."""

import atexit
import gc
import os
import sys
import warnings
from pathlib import Path
from typing import Any

from graftsmith_worker import Description, Excuse, Job, Program, Tensor, Worker, needs, serve

gc.disable()  # Importing PyTorch makes no garbage, and millions of objects to search for it.
sys.modules["triton"] = None  # type: ignore[assignment]  # It is slow to import, and serves GPUs.
os.environ.setdefault("TORCHINDUCTOR_VEC_ISA_OK", "1")  # Otherwise each start has the C++ compiler try the processor.

with needs("torch==2.16.0 onnx"):
    import torch

    from graftsmith.targets.inductor import layers as inductor_layers  # noqa: F401 (it adds translators)
    from graftsmith.targets.inductor import passes, repro
    from graftsmith.targets.inductor.compiler import Compiler, options_of
    from graftsmith.targets.inductor.operators import TRANSLATORS
    from graftsmith.targets.inductor.source import Module, from_torch, translate

EXCUSES = [
    Excuse(
        "Inductor keeps float16 and bfloat16 intermediates in float, even across casts",
        ["Cast", "CastLike"],
        config={"emulate_precision_casts": "1"},
    )
]
OPT_INS = ["freezing", "enable_linear_binary_folding", "cpp.enable_concat_linear"]


def tensors(module: Module, values: Any) -> list[Tensor]:
    return [from_torch(name, value) for name, value in zip(module.outputs, values, strict=True)]


class Inductor(Worker):
    seconds = 300.0  # The first job also precompiles a header.
    forks = reproduces_checks = True
    pass_sources = ("torch._inductor.fx_passes",)

    def __init__(self, compiler: Compiler) -> None:
        self.compiler = compiler

    def describe(self) -> Description:
        return Description(
            name="inductor",
            version=str(torch.__version__),
            passes=[name for name in passes.PASSES if name not in passes.absent()],
            absent_passes=passes.absent(),
            newest_opset=23,
            newest_ir_version=11,
            # Eager mode only stands in for the specification, through a translation that is not PyTorch's.
            declarations="def own_kernels = 0",
            excuses=EXCUSES,
            opt_ins=dict.fromkeys(OPT_INS, "1"),
        )

    def compile(self, job: Job) -> Program:
        options = options_of(job.config)
        module = translate(job.model, job.inputs, TRANSLATORS)
        if not job.optimise:
            return lambda: tensors(module, module.outputs.values())
        compilation = self.compiler.compile(module, options, frozenset(job.disabled))
        job.fired += [name for name in passes.PASSES if name in compilation.watch.fired]
        if compilation.error:
            raise compilation.error
        return lambda: tensors(module, compilation.run(module))

    def reproducer(self, job: Job, tolerances: dict[str, float]) -> str:
        return repro.script(translate(job.model, job.inputs, TRANSLATORS), job, options_of(job.config), tolerances)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    worker = Inductor(Compiler(Path(__file__).parents[4] / "inductor"))  # beside the unpacked workers
    gc.freeze()
    gc.enable()
    serve(worker)
    worker.compiler.scratch.remove()
    atexit._run_exitfuncs()
    os._exit(0)  # Unloading PyTorch takes longer than Graftsmith waits.
