"""Builds the C++ kernels that Inductor writes, at a fraction of the cost.

Inductor runs the C++ compiler once for each kernel, and most of that time goes on the headers and on linking against
libtorch. Here a kernel is built when it is first called, together with all the others of its graph, with Inductor's
compiler, flags and precompiled header, and against the libraries that are loaded already. If that fails, Inductor
builds it in its own way, so every error is Inductor's.
"""

from __future__ import annotations

import _ctypes
import ctypes
import fcntl
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch._inductor import codecache, cpp_builder, cpu_vec_isa

PREFIX = "torch/csrc/inductor/cpp_prefix.h"
KEPT_HEADERS = 2  # of 150 MB each
ENTRY = """
namespace k{index} {{
{source}
}}
extern "C" const char *call{index}(intptr_t *a) {{
  static std::string message;
  try {{ k{index}::kernel({arguments}); }} catch (const std::exception &e) {{ return (message = e.what()).c_str(); }}
  return nullptr;
}}
"""


class Scratch:
    """A private folder for Inductor's files. It is locked while in use, and the next worker removes any that is not."""

    def __init__(self, parent: Path) -> None:
        parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        guard = os.open(parent, os.O_RDONLY)
        fcntl.flock(guard, fcntl.LOCK_EX)
        for other in parent.glob("work-*"):
            with suppress(OSError):
                os.close(self._lock(other))
                shutil.rmtree(other)
        self.path = Path(tempfile.mkdtemp(prefix="work-", dir=parent))
        self._lock(self.path)
        os.close(guard)

    @staticmethod
    def _lock(folder: Path) -> int:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(descriptor)
            raise
        return descriptor

    def empty(self) -> None:
        for entry in self.path.iterdir():
            shutil.rmtree(entry, ignore_errors=True) if entry.is_dir() else entry.unlink()

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)


def keep_headers_in(folder: Path) -> None:
    codecache._HEADER_DIR, codecache._HEADER_LOCK_DIR = str(folder), str(folder / "locks")


def _drop_old_headers(used: Path) -> None:
    used.touch()
    for header in sorted(used.parent.glob("*.h"), key=os.path.getmtime)[:-KEPT_HEADERS]:
        for file in used.parent.glob(f"{header.name}*"):
            file.unlink(missing_ok=True)


@cache
def _command() -> list[str]:
    """Compiles kernels.cpp to kernels.so, in the current folder."""
    settings = codecache.CppPythonBindingsCodeCache.cpp_compile_command_flags | {
        "device_type": "cpu",
        "extra_flags": (),
        "use_relative_path": False,
        "vec_isa": cpu_vec_isa.pick_vec_isa(),
    }
    options = cpp_builder.CppTorchDeviceOptions(compile_only=False, min_optimize=False, **settings)
    key = cpp_builder.CppBuilder(name="o", sources="i", BuildOption=options).get_command_line()
    options.precompiled_header = codecache._precompile_header(PREFIX, key, min_optimize=False, **settings)
    _drop_old_headers(Path(options.precompiled_header))
    builder = cpp_builder.CppBuilder(name="kernels", sources="kernels.cpp", BuildOption=options, output_dir=".")
    ctypes.CDLL(str(Path(torch.__file__).with_name("lib") / "libtorch_cpu.so"), ctypes.RTLD_GLOBAL)
    words = [word for word in shlex.split(builder.get_command_line()) if not word.startswith("-ltorch")]
    # A library with unique symbols could never be unloaded.
    return [*words, "-w", "-pipe", *(["-fno-gnu-unique"] if cpp_builder.is_gcc() else [])]


class Kernel:
    def __init__(self, builder: Builder, types: list[str], source: str) -> None:
        self.builder, self.types, self.source = builder, types, source
        self.graph: list[Kernel] = []  # those that are built with it
        self.function: Callable[..., Any] | None = None

    def entry(self, index: int) -> str | None:
        """None if it cannot share a file with others."""
        source = self.source.replace(f"#include <{PREFIX}>", "").replace('extern "C"', "static", 1)
        takes_words = all(kind.endswith("*") or kind.endswith("int64_t") for kind in self.types)
        if re.search(r"#\s*(include|define)", source) or not takes_words:
            return None
        arguments = ", ".join(f"({kind})a[{place}]" for place, kind in enumerate(self.types))
        return ENTRY.format(index=index, source=source, arguments=arguments)

    def __call__(self, *arguments: Any) -> None:
        if not self.function:
            self.builder.build([kernel for kernel in self.graph if not kernel.function])
        if not self.function:
            self.function = codecache.CppPythonBindingsCodeCache.load_pybinding(self.types, self.source)
        self.function(*arguments)


def _caller(function: Any) -> Callable[..., None]:
    function.restype = ctypes.c_char_p

    def call(*arguments: Any) -> None:
        words = [each.data_ptr() if isinstance(each, torch.Tensor) else each for each in arguments]
        if message := function((ctypes.c_ssize_t * len(words))(*words)):
            raise RuntimeError(message.decode(errors="replace"))

    return call


class Builder:
    """Kernels with the same source are built once."""

    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch
        self.kernels: dict[str, Kernel] = {}
        self.libraries: list[ctypes.CDLL] = []
        self.graph: list[Kernel] = []

    def begin_graph(self) -> None:
        self.graph = []

    def declare(self, types: list[str], source: str) -> Kernel:
        kernel = self.kernels.setdefault(source, Kernel(self, types, source))
        if kernel not in self.graph:
            self.graph.append(kernel)
        kernel.graph = self.graph
        return kernel

    def build(self, kernels: list[Kernel]) -> None:
        entries = {index: entry for index, kernel in enumerate(kernels) if (entry := kernel.entry(index))}
        for kernel in kernels:
            kernel.graph = []  # One try.
        if not entries:
            return
        folder = Path(tempfile.mkdtemp(dir=self.scratch.path))
        (folder / "kernels.cpp").write_text(f"#include <{PREFIX}>\n" + "".join(entries.values()))
        if subprocess.run(_command(), cwd=folder, capture_output=True, check=False).returncode == 0:
            with suppress(OSError):
                self.libraries.append(ctypes.CDLL(str(folder / "kernels.so")))
                for index in entries:
                    kernels[index].function = _caller(self.libraries[-1][f"call{index}"])

    def forget(self) -> None:
        """No kernel that was declared may be called after this."""
        for library in self.libraries:
            _ctypes.dlclose(library._handle)
        self.kernels, self.libraries = {}, []
