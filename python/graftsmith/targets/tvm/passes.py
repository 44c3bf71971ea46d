"""Relax's passes in a legal order, and which of them a test runs (docs/reference/tvm.md).

A pass is kept as the text of an expression, so that a reproducer holds the very code that the worker ran.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cache
from typing import Any

import tvm
import tvm_ffi
from tvm import relax
from tvm.relax import transform
from tvm.relax.dpl import is_op, wildcard

from graftsmith_worker import Unsupported


class Use(Enum):
    REQUIRED = "nothing builds without it"
    DEFAULT = "it is in TVM's pipeline for CPUs"
    OPT_IN = "the test's config asks for it"


@dataclass(frozen=True)
class Step:
    name: str
    use: Use = Use.OPT_IN
    call: str = ""  # `{0}` is the list of arguments; by default `transform.NAME()`
    arguments: tuple[str, ...] = ()  # the config may give others
    needs: tuple[str, ...] = ()  # earlier passes without which it has nothing to do
    weights: bool = False  # it works on weights that are parameters, not constants
    only_for: str = ""  # a required step that few modules need

    @property
    def text(self) -> str:
        return self.call.format(list(self.arguments)) if self.call else f"transform.{self.name}()"


def chains(texts: list[str]) -> list[Any]:
    """Patterns for FuseOpsByPattern. "matmul/2>add/2" is an add of two operands, the first of them a matmul of two."""
    patterns = []
    for text in texts:
        pattern = wildcard()
        for name, operands in (link.split("/") for link in text.split(">")):
            pattern = is_op(f"relax.{name}")(pattern, *(wildcard() for _ in range(int(operands) - 1)))
        patterns.append(("library." + "_".join(link.split("/")[0].split(".")[-1] for link in text.split(">")), pattern))
    return patterns


def keep_on_cpu(mod: Any) -> Any:
    """Stands in for RunCodegen: what was set aside for an external code generator is compiled like the rest."""
    mod = mod.clone()
    for variable, function in mod.functions_items():
        if isinstance(function, relax.Function) and "Codegen" in function.attrs:
            mod[variable] = function.without_attr("Codegen")
    return mod


def cast_closure_results(mod: Any) -> Any:
    """LowerRuntimeBuiltin forgets the type of what a closure returns, and then fails on whatever reads it."""

    @relax.expr_functor.mutator
    class ClosureCaster(relax.PyExprMutator):
        def visit_call_(self, call: Any) -> Any:
            if getattr(call.op, "name", "") != "relax.invoke_closure":
                return self.visit_expr_post_order(call)
            return self.builder_.match_cast(self.builder_.emit(self.visit_expr_post_order(call)), call.ty)

    mod = mod.clone()
    for variable, function in mod.functions_items():
        if isinstance(function, relax.Function):
            mod[variable] = ClosureCaster(mod).visit_expr(function)
    return mod


CHAINS = (
    "nn.conv2d/2>add/2>nn.relu/1",
    "nn.conv2d/2>nn.relu/1",
    "nn.conv2d/2",
    "matmul/2>add/2>nn.relu/1",
    "matmul/2>add/2",
    "matmul/2",
    "add/2",
    "multiply/2",
    "nn.relu/1",
)

STEPS = (
    # The signature of `main`
    Step("BindSymbolicVars", call='transform.BindSymbolicVars(SIZES, "main")'),
    Step("BindParams", call='transform.BindParams("main", WEIGHTS)', weights=True),
    # Functions
    Step("LambdaLift"),
    Step("ExpandTupleArguments"),
    Step("RemoveUnusedParameters"),
    Step("RemoveUnusedOutputs"),
    Step("InlinePrivateFunctions"),
    Step("ConvertToDataflow"),
    # Operators
    Step("FoldBatchnormToConv2D"),
    Step("DecomposeOpsForTraining"),
    Step("DecomposeOpsForInference"),
    Step("CanonicalizeBindings"),
    Step("EliminateCommonSubexpr"),
    Step("ExpandMatmulOfSum"),
    Step("AdjustMatmulOrder"),
    Step("ReorderTakeAfterMatmul"),
    Step("CombineParallelMatmul"),
    Step("ReorderPermuteDimsAfterConcat"),
    Step("RemoveRedundantReshape"),
    Step("ConvertLayout", call='transform.ConvertLayout({{"relax.nn.conv2d": {0}}})', arguments=("NHWC", "OHWI")),
    Step("OptimizeLayoutTransform"),
    Step("ToMixedPrecision"),
    Step("TopologicalSort", call="transform.TopologicalSort(*{0})", arguments=("depth-first", "from-outputs")),
    Step("DeadCodeElimination"),
    Step("LiftTransformParams", weights=True),
    Step("BundleModelParams", weights=True),
    # Operators become calls
    Step("FuseOpsByPattern", call="transform.FuseOpsByPattern(chains({0}), bind_constants=False)", arguments=CHAINS),
    Step("MergeCompositeFunctions", needs=("FuseOpsByPattern",)),
    Step("", Use.REQUIRED, "keep_on_cpu", only_for="offloading"),
    Step("LambdaLift", Use.REQUIRED, only_for="closures"),
    Step("FuseTransposeMatmul"),
    Step("FastMathTransform"),
    Step("DataflowUseInplaceCalls"),
    # TVM's pipeline for CPUs
    Step("DispatchSampling", Use.REQUIRED, "relax.backend.DispatchSampling()"),
    Step("DispatchSortScan", Use.REQUIRED, "relax.backend.DispatchSortScan()"),
    Step("LegalizeOps", Use.REQUIRED),
    Step("AnnotateTIROpPattern", Use.DEFAULT),
    Step("FoldConstant", Use.DEFAULT),
    Step("FuseOps", Use.DEFAULT, needs=("AnnotateTIROpPattern",)),
    Step("FuseTIR", Use.DEFAULT, needs=("AnnotateTIROpPattern", "FuseOps")),
    Step("AttachAttrLayoutFreeBuffers"),
    Step("RewriteDataflowReshape", Use.DEFAULT),
    Step("ToNonDataflow", Use.REQUIRED),
    Step("RemovePurityChecking", Use.REQUIRED),
    Step("CallTIRRewrite", Use.REQUIRED),
    Step("StaticPlanBlockMemory", Use.DEFAULT),
    Step("LowerAllocTensor", Use.REQUIRED),
    Step("KillAfterLastUse", Use.DEFAULT),
    Step("", Use.REQUIRED, "cast_closure_results", only_for="closures"),
    Step("LowerRuntimeBuiltin", Use.REQUIRED),
    Step("ComputePrimValue", Use.REQUIRED),
    Step("VMShapeLower", Use.REQUIRED),
    Step("AttachGlobalSymbol", Use.REQUIRED),
)
EVERY_NAME = list(dict.fromkeys(step.name for step in STEPS if step.name))
NAMES = [name for name in EVERY_NAME if hasattr(transform, name) or hasattr(relax.backend, name)]
OPT_INS = [step.name for step in STEPS if step.use is Use.OPT_IN and step.name in NAMES]
REFERENCE = [step for step in STEPS if step.use is Use.REQUIRED]
HELPERS = (chains, keep_on_cpu, cast_closure_results)


def chosen(config: dict[str, str], disabled: Sequence[str] = ()) -> list[Step]:
    """The steps for a config. Those that are required run whatever it says."""
    wanted = {step.name for step in STEPS if step.use is Use.DEFAULT}
    if "passes" in config:
        wanted = set(NAMES if config["passes"] == "all" else filter(None, config["passes"].split(",")))
    wanted |= {name for name in EVERY_NAME if config.get(name, "0") != "0"}
    if unknown := sorted(wanted - set(NAMES)):
        raise Unsupported(f"this TVM has no pass '{unknown[0]}'")
    wanted |= {name for step in STEPS if step.name in wanted for name in step.needs}
    wanted -= {*disabled, *(name for name in NAMES if config.get(name) == "0")}
    return [
        step if config.get(step.name, "1") == "1" else replace(step, arguments=tuple(config[step.name].split(",")))
        for step in STEPS
        if step.use is Use.REQUIRED or step.name in wanted
    ]


def needed(steps: list[Step], module: Any) -> list[Step]:
    """Without the required steps that have nothing to do for this module."""
    functions = [function for function in module.functions.values() if isinstance(function, relax.Function)]
    expressions: list[Any] = []
    for function in functions:
        relax.analysis.post_order_visit(function.body, expressions.append)
    inner = [expr for expr in expressions if isinstance(expr, relax.Function)]
    merges = any(step.name == "MergeCompositeFunctions" for step in steps)
    has = {
        "closures": merges or bool(inner),
        "offloading": merges or any("Codegen" in function.attrs for function in functions + inner),
    }
    return [step for step in steps if has.get(step.only_for, True)]


def takes_weights(config: dict[str, str]) -> bool:
    """It depends on the config alone, so that the reference and every step of blame start from one module."""
    return config.get("weights") == "parameters" or any(step.weights for step in chosen(config))


@cache
def _compiled(text: str) -> Any:
    return compile(text, "<pass>", "eval")


def run(module: Any, steps: list[Step], weights: dict[str, Any], sizes: dict[str, int], fired: list[str] | None) -> Any:
    """Appends to `fired` the passes that change the module's structure. A pass gets the credit for those inside it."""
    names = {"relax": relax, "transform": transform, "WEIGHTS": weights, "SIZES": sizes}
    names |= {helper.__name__: helper for helper in HELPERS}
    before = None if fired is None else tvm_ffi.structural_hash(module)
    with tvm.target.Target("llvm"):
        for step in steps:
            module, old = eval(_compiled(step.text), names)(module), module
            if fired is not None and not module.same_as(old):
                after = tvm_ffi.structural_hash(module)
                fired += [step.name] if after != before and step.name and step.name not in fired else []
                before = after
    return module
