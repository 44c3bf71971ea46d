"""Opens ONNX Runtime sessions, and builds the one-node models with which the worker probes what it supports."""

import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import IO, Any

from google.protobuf import descriptor_pb2, message_factory
from onnxruntime import GraphOptimizationLevel, InferenceSession, SessionOptions

from graftsmith_worker import CUSTOM_OPS, DEVICE, NUMPY_DTYPES, SANITIZER

# By their number in TensorProto.
DTYPES = """undefined float uint8 int8 uint16 int16 int32 int64 string bool float16 double uint32 uint64 complex64
complex128 bfloat16 float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz uint4 int4 float4e2m1 float8e8m0 uint2
int2 float6e2m3 float6e3m2""".split()  # noqa: SIM905
NUMPY_TYPES = {f"tensor({name})" for name in NUMPY_DTYPES}
INFO, FATAL = 1, 4
CUDA = "CUDAExecutionProvider"
# TF32 is lossy by design, and timing the convolution algorithms picks another one each time.
CUDA_OPTIONS = {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}
PROVIDERS = [*([(CUDA, CUDA_OPTIONS)] if DEVICE == "cuda" else []), "CPUExecutionProvider"]


def open_session(
    model: bytes,
    config: Mapping[str, str] | None = None,
    disabled: Iterable[str] = (),
    *,
    optimise: bool = True,
    log: bool = False,
    save_to: str = "",
) -> Any:
    options = SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = INFO if log else FATAL
    for library in CUSTOM_OPS:
        options.register_custom_ops_library(library)
    if SANITIZER:  # Each tensor then has a block of its own, whose ends the tool knows.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = options.enable_mem_reuse = False
    if save_to:
        options.optimized_model_filepath = save_to
    if not optimise:
        options.graph_optimization_level = GraphOptimizationLevel.ORT_DISABLE_ALL
    for key, value in (config or {}).items():
        options.add_session_config_entry(key, value)
    return InferenceSession(model, options, providers=PROVIDERS, disabled_optimizers=set(disabled), enable_fallback=0)


@cache
def _scratch_file() -> IO[bytes]:
    return tempfile.TemporaryFile()


def optimised_model(model: bytes, config: Mapping[str, str], disabled: Iterable[str]) -> bytes:
    file = _scratch_file().fileno()
    open_session(model, config, disabled, save_to=f"/proc/self/fd/{file}")
    return os.pread(file, os.fstat(file).st_size, 0)


def check_provider() -> None:
    """A provider that is absent or does not load is only warned of, and the CPU would be tested in its place."""
    try:
        providers = open_session(one_node_model("Relu", [("float", [1])], 13)).get_providers()
    except Exception as error:
        raise ImportError(f"the CUDA provider does not start: {error}") from None
    if CUDA not in providers:
        raise ImportError("this onnxruntime has no CUDA provider that loads")


# The parts of onnx.proto that a probe has, with each field's name, number and type. An interpreter that has
# onnxruntime has protobuf too, but need not have onnx.
SCHEMA = {
    "Model": "ir_version 1 int64, graph 7 Graph, opset_import 8 Opset[]",
    "Opset": "domain 1 string, version 2 int64",
    "Graph": "node 1 Node[], name 2 string, input 11 Value[], output 12 Value[]",
    "Node": "input 1 string[], output 2 string[], op_type 4 string, attribute 5 Attribute[]",
    "Attribute": "name 1 string, i 3 int64, type 20 int64",
    "Value": "name 1 string, type 2 Type",
    "Type": "tensor_type 1 Tensor",
    "Tensor": "elem_type 1 int64, shape 2 Shape",
    "Shape": "dim 1 Dimension[]",
    "Dimension": "dim_value 1 int64",
}
INT_ATTRIBUTE = 2


@cache
def _model_class() -> Any:
    file, kinds = descriptor_pb2.FileDescriptorProto(name="probe.proto"), descriptor_pb2.FieldDescriptorProto
    for name, fields in SCHEMA.items():
        message = file.message_type.add(name=name)
        for field, number, listed in map(str.split, fields.split(",")):
            kind = listed.removesuffix("[]")
            label = kinds.LABEL_OPTIONAL if kind == listed else kinds.LABEL_REPEATED
            typed = {"type": "TYPE_MESSAGE", "type_name": kind} if kind in SCHEMA else {"type": f"TYPE_{kind.upper()}"}
            message.field.add(name=field, number=int(number), label=label, **typed)
    return message_factory.GetMessages([file])["Model"]


def one_node_model(
    op: str,
    inputs: Sequence[tuple[str, Sequence[int]]],
    opset: int,
    attributes: Mapping[str, int] | None = None,
    ir_version: int = 8,
    imports: Mapping[str, int] | None = None,
) -> bytes:
    """A model with one output, whose inputs have these dtypes and shapes."""
    opsets = [{"domain": domain, "version": version} for domain, version in {"": opset, **(imports or {})}.items()]
    model = _model_class()(
        ir_version=ir_version, opset_import=opsets, graph={"name": "probe", "output": [{"name": "y"}]}
    )
    for index, (dtype, shape) in enumerate(inputs):
        tensor = {"elem_type": DTYPES.index(dtype), "shape": {"dim": [{"dim_value": size} for size in shape]}}
        model.graph.input.add(name=f"x{index}", type={"tensor_type": tensor})
    node = model.graph.node.add(op_type=op, input=[value.name for value in model.graph.input], output=["y"])
    for name, value in (attributes or {}).items():
        node.attribute.add(name=name, i=value, type=INT_ATTRIBUTE)
    return bytes(model.SerializeToString())
