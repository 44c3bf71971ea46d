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

    from graftsmith.targets.inductor import passes, repro
    from graftsmith.targets.inductor.compiler import Compilation, Compiler, options_of
    from graftsmith.targets.inductor.module import Module, translate
    from graftsmith.targets.inductor.source import from_torch

EXCUSES = [
    Excuse(
        "Inductor keeps float16 and bfloat16 intermediates in float, even across casts",
        ["Cast", "CastLike"],
        config={"emulate_precision_casts": "1"},
    )
]
OPT_INS = ["freezing", "enable_linear_binary_folding", "cpp.enable_concat_linear"]


def tensors(results: dict[str, Any]) -> list[Tensor]:
    return [from_torch(name, value) for name, value in results.items()]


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
            excuses=EXCUSES,
            opt_ins=dict.fromkeys(OPT_INS, "1"),
        )

    def compile(self, job: Job) -> Program:
        options, traced = options_of(job.config), translate(job.model, job.example_inputs(), job.config)

        def module() -> Module:
            return traced if job.inputs == traced.inputs else translate(job.model, job.inputs, job.config)

        def compiled(module: Module) -> Compilation:
            compilation = self.compiler.compile(module, options, frozenset(job.disabled))
            if module is traced:
                job.fired += [name for name in passes.PASSES if name in compilation.watch.fired]
            if compilation.error:
                raise compilation.error
            return compilation

        def run() -> list[Tensor]:
            now = module()
            return tensors((first if first.serves(now) else compiled(now)).run(now))

        if not job.optimise:
            return lambda: tensors(module().run_eagerly())
        first = compiled(traced)
        return run

    def reproducer(self, job: Job, tolerances: dict[str, float]) -> str:
        return repro.script(translate(job.model, job.inputs, job.config), job, options_of(job.config), tolerances)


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
