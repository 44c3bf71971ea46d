"""Writes NNSmith's tests as a batch (docs/reference/generating.md), so that both tools are judged by the same code.

Usage: nnsmith_batch.py DIR SECONDS, in the environment of bench/requirements-nnsmith.txt.
It takes the steps of `nnsmith.fuzz` for ONNX Runtime, with models of 10 operators, for SECONDS of CPU after start-up.
Each line of the manifest has the `seconds` of CPU time that had been spent since then.
"""

import functools
import itertools
import json
import logging
import os
import sys
import threading
import time
import warnings
from pathlib import Path

import onnx
import onnxruntime
import torch
from nnsmith.abstract.extension import activate_ext
from nnsmith.backends.factory import BackendFactory
from nnsmith.graph_gen import model_gen
from nnsmith.materialize import Model
from nnsmith.narrow_spec import auto_opset
from nnsmith.util import set_seed

OPERATORS = 10


def restore_old_interfaces() -> None:
    """NNSmith 0.1.0 was written for PyTorch's tracing exporter, and calls a helper that ONNX has since dropped."""
    torch.onnx.export = functools.partial(torch.onnx.export, dynamo=False)
    onnx._serialize = onnx.ModelProto.SerializeToString  # type: ignore[attr-defined]


def main(folder: Path, seconds: float) -> None:
    restore_old_interfaces()
    warnings.simplefilter("ignore")
    logging.disable()
    onnxruntime.set_default_logger_severity(4)
    torch.set_num_threads(1)
    factory = BackendFactory.init("onnxruntime", target="cpu", optmax=True)
    kind = Model.init("onnx", backend_target="cpu")
    kind.add_seed_setter()
    operators = auto_opset(kind, factory)  # probes the compiler's kernels, and caches the answer
    activate_ext(opset=operators, factory=factory)
    set_seed(1)
    folder.mkdir(parents=True)
    # NNSmith can stall on one model for good. The batch then ends with the one before, and the stall is not counted.
    watchdog = threading.Timer(3 * seconds, os._exit, [0])
    watchdog.daemon = True
    watchdog.start()
    start = time.process_time()
    with (folder / "manifest.jsonl").open("w") as manifest:
        for index in itertools.takewhile(lambda _: time.process_time() - start < seconds, itertools.count()):
            try:
                model = kind.from_gir(model_gen(operators, "symbolic-cinit", OPERATORS, index).make_concrete())
                model.refine_weights()
                inputs = model.make_oracle().input
            except Exception:  # as in NNSmith's own loop
                continue
            name = f"{index:06}"
            data = folder / name / "test_data_set_0"
            data.mkdir(parents=True)
            onnx.save(model.native_model, folder / name / "model.onnx")
            for position, value in enumerate(model.native_model.graph.input):
                tensor = onnx.numpy_helper.from_array(inputs[value.name], value.name)
                onnx.save_tensor(tensor, data / f"input_{position}.pb")
            line = {"version": 1, "id": name, "model": f"{name}/model.onnx", "seconds": time.process_time() - start}
            print(json.dumps(line), file=manifest, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
