"""The third opinion for every target: ONNX's reference evaluator, which shares no code with any compiler."""

from contextlib import suppress

from graftsmith_worker import Job, Program, Worker, flatten, needs, serve

with needs("onnx"):
    import numpy as np
    import onnx
    import onnx.version_converter
    from onnx.reference import ReferenceEvaluator

OPSET = 21


def modern(model: onnx.ModelProto) -> onnx.ModelProto:
    """The evaluator lacks old versions of some operators, and gives others, such as Softmax, their newest meaning."""
    if any(opset.domain == "" and opset.version < OPSET for opset in model.opset_import) and not model.functions:
        with suppress(Exception):
            return onnx.version_converter.convert_version(model, OPSET)
    return model


class Reference(Worker):
    def compile(self, job: Job) -> Program:
        evaluator = ReferenceEvaluator(modern(onnx.load_from_string(job.model)))
        return lambda: [
            tensor
            for name, value in zip(evaluator.output_names, evaluator.run(None, job.feeds()), strict=True)
            for tensor in flatten(name, value)
        ]


if __name__ == "__main__":
    np.seterr(all="ignore")
    serve(Reference())
