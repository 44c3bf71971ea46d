"""`tune` on TVM: applies the steps that Graftsmith sends to the kernels of a model, builds them and times them."""

import inspect
import json
import math
import os
from functools import lru_cache
from typing import Any

import numpy as np
import onnx
import tvm
from tvm import relax, s_tir
from tvm.runtime.vm import VMInstrumentReturnKind
from tvm.target import codegen

from graftsmith.targets.tvm import schedule_apply as applying
from graftsmith.targets.tvm import schedule_kernels as kernels
from graftsmith_tuning import VERSION, Candidate, Timer, Tuning, fastest
from graftsmith_worker import Header, Job, Program, Tensor, Unsupported

# Features that change which instructions a kernel has.
VECTOR_FEATURES = ("sse", "ssse", "avx", "fma", "f16c", "amx", "bmi", "xop", "neon", "sve", "sme", "dotprod", "i8mm")


def target_of(cpu: str, cores: int) -> dict[str, Any]:
    return {"kind": "llvm", "mcpu": cpu, "num-cores": cores}


def _features(cpu: str) -> set[str]:
    names = codegen.llvm_get_cpu_features(tvm.target.Target(target_of(cpu, 1)))
    return {str(name) for name in names if str(name).startswith(VECTOR_FEATURES)}


def complete_hardware(given: dict[str, Any]) -> dict[str, Any]:
    host = str(codegen.llvm_get_system_cpu())
    cpu = given.get("cpu", host)
    if not codegen.llvm_is_valid_cpu(cpu, codegen.llvm_get_system_triple()):
        raise Unsupported(f"LLVM knows no processor '{cpu}' of this machine's architecture; this one is '{host}'")
    features = _features(cpu)
    if lacking := sorted(features - _features(host)):
        raise Unsupported(f"this machine cannot run code for '{cpu}': it lacks {', '.join(lacking)}")
    vector_bytes = 64 if "avx512f" in features else 32 if "avx" in features else 16
    registers = 32 if features & {"avx512f", "neon"} else 16
    return {"cpu": cpu, "vector_bytes": vector_bytes, "registers": registers} | given


def _argument(value: Any, names: dict[str, Any]) -> Any:
    if isinstance(value, list):
        return [_argument(item, names) for item in value]
    return names[value] if isinstance(value, str) and value.startswith("$") else value


def scheduled(function: Any, steps: list[Header]) -> Any:
    """A step calls a method of `Schedule`, and gives names to the last of its results."""
    if any(step["call"] == "tensorize" for step in steps):
        applying.load_intrinsics()
    schedule = s_tir.Schedule(function, error_render_level="fast")
    names: dict[str, Any] = {"$none": None}
    for step in steps:
        try:
            result = getattr(schedule, step["call"])(*_argument(step["arguments"], names))
            results = list(result) if isinstance(result, list | tvm.ir.Array) else [result]
            names.update(zip(step["results"], results[len(results) - len(step["results"]) :], strict=True))
        except Exception as error:
            where = f" of {step['primitive']}" if "primitive" in step else ""
            reason = str(error).strip().rpartition("\n")[2]
            raise Unsupported(f"step '{step['call']}'{where}: {type(error).__name__}: {reason}") from None
    return schedule


class _Kernel:
    def __init__(self, library: Any, outputs: list[int]) -> None:
        self.library, self.outputs = library, outputs

    def prepared(self, arguments: tuple[Any, ...]) -> Any:
        """Spoils the outputs, whose memory may still hold the right values from the trial before."""
        for tensor in (arguments[position] for position in self.outputs):
            if str(tensor.dtype).startswith(("float", "int", "uint")):
                tensor.copyfrom(np.full(tensor.shape, 113, str(tensor.dtype)))
        return self.library["main"]


