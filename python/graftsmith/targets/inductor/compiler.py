"""Compiles a module with torch.compile, and reuses a recent compilation that would have gone the same way."""

from __future__ import annotations

import gc
import os
import re
import tempfile
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch._inductor import async_compile, config
from torch._inductor.fx_passes import group_batch_fusion, split_cat

from graftsmith.targets.inductor import kernels, passes
from graftsmith.targets.inductor.module import Module
from graftsmith.targets.inductor.source import from_torch
from graftsmith.targets.inductor.usage import CHOICES
from graftsmith_worker import Unsupported

REMEMBERED = 12
COMPILATIONS_BETWEEN_SWEEPS = 100
FUSIONS = {
    "pre_grad_fusion_options": [*split_cat.PRE_GRAD_PATTERNS, *group_batch_fusion.PRE_GRAD_FUSIONS],
    "post_grad_fusion_options": [*split_cat.POST_GRAD_PATTERNS, *group_batch_fusion.POST_GRAD_FUSIONS],
}


def options_of(entries: dict[str, str]) -> dict[str, Any]:
    """A test's config as Inductor's. It holds flags and numbers only, since other settings name programs and paths."""
    options: dict[str, Any] = {}
    for key, text in entries.items():
        if key in CHOICES:
            continue
        group, _, member = key.partition(".")
        usual = config.get_config_copy().get(key) if group not in FUSIONS else None
        if not re.fullmatch("[0-9]+", text) or not (member in FUSIONS.get(group, ()) or isinstance(usual, int)):
            raise Unsupported(f"config {key}={text} sets none of Inductor's flags, numbers or fusions")
        if group not in FUSIONS:
            options[key] = bool(int(text)) if isinstance(usual, bool) else int(text)
        elif int(text):
            least = "threshold_to_cat" if member.endswith("_pass") else "min_fuse_set_size"
            options.setdefault(group, {})[member] = {least: int(text)} if int(text) > 1 else {}
    # Inductor runs these in the order in which they are given.
    for group in FUSIONS.keys() & options.keys():
        options[group] = {name: options[group][name] for name in FUSIONS[group] if name in options[group]}
    return options


def _cause(error: Exception) -> Exception:
    """The error without Dynamo's wrapping and advice, and with what went wrong on its first line."""
    inner = getattr(error, "inner_exception", error)
    text = getattr(inner, "output", None) or str(inner)
    if isinstance(inner, torch._dynamo.exc.Unsupported):
        return Unsupported(text.strip().partition("\n")[0])
    if isinstance(inner, torch._inductor.exc.CppCompileError):
        return RuntimeError("C++ compile " + "".join(re.findall("error: .*", text)[:1]))
    return RuntimeError(f"{type(inner).__name__}: {text.partition('Set TORCHDYNAMO_VERBOSE')[0].strip()}")


def _types(module: Module) -> list[Any]:
    return [(tensor.dtype, list(tensor.shape)) for tensor in module.inputs]


def _key(module: Module, options: dict[str, Any]) -> tuple[Any, ...]:
    constants = [from_torch(name, tensor) for name, tensor in module.constants.items()]
    return module.source, module.usage, constants, options, _types(module)


class _Compiled(Exception):
    """Stops the call that compiles, before it runs anything."""


@dataclass
class Compilation:
    key: Any
    watch: passes.Watch
    options: dict[str, Any]
    model: Any = None
    error: Exception | None = None
    ready: bool = False

    def backend(self, graph: Any, inputs: Any) -> Any:
        function = passes.backend(graph, inputs)

        def run(*arguments: Any) -> Any:
            if not self.ready:
                raise _Compiled
            return function(*arguments)

        return run

    def _call(self, module: Module, stance: str) -> dict[str, Any]:
        with config.patch(self.options), passes.watching(self.watch), torch.compiler.set_stance(stance):
            return module.call(self.model)

    def reaches_graph(self, module: Module, stance: str) -> bool:
        """Calls the model up to the start of its compiled graph."""
        self.ready = False
        try:
            self._call(module, stance)
        except _Compiled:
            return True
        finally:
            self.ready = True
        return False

    def serves(self, module: Module) -> bool:
        """Whether the module can run without being compiled again. That is up to its guards, which read values too."""
        if self.key[:-1] != _key(module, self.options)[:-1]:
            return False
        with suppress(RuntimeError):
            return self.reaches_graph(module, "fail_on_recompile")
        return False

    def run(self, module: Module) -> dict[str, Any]:
        try:
            return self._call(module, "fail_on_recompile")
        except Exception as error:
            raise _cause(error) from None


class Compiler:
    def __init__(self, folder: Path) -> None:
        self.scratch = kernels.Scratch(folder)
        self.builder = kernels.Builder(self.scratch)
        self.recent: deque[Compilation] = deque(maxlen=REMEMBERED)
        self.count = 0
        tempfile.tempdir = os.environ["TMPDIR"] = os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(self.scratch.path)
        kernels.keep_headers_in(folder / "headers")
        passes.install()
        async_compile.AsyncCompile.cpp_pybinding = lambda _, types, source: self._declare_kernel(types, source)
        # A graph from one of these caches would skip the passes.
        config.fx_graph_cache = config.fx_graph_remote_cache = False
        torch._functorch.config.enable_autograd_cache = torch._functorch.config.enable_remote_autograd_cache = False
        torch._dynamo.config.automatic_dynamic_local_pgo = False
        config.compile_threads = 1
        torch._functorch.config.force_non_lazy_backward_lowering = True  # Its kernels are then built with the others.

    def _declare_kernel(self, types: list[str], source: str) -> kernels.Kernel:
        passes.note_kernel(source)
        return self.builder.declare(types, source)

    def _sweep(self) -> None:
        """Bounds the memory and the disk space of a long campaign."""
        self.recent.clear()
        torch._dynamo.reset()
        for cache in (torch._inductor.codecache.PyCodeCache, torch._inductor.codecache.CppPythonBindingsCodeCache):
            cache.cache_clear()
        self.builder.forget()
        self.scratch.empty()
        gc.unfreeze()
        gc.collect()

    def _compile(self, module: Module, compilation: Compilation) -> None:
        self.count += 1
        if self.count % COMPILATIONS_BETWEEN_SWEEPS == 0:
            self._sweep()
        self.builder.begin_graph()
        torch._inductor.codecache.PyCodeCache.cache_clear()  # A module that is loaded again declares its kernels.
        compilation.model = torch.compile(
            module.instantiate(), backend=compilation.backend, fullgraph=True, dynamic=bool(module.usage.dynamic)
        )
        try:
            compilation.reaches_graph(module, "default")
        except Exception as error:
            compilation.error = _cause(error)
        gc.freeze()  # Otherwise each full collection walks all that PyTorch has cached.

    def compile(self, module: Module, options: dict[str, Any], disabled: frozenset[str]) -> Compilation:
        key = _key(module, options)
        for compilation in self.recent:
            is_like = compilation.key == key and compilation.watch.stands_for(disabled)
            if is_like and (compilation.error or compilation.serves(module)):
                return compilation
        compilation = Compilation(key, passes.Watch(disabled), options)
        self._compile(module, compilation)
        self.recent.append(compilation)
        return compilation
