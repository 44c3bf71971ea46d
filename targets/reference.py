"""The third opinion for every target: ONNX's reference evaluator, which shares no code with any compiler."""

from graftsmith_worker import Job, Program, Worker, flatten, needs, serve

with needs("onnx"):
    import numpy as np
    import onnx
    from onnx.reference import ReferenceEvaluator


class Reference(Worker):
    def compile(self, job: Job) -> Program:
        evaluator = ReferenceEvaluator(onnx.load_from_string(job.model))
        return lambda: [
            tensor
            for name, value in zip(evaluator.output_names, evaluator.run(None, job.feeds()), strict=True)
            for tensor in flatten(name, value)
        ]


if __name__ == "__main__":
    np.seterr(all="ignore")
    serve(Reference())
