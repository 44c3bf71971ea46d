"""An ONNX model as the source of a PyTorch module, and of the function that calls it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import onnx
import torch

from graftsmith.targets.inductor import layers  # noqa: F401 (it adds translators)
from graftsmith.targets.inductor.mutation import Line, Rewriter
from graftsmith.targets.inductor.operators import TRANSLATORS
from graftsmith.targets.inductor.source import Value, Writer, from_proto, to_torch
from graftsmith.targets.inductor.usage import Usage, call_source, layout_lines
from graftsmith_worker import Tensor, Unsupported

IMPORTS = "from math import inf, nan\n\nimport torch\nimport torch.nn.functional as F\n"
CLASS = """class Model(torch.nn.Module):
    def __init__(self, constants):
        super().__init__()
        for name, tensor in constants.items():
            self.register_buffer(name, tensor)

    def forward({parameters}):
{body}

"""


def _defined(source: str) -> dict[str, Any]:
    namespace: dict[str, Any] = {"__name__": "model"}
    exec(IMPORTS + source, namespace)
    return namespace


_defined_lately = lru_cache(maxsize=4)(_defined)


@dataclass
class Module:
    source: str  # defines `Model`, whose constructor takes the constants, and `call`
    constants: dict[str, Any]
    inputs: list[Tensor]
    outputs: dict[str, Any]  # as the lines gave them one by one, by their names in the model
    usage: Usage

    def instantiate(self) -> Any:
        """With code of its own, since Dynamo keeps what it compiles with the code."""
        return _defined(self.source)["Model"](self._copied_constants()).eval()

    def _copied_constants(self) -> dict[str, Any]:
        return {name: tensor.clone() for name, tensor in self.constants.items()}

    @cached_property
    def _namespace(self) -> dict[str, Any]:
        return _defined_lately(self.source)

    def call(self, model: Any) -> dict[str, Any]:
        return dict(self._namespace["call"](model, *map(to_torch, self.inputs)))

    def run_eagerly(self) -> dict[str, Any]:
        if self.usage == Usage():
            return self.outputs
        try:
            return self.call(self._namespace["Model"](self._copied_constants()).eval())
        except NotImplementedError as error:
            raise Unsupported(error) from None


def _needed(lines: list[Line], results: str) -> tuple[list[Line], set[str]]:
    """What only computed a shape is dead, and so are the constants that became literals."""
    kept, used = [], set(Line("", results).reads())
    for line in reversed(lines):
        if line.name in used:
            kept.append(line)
            used.update(line.reads())
    return kept[::-1], used


def _mutating(writer: Writer, lines: list[Line], inputs: list[str], results: str) -> tuple[list[str], dict[str, str]]:
    """The statements, and for each input that they write to, the line whose value it ends up with."""
    namespace = {name: writer.namespace[name] for name in ("torch", "F", "inf", "nan", "self", *inputs)}
    exec("\n".join(layout_lines({name: namespace[name] for name in inputs}, writer.usage.inputs)), namespace)
    for name in inputs:
        laid_out = namespace[name]
        namespace[name] = torch.empty_strided(laid_out.shape, laid_out.stride(), dtype=laid_out.dtype).copy_(laid_out)
    rewriter = Rewriter(namespace, inputs, writer.usage.mutation, keeps=bool(writer.usage.backward))
    return rewriter.rewrite(lines, set(Line("", results).reads())), rewriter.written


def translate(model: bytes, inputs: list[Tensor], config: dict[str, str]) -> Module:
    usage = Usage.of(config)
    writer = Writer(onnx.load_from_string(model), TRANSLATORS, usage)
    graph = writer.model.graph
    if not all(entry.type.HasField("tensor_type") for entry in graph.input):
        raise Unsupported("only tensors are translated to PyTorch")
    scope = {tensor.name: writer.constant(from_proto(tensor)) for tensor in graph.initializer}
    fed = {f"x{index}": to_torch(tensor) for index, tensor in enumerate(inputs)}
    writer.namespace |= fed
    for name, tensor in zip(fed, inputs, strict=True):
        scope[tensor.name] = Value(name, fed[name], dynamic=bool(usage.dynamic))
    sources = {name: value for name, value in scope.items() if value.is_float and not value.is_number}
    writer.nodes(graph.node, scope, {})
    outputs = {output.name: scope[output.name] for output in graph.output}
    results = str(list(outputs.values()))
    lines, used = _needed(writer.lines, results)
    statements, held = [f"{line.name} = {line.expression}" for line in lines], dict[str, str]()
    if usage.mutation:
        statements, held = _mutating(writer, lines, list(fed), results)
    names = {value.expression: name for name, value in scope.items()}
    written = {names[line]: holder for holder, line in held.items() if line in names}
    leaves = {
        name: value.expression.replace("self.", "model.")
        for name, value in sources.items()
        if value.expression.removeprefix("self.") in used
    }
    body = "".join(f"        {statement}\n" for statement in [*statements, f"return {results}"])
    source = CLASS.format(parameters=", ".join(["self", *fed]), body=body)
    source += call_source(usage, fed, list(outputs), leaves, written)
    constants = {name: tensor for name, tensor in vars(writer.holder).items() if name in used}
    return Module(source, constants, inputs, {name: value.tensor for name, value in outputs.items()}, usage)
