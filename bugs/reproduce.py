"""Shows one of the bugs in this folder with nothing of Graftsmith: python reproduce.py onnxslim/NAME.onnxtxt

It needs onnx, onnxruntime and the tool that the model's folder names. It exits with 0 only if the bug is gone.
"""

import ctypes
import json
import os
import re
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.parser

Arrays = dict[str, Any]
REWRITERS = {
    "onnxoptimizer": lambda model, passes: import_module("onnxoptimizer").optimize(
        onnx.shape_inference.infer_shapes(model), passes or None
    ),
    "onnxscript": lambda model, _: import_module("onnxscript.optimizer").optimize(model),
    "onnxsim": lambda model, _: import_module("onnxsim").simplify(model)[0],
    "onnxslim": lambda model, _: import_module("onnxslim").slim(model),
}


def head(path: Path) -> dict[str, Any]:
    """What the comments at the top of a model say."""
    fields = dict(re.findall(r"^# ([a-z ]+): (.*)", path.read_text(), re.M))
    return fields | {
        "passes": fields.get("passes", "").split(),
        "config": dict(entry.split("=") for entry in fields.get("config", "").split()),
        "inputs": json.loads(fields.get("inputs", "{}")),
        "sizes": json.loads(fields.get("sizes", "{}")),
        "expected": json.loads(fields.get("expected", "{}")),
    }


def inputs_of(model: onnx.ModelProto, about: dict[str, Any]) -> Arrays:
    """Those that are not given are drawn, unless they have a default. An open size is 2, unless it is given."""
    given, sizes = about["inputs"], about["sizes"]
    random, defaults, inputs = np.random.default_rng(0), {tensor.name for tensor in model.graph.initializer}, {}
    for value in model.graph.input:
        dtype = onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        dims = value.type.tensor_type.shape.dim
        shape = [dim.dim_value if dim.HasField("dim_value") else sizes.get(dim.dim_param, 2) for dim in dims]
        if value.name in given:
            array = np.array(given[value.name], dtype)
            inputs[value.name] = array if array.ndim == len(shape) else array.reshape(shape)
        elif value.name not in defaults:
            drawn = random.uniform(-2, 2, shape) if dtype.kind == "f" else random.integers(0, 2, shape)
            inputs[value.name] = drawn.astype(dtype)
    return inputs


def on_onnxruntime(model: onnx.ModelProto, inputs: Arrays, config: dict[str, str] | None = None) -> list[Any]:
    """Without a config, optimisation is off."""
    ort = import_module("onnxruntime")
    options = ort.SessionOptions()
    if config is None:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    for key, value in (config or {}).items():
        options.add_session_config_entry(key, value)
    session = ort.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    if not any(re.search("int[24]\\)|float[48]", output.type) for output in session.get_outputs()):
        return list(session.run(None, inputs))
    # NumPy lacks these dtypes, so their bytes are compared.
    values = session.run_with_ort_values(None, {k: ort.OrtValue.ortvalue_from_numpy(v) for k, v in inputs.items()})
    return [np.frombuffer(ctypes.string_at(v.data_ptr(), v.tensor_size_in_bytes()), np.uint8) for v in values]


def on_openvino(model: onnx.ModelProto, inputs: Arrays) -> list[Any]:
    core = import_module("openvino").Core()
    settings = {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": "1"}
    compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU", settings)
    return list(compiled(list(inputs.values())).to_tuple())


def rewritten(tool: str, model: onnx.ModelProto, inputs: Arrays, opt_ins: list[str]) -> list[Any]:
    """The outputs of what the tool makes of the model, which must be valid and have the same outputs."""
    onnx.checker.check_model(model, full_check=True)
    names = [value.name for value in model.graph.output]
    result = REWRITERS[tool](model, opt_ins)
    print(onnx.printer.to_text(result), flush=True)
    onnx.checker.check_model(result, full_check=True)
    if [value.name for value in result.graph.output] != names:
        sys.exit(f"the result no longer has the outputs {names}")
    if tool in ("onnxsim", "onnxslim"):  # These are meant to drop the inputs that nothing reads.
        inputs = {value.name: inputs[value.name] for value in result.graph.input if value.name in inputs}
    outputs = on_onnxruntime(result, inputs)
    for value, output in zip(result.graph.output, outputs, strict=True):
        dims = value.type.tensor_type.shape.dim
        if any(dim.dim_value not in (0, size) for dim, size in zip(dims, np.shape(output), strict=False)):
            sys.exit(f"the result declares another shape for {value.name!r} than its {np.shape(output)}")
    return outputs


def agree(expected: Any, actual: Any) -> bool:
    if expected.dtype != actual.dtype or expected.shape != actual.shape:
        return False
    if expected.dtype.kind != "f":
        return np.array_equal(expected, actual)
    return np.allclose(actual, expected, rtol=max(1e-4, 4 * np.finfo(actual.dtype).eps), atol=0, equal_nan=True)


def reproduce(path: Path) -> bool:
    tool, about, model = path.resolve().parent.name, head(path), onnx.parser.parse_model(path.read_text())
    inputs = inputs_of(model, about)
    expected = on_onnxruntime(model, inputs)
    print("the model runs unoptimised", flush=True)
    if tool in REWRITERS:
        actual = rewritten(tool, model, inputs, list(about["config"]))
    elif tool == "openvino":
        actual = on_openvino(model, inputs)
    else:
        actual = expected if about["expected"] else on_onnxruntime(model, inputs, about["config"])
    right = True
    for output, wanted, got in zip(model.graph.output, expected, actual, strict=True):
        if (name := output.name) in about["expected"]:
            shape = [dim.dim_value for dim in output.type.tensor_type.shape.dim]
            wanted = np.array(about["expected"][name], wanted.dtype).reshape(shape)
        if not agree(wanted, got):
            print(f"output {name!r} is wrong\nexpected: {wanted!r}\nactual:   {got!r}")
            right = False
    return right


if __name__ == "__main__":
    os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENVINO_TELEMETRY_OPTOUT="1")
    if len(sys.argv) != 2 or Path(sys.argv[1]).resolve().parent.name not in (*REWRITERS, "onnxruntime", "openvino"):
        sys.exit(__doc__)
    sys.exit(0 if reproduce(Path(sys.argv[1])) else 1)
