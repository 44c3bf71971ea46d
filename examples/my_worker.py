"""A small worker: a "compiler" with one pass, on top of ONNX's reference evaluator.

Try it with `graftsmith replay MODEL --target examples/my_worker.py`. The pass has a bug for Graftsmith to find.
"""

from graftsmith_worker import Description, Job, Program, Tensor, Worker, needs, serve

with needs("onnx"):
    import onnx
    from onnx.reference import ReferenceEvaluator

OPERATORS = "Abs, Add, Gemm, LeakyRelu, MatMul, Mul, Neg, Relu, Sigmoid, Softmax, Tanh"


def drop_abs_after_activation(graph: onnx.GraphProto) -> bool:
    """Abs does nothing to what is never negative. But a LeakyRelu can be."""
    never_negative = {node.output[0] for node in graph.node if node.op_type in ("Relu", "Sigmoid", "LeakyRelu")}
    needless = [node for node in graph.node if node.op_type == "Abs" and node.input[0] in never_negative]
    for node in needless:
        node.op_type = "Identity"
    return bool(needless)


class Toy(Worker):
    def describe(self) -> Description:
        return Description(
            name="toy",
            version="1.0",
            passes=["DropAbs"],
            declarations=f"kernel {OPERATORS} (T) => (T) require T in [float, double]",
        )

    def compile(self, job: Job) -> Program:
        model = onnx.load_from_string(job.model)
        if job.optimise and "DropAbs" not in job.disabled and drop_abs_after_activation(model.graph):
            job.fired.append("DropAbs")
        evaluator = ReferenceEvaluator(model)
        return lambda: list(map(Tensor.of, evaluator.output_names, evaluator.run(None, job.feeds())))


if __name__ == "__main__":
    serve(Toy())
