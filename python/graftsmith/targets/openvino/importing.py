"""Takes out of a model two forms that OpenVINO's importer refuses. Reproducers carry a copy."""

from collections.abc import Iterable, Iterator

import onnx
import onnx.inliner


def every_node(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    for node in nodes:
        yield node
        for attribute in node.attribute:
            yield from every_node(attribute.g.node)


def state_defaults(model: onnx.ModelProto) -> None:
    """ONNX's inliner forgets the attributes that a call leaves to its function's defaults."""
    defaults = {(function.domain, function.name): function.attribute_proto for function in model.functions}
    for owner in (model.graph, *model.functions):
        for node in every_node(owner.node):
            given = {attribute.name for attribute in node.attribute}
            node.attribute.extend(a for a in defaults.get((node.domain, node.op_type), ()) if a.name not in given)


def copy_passed_inputs(body: onnx.GraphProto) -> None:
    inputs = {value.name for value in body.input}
    for place, output in enumerate(body.output):
        if output.name in inputs:
            name, output.name = output.name, f"{output.name}/copy{place}"
            body.node.append(onnx.helper.make_node("Identity", [name], [output.name]))


def importable(model: onnx.ModelProto) -> bytes:
    """The model without local functions, and with no body that has one of its inputs as an output."""
    if model.functions:
        state_defaults(model)
        model = onnx.inliner.inline_local_functions(model)
    for body in [attribute.g for node in every_node(model.graph.node) for attribute in node.attribute]:
        copy_passed_inputs(body)
    return bytes(model.SerializeToString())
