"""Compiles a lowered Relax module with LLVM, and runs it.

Most of a test's cost would be its kernels, and most of those are the seed's, or come again in blame and reduction. So
a kernel is compiled once, by the call that `relax.build` makes, and linked into every module that has an equal one.
"""

from collections import OrderedDict
from typing import Any

import numpy as np
import tvm
import tvm_ffi
from tvm import relax, tirx

# Relax's passes are under test, not LLVM's.
TARGET = {"kind": "llvm", "opt-level": 0}
KERNELS_KEPT = 2000


class Linker:
    def __init__(self) -> None:
        self.target = tvm.target.Target(TARGET)
        self.libraries: OrderedDict[str, Any] = OrderedDict()  # by the symbol of each kernel in them

    def link(self, lowered: Any) -> Any:
        module, symbols, missing = lowered.clone(), [], {}
        for variable, function in lowered.functions_items():
            if isinstance(function, tirx.PrimFunc):
                kernel = function.with_attr("global_symbol", "kernel")
                symbol = f"kernel_{tvm_ffi.structural_hash(kernel) % 2**64:016x}"
                symbols.append(symbol)
                if symbol not in self.libraries:
                    missing[symbol] = kernel.with_attr("global_symbol", symbol)
                module[variable] = relax.ExternFunc(symbol, variable.ty)
        if missing:
            library = tirx.build(tvm.IRModule(missing), self.target)
            self.libraries.update(dict.fromkeys(missing, library))
        for symbol in symbols:
            self.libraries.move_to_end(symbol)
        libraries = list({id(self.libraries[symbol]): self.libraries[symbol] for symbol in symbols}.values())
        while len(self.libraries) > KERNELS_KEPT:
            self.libraries.popitem(last=False)
        return relax.build(module.with_attr("external_mods", libraries), self.target, relax_pipeline=None).mod


def to_numpy(value: Any) -> Any:
    if isinstance(value, tvm.runtime.Tensor):
        return value.numpy()
    if isinstance(value, tvm_ffi.Shape):
        return np.array(value, "int64")
    return np.array(value) if isinstance(value, int | float) else [to_numpy(item) for item in value]


def execute(executable: Any, mod: Any, inputs: list[Any], weights: dict[str, Any]) -> Any:
    """Runs `main`. Passes may have bound its weights, moved work on them to another function, or bundled them."""
    vm = relax.VirtualMachine(executable, tvm.cpu())
    rest = [tvm.runtime.tensor(weight) for weight in weights.values()]
    if "main_transform_params" in mod and mod["main_transform_params"].params:
        rest = list(vm["main_transform_params"](rest if mod["main_transform_params"].params[0].ty.fields else []))
    parameters = mod["main"].params[len(inputs) :]
    rest = [rest] if parameters and isinstance(parameters[0].ty, relax.TupleType) else rest[: len(parameters)]
    return to_numpy(vm["main"](*map(tvm.runtime.tensor, inputs), *rest))
