"""Makes a target of a few PyTorch callables, one for each operator (docs/reference/sanitizers.md)."""

from collections.abc import Callable, Mapping
from typing import Any

from graftsmith_worker import CUSTOM_OPS, DEVICE, Description, Job, Program, Tensor, Unsupported, Worker, needs, serve

with needs("torch onnx"):
    import onnx
    import torch

Operators = Mapping[str, Callable[..., Any]]
# ONNX's names for the dtypes that PyTorch has, with PyTorch's.
DTYPES = {"float": torch.float32, "double": torch.float64} | {
    name: getattr(torch, name) for name in ("float16", "bfloat16", "bool", "uint8", "int8", "int16", "int32", "int64")
}


def _to_torch(tensor: Tensor) -> Any:
    """In memory of its own and of its exact size, so that a sanitizer sees where it ends."""
    if tensor.dtype not in DTYPES:
        raise Unsupported(f"PyTorch has no {tensor.dtype}")
    if not tensor.data:
        return torch.empty(tuple(tensor.shape), dtype=DTYPES[tensor.dtype])
    return torch.frombuffer(bytearray(tensor.data), dtype=DTYPES[tensor.dtype]).reshape(tuple(tensor.shape)).clone()


def _from_torch(name: str, value: Any) -> Tensor:
    dtype = next((ours for ours, theirs in DTYPES.items() if theirs == value.dtype), None)
    if not dtype:
        raise Unsupported(f"the output '{name}' has the dtype {value.dtype}")
    data = value.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().tobytes() if value.numel() else b""
    return Tensor(name, dtype, tuple(value.shape), data)


def _constant(proto: Any) -> Any:
    return _to_torch(Tensor.of(proto.name, onnx.numpy_helper.to_array(proto)))


def _attribute(proto: Any) -> Any:
    def plain(value: Any) -> Any:
        if isinstance(value, list):
            return [plain(item) for item in value]
        if isinstance(value, onnx.TensorProto):
            return _constant(value)
        return value.decode() if isinstance(value, bytes) else value

    return plain(onnx.helper.get_attribute_value(proto))


class _Callables(Worker):
    loads_custom_ops = True

    def __init__(self, operators: Operators, device: str) -> None:
        self.operators, self.device = operators, device
        self.forks = device == "cpu"

    def describe(self) -> Description:
        kernels = f"kernel {', '.join(self.operators)} () => ()"
        return Description("pytorch", str(torch.__version__), declarations=kernels, device=DEVICE)

    def _callable(self, node: Any) -> Callable[..., Any]:
        name = f"{node.domain}.{node.op_type}" if node.domain else node.op_type
        if name not in self.operators:
            raise Unsupported(f"the script has no callable for {name}")
        return self.operators[name]

    def compile(self, job: Job) -> Program:
        graph = onnx.load_model_from_string(job.model).graph
        steps = [(node, self._callable(node)) for node in graph.node]

        def run() -> list[Tensor]:
            sources = {proto.name: _constant(proto) for proto in graph.initializer}
            sources |= {tensor.name: _to_torch(tensor) for tensor in job.inputs}
            values = {name: value.to(self.device) for name, value in sources.items()}
            for node, function in steps:
                attributes = {proto.name: _attribute(proto) for proto in node.attribute}
                results = function(*(values[name] if name else None for name in node.input), **attributes)
                values.update(zip(node.output, [results] if torch.is_tensor(results) else results, strict=False))
            return [_from_torch(output.name, values[output.name]) for output in graph.output]

        return run


def serve_operators(operators: Operators, device: str = DEVICE) -> None:
    """Each callable takes a node's inputs as tensors on `device`, with None for one that is left out, and its
    attributes by name. It returns a tensor, or a tuple of them."""
    for library in CUSTOM_OPS:
        torch.ops.load_library(library)
    serve(_Callables(operators, device))
