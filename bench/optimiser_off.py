"""A target: ONNX Runtime with its optimiser off on both sides. A finding on it is a kernel's bug, or a false alarm."""

from graftsmith.targets.onnxruntime import worker
from graftsmith.worker.rewriter import DescriptionWithRuntime
from graftsmith_worker import Description, Job, Program, serve


class OptimiserOff(worker.OnnxRuntime):
    def describe(self) -> Description:
        return DescriptionWithRuntime(**vars(super().describe()))

    def compile(self, job: Job) -> Program:
        job.optimise = False
        return super().compile(job)


if __name__ == "__main__":
    serve(OptimiserOff())
