"""Examines a batch with ONNX's full checker and ONNX Runtime alone, and lists the tests that are not valid.

Usage: examine.py BATCH. A test is valid if it passes the checker and runs with optimisation off, and if its outputs
have the types that the manifest predicts.
"""

import json
import os
import re
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort

Record = dict[str, Any]
SECONDS_FOR_A_TEST = 30


def read_manifest(batch: Path) -> list[Record]:
    with (batch / "manifest.jsonl").open() as lines:
        return [test | {"model": str(batch / test["model"])} for test in map(json.loads, lines)]


def run(test: Record, optimise: bool) -> dict[str, Any]:
    options = ort.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 1 if optimise else 4
    if optimise:
        for key, value in test.get("config", {}).items():
            options.add_session_config_entry(key, value)
    else:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = ort.InferenceSession(test["model"], options, providers=["CPUExecutionProvider"])
    tensors = map(onnx.load_tensor, Path(test["model"]).with_name("test_data_set_0").iterdir())
    values = session.run(None, {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors})
    return {output.name: value for output, value in zip(session.get_outputs(), values, strict=True)}


def validate(test: Record) -> Record:
    onnx.checker.check_model(test["model"], full_check=True)
    outputs = run(test, optimise=False)
    for predicted in test.get("outputs", []):
        value = outputs[predicted["name"]]
        dtype = onnx.TensorProto.DataType.Name(onnx.helper.np_dtype_to_tensor_dtype(value.dtype)).lower()
        if (dtype, list(value.shape)) != (predicted["dtype"], predicted["shape"]):
            raise ValueError(f"predicted {predicted}, and got {dtype}{list(value.shape)}")
    return {}


def compare(test: Record) -> Record:
    """The transformers that fire, whether any value differs, and the CPU time of the two runs."""
    start = time.process_time()
    plain = run(test, optimise=False)
    with tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), 2)
        optimised = run(test, optimise=True)
        log.seek(0)
        passes = re.findall(r"GraphTransformer (\S+) modified: 1", log.read().decode(errors="replace"))
    differs = not all(np.array_equal(a, optimised[name], equal_nan=a.dtype.kind == "f") for name, a in plain.items())
    return {"passes": passes, "differs": differs, "seconds": time.process_time() - start}


def structure(test: Record) -> int:
    """Equal for models that differ only in names, in constants' values and in the order of nodes."""
    marks: dict[str, int] = {}

    def mark_nodes(graph: onnx.GraphProto) -> int:
        marks.update((value.name, hash(value.type.SerializeToString())) for value in graph.input)
        marks.update((tensor.name, hash((tensor.data_type, *tensor.dims))) for tensor in graph.initializer)
        total = 0
        for node in graph.node:
            attributes = frozenset(
                mark_nodes(a.g) if a.HasField("g") else a.SerializeToString()
                for a in node.attribute
                if not a.HasField("t")
            )
            mark = hash((node.op_type, attributes, *map(marks.get, node.input)))
            marks.update((name, hash((mark, position))) for position, name in enumerate(node.output))
            total += mark
        return total

    return mark_nodes(onnx.load(test["model"]).graph)


def apart(step: Callable[[Record], Record], tests: list[Record]) -> Iterator[Record]:
    """The step's result for each test, or its `error`. A child does the work, and is replaced when it crashes."""
    done = 0
    while done < len(tests):
        reader, writer = os.pipe()
        if not (child := os.fork()):
            for test in tests[done:]:
                signal.alarm(SECONDS_FOR_A_TEST)
                try:
                    result = step(test)
                except Exception as error:
                    result = {"error": str(error)[:500]}
                os.write(writer, json.dumps(result).encode() + b"\n")
            os._exit(0)
        os.close(writer)
        with open(reader) as lines:
            for line in lines:
                done += 1
                yield json.loads(line)
        if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            done += 1
            yield {"error": f"the process ended with status {status}"}


def valid_tests(tests: list[Record]) -> list[Record]:
    """Names the others on standard error."""
    valid = []
    for test, result in zip(tests, apart(validate, tests), strict=True):
        if "error" in result:
            print(f"{test['model']}: {result['error']}", file=sys.stderr, flush=True)
        else:
            valid.append(test)
    return valid


if __name__ == "__main__":
    listed = read_manifest(Path(sys.argv[1]))
    print(f"{len(listed) - len(valid_tests(listed))} of {len(listed)} tests are invalid")
