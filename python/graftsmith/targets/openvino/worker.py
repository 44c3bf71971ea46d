"""OpenVINO's CPU plugin. It has no unoptimised mode, so that side is ONNX Runtime with optimisation off."""

import re
import sys
from functools import cached_property
from typing import Any

from graftsmith_worker import (
    ChangedInterface,
    Description,
    Excuse,
    Job,
    Program,
    Tensor,
    Unsupported,
    Worker,
    needs,
    serve,
)

# Older versions ignore OPENVINO_TELEMETRY_OPTOUT, and report their use unless they cannot import the reporter.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

with needs("openvino onnx onnxruntime pyelftools"):
    import numpy as np
    import onnx
    import onnx.parser
    import onnxruntime as ort
    import openvino as ov

    from graftsmith.targets.onnxruntime import kernels
    from graftsmith.targets.openvino import importing
    from graftsmith.targets.openvino.hooks import Transformations
    from graftsmith.worker import repro
    from graftsmith.worker.rewriter import (
        UNOPTIMISED_SOURCE,
        DescriptionWithRuntime,
        as_declared,
        carried,
        inputs_literal,
    )

# By default it computes in bfloat16 where the processor can, and quantises activations and caches.
SETTINGS = {
    "EXECUTION_MODE_HINT": "ACCURACY",
    "INFERENCE_PRECISION_HINT": "f32",
    "INFERENCE_NUM_THREADS": "1",
    "ENABLE_CPU_PINNING": "NO",
}
# It computes the other dtypes in a narrower or a wider one, by design. So it does int64, which no model can avoid.
DTYPES = frozenset({"float", "int8", "uint8", "int32", "int64", "bool"})
HEADER = '<ir_version: 8, opset_import: ["" : 17]>'
NOTHING_TO_DO = "g (float[2] x) => (float[2] y) { y = Sin(x) }"
# Some transformations are made only for a quantised model, or for a run of elementwise nodes.
EVERYTHING_TO_DO = """g (float[1, 1, 2, 2] x) => (float[1, 1, 2, 2] y)
  <float step = {0.1}, uint8 zero = {3}, int8 none = {0}, int8[1, 1, 1, 1] w = {2}>
{ s = Abs(x) t = Mul(s, x) q = QuantizeLinear(t, step, zero) d = DequantizeLinear(q, step, zero)
  v = DequantizeLinear(w, step, none) y = Conv(d, v) }"""
UNNAMED = {"MatcherPass", "BaseMatcherPass", "Validate"}
# These bring a model into the form that the plugin runs, so they are seen but never switched off.
REQUIRED = re.compile(
    r"Decompos|Downgrade|Replacer|Lowering|ConstantFolding|Precision|ToTensorIterator|Canonicalization|Brgemm"
    r"|^(Align|Mark|Keep|Resolve|Init|Insert|Analyze|Propagate|TypeRelaxed|TransformConvert|BroadcastToMove|ReduceToSn)"
    r"|^Convert(.*\d|Convert|Bitwise|Xor|Slice|Negative|Tile|ToSwish|ToLeaky|ConstantsToScalars|PowerToPower)"
)
LACKS = re.compile(
    r"unsupported|not supported|(doesn't|does not) support|supports only|only supports|not implemented", re.I
)
SCRIPT = f'''"""Runs model.onnx on OpenVINO and on unoptimised ONNX Runtime. Exits with 0 only if they agree."""

{repro.IMPORTS}from pathlib import Path
{UNOPTIMISED_SOURCE}

os.environ.setdefault("OPENVINO_TELEMETRY_OPTOUT", "1")
import openvino as ov
{carried(importing)}

def prepare(optimise):
    model = onnx.load(Path(__file__).with_name("model.onnx"))
    if not optimise:
        return unoptimised(model)
    print("openvino", ov.__version__, flush=True)
    core = ov.Core()
    read = core.read_model(importable(model))
    names = [value.get_names() for value in read.inputs]
    compiled = core.compile_model(read, "CPU", {SETTINGS!r})

    def run(inputs):
        results = compiled([inputs[min(aliases & inputs.keys())] for aliases in names]).to_tuple()
        return dict(zip((output.name for output in model.graph.output), results))

    return run
'''


