"""Writes the stand-alone script of an ONNX Runtime finding. Whatever comes from the model enters it through `repr`."""

from graftsmith.targets.onnxruntime.session import DTYPES, NUMPY_TYPES, PROVIDERS
from graftsmith.worker.repro import array_literal
from graftsmith_worker import CUSTOM_OPS, NUMPY_DTYPES, Job, Tensor

HEAD = '''"""Runs model.onnx on ONNX Runtime with optimisation off and on. Exits with 0 only if the two agree."""

import sys
from pathlib import Path

import numpy as np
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


def run_raw(session):
    inputs = {k: ort.OrtValue.ortvalue_from_numpy(v) if isinstance(v, np.ndarray) else v for k, v in INPUTS.items()}
    for value in session.run_with_ort_values(None, inputs):
        if value.data_type() in NUMPY_TYPES:
            yield value.numpy()
        else:
            yield value.data_type(), value.shape(), ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())


"""

BODY = """

def run(level, config, disabled):
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = level
    for key, value in config.items():
        options.add_session_config_entry(key, value)
    for library in CUSTOM_OPS:
        options.register_custom_ops_library(library)
    session = ort.InferenceSession(MODEL, options, providers=PROVIDERS, disabled_optimizers=disabled)
    return dict(zip((output.name for output in session.get_outputs()), session.run(None, INPUTS)))


def agree(expected, actual, tolerance):
    if isinstance(expected, list):
        return len(expected) == len(actual) and all(agree(e, a, tolerance) for e, a in zip(expected, actual))
    if not isinstance(expected, np.ndarray):
        return expected == actual
    if actual is None or expected.dtype != actual.dtype or expected.shape != actual.shape:
        return False
    if expected.dtype.kind not in "fiu" or tolerance == 0:
        return np.array_equal(expected, actual)
    return np.allclose(expected.astype(float), actual.astype(float), rtol=0, atol=tolerance, equal_nan=True)


print("onnxruntime", ort.__version__, flush=True)
expected = run(ort.GraphOptimizationLevel.ORT_DISABLE_ALL, {}, [])
print("unoptimised: runs", flush=True)
actual = run(ort.GraphOptimizationLevel.ORT_ENABLE_ALL, CONFIG, DISABLED)
wrong = [name for name in expected if not agree(expected[name], actual[name], TOLERANCES.get(name, 0))]
for name in wrong:
    print(f"output {name!r} differs\\nunoptimised: {expected[name]!r}\\noptimised:   {actual[name]!r}")
print("optimised:", "differs" if wrong else "agrees")
sys.exit(1 if wrong else 0)
"""


def _literal(tensor: Tensor) -> str:
    if tensor.dtype not in NUMPY_DTYPES:
        return f"raw({DTYPES.index(tensor.dtype)}, {list(tensor.shape)}, {tensor.data!r})"
    return array_literal(tensor.array())


def script(job: Job, tolerances: dict[str, float], raw: bool) -> str:
    inputs = "".join(f"    {tensor.name!r}: {_literal(tensor)},\n" for tensor in job.inputs)
    data = (
        f"PROVIDERS = {PROVIDERS!r}\nCUSTOM_OPS = {CUSTOM_OPS!r}\nCONFIG = {job.config!r}\n"
        f"DISABLED = {job.disabled!r}\nTOLERANCES = {tolerances!r}\nINPUTS = {{\n{inputs}}}\n"
    )
    if not raw:
        return HEAD + data + BODY
    types = f"NUMPY_TYPES = {sorted(NUMPY_TYPES)!r}\n"
    return HEAD + RAW + types + data + BODY.replace("session.run(None, INPUTS)", "run_raw(session)")
