"""What ONNX Runtime's CPU provider supports, as `kernel` declarations made from its own kernel table.

The table is not the whole truth: float16 runs through inserted Casts, some operators run as their function body, and
some registered dtypes fail when they run. Each of those has its function or table below.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from onnxruntime.capi._pybind_state import get_all_operator_schema, get_all_opkernel_def

from graftsmith.targets.onnxruntime.session import DTYPES, one_node_model, open_session

# For each type parameter that it constrains, the dtypes that one kernel takes.
Kernel = dict[str, frozenset[str]]

OLDEST_OPSET = 7
OPEN_ENDED = 2**31 - 1
DOMAINS = ("", "ai.onnx.ml", "com.microsoft")
EVERY_DTYPE = frozenset(DTYPES)
FLOAT = frozenset({"float"})
BYTES = frozenset({"int8", "uint8"})
# What the kernel's code takes, where its registration allows more or says nothing.
NARROWER: dict[str, Kernel] = {
    "GRU": {"T": FLOAT},
    "LSTM": {"T": FLOAT},
    "Resize": {"T2": FLOAT},
    "com.microsoft.QLinearConcat": {"T8": BYTES},
}
# Type parameters that the kernel's code takes to be equal.
EQUAL = {"DequantizeLinear": {"T3": "T2"}, "QuantizeLinear": {"T2": "T1"}}
EQUAL_SINCE = 23
# Where no kernel fits, these run as their function body rather than through Casts, and that fails with float16.
NEVER_CAST = {"Attention", "LayerNormalization", "MeanVarianceNormalization", "RMSNormalization"}
# The operators that have a function body and no kernel, each with the shapes and attributes of a valid use.
EXPANDED: dict[str, tuple[list[list[int]], dict[str, int]]] = {
    "Bernoulli": ([[2]], {}),
    "CenterCropPad": ([[2], [1]], {}),
    "GroupNormalization": ([[1, 2, 2], [2], [2]], {"num_groups": 2}),
    "HardSwish": ([[2]], {}),
    "Mish": ([[2]], {}),
    "NegativeLogLikelihoodLoss": ([[2, 2], [2]], {}),
    "SoftmaxCrossEntropyLoss": ([[2, 2], [2]], {}),
    "Swish": ([[2]], {}),
}


def _loads(model: bytes) -> bool:
    try:
        open_session(model, optimise=False)
    except Exception:
        return False
    return True


def newest_versions() -> tuple[int, int]:
    """The newest opset and IR version that load."""

    def loads(opset: int, ir_version: int) -> bool:
        return _loads(one_node_model("Relu", [("float", [1])], opset, ir_version=ir_version))

    opset, ir_version = 13, 7
    while opset < 100 and loads(opset + 1, ir_version):
        opset += 1
    while ir_version < 100 and loads(opset, ir_version + 1):
        ir_version += 1
    return opset, ir_version


def _newest_version_of(domain: str, defined: int) -> int:
    """A domain's newest operators may be known, and their version still refused as unreleased."""
    probes = (
        (version, one_node_model("Relu", [("float", [1])], 13, imports={domain: version}))
        for version in range(defined, 0, -1)
    )
    return next((version for version, model in probes if _loads(model)), 0)


def _dtypes(types: list[str]) -> frozenset[str]:
    """Of "tensor(float)", "seq(tensor(float))" and so on."""
    return frozenset(word for name in types for word in re.findall(r"(\w+)\)", name) if word in DTYPES)


def _allowed(schema: Any) -> Kernel:
    return {constraint.type_param_str: _dtypes(constraint.allowed_type_strs) for constraint in schema.type_constraints}


def _registered(schema: Any, records: list[Any]) -> list[Kernel]:
    """An open-ended range covers only the version of the operator at which it starts."""
    version, allowed = schema.since_version, _allowed(schema)
    return [
        {name: _dtypes(types) & allowed[name] for name, types in record.type_constraints.items() if name in allowed}
        for record in records
        if record.version_range[0] == version
        or record.version_range[0] < version <= record.version_range[1] < OPEN_ENDED
    ]


def _with_float16(schema: Any, kernel: Kernel) -> Kernel:
    """A node with float16 inputs and no kernel is wrapped in Casts to float."""
    inputs, allowed = {parameter.typeStr for parameter in schema.inputs}, _allowed(schema)
    return {
        name: dtypes | (allowed[name] & {"float16"}) if "float" in dtypes and name in inputs else dtypes
        for name, dtypes in kernel.items()
    }


def _probed(schema: Any) -> list[Kernel]:
    """Load a model for each dtype of each input, with the other inputs at their usual dtype."""
    shapes, attributes = EXPANDED[schema.name]
    allowed = _allowed(schema)
    names = [parameter.typeStr for parameter in schema.inputs[: len(shapes)]]
    usual = {name: "float" if "float" in allowed[name] else "int64" for name in names}

    def loads(dtypes: dict[str, str]) -> bool:
        inputs = [(dtypes[name], shape) for name, shape in zip(names, shapes, strict=True)]
        return _loads(one_node_model(schema.name, inputs, schema.since_version, attributes))

    return [{name: frozenset(dtype for dtype in allowed[name] if loads(usual | {name: dtype})) for name in usual}]


