"""Tells graftsmith_record of each module to which a test applies one of the worker's passes."""

import functools
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import tvm
from tvm.relax import transform

from graftsmith.targets.tvm import export as tvm_export
from graftsmith.targets.tvm import passes as tvm_passes


def install(record: Callable[[bytes, Mapping[str, str], Sequence[str]], None]) -> None:
    # The name that a pass gives itself is not always that of the function which makes it.
    public_names: dict[Any, str] = {}
    apply, depth = tvm.transform.Pass.__call__, 0

    def note_name(name: str) -> None:
        make = getattr(transform, name)

        @functools.wraps(make)
        def make_and_note(*arguments: Any, **named: Any) -> Any:
            made = make(*arguments, **named)
            public_names[made] = name
            return made

        setattr(transform, name, make_and_note)

    def names_in(applied: Any) -> Iterator[str]:
        name = public_names.get(applied, applied.info.name)
        if name in tvm_passes.NAMES:
            yield name
        elif isinstance(applied, tvm.transform.Sequential):
            for inner in applied.passes:
                yield from names_in(inner)

    def record_module(applied: Any, module: Any) -> None:
        names = list(dict.fromkeys(names_in(applied)))
        config = {name: "1" for name in names if name in tvm_passes.OPT_INS}
        for model in tvm_export.models(module) if names else ():
            record(model.SerializeToString(), config, names)

    @functools.wraps(apply)
    def record_and_apply(applied: Any, module: Any) -> Any:
        nonlocal depth
        try:
            if not depth:  # What a pass or a pipeline applies by itself is not the test's choice.
                record_module(applied, module)
        except Exception as error:  # A test of a bad module must get TVM's error, not ours.
            warnings.warn(f"graftsmith could not record a module: {error!r}", stacklevel=2)
        depth += 1
        try:
            return apply(applied, module)
        finally:
            depth -= 1

    for name in tvm_passes.NAMES:
        if callable(getattr(transform, name, None)) and not isinstance(getattr(transform, name), type):
            note_name(name)
    tvm.transform.Pass.__call__ = record_and_apply