def cause(error: Exception) -> str:
    """Its messages begin with the places that they passed through."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Exception from ")]
    return " ".join(re.sub(r" failed at \S+:\d+:", " failed:", line) for line in lines)


def fits(array: Any) -> bool:
    """Whether OpenVINO promises anything for an input."""
    return bool(array.dtype != np.int64 or np.array_equal(array, array.astype(np.int32)))


class OpenVino(Worker):
    seconds = 30.0
    forks = True  # Its threads start with the first compilation.
    reproduces_checks = True

    def __init__(self) -> None:
        ort.disable_telemetry_events()
        self.core = ov.Core()
        self.core.get_property("CPU", "FULL_DEVICE_NAME")  # This loads the plugin.
        self.transformations = Transformations()

    def build(self, model: bytes) -> Any:
        return self.core.compile_model(self.core.read_model(model), "CPU", SETTINGS)

    @cached_property
    def passes(self) -> list[str]:
        """Without those that report a change in any model, which only analyse."""

        def learn(text: str) -> list[str]:
            model = onnx.parser.parse_model(HEADER + text).SerializeToString()
            return self.transformations.learn(lambda: self.build(model))

        learn(EVERYTHING_TO_DO)
        left_out = UNNAMED.union(learn(NOTHING_TO_DO), self.transformations.groups)
        return [name for name in self.transformations.types if name not in left_out]

    def describe(self) -> Description:
        opset, ir_version = kernels.newest_versions()
        return DescriptionWithRuntime(
            name="openvino",
            version=ov.__version__.partition("-")[0],
            passes=self.passes,
            newest_opset=opset,
            newest_ir_version=ir_version,
            excuses=[
                Excuse("a quantised average stays in 8 bits", ["AveragePool"], disabled=["AvgPoolTransformation"]),
                Excuse("a quantised clamp has bounds of 8 bits", ["Clip"], disabled=["ClampTransformation"]),
            ],
            declarations=kernels.declarations(opset, ("",), DTYPES),
        )

    def read(self, model: bytes) -> Any:
        try:
            return self.core.read_model(model)
        except Exception as error:
            raise Unsupported(cause(error)) from None

    def build_without(self, model: bytes, off: list[str], job: Job) -> Any:
        with self.transformations.switched_off(off):
            compiled = self.build(model)
            if job.report_passes:
                with self.transformations.watched() as fired:
                    self.build(model)
                job.fired += [name for name in dict.fromkeys(fired) if name in self.passes]
        return compiled

    def compile(self, job: Job) -> Program:
        given = onnx.load_from_string(job.model)
        model = importing.importable(given)
        names = [value.get_names() for value in self.read(model).inputs]
        if not job.optimise:
            return as_declared(job)
        off = [name for name in self.passes if name in job.disabled and not REQUIRED.search(name)]
        try:
            try:
                compiled = self.build_without(model, off, job)
            except RuntimeError:
                if not off:
                    raise
                compiled = self.build_without(model, [], job)  # If this works, one of them was required after all.
        except RuntimeError as error:
            raise (Unsupported if LACKS.search(str(error)) else RuntimeError)(cause(error)) from None
        graph = given.graph
        request = compiled.create_infer_request()

        def run() -> list[Tensor]:
            feeds = job.feeds()
            if not all(map(fits, feeds.values())) or any(tensor.name in feeds for tensor in graph.initializer):
                raise Unsupported("OpenVINO computes int64 as int32, and takes an input's default for a constant")
            if lost := [min(aliases) for aliases in names if not aliases & feeds.keys()]:
                raise ChangedInterface(f"an input has lost its name, and is called {lost[0]!r}")
            try:
                results = request.infer([feeds[min(aliases & feeds.keys())] for aliases in names]).to_tuple()
            except RuntimeError as error:
                raise (Unsupported if LACKS.search(str(error)) else RuntimeError)(cause(error)) from None
            return [Tensor.of(output.name, result) for output, result in zip(graph.output, results, strict=True)]

        return run

    def reproducer(self, job: Job, tolerances: dict[str, float]) -> str:
        return SCRIPT + repro.ending(job, tolerances, inputs_literal, ("ONNX Runtime", "OpenVINO"))


if __name__ == "__main__":
    serve(OpenVino())