def _merged(kernels: list[Kernel]) -> list[Kernel]:
    """Join the kernels that differ in one parameter, and drop those that take nothing."""
    merged: list[Kernel] = []
    for kernel in (kernel for kernel in kernels if all(kernel.values())):
        for other in merged:
            if other.keys() == kernel.keys() and sum(other[name] != kernel[name] for name in kernel) <= 1:
                other.update({name: other[name] | kernel[name] for name in kernel})
                break
        else:
            merged.append(dict(kernel))
    return merged if len(merged) == len(kernels) else _merged(merged)


def _qualified(domain: str, op: str) -> str:
    return f"{domain}.{op}" if domain else op


def _kernels(schema: Any, table: dict[str, list[Any]]) -> list[Kernel]:
    op = _qualified(schema.domain, schema.name)
    if op == "Constant":  # It becomes an initializer.
        return [{}]
    kernels = _registered(schema, table["Cast" if op == "CastLike" else op])
    if not kernels and op in EXPANDED:
        return _merged(_probed(schema))
    narrower = {name: dtypes for name, dtypes in NARROWER.get(op, {}).items() if name in _allowed(schema)}
    kernels = [kernel | {name: kernel.get(name, only) & only for name, only in narrower.items()} for kernel in kernels]
    return _merged(kernels if op in NEVER_CAST else [_with_float16(schema, kernel) for kernel in kernels])


def _parameters(formals: list[Any], prefix: str, renamed: dict[str, str]) -> Iterator[str]:
    """A list of mixed dtypes cannot be written, and so is not checked."""
    for index, formal in enumerate(formals):
        if formal.option.name == "Variadic" and not formal.isHomogeneous:
            return
        name = renamed.get(formal.typeStr, formal.typeStr) if formal.typeStr.isidentifier() else f"{prefix}{index}"
        yield name + {"Optional": "?", "Variadic": "..."}.get(formal.option.name, "")


def _declaration(schema: Any, kernel: Kernel) -> str:
    """What follows the operator and its versions."""
    renamed = EQUAL.get(schema.name, {}) if schema.since_version >= EQUAL_SINCE else {}
    inputs, outputs = list(_parameters(schema.inputs, "In", renamed)), list(_parameters(schema.outputs, "Out", renamed))
    written = {name.rstrip(".?") for name in inputs + outputs}
    return f"({', '.join(inputs)}) => ({', '.join(outputs)})" + "".join(
        f" require {name} in [{', '.join(sorted(dtypes, key=DTYPES.index))}]"
        for name, dtypes in sorted(kernel.items())
        if name in written and len(_allowed(schema)[name]) > 1
    )


def _declarations(schemas: list[Any], table: dict[str, list[Any]], newest: int, only: frozenset[str]) -> Iterator[str]:
    """For the versions of one operator, oldest first. Neighbours with the same kernel share a declaration."""
    domain, op = schemas[0].domain, _qualified(schemas[0].domain, schemas[0].name)
    ends = [min(schema.since_version - 1, newest) for schema in schemas[1:]] + [newest]
    since: dict[tuple[str, int], int] = {}
    for schema, until in zip(schemas, ends, strict=True):
        if not schema.deprecated and max(schema.since_version, 0 if domain else OLDEST_OPSET) <= until:
            kernels = _merged(
                [{name: dtypes & only for name, dtypes in kernel.items()} for kernel in _kernels(schema, table)]
            )
            for text in (_declaration(schema, kernel) for kernel in kernels):
                since[text, until] = since.pop((text, schema.since_version - 1), schema.since_version)
    for (text, until), start in since.items():
        yield f"kernel {op} since {start} until {until} {text}\n"


def declarations(newest_opset: int, domains: tuple[str, ...] = DOMAINS, only: frozenset[str] = EVERY_DTYPE) -> str:
    """A target that runs its models here too may take fewer domains and dtypes."""
    table, versions = defaultdict(list), defaultdict(list)
    for record in get_all_opkernel_def():
        if record.provider == "CPUExecutionProvider":
            table[_qualified(record.domain, record.op_name)].append(record)
    for schema in sorted(get_all_operator_schema(), key=lambda schema: schema.since_version):
        if schema.domain in domains:
            versions[schema.domain, schema.name].append(schema)
    newest = {"": newest_opset}
    for domain in domains[1:]:
        defined = max((schemas[-1].since_version for key, schemas in versions.items() if key[0] == domain), default=0)
        newest[domain] = _newest_version_of(domain, defined)
    return "".join(
        line for key in sorted(versions) for line in _declarations(versions[key], table, newest[key[0]], only)
    )
