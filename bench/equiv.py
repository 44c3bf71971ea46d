"""Times `graftsmith equiv` on real networks against ONNX Runtime's output of them, beside that optimisation itself.

Usage: equiv.py BINARY [MODEL.onnx...]. Three `light` models of the onnx package are always included, with random
weights. Each model is also compared with a copy of its output in which one weight is changed.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from measure import measure, print_head, print_row
from onnx import numpy_helper

LIGHT = Path(onnx.__file__).parent / "backend/test/data/light"
LEVELS = {
    "basic": onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC,
    "extended": onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED,
}


def with_random_weights(path: Path) -> onnx.ModelProto:
    """A light model fills each weight with one number. This one's keep the activations near 1."""
    model, draw = onnx.load(path), np.random.default_rng(0)
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    for node in [node for node in model.graph.node if node.op_type == "ConstantOfShape"]:
        shape = stored[node.input[0]]
        weights = draw.normal(0, np.prod(shape[1:]) ** -0.5, shape) if len(shape) > 1 else draw.uniform(0.5, 1, shape)
        model.graph.initializer.append(numpy_helper.from_array(weights.astype(np.float32), node.output[0]))
        model.graph.node.remove(node)
    inputs = [value for value in model.graph.input if value.name not in stored]
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    model.ir_version = 4
    return model


def optimise(path: Path, level: str, output: Path) -> float:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = LEVELS[level]
    options.optimized_model_filepath = str(output)
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    start = time.process_time()
    onnxruntime.InferenceSession(path, options)
    return time.process_time() - start


def change_one_weight(path: Path) -> None:
    model = onnx.load(path)
    tensor = max(model.graph.initializer, key=lambda tensor: np.prod(tensor.dims))
    weights = numpy_helper.to_array(tensor).copy()
    weights.flat[weights.size // 2] += 1
    tensor.CopyFrom(numpy_helper.from_array(weights, tensor.name))
    onnx.save(model, path)


def compare(binary: str, name: str, before: Path, after: Path) -> None:
    for level in [*LEVELS, "one weight changed"]:
        if level in LEVELS:
            seconds = optimise(before, level, after)
        else:
            change_one_weight(after)
        cost = measure(binary, "equiv", "--json", before, after, statuses=(0, 1, 3))
        verdict = json.loads(cost.output)["verdict"]
        print_row(name, level, verdict, f"{cost.seconds:.1f}", f"{cost.seconds / seconds:.0f}", f"{cost.megabytes:.0f}")


def main(binary: str, *models: str) -> None:
    print_head("model", "against", "verdict", "CPU seconds", "times ONNX Runtime's optimisation", "MB")
    with tempfile.TemporaryDirectory() as folder:
        before, after = Path(folder, "before.onnx"), Path(folder, "after.onnx")
        for name in ("squeezenet", "shufflenet", "resnet50"):
            onnx.save(with_random_weights(LIGHT / f"light_{name}.onnx"), before)
            compare(binary, name, before, after)
        for model in map(Path, models):
            compare(binary, model.stem, model, after)


if __name__ == "__main__":
    main(*sys.argv[1:])
