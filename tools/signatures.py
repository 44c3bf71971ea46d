"""Prints symexec/rules/signatures.gs: the attributes, arity and dtypes of every version of every operator.

The facts come from the schemas of the installed onnx, and from ONNX Runtime's for its own operators that have a rule.
Run it again after changing either pin, or adding a rule for a com.microsoft operator:

    .venv/bin/python tools/signatures.py >symexec/rules/signatures.gs
"""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
from onnxruntime.capi._pybind_state import get_all_operator_schema

RULES = Path(__file__).resolve().parent.parent / "symexec/rules"
OLDEST_OPSET = 7
DTYPES = [name.lower() for name, number in onnx.TensorProto.DataType.items() if number]
MARKS = {"Single": "", "Optional": "?", "Variadic": "..."}

INTEGERS = ["uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64"]
FLOATS = ["float16", "float", "double"]
# Larger sets come first, so that they are preferred.
NAMED_SETS = {
    "classic_dtypes": [*INTEGERS, *FLOATS, "string", "bool", "complex64", "complex128"],
    "classic_numbers": [*INTEGERS, *FLOATS],
    "classic_integers": INTEGERS,
    "wide_integers": ["uint32", "uint64", "int32", "int64"],
    "float8_dtypes": ["float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz"],
    "ieee_floats": FLOATS,
}


@dataclass(frozen=True)
class Version:
    operator: str
    since: int
    text: str | None  # None: the operator is deprecated from here on


def qualified(schema: Any) -> str:
    return f"{schema.domain}.{schema.name}" if schema.domain else str(schema.name)


def element_dtypes(types: Iterable[str]) -> frozenset[str]:
    """The innermost dtype of each type: `seq(map(string, float))` gives float."""
    return frozenset(re.findall(r"\w+", text)[-1] for text in types)


def set_text(dtypes: frozenset[str]) -> str:
    parts = []
    for name, members in NAMED_SETS.items():
        if dtypes.issuperset(members):
            parts.append(name)
            dtypes = dtypes.difference(members)
    if dtypes:
        parts.append(f"[{', '.join(sorted(dtypes, key=DTYPES.index))}]")
    return " + ".join(parts)


def signature_text(schema: Any) -> str:
    """What follows the operator's name and versions. Positions with the same dtypes share a letter."""
    letters: dict[frozenset[str], str] = {}

    def parameters(formals: Iterable[Any]) -> str:
        return ", ".join(
            letters.setdefault(element_dtypes(formal.types), "TUVWXYZ"[len(letters)]) + MARKS[formal.option.name]
            for formal in formals
        )

    attributes = ", ".join(
        f"{attribute.type.name.lower()} {name}{'' if attribute.required else '?'}"
        for name, attribute in sorted(schema.attributes.items())
    )
    head = f"<{attributes}> " if attributes else ""
    head += f"({parameters(schema.inputs)}) => ({parameters(schema.outputs)})"
    return head + "".join(f"\nrequire {letter} in {set_text(dtypes)}" for dtypes, letter in letters.items())


def operators_with_rules() -> set[str]:
    text = "\n".join(path.read_text() for path in RULES.glob("*.gs"))
    return {name for names in re.findall(r"^rule ([\w.,\s]+?)\s+since", text, re.M) for name in re.split(r",\s*", names)}


def schemas() -> list[Any]:
    standard = onnx.defs.get_all_schemas_with_history()
    others = operators_with_rules() - {qualified(schema) for schema in standard}
    return standard + [schema for schema in get_all_operator_schema() if qualified(schema) in others]


def versions_in_force() -> Iterator[tuple[Version, int | None]]:
    """Each version that holds in some opset from OLDEST_OPSET on, with its last opset if a deprecation ends it."""
    histories = defaultdict(list)
    for schema in sorted(schemas(), key=lambda schema: (schema.domain, schema.name, schema.since_version)):
        text = None if schema.deprecated else signature_text(schema)
        histories[qualified(schema)].append(Version(qualified(schema), schema.since_version, text))
    for history in histories.values():
        for version, later in zip(history, [*history[1:], None], strict=True):
            too_old = later and "." not in version.operator and later.since <= OLDEST_OPSET
            if version.text and not too_old:
                yield version, later.since - 1 if later and not later.text else None


def wrapped(line: str, indent: str = "") -> str:
    # A no-break space keeps an attribute's kind with its name.
    glued = re.sub(r"(?<=[\w>]) (?=\w+\??[,>])", "\xa0", line)
    return textwrap.fill(glued, 120, initial_indent=indent, subsequent_indent="    ").replace("\xa0", " ")


def main() -> None:
    shared = defaultdict(list)
    for version, until in versions_in_force():
        opsets = f"since {version.since}" + (f" until {until}" if until else "")
        shared[f"{opsets} {version.text}"].append(version.operator)
    print("# The attributes, arity and dtypes of every version of every operator. Generated by tools/signatures.py.\n")
    for name, members in NAMED_SETS.items():
        print(wrapped(f"def {name} = [{', '.join(members)}]"))
    print()
    for text, operators in shared.items():
        head, *clauses = text.split("\n")
        print(wrapped(f"signature {', '.join(operators)} {head}"))
        for clause in clauses:
            print(wrapped(clause, "  "))


if __name__ == "__main__":
    main()
