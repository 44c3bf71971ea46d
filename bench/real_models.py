"""Times `graftsmith infer` on real models beside ONNX's inference, and compares every tensor with a real run.

Usage: real_models.py BINARY [MODEL.onnx...]. The nine `light` models of the onnx package are always included.
A model with symbolic dimensions is run at two sizes.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from measure import measure, print_head, print_row


def real_types(model: onnx.ModelProto, sizes: dict[str, int]) -> dict[str, tuple[str, list[int]]]:
    """The dtype and shape of what each node makes, in an unoptimised run."""
    names = [name for node in model.graph.node for name in node.output if name]
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    feeds = {
        x.name: np.ones([sizes.get(d, d) for d in x.shape], np.int64 if "int64" in x.type else np.float32)
        for x in session.get_inputs()
    }
    return {
        name: (onnx.TensorProto.DataType.Name(onnx.helper.np_dtype_to_tensor_dtype(v.dtype)).lower(), list(v.shape))
        for name, v in zip(names, session.run(None, feeds), strict=True)
    }


def size_of(dim: int | str | None, sizes: dict[str, int]) -> int | None:
    """The value of a dimension that is a number or a product of symbols and numbers. Any other counts as wrong."""
    if not isinstance(dim, str):
        return dim
    return int(np.prod([int(part) if part.isdigit() else sizes.get(part, -1) for part in dim.split("*")]))


def disagreements(path: Path, result: dict[str, Any]) -> tuple[int, set[str]]:
    inferred = {value["name"]: value for value in result["values"]}
    symbols = list(result["example"])
    wrong: set[str] = set()
    for first in (2, 7) if symbols else (0,):
        sizes = {name: first + 3 * i for i, name in enumerate(symbols)}
        real = real_types(onnx.load(path), sizes)
        for name, truth in real.items():
            shape = inferred[name]["shape"]
            if shape is None or (inferred[name]["dtype"], [size_of(d, sizes) for d in shape]) != truth:
                wrong.add(f"{name}: said {inferred[name]['dtype']}{shape}, is {truth[0]}{truth[1]}")
    return len(real), wrong


def main(binary: str, *extra: str) -> None:
    light = sorted((Path(onnx.__file__).parent / "backend/test/data/light").glob("*.onnx"))
    print_head("model", "verdict", "tensors", "differ", "CPU s", "MB", "ONNX's CPU s", "requires")
    for path in light + [Path(name) for name in extra]:
        cost = measure(binary, "infer", path, "--json", statuses=(0, 1, 3))
        result = json.loads(cost.output)
        start = time.process_time()
        onnx.shape_inference.infer_shapes(onnx.load(path), data_prop=True)
        peer = time.process_time() - start
        tensors, wrong = disagreements(path, result)
        requires = ", ".join(requirement["condition"] for requirement in result["requires"])
        figures = (f"{cost.seconds:.2f}", f"{cost.megabytes:.0f}", f"{peer:.2f}")
        print_row(path.stem, result["verdict"], tensors, len(wrong), *figures, requires)
        for line in sorted(wrong)[:5]:
            print(line, file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
