"""A worker that claims Relax's forms and answers with zeros. Its pass rejects a relax.exp that sits in a function."""

import numpy as np
import onnx

from graftsmith_worker import Description, Tensor, Worker, serve

OPERATORS = "alias broadcast_to closure exp flatten match_cast negative nn.softmax reshape shape_of shape_to_tensor"
OPERATORS += " tanh tensor_to_shape tuple tuple_item"


def zeros(output):
    tensor = output.type.tensor_type
    shape = [dim.dim_value for dim in tensor.shape.dim]
    return Tensor.of(output.name, np.zeros(shape, onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)))


class RelaxLike(Worker):
    def describe(self):
        names = ", ".join(f"relax.{name}" for name in OPERATORS.split())
        return Description("relax_like", "0.1", passes=["Inline"], declarations=f"kernel Identity, {names} () => ()")

    def compile(self, job):
        model = onnx.load_from_string(job.model)
        inner = [node.op_type for function in model.functions for node in function.node]
        if job.optimise and "Inline" not in job.disabled and "exp" in inner:
            raise ValueError("cannot inline")
        return lambda: [zeros(output) for output in model.graph.output]


serve(RelaxLike())
