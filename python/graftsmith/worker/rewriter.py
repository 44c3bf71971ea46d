"""A target that is one function, model in and model out. Both models run on ONNX Runtime with optimisation off."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import ModuleType
from typing import Any

from graftsmith_worker import (
    ChangedInterface,
    Description,
    InvalidResult,
    Job,
    Program,
    Tensor,
    Unsupported,
    Worker,
    needs,
)

with needs("onnx onnxruntime"):
    import numpy as np
    import onnx
    import onnxruntime as ort
    from onnx.reference import ReferenceEvaluator

    from graftsmith.targets.onnxruntime import kernels
    from graftsmith.targets.onnxruntime.session import open_session
    from graftsmith.targets.onnxruntime.worker import OnnxRuntime, run
    from graftsmith.worker import repro
    from graftsmith.worker import rewriter_checks as checks

STANDARD_DOMAINS = ("", "ai.onnx.ml")
DECLARATIONS = """
def own_kernels = 0

# Rewriters reason about real numbers, and the runtime's kernels differ among themselves on NaN and infinities.
def assumes_finite = 1

corner Unsqueeze since 13 (x, axes) => (y)
  require rank(axes) == 1 else "the specification asks for a vector of axes"
"""

UNOPTIMISED_SOURCE = """import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime as ort


def unoptimised(model):
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = ort.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    names, taken = [value.name for value in model.graph.output], {value.name for value in model.graph.input}
    return lambda inputs: dict(zip(names, session.run(None, {name: inputs[name] for name in taken & inputs.keys()})))
