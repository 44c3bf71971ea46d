"""A target: ONNX Runtime with its optimiser off on both sides. A finding on it is a kernel's bug, or a false alarm."""

from pathlib import Path

from graftsmith.targets.onnxruntime import worker
from graftsmith_worker import Description, Job, Program, serve


class OptimiserOff(worker.OnnxRuntime):
    def describe(self) -> Description:
        description = super().describe()
        for path in sorted(Path(worker.__file__).with_name("declarations").glob("*.gs")):
            description.declarations += "\n" + path.read_text()
        return description

    def compile(self, job: Job) -> Program:
        job.optimise = False
        return super().compile(job)


if __name__ == "__main__":
    serve(OptimiserOff())
