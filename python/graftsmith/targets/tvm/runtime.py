"""Compiles a lowered Relax module with LLVM, and runs it.

Most of a test's cost would be its kernels, and most of those are the seed's, or come again in blame and reduction. So
a kernel is compiled once, by the call that `relax.build` makes, and serves every module that has an equal one.
"""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import numpy as np
import tvm
import tvm_ffi
from tvm import relax, tirx

# Relax's passes are under test, not LLVM's.
TARGET = {"kind": "llvm", "opt-level": 0}
KERNELS_KEPT = 1500
Signature = list[tuple[tuple[int, ...], str]]


def symbol_of(kernel: Any) -> str:
    return f"graftsmith_kernel_{tvm_ffi.structural_hash(kernel.with_attr('global_symbol', '')) % 2**64:016x}"


def fixed_signature(kernel: Any) -> Signature | None:
    types = [parameter.ty for parameter in kernel.params]
    if all(hasattr(ty, "shape") and all(isinstance(dim, tirx.IntImm) for dim in ty.shape) for ty in types):
        return [(tuple(map(int, ty.shape)), str(ty.dtype)) for ty in types]
    return None


def compile_kernels(kernels: dict[str, Any], check_arguments: bool) -> Any:
    module = tvm.IRModule({symbol: kernel.with_attr("global_symbol", symbol) for symbol, kernel in kernels.items()})
    with tvm.transform.PassContext(config={"tirx.disable_assert": not check_arguments}):
        return tirx.build(module, tvm.target.Target(TARGET))


def guarded(symbol: str, kernel: Any, signature: Signature, unchecked: Any) -> Callable[..., Any]:
    """TVM's checks of the arguments are most of a small kernel's code, so they are compiled only if one would fail."""

    def call(*arguments: Any) -> Any:
        tensors = all(isinstance(argument, tvm.runtime.Tensor) for argument in arguments)
        if tensors and [(tuple(tensor.shape), str(tensor.dtype)) for tensor in arguments] == signature:
            return unchecked(*arguments)
        return compile_kernels({symbol: kernel}, check_arguments=True)[symbol](*arguments)

    return call


class Linker:
    """Kernels are global functions, which Relax's virtual machine finds by name."""

    def __init__(self) -> None:
        self.symbols: OrderedDict[str, None] = OrderedDict()  # the one that was needed last comes last

    def register(self, kernels: dict[str, Any]) -> None:
        signatures = {symbol: fixed_signature(kernel) for symbol, kernel in kernels.items()}
        for checked in (False, True):
            group = {symbol: kernel for symbol, kernel in kernels.items() if (signatures[symbol] is None) == checked}
            library = compile_kernels(group, checked) if group else {}
            for symbol, kernel in group.items():
                function, signature = library[symbol], signatures[symbol]
                function = function if signature is None else guarded(symbol, kernel, signature, function)
                tvm_ffi.register_global_func(symbol, function, override=True)

    def link(self, lowered: Any) -> Any:
        module, kernels = lowered.clone(), {}
        for variable, function in lowered.functions_items():
            if isinstance(function, tirx.PrimFunc):
                symbol = symbol_of(function)
                kernels[symbol], module[variable] = function, relax.ExternFunc(symbol, variable.ty)
        self.register({symbol: kernel for symbol, kernel in kernels.items() if symbol not in self.symbols})
        for symbol in kernels:
            self.symbols[symbol] = None
            self.symbols.move_to_end(symbol)
        while len(self.symbols) > max(KERNELS_KEPT, len(kernels)):
            tvm_ffi.remove_global_func(self.symbols.popitem(last=False)[0])
        return relax.build(module, tvm.target.Target(TARGET), relax_pipeline=None).mod


def remember_folding_kernels() -> None:
    """FoldConstant compiles a kernel for each node that it folds, through the global function that is replaced here."""
    libraries: dict[str, Any] = {}

    def build(kernel: Any, target: Any) -> Any:
        if not isinstance(kernel, tirx.PrimFunc):
            return tirx.build(kernel, target)
        key = f"{tvm_ffi.structural_hash(kernel)} {target}"
        if key not in libraries:
            if len(libraries) >= KERNELS_KEPT // 10:
                libraries.clear()
            libraries[key] = tirx.build(kernel, target)
        return libraries[key]

    tvm_ffi.register_global_func("tirx.build", build, override=True)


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
        items = mod["main_transform_params"].params[0].ty.fields
        bundled = len(items) == 1 and isinstance(items[0], relax.TupleType)
        rest = rest if (items[0].fields if bundled else items) else []
        rest = list(vm["main_transform_params"]([rest] if bundled else rest))
    parameters = mod["main"].params[len(inputs) :]
    rest = [rest] if parameters and isinstance(parameters[0].ty, relax.TupleType) else rest[: len(parameters)]
    return to_numpy(vm["main"](*map(tvm.runtime.tensor, inputs), *rest))
