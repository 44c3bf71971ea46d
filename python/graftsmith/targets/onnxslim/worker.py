"""`onnxslim.slim`, with a switch on each stage, each fusion pattern and each operator that it eliminates."""

import inspect
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from graftsmith_worker import Job, needs, serve

with needs("onnxslim onnxruntime"):
    import onnx
    import onnxslim
    import onnxslim.core
    import onnxslim.third_party.onnx_graphsurgeon as gs
    from onnxslim.core import optimization
    from onnxslim.core.pattern.registry import DEFAULT_FUSION_PATTERNS

    from graftsmith.worker.rewriter import Rewriter
    from graftsmith.worker.switches import Switches


def wiring(node: Any) -> Any:
    outputs = [(tensor.name, len(tensor.outputs)) for tensor in node.outputs]
    return node.op, len(node.attrs), [tensor.name for tensor in node.inputs], outputs


def graph_wiring(graph: Any) -> Any:
    return [[wiring(node) for node in each.nodes] for each in (graph, *graph.subgraphs(recursive=True))]


def matched_wiring(matcher: Any) -> Any:
    """Some patterns rewire their nodes in place, and return nothing."""
    return [wiring(value) for value in vars(matcher).values() if isinstance(value, gs.Node)]


class ByOperator:
    """A graph as `dead_node_elimination` sees it: that one loop has a rule for each of many operators."""

    def __init__(self, graph: Any, switches: Switches) -> None:
        self.graph, self.switches = graph, switches

    def __getattr__(self, name: str) -> Any:
        return getattr(self.graph, name)

    def subgraphs(self) -> list["ByOperator"]:
        return [ByOperator(graph, self.switches) for graph in self.graph.subgraphs()]

    @property
    def nodes(self) -> Iterator[Any]:
        for node in self.graph.nodes:
            name, before = f"eliminate_{node.op}", wiring(node)
            if name not in self.switches.job.disabled:
                yield node
                if wiring(node) != before and name in self.switches.names:
                    self.switches.note(name)


def switch_eliminations(switches: Switches) -> None:
    eliminate = optimization.dead_node_elimination
    tests = re.findall(r"if node\.op (?:==|in) (.*)", inspect.getsource(eliminate))
    switches.names += [f"eliminate_{op}" for test in tests for op in re.findall(r'"(\w+)"', test)]
    optimization.dead_node_elimination = lambda graph: eliminate(ByOperator(graph, switches))


def install(switches: Switches) -> None:
    stage = partial(switches.wrap, acted=lambda _: False, state=graph_wiring)
    onnxslim.core.shape_infer = switches.wrap("shape_inference", onnxslim.core.shape_infer, lambda model: model)
    gs.Graph.fold_constants = stage("constant_folding", gs.Graph.fold_constants, lambda graph, **_: graph)
    for name, matchers in DEFAULT_FUSION_PATTERNS.items():
        for matcher in matchers:
            state = partial(matched_wiring, matcher)
            matcher.rewrite = switches.wrap(name, matcher.rewrite, lambda **_: {}, bool, state)
    switch_eliminations(switches)
    optimization.subexpression_elimination = stage("subexpression_elimination", optimization.subexpression_elimination)
    optimization.tie_weights = stage("weight_tying", optimization.tie_weights)


class OnnxSlim(Rewriter):
    name, version = "onnxslim", onnxslim.__version__
    pass_sources = ("onnxslim.core", "onnxslim.third_party.onnx_graphsurgeon.ir")
    preparing = ("shape_inference", "constant_folding", "eliminate_Identity", "weight_tying")
    drops_unused_inputs = True
    forks = True

    def __init__(self) -> None:
        super().__init__()
        self.switches = Switches()
        install(self.switches)
        self.passes = self.switches.names

    def rewrite(self, model: onnx.ModelProto, job: Job) -> onnx.ModelProto:
        self.switches.job = job
        return onnxslim.slim(
            model, skip_fusion_patterns=[name for name in job.disabled if name in DEFAULT_FUSION_PATTERNS]
        )

    def rewrite_source(self, job: Job) -> str:
        return "import onnxslim\n\n\ndef rewrite(model):\n    return onnxslim.slim(model)\n"


if __name__ == "__main__":
    serve(OnnxSlim())
