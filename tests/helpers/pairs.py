"""Pairs of small models for `equiv`, from text.

A pair is a paragraph. Its first line is `name: inputs -> dtype of y <initializers>`, with `@20` after the name for
another opset than 18. Then come the first model's nodes, a line `---`, and the second's; after another such line, local
functions for both.
"""

import re

import numpy as np
import onnx
import onnx.parser
import onnxruntime


def model_text(inputs, dtype, nodes, constants="", opset=18, functions=""):
    imports = f'opset_import: ["" : {opset}, "local" : 1]'
    function_text = f'<domain: "local", {imports}>\n{functions}' if functions else ""
    return f"<ir_version: 9, {imports}>\ng ({inputs}) => ({dtype}[] y) {constants} {{\n{nodes}\n}}\n{function_text}\n"


def read_pairs(path):
    """Maps each name to the texts of its two models."""
    pairs = {}
    for paragraph in path.read_text().strip().split("\n\n")[1:]:
        head, rest = paragraph.split("\n", 1)
        name, opset, inputs, dtype, constants = re.fullmatch(r"(\w+)(?: @(\d+))?: (.*) -> (\w+)(.*)", head).groups()
        before, after, *functions = rest.split("\n---\n")
        pairs[name] = [
            model_text(inputs, dtype, nodes, constants, opset or 18, *functions) for nodes in (before, after)
        ]
    return pairs


def stored_inputs(folder):
    tensors = map(onnx.load_tensor, (folder / "test_data_set_0").glob("input_*.pb"))
    return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors}


def run_plainly(path, feeds):
    """The outputs of ONNX Runtime, with optimisation off."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    model = onnx.load(path) if path.suffix == ".onnx" else onnx.parser.parse_model(path.read_text())
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def are_parted(before, after, feeds):
    """Whether a type differs, or a finite element by more than a hundred units in its last place."""
    for a, b in zip(run_plainly(before, feeds), run_plainly(after, feeds), strict=True):
        if (a.shape, a.dtype) != (b.shape, b.dtype):
            return True
        share = 100 * np.finfo(a.dtype).eps if a.dtype.kind == "f" else 0
        finite = np.isfinite(a) & np.isfinite(b)
        if not (np.allclose(a[finite], b[finite], share, share) if share else np.array_equal(a, b)):
            return True
    return False


def optimise(path, output):
    """Saves what ONNX Runtime makes of a model, short of layouts that depend on the machine."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(output)
    onnxruntime.InferenceSession(path, options)
