"""Takes out of a model two forms that OpenVINO's importer refuses. Reproducers carry a copy."""

import onnx
import onnx.inliner


def copy_passed_inputs(graph: onnx.GraphProto) -> None:
    for node in graph.node:
        for body in (attribute.g for attribute in node.attribute if attribute.HasField("g")):
            copy_passed_inputs(body)
            inputs = {value.name for value in body.input}
            for place, output in enumerate(body.output):
                if output.name in inputs:
                    name, output.name = output.name, f"{output.name}/copy{place}"
                    body.node.append(onnx.helper.make_node("Identity", [name], [output.name]))


def importable(model: onnx.ModelProto) -> bytes:
    """The model without local functions, and with no body that has one of its inputs as an output."""
    model = onnx.inliner.inline_local_functions(model) if model.functions else model
    copy_passed_inputs(model.graph)
    return bytes(model.SerializeToString())
