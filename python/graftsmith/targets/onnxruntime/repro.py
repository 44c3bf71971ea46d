"""Writes the stand-alone script of an ONNX Runtime finding. Whatever comes from the model enters it through `repr`."""

from graftsmith.targets.onnxruntime.session import DTYPES, NUMPY_TYPES, PROVIDERS
from graftsmith.worker.repro import IMPORTS, array_literal, ending, expected_literal
from graftsmith_worker import CUSTOM_OPS, NUMPY_DTYPES, Job, Tensor

HEAD = f'''"""Runs model.onnx on ONNX Runtime. Exits with 0 only if its outputs are right."""

import os
from pathlib import Path
{IMPORTS}
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime as ort

MODEL = str(Path(__file__).with_name("model.onnx"))
'''

# For the dtypes that NumPy lacks. Their outputs are compared as bytes.
RAW = """
import ctypes


def raw(dtype, shape, data):
    value = ort.OrtValue.ortvalue_from_shape_and_type(shape, dtype)
    ctypes.memmove(value.data_ptr(), data, len(data))
    return value


def run_raw(session, given):
    inputs = {k: ort.OrtValue.ortvalue_from_numpy(v) if isinstance(v, np.ndarray) else v for k, v in given.items()}
    for value in session.run_with_ort_values(None, inputs):
        if value.data_type() in NUMPY_TYPES:
            yield value.numpy()
        else:
            yield value.data_type(), value.shape(), ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())


"""

BODY = """

def prepare(optimise):
    print("onnxruntime", ort.__version__, flush=True)
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    if not optimise:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    for key, value in CONFIG.items() if optimise else ():
        options.add_session_config_entry(key, value)
    for library in CUSTOM_OPS:
        options.register_custom_ops_library(library)
    session = ort.InferenceSession(MODEL, options, providers=PROVIDERS, disabled_optimizers=DISABLED)
    return lambda inputs: dict(zip((output.name for output in session.get_outputs()), session.run(None, inputs)))
"""


def _literal(tensor: Tensor) -> str:
    if tensor.dtype not in NUMPY_DTYPES:
        return f"raw({DTYPES.index(tensor.dtype)}, {list(tensor.shape)}, {tensor.data!r})"
    return array_literal(tensor.array())


def _expected(tensor: Tensor) -> str:
    if tensor.dtype in NUMPY_DTYPES:
        return expected_literal(tensor)
    return repr((f"tensor({tensor.dtype})", list(tensor.shape), tensor.data))


def _inputs(job: Job) -> str:
    return "{\n" + "".join(f"    {tensor.name!r}: {_literal(tensor)},\n" for tensor in job.inputs) + "}"


def script(job: Job, tolerances: dict[str, float], raw: bool) -> str:
    settings = {"PROVIDERS": PROVIDERS, "CUSTOM_OPS": CUSTOM_OPS, "CONFIG": job.config, "DISABLED": job.disabled}
    data = "".join(f"{name} = {value!r}\n" for name, value in settings.items())
    end = ending(job, tolerances, _inputs, expected=_expected)
    if not raw:
        return HEAD + data + BODY + end
    types = f"NUMPY_TYPES = {sorted(NUMPY_TYPES)!r}\n"
    return HEAD + RAW + types + data + BODY.replace("session.run(None, inputs)", "run_raw(session, inputs)") + end
