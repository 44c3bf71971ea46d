"""The target against which a failed test's model is reduced. Its "optimiser" fails when that test does."""

from dataclasses import replace
from multiprocessing.connection import Client

from graftsmith.targets.onnxruntime.worker import OnnxRuntime
from graftsmith_worker import Description, Job, Program, serve


class FailedTest(OnnxRuntime):
    seconds = 600.0

    def describe(self) -> Description:
        return replace(super().describe(), passes=[], pass_groups=[], excuses=[], opt_ins={})

    def compile(self, job: Job) -> Program:
        if job.optimise and "test" in job.config:
            with Client(job.config["test"]) as test:
                test.send((job.model, job.feeds()))
                if test.recv():
                    raise RuntimeError("the test fails")
        return super().compile(replace(job, optimise=False))

    def reproducer(self, job: Job, tolerances: dict[str, float]) -> None:
        return None


if __name__ == "__main__":
    serve(FailedTest())
