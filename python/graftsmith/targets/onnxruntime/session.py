"""Opens ONNX Runtime sessions, and builds the one-node models with which the worker probes what it supports."""

import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import IO, Any

from onnxruntime import GraphOptimizationLevel, InferenceSession, SessionOptions

from graftsmith_worker import CUSTOM_OPS, DEVICE, NUMPY_DTYPES, SANITIZER

# By their number in TensorProto.
DTYPES = """undefined float uint8 int8 uint16 int16 int32 int64 string bool float16 double uint32 uint64 complex64
complex128 bfloat16 float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz uint4 int4 float4e2m1 float8e8m0 uint2
int2""".split()  # noqa: SIM905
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


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _message(*fields: tuple[int, int | str | bytes]) -> bytes:
    """A protobuf message, written by hand since an interpreter that has onnxruntime need not have onnx."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += _varint(number << 3) + _varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += _varint(number << 3 | 2) + _varint(len(data)) + data
    return encoded


def one_node_model(
    op: str,
    inputs: Sequence[tuple[str, Sequence[int]]],
    opset: int,
    attributes: Mapping[str, int] | None = None,
    ir_version: int = 8,
    imports: Mapping[str, int] | None = None,
) -> bytes:
    """A model with one output, whose inputs have these dtypes and shapes."""
    names = [f"x{index}" for index in range(len(inputs))]
    ints = [_message((1, name), (3, value), (20, 2)) for name, value in (attributes or {}).items()]
    node = _message(*((1, name) for name in names), (2, "y"), (4, op), *((5, attribute) for attribute in ints))
    declared = []
    for name, (dtype, shape) in zip(names, inputs, strict=True):
        dims = _message(*((1, _message((1, size))) for size in shape))
        declared.append(_message((1, name), (2, _message((1, _message((1, DTYPES.index(dtype)), (2, dims)))))))
    graph = _message((1, node), (2, "probe"), *((11, value) for value in declared), (12, _message((1, "y"))))
    opsets = [_message((1, domain), (2, version)) for domain, version in {"": opset, **(imports or {})}.items()]
    return _message((1, ir_version), (7, graph), *((8, entry) for entry in opsets))
