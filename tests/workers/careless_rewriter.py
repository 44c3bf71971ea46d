"""A rewriter as a user might write it, with four right rules and four wrong ones."""

import numpy as np
import onnx
from onnx import helper, numpy_helper


def optimise(model: onnx.ModelProto) -> onnx.ModelProto:
    graph = model.graph
    makers = {node.output[0]: node for node in graph.node}
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}

    def constant(name: str, value: np.ndarray) -> str:
        graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    for node in graph.node:
        first = makers.get(node.input[0]) if node.input else None
        if first is None:
            continue
        pair, x, rest, y = (first.op_type, node.op_type), first.input[:1], node.input[1:], node.output[0]
        known = [weights.get(name) for name in (*first.input[1:], *rest)]
        fixed = all(value is not None for value in known)
        if pair == ("Neg", "Abs"):
            new = helper.make_node("Abs", x, [y])
        elif pair == ("Mul", "Mul") and fixed:
            new = helper.make_node("Mul", [*x, constant(y + "_k", known[0] * known[1])], [y])
        elif pair == ("Transpose", "Transpose") and first.attribute and node.attribute:
            new = helper.make_node(
                "Transpose", x, [y], perm=[first.attribute[0].ints[i] for i in node.attribute[0].ints]
            )
        elif pair == ("Neg", "Add"):
            new = helper.make_node("Sub", [*rest, *x], [y])
        elif pair == ("Relu", "Clip") and len(rest) == 2:  # wrong where the lower bound is negative
            new = helper.make_node("Clip", [*x, *rest], [y])
        elif pair == ("Sub", "Sub") and fixed:  # the constants must be added
            new = helper.make_node("Sub", [*x, constant(y + "_k", known[0] - known[1])], [y])
        elif pair == ("Sub", "Neg"):  # the operands must change places
            new = helper.make_node("Sub", first.input, [y])
        elif pair == ("Div", "Mul") and first.input[1] == rest[0]:  # wrong for integers
            new = helper.make_node("Identity", x, [y])
        else:
            continue
        node.CopyFrom(new)
    return model
