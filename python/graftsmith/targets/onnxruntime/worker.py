"""ONNX Runtime's CPU or CUDA provider, from version 1.16. It needs onnxruntime and NumPy alone."""

import ctypes
import math
from contextlib import suppress
from typing import Any

from graftsmith_worker import (
    CUSTOM_OPS,
    DEVICE,
    NUMPY_DTYPES,
    Description,
    Excuse,
    Job,
    Program,
    Tensor,
    Unsupported,
    Worker,
    flatten,
    needs,
    serve,
)

with needs("onnxruntime-gpu" if DEVICE == "cuda" else "onnxruntime"):
    import numpy as np
    import onnxruntime as ort

    from graftsmith.targets.onnxruntime import kernels, passes, repro
    from graftsmith.targets.onnxruntime.session import (
        DTYPES,
        NUMPY_TYPES,
        check_provider,
        open_session,
        optimised_model,
    )
    from graftsmith.targets.onnxruntime.tuning import SessionTuning

    if DEVICE == "cuda":
        check_provider()

RAW_TYPES = {f"tensor({name})" for name in DTYPES} - NUMPY_TYPES
DEQUANTISERS = ["DequantizeLinear", "com.microsoft.DequantizeLinear"]
# Without VNNI, sums of two products of uint8 and int8 saturate at 16 bits:
# https://onnxruntime.ai/docs/performance/model-optimizations/quantization.html#data-type-selection
ALLOWED = """def lossy_kernels = [
  "MatMulInteger", "QLinearConv", "QLinearMatMul", "com.microsoft.DynamicQuantizeMatMul",
  "com.microsoft.MatMulIntegerToFloat", "com.microsoft.QGemm", "com.microsoft.QLinearConv"]
def opaque_passes = ["NchwcTransformer", "NhwcTransformer"]
"""
EXCUSES = [
    Excuse(
        "without VNNI, products of uint8 and int8 saturate",
        [*DEQUANTISERS, "MatMulInteger", "QLinearConv", "QLinearMatMul"],
        config={"session.x64quantprecision": "1"},
    ),
    Excuse(
        "MatMulNBits quantises its activations",
        DEQUANTISERS,
        config={"session.qdq_matmulnbits_accuracy_level": "1"},
    ),
    Excuse("WeightBiasQuantization quantises float weights", DEQUANTISERS, disabled=["WeightBiasQuantization"]),
    *(
        Excuse(reason, [], config={key: "0"}, setting=key)
        for key, reason in {
            "optimization.enable_gelu_approximation": "GeluApproximation was asked to approximate",
            "optimization.enable_cast_chain_elimination": "CastChainElimination was asked to drop roundings",
            "session.enable_quant_qdq_cleanup": "QDQFinalCleanupTransformer was asked to drop quantisations",
        }.items()
    ),
    Excuse(
        "it is the unoptimised product of uint8 and int8 that saturates",
        [],
        disabled=["Avx2WeightS8ToU8Transformer"],
        setting="session.x64quantprecision",
    ),
]


def to_value(tensor: Tensor) -> Any:
    if tensor.dtype in NUMPY_DTYPES:
        return ort.OrtValue.ortvalue_from_numpy(tensor.array())
    value = ort.OrtValue.ortvalue_from_shape_and_type(tensor.shape, DTYPES.index(tensor.dtype))
    ctypes.memmove(value.data_ptr(), tensor.data or b"", len(tensor.data or b""))
    return value


def from_value(name: str, value: Any) -> Tensor:
    if value.data_type() in NUMPY_TYPES:
        return Tensor.of(name, np.asarray(value.numpy()))
    size = value.tensor_size_in_bytes() if math.prod(value.shape()) else 0
    return Tensor(name, value.data_type()[len("tensor(") : -1], value.shape(), ctypes.string_at(value.data_ptr(), size))


def needs_raw_memory(session: Any, job: Job) -> bool:
    """NumPy has no bfloat16, float8 or 4-bit types."""
    for tensor in job.inputs:
        if tensor.dtype not in NUMPY_DTYPES:
            return True
    return not RAW_TYPES.isdisjoint([output.type for output in session.get_outputs()])


def run(session: Any, job: Job) -> list[Tensor]:
    outputs = session.get_outputs()
    if not needs_raw_memory(session, job):
        values = session.run(None, job.feeds())
        return [tensor for output, value in zip(outputs, values, strict=True) for tensor in flatten(output.name, value)]
    if not hasattr(ort.OrtValue, "tensor_size_in_bytes"):
        raise Unsupported("this version's Python interface passes only the dtypes that NumPy has")
    values = session.run_with_ort_values(None, {tensor.name: to_value(tensor) for tensor in job.inputs})
    return [from_value(output.name, value) for output, value in zip(outputs, values, strict=True)]


def weights_of(job: Job) -> dict[str, str]:
    return {"session.model_external_initializers_file_folder_path": job.weights_folder} if job.weights_folder else {}


class OnnxRuntime(Worker):
    forks = DEVICE == "cpu"
    loads_custom_ops = loads_external_data = reproduces_checks = True

    def describe(self) -> Description:
        opset, ir_version = kernels.newest_versions()
        return Description(
            name="onnxruntime",
            version=ort.__version__,
            passes=passes.available(),
            pass_groups=list(passes.RULE_GROUPS),
            absent_passes=passes.absent(),
            newest_opset=opset,
            newest_ir_version=ir_version,
            declarations=f"{kernels.declarations(opset)}\n{ALLOWED}",
            excuses=EXCUSES,
            opt_ins=dict.fromkeys(passes.OPT_IN_KEYS, "1"),
            device=DEVICE,
        )

    def compile(self, job: Job) -> Program:
        job.config = job.config | weights_of(job)
        if not job.optimise:
            try:
                session = open_session(job.model, weights_of(job), optimise=False)
            except Exception as error:
                # Only here: a kernel that is missing for what an optimiser made is that optimiser's bug.
                raise Unsupported(error) if "NOT_IMPLEMENTED" in str(error) else error from None
        elif job.report_passes:
            session = passes.open_watched_session(job)
        else:
            session = open_session(job.model, job.config, job.disabled)
        if job.optimise and job.wants_model:
            with suppress(Exception):  # Not every graph can be saved.
                job.optimised_model = optimised_model(job.model, job.config, job.disabled)
        return lambda: run(session, job)

    def reproducer(self, job: Job, tolerances: dict[str, float]) -> str | None:
        session = open_session(job.model, weights_of(job), optimise=False)
        return repro.script(job, tolerances, needs_raw_memory(session, job))


class TunableOnnxRuntime(SessionTuning, OnnxRuntime):
    pass


if __name__ == "__main__":
    ort.disable_telemetry_events()
    for library in CUSTOM_OPS:
        ctypes.CDLL(library)  # Else it would be unloaded with each session.
    serve(TunableOnnxRuntime())
