"""ONNX's checker and strict shape inference, for `rules test --against onnx`. It gives types and runs nothing."""

from collections.abc import Iterator

from graftsmith_worker import Description, Job, Program, Tensor, Unsupported, Worker, needs, serve

with needs("onnx"):
    import onnx


def inferred_types(graph: onnx.GraphProto) -> Iterator[Tensor]:
    """The outputs that are tensors of known rank."""
    for output in graph.output:
        tensor = output.type.tensor_type
        if tensor.elem_type and tensor.HasField("shape"):
            if any(dim.dim_value < 0 for dim in tensor.shape.dim):
                raise ValueError(f"inference gives '{output.name}' a negative dimension")
            shape = [dim.dim_value if dim.HasField("dim_value") else -1 for dim in tensor.shape.dim]
            yield Tensor(output.name, onnx.TensorProto.DataType.Name(tensor.elem_type).lower(), shape)


class Onnx(Worker):
    def describe(self) -> Description:
        return Description(
            name="onnx",
            version=onnx.__version__,
            newest_opset=onnx.defs.onnx_opset_version(),
            newest_ir_version=onnx.IR_VERSION,
        )

    def compile(self, job: Job) -> Program:
        model = onnx.load_from_string(job.model)
        for node in model.graph.node:
            if not onnx.defs.has(node.op_type, node.domain):
                raise Unsupported(f"ONNX does not define {node.op_type}")
        # The checker refuses an output without a type, which is what inference is to find.
        bare = onnx.load_from_string(job.model)
        del bare.graph.output[:]
        onnx.checker.check_model(bare)
        inferred = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
        types = list(inferred_types(inferred.graph))
        return lambda: types


if __name__ == "__main__":
    serve(Onnx())
