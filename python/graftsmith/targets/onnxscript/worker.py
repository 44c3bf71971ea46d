"""`onnxscript.optimizer.optimize`, as `torch.onnx.export` calls it, with a switch on each rule and pass."""

import logging
import sys
from typing import Any

from graftsmith_worker import Job, needs, serve

with needs("onnxscript onnxruntime"):
    import onnx
    import onnx_ir
    import onnxscript.optimizer
    import onnxscript.rewriter
    from onnx_ir.passes import common
    from onnxscript.optimizer import _constant_folding as folding

    from graftsmith.worker.rewriter import Rewriter
    from graftsmith.worker.switches import Switches

CLEANING = """RemoveUnusedNodesPass RemoveUnusedFunctionsPass RemoveUnusedOpsetsPass LiftConstantsToInitializersPass
    LiftSubgraphInitializersToMainGraphPass DeduplicateInitializersPass CommonSubexpressionEliminationPass"""
# The other passes count on these to make the model valid again, so they are never switched off.
REPAIRING = "OutputFixPass NameFixPass"


def switch_passes(switches: Switches, names: str, required: bool = False) -> None:
    def unchanged(_: Any, model: Any) -> Any:
        return onnx_ir.passes.PassResult(model, False)

    for name in names.split():
        kind = getattr(common, name)
        kind.call = switches.wrap(name, kind.call, None if required else unchanged, lambda result: result.modified)


def switch_folding(switches: Switches) -> None:
    """An evaluator replaces its node, or records what is known of the node's value."""

    def known(node: Any, _: Any, state: Any) -> int:
        return id(state.get_sym_value(node.outputs[0]))

    for (_, op), evaluators in folding.registry.op_evaluators.items():
        for evaluator in evaluators:
            evaluator.function = switches.wrap(f"fold_{op}", evaluator.function, state=known)
    reference = folding._reference_evaluator
    reference.evaluate = switches.wrap("fold_constants", reference.evaluate)


def switch_rules(switches: Switches) -> None:
    """Few rules have names, so each takes that of its variable. A commuted copy shares its original's replacement."""
    names = {
        id(value._replacement_pattern): name.removesuffix("_rule")
        for module_name, module in list(sys.modules.items())
        if module_name.startswith("onnxscript.rewriter.rules.common.")
        for name, value in vars(module).items()
        if isinstance(value, onnxscript.rewriter.RewriteRule)
    }
    for rule in onnxscript.rewriter._DEFAULT_REWRITE_RULES:
        rule.try_rewrite = switches.wrap(names[id(rule._replacement_pattern)], rule.try_rewrite)


class OnnxScript(Rewriter):
    name, version = "onnxscript", onnxscript.__version__
    pass_sources = ("onnxscript.optimizer", "onnxscript.rewriter", "onnx_ir.passes")
    preparing = ("InlinePass", "fold_Shape", "fold_Identity", "fold_constants", "RemoveUnusedNodesPass")
    forks = True

    def __init__(self) -> None:
        super().__init__()
        logging.disable(logging.WARNING)
        self.switches = Switches()
        switch_passes(self.switches, "InlinePass")
        switch_folding(self.switches)
        switch_rules(self.switches)
        switch_passes(self.switches, CLEANING)
        switch_passes(self.switches, REPAIRING, required=True)
        self.passes = self.switches.names

    def rewrite(self, model: onnx.ModelProto, job: Job) -> onnx.ModelProto:
        self.switches.job = job
        return onnxscript.optimizer.optimize(model)

    def rewrite_source(self, job: Job) -> str:
        return "import onnxscript.optimizer\n\n\ndef rewrite(model):\n    return onnxscript.optimizer.optimize(model)\n"


if __name__ == "__main__":
    serve(OnnxScript())
