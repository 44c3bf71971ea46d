"""What a rewritten model must keep, apart from its values. Reproducers carry a copy, so this needs onnx alone."""

from collections.abc import Collection, Mapping, Sequence

import onnx


def checker_error(model: onnx.ModelProto) -> str | None:
    try:
        onnx.checker.check_model(model, full_check=True)
    except Exception as error:
        return str(error)
    return None


def invalidity(before: onnx.ModelProto, after: onnx.ModelProto) -> str | None:
    """The result must be valid if the model was."""
    problem = checker_error(after)
    return f"the result is not valid: {problem}" if problem and not checker_error(before) else None


def sizes(value: onnx.ValueInfoProto) -> list[int | None] | None:
    """None for what is not fixed."""
    tensor = value.type.tensor_type
    known = [dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else None for dim in tensor.shape.dim]
    return known if tensor.HasField("shape") else None


def allows(declared: Sequence[int | None] | None, shape: Sequence[int | None] | None) -> bool:
    if declared is None or shape is None:
        return declared is None
    return len(declared) == len(shape) and all(a in (None, b) for a, b in zip(declared, shape, strict=True))


def kind(value: onnx.ValueInfoProto) -> tuple[str | None, int]:
    return value.type.WhichOneof("value"), value.type.tensor_type.elem_type


def interface_change(
    before: onnx.ModelProto, after: onnx.ModelProto, fed: Collection[str], drops_unused_inputs: bool
) -> str | None:
    """The result must take the inputs that the model is fed, and have its outputs.

    It may drop an input that has a default: if that mattered, its values are wrong.
    """
    inputs = {value.name: value for value in after.graph.input}
    defaults = {tensor.name for tensor in before.graph.initializer}
    for old in before.graph.input:
        new = inputs.pop(old.name, None)
        if new is None and old.name in fed and old.name not in defaults and not drops_unused_inputs:
            return f"the result lacks the input '{old.name}'"
        if new is not None and old.name in fed and (kind(new) != kind(old) or not allows(sizes(new), sizes(old))):
            return f"the result changes the type of the input '{old.name}'"
    if added := inputs.keys() - {tensor.name for tensor in after.graph.initializer}:
        return f"the result needs the new input '{min(added)}'"
    names, old_names = ([value.name for value in model.graph.output] for model in (after, before))
    if names != old_names:
        return f"the result has the outputs {names} in place of {old_names}"
    for old, new in zip(before.graph.output, after.graph.output, strict=True):
        if old.HasField("type") and kind(new) != kind(old):
            return f"the result changes the type of the output '{old.name}'"
    return None


def misdeclaration(before: onnx.ModelProto, after: onnx.ModelProto, shapes: Mapping[str, Sequence[int]]) -> str | None:
    """A runtime only warns of an output whose declared shape is wrong, but the next tool believes it."""
    for old, new in zip(before.graph.output, after.graph.output, strict=True):
        shape = shapes.get(new.name)
        if shape is not None and allows(sizes(old), shape) and not allows(sizes(new), shape):
            return f"the result declares the shape {sizes(new)} for '{new.name}', which has {list(shape)}"
    return None
