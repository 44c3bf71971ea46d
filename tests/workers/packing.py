"""A "slow compiler" on ONNX Runtime's unoptimised kernels. Its one pass drops each Floor, but only in training."""

import onnx
import onnxruntime

from graftsmith_worker import Description, Tensor, Worker, serve

DECLARATIONS = """
kernel Abs, Add, Floor, Identity, Neg (T) => (T) require T in [float]
def grafts_a_test = 12
def default_share = 0.75
def usages = ["training=1", "layout=rows", "layout=columns"]
def stages = ["Lower"]
"""


class Packing(Worker):
    def describe(self):
        return Description("packing", "1", passes=["Lower", "Extra"], declarations=DECLARATIONS)

    def compile(self, job):
        model = onnx.load_from_string(job.model)
        if job.optimise and "Lower" not in job.disabled:
            job.fired.append("Lower")
            for node in model.graph.node:
                if node.op_type == "Floor" and job.config.get("training"):
                    node.op_type = "Identity"
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        names = [output.name for output in model.graph.output]
        return lambda: list(map(Tensor.of, names, session.run(names, job.feeds())))


serve(Packing())