class Model:
    """It is lowered and built once. A trial builds only its own kernels, which run in place of the model's."""

    def __init__(self, data: bytes, cpu: str, cores: int) -> None:
        os.environ["TVM_NUM_THREADS"], os.environ["TVM_BIND_THREADS"] = str(cores), "0"
        self.proto, self.cores = onnx.load_from_string(data), cores
        self.target = tvm.target.Target(target_of(cpu, cores))
        try:
            self.module = applying.lower(self.proto, self.target)
            self.unscheduled = tvm.compile(self.module, self.target)
        except Exception as error:
            raise Unsupported(f"TVM cannot import and build the model: {error}") from None
        self.kernels = {
            str(variable.name_hint): function
            for variable, function in self.module.functions_items()
            if isinstance(function, tvm.tirx.PrimFunc)
        }
        self.kernel = lru_cache(2 * len(self.kernels) + 2)(self._kernel)

    def _kernel(self, name: str, steps: str) -> _Kernel:
        function = scheduled(self.kernels[name], json.loads(steps)).mod["main"].with_attr("global_symbol", "main")
        return _Kernel(tvm.tirx.build(function, self.target), kernels.output_positions(self.kernels[name]))

    def traces(self, schedule: dict[str, list[Header]]) -> dict[str, Any]:
        return {name: _plain(scheduled(self.kernels[name], steps).trace.as_json()) for name, steps in schedule.items()}

    def inputs(self, job: Job) -> list[Any]:
        feeds = job.feeds()
        return [tvm.runtime.tensor(feeds[name]) for name in applying.input_names(self.proto)]

    def outputs(self, result: Any) -> list[Tensor]:
        pairs = zip(self.proto.graph.output, applying.arrays(result), strict=True)
        return [Tensor.of(output.name, array) for output, array in pairs]

    def run(self, job: Job, swapped: dict[str, Any], timed: list[str], cutoff: float) -> tuple[Any, dict[str, float]]:
        """The result with the `swapped` kernels, and the seconds of the `timed` ones on the values that they meet."""
        seconds: dict[str, float] = {}

        def instrument(function: Any, name: str, before: bool, _: Any, *arguments: Any) -> int:
            if not before or (name not in swapped and name not in timed):
                return VMInstrumentReturnKind.NO_OP
            if name in swapped:
                function = swapped[name].prepared(arguments)
            if name in timed:
                seconds[name] = seconds.get(name, 0) + fastest(lambda: function(*arguments), self.cores, cutoff)
            else:
                function(*arguments)
            return VMInstrumentReturnKind.SKIP_RUN

        machine = relax.VirtualMachine(self.unscheduled, tvm.cpu())
        machine.set_instrument(instrument)
        return machine["main"](*self.inputs(job)), seconds


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.value if isinstance(value, tvm.tirx.IntImm | tvm.tirx.FloatImm) else value


@lru_cache(1)
def _cached_model(data: bytes, cpu: str, cores: int) -> Model:
    return Model(data, cpu, cores)


def _model(candidate: Candidate) -> Model:
    return _cached_model(candidate.job.model, candidate.hardware["cpu"], candidate.hardware["cores"])


def _enabled(candidate: Candidate) -> dict[str, list[Header]]:
    """Blame switches primitives off as it does passes."""
    off = candidate.job.disabled
    return {name: [s for s in steps if s.get("primitive") not in off] for name, steps in candidate.schedule.items()}


class ScheduleTuning(Tuning):
    def survey(self, candidate: Candidate) -> Header:
        candidate.hardware = complete_hardware(candidate.hardware)
        model = _model(candidate)
        listed = []
        for name, seconds in model.run(candidate.job, {}, list(model.kernels), 0)[1].items():
            try:
                about = kernels.describe(model.kernels[name])
            except Unsupported as error:
                about = {"left_alone": str(error)}
            listed.append({"name": name, "seconds": seconds} | about)
        return {"hardware": candidate.hardware, "kernels": listed}

    def build(self, candidate: Candidate) -> tuple[Program, Timer]:
        model, job, schedule, focus = _model(candidate), candidate.job, _enabled(candidate), candidate.focus
        if focus is not None:
            swapped = {name: model.kernel(name, json.dumps(steps)) for name, steps in schedule.items()}
            return (
                lambda: model.outputs(model.run(job, swapped, [], math.inf)[0]),
                lambda cutoff: model.run(job, swapped, [focus], cutoff)[1][focus],
            )
        # As apply.py does it.
        module = applying.apply(model.module, model.traces(schedule))
        executable = tvm.compile(module, model.target) if schedule else model.unscheduled
        main, inputs = relax.VirtualMachine(executable, tvm.cpu())["main"], model.inputs(job)
        return lambda: model.outputs(main(*inputs)), lambda cutoff: fastest(lambda: main(*inputs), model.cores, cutoff)

    def export(self, candidate: Candidate) -> tuple[Header, str]:
        target = target_of(candidate.hardware["cpu"], candidate.hardware["cores"])
        traces = _model(candidate).traces(_enabled(candidate))
        return {"tvm": tvm.__version__, "target": target, "kernels": traces}, inspect.getsource(applying)

    def reproduce(self, candidate: Candidate, tolerances: dict[str, float]) -> str | None:
        tuned, script = self.export(candidate)
        text = json.dumps(tuned | {"version": VERSION, "tolerances": tolerances})
        return script.replace('Path(__file__).with_name("best.json").read_text()', repr(text))
