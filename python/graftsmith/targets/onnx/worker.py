"""ONNX's checker and strict shape inference, for `rules test --against onnx`. It gives types and runs nothing."""

import os
import signal
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe

from graftsmith_worker import CHANNEL, Description, Job, Program, Tensor, Unsupported, Worker, needs, serve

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


def infer(data: bytes) -> list[Tensor]:
    model = onnx.load_from_string(data)
    for node in model.graph.node:
        if not onnx.defs.has(node.op_type, node.domain):
            raise Unsupported(f"ONNX does not define {node.op_type}")
    # The checker refuses an output without a type, which is what inference is to find.
    del model.graph.output[:]
    onnx.checker.check_model(model)
    return list(inferred_types(onnx.shape_inference.infer_shapes(data, check_type=True, strict_mode=True).graph))


def answer(connection: Connection) -> None:
    with suppress(EOFError):
        while True:
            data = connection.recv_bytes()
            try:
                connection.send(infer(data))
            except Exception as error:
                connection.send(error if isinstance(error, Unsupported) else ValueError(str(error)))


class Onnx(Worker):
    """Inference crashes on many invalid nodes, so it runs in a fork, which is cheaper than importing onnx again."""

    connection: Connection | None = None

    def describe(self) -> Description:
        return Description(
            name="onnx",
            version=onnx.__version__,
            newest_opset=onnx.defs.onnx_opset_version(),
            newest_ir_version=onnx.IR_VERSION,
        )

    def fork(self) -> Connection:
        onnx.defs.has("Relu")  # The schemas are built on first use: once, here.
        ours, theirs = Pipe()
        if os.fork() == 0:
            os.close(CHANNEL)
            ours.close()
            answer(theirs)
            os._exit(0)
        theirs.close()
        return ours

    def compile(self, job: Job) -> Program:
        self.connection = self.connection or self.fork()
        self.connection.send_bytes(job.model)
        try:
            result = self.connection.recv()
        except EOFError:
            self.connection = None
            raise RuntimeError(f"inference crashes: {signal.strsignal(os.WTERMSIG(os.wait()[1]))}") from None
        if isinstance(result, Exception):
            raise result
        return lambda: result


if __name__ == "__main__":
    serve(Onnx())
