"""Builds an ONNX model with a schedule from `graftsmith tune`. It needs TVM, onnx and NumPy alone.

    executable = build(onnx.load("model.onnx"), json.load(open("best.json")))
    outputs = tvm.relax.VirtualMachine(executable, tvm.cpu())["main"](*inputs)

As a script, it runs the model beside it without and with the schedule, and exits with 0 only if the two agree.
"""

import importlib.util
import json
import platform
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import tvm
from tvm import relax, s_tir
from tvm.relax.frontend.onnx import from_onnx


def lower(model: Any, target: Any) -> Any:
    """A Relax module whose operators are fused into unscheduled kernels."""
    with target:
        return tvm.transform.Sequential(
            [
                relax.transform.DecomposeOpsForInference(),
                *relax.backend.cpu_generic.library_dispatch_passes(target),
                *relax.backend.cpu_generic.legalize_passes(target),
                relax.transform.DeadCodeElimination(),
            ]
        )(from_onnx(model))


def load_intrinsics() -> None:
    """Those of this architecture. Importing their package would also parse every GPU's, which takes half a minute."""
    package = "tvm.s_tir.tensor_intrin"
    if package not in sys.modules and (found := importlib.util.find_spec(package)):
        sys.modules[package] = importlib.util.module_from_spec(found)
    module = {"x86_64": "x86", "riscv64": "riscv_cpu"}.get(platform.machine(), "arm_cpu")
    importlib.import_module(f"{package}.{module}")


def apply(module: Any, traces: dict[str, Any]) -> Any:
    """A copy of the lowered module, in which each named kernel has its trace applied."""
    module = module.clone()
    for name, trace in traces.items():
        if any(instruction[0] == "Tensorize" for instruction in trace[0]):
            load_intrinsics()
        schedule = s_tir.Schedule(module[name])
        s_tir.Trace.apply_json_to_schedule(trace, schedule)
        module.update_func(module.get_global_var(name), schedule.mod["main"])
    return module


def build(model: Any, tuned: dict[str, Any]) -> Any:
    if tuned["version"] > 1:
        raise ValueError(f"the schedule has version {tuned['version']}, which is newer than this script reads")
    target = tvm.target.Target(tuned["target"])
    return tvm.compile(apply(lower(model, target), tuned["kernels"]), target)


def arrays(result: Any) -> list[Any]:
    if isinstance(result, tvm.runtime.Tensor):
        return [result.numpy()]
    if isinstance(result, tvm.runtime.ShapeTuple | int | float):
        return [np.array(result)]
    return [array for item in result for array in arrays(item)]


def input_names(model: Any) -> list[str]:
    constants = {tensor.name for tensor in model.graph.initializer}
    return [value.name for value in model.graph.input if value.name not in constants]


def check(folder: Path, tuned: dict[str, Any]) -> int:
    model = onnx.load(folder / "model.onnx")
    stored = {tensor.name: tensor for tensor in map(onnx.load_tensor, folder.glob("test_data_set_0/input_*.pb"))}
    inputs = [tvm.runtime.tensor(onnx.numpy_helper.to_array(stored[name])) for name in input_names(model)]
    results = []
    for label, kernels in ("unscheduled", {}), ("scheduled", tuned["kernels"]):
        machine = relax.VirtualMachine(build(model, tuned | {"kernels": kernels}), tvm.cpu())
        results.append(arrays(machine["main"](*inputs)))
        seconds = machine.time_evaluator("main", tvm.cpu(), number=1, repeat=3)(*inputs).min
        print(f"{label}: {seconds * 1e3:.4g} ms", flush=True)
    wrong = [
        output.name
        for output, expected, actual in zip(model.graph.output, *results, strict=True)
        if expected.shape != actual.shape
        or not np.allclose(expected, actual, rtol=0, atol=tuned["tolerances"].get(output.name, 0), equal_nan=True)
    ]
    print(f"outputs differ: {wrong}" if wrong else "outputs agree")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(check(Path(__file__).parent, json.loads(Path(__file__).with_name("best.json").read_text())))