"""

SCRIPT = '''"""Rewrites model.onnx, and runs both models unoptimised. Exits with 0 only if they agree."""

{imports}from pathlib import Path
{unoptimised}

{checks}

{rewrite}

def prepare(optimise):
    path = Path(__file__).with_name("model.onnx")
    before = onnx.load(path)
    if not optimise:
        return unoptimised(before)
    after = rewrite(onnx.load(path))
    print(onnx.printer.to_text(after), flush=True)
    if problem := invalidity(before, after) or interface_change(before, after, INPUTS, {drops_unused_inputs}):
        sys.exit(problem)
    program = unoptimised(after)

    def run(inputs):
        outputs = program(inputs)
        shapes = {{name: value.shape for name, value in outputs.items() if isinstance(value, np.ndarray)}}
        if problem := misdeclaration(before, after, shapes):
            sys.exit(problem)
        return outputs

    return run
'''


@dataclass
class DescriptionWithRuntime(Description):
    runtime: str = "onnxruntime"  # the built-in target whose corners hold for this one


def carried(module: ModuleType) -> str:
    """Its source without its docstring, for a reproducer."""
    return inspect.getsource(module).split("\n\n", 1)[1]


def inputs_literal(job: Job) -> str:
    return (
        "{\n" + "".join(f"    {name!r}: {repro.array_literal(array)},\n" for name, array in job.feeds().items()) + "}"
    )


def first_cause(error: BaseException) -> str:
    """Pass managers wrap an exception in others that only say where they were."""
    while error.__cause__:
        error = error.__cause__
    return f"{type(error).__name__}: {error}"


def same_by_the_reference(before: onnx.ModelProto, after: onnx.ModelProto, job: Job) -> bool:
    def outputs(model: onnx.ModelProto) -> Any:
        return ReferenceEvaluator(model).run(None, job.feeds())

    try:
        pairs = zip(outputs(before), outputs(after), strict=True)
        return all(a.shape == b.shape and np.allclose(a, b, rtol=1e-2, atol=1e-3, equal_nan=True) for a, b in pairs)
    except Exception:
        return False


def as_declared(job: Job) -> Program:
    """The unoptimised model. It refuses inputs that belie the shapes of its outputs, which optimisers trust."""
    program = OnnxRuntime().compile(job)
    declared = {value.name: checks.sizes(value) for value in onnx.load_from_string(job.model).graph.output}

    def run_as_declared() -> list[Tensor]:
        outputs = program()
        for output in outputs:
            if not checks.allows(declared.get(output.name), output.shape):
                raise Unsupported(f"on these inputs, '{output.name}' does not have the shape that the model declares")
        return outputs

    return run_as_declared


class Result:
    """A rewritten model that is valid."""

    def __init__(self, job: Job, after: onnx.ModelProto, drops_unused_inputs: bool) -> None:
        self.job, self.drops_unused_inputs = job, drops_unused_inputs
        self.before, self.after = onnx.load_from_string(job.model), after
        if problem := checks.invalidity(self.before, after):
            raise InvalidResult(problem)

    @cached_property
    def session(self) -> Any:
        return open_session(self.after.SerializeToString(), optimise=False)

    def run(self) -> list[Tensor]:
        before, after, job = self.before, self.after, self.job
        fed, kept = {tensor.name for tensor in job.inputs}, {value.name for value in after.graph.input}
        if self.drops_unused_inputs and not fed.isdisjoint(tensor.name for tensor in before.graph.initializer):
            raise Unsupported("this rewriter takes an input that has a default for a constant")
        if problem := checks.interface_change(before, after, fed, self.drops_unused_inputs):
            raise ChangedInterface(problem)
        try:
            outputs = run(self.session, replace(job, inputs=[tensor for tensor in job.inputs if tensor.name in kept]))
        except Exception as error:
            if "This is an invalid model" in str(error):  # It checks more than ONNX's checker does.
                raise InvalidResult(f"the result is not valid: {str(error).rpartition('Error: ')[2]}") from None
            if "NOT_IMPLEMENTED" in str(error) or same_by_the_reference(before, after, job):
                raise Unsupported(f"the result is valid, but the runtime does not take it: {error}") from None
            raise
        if problem := checks.misdeclaration(before, after, {tensor.name: tensor.shape for tensor in outputs}):
            raise InvalidResult(problem)
        return outputs


class Rewriter(Worker):
    """Set `name`, `version` and `passes`, and write `rewrite`."""

    reproduces_checks = True
    name: str
    version: str
    passes: Sequence[str] = ()
    preparing: Sequence[str] = ()  # those that mostly clear the way for others, and so are the last to be blamed
    opt_ins: Sequence[str] = ()  # the config keys that switch on further passes when they are "1"
    drops_unused_inputs = False  # True if it is meant to, and so also treats inputs that have a default as constants

    def __init__(self) -> None:
        ort.disable_telemetry_events()

    def rewrite(self, model: onnx.ModelProto, job: Job) -> onnx.ModelProto:
        """It may change `model`. It honours `job.disabled`, and appends the passes that acted to `job.fired`."""
        raise NotImplementedError

    def rewrite_source(self, job: Job) -> str | None:
        """For a finding's script: source that defines `rewrite(model)` with the tool alone."""
        return None

    def describe(self) -> Description:
        opset, ir_version = kernels.newest_versions()
        opset = min(opset, onnx.defs.onnx_opset_version())
        return DescriptionWithRuntime(
            name=self.name,
            version=self.version,
            passes=sorted(self.passes, key=lambda name: name not in self.preparing),
            newest_opset=opset,
            newest_ir_version=min(ir_version, onnx.IR_VERSION),
            declarations=kernels.declarations(opset, STANDARD_DOMAINS)
            + DECLARATIONS
            + "def constant_defaults = 1\n" * self.drops_unused_inputs,
            opt_ins=dict.fromkeys(self.opt_ins, "1"),
        )

    def compile(self, job: Job) -> Program:
        if not job.optimise:
            return as_declared(job)
        try:
            after = self.rewrite(onnx.load_from_string(job.model), job)
        except Unsupported:
            raise
        except Exception as error:
            raise RuntimeError(first_cause(error)) from None
        job.optimised_model = after.SerializeToString()
        return Result(job, after, self.drops_unused_inputs).run

    def reproducer(self, job: Job, tolerances: dict[str, float]) -> str | None:
        source = self.rewrite_source(job)
        if source is None:
            return None
        head = SCRIPT.format(
            imports=repro.IMPORTS,
            unoptimised=UNOPTIMISED_SOURCE,
            checks=carried(checks),
            rewrite=source,
            drops_unused_inputs=self.drops_unused_inputs,
        )
        return head + repro.ending(job, tolerances, inputs_literal, ("the model", "the rewritten model"))
