"""A rewriter whose one rule lacks a guard: graftsmith run --target examples/my_rewriter.py:drop_relu -n 200"""

import onnx


def drop_relu(model: onnx.ModelProto) -> onnx.ModelProto:
    """A Clip that follows a Relu reads the Relu's input instead."""
    makers = {node.output[0]: node for node in model.graph.node}
    for node in model.graph.node:
        before = makers.get(node.input[0]) if node.op_type == "Clip" else None
        if before and before.op_type == "Relu":
            node.input[0] = before.input[0]
    return model
