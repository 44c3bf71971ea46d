# Compiling and running. A finding's repro.py holds this text, so it imports nothing of Graftsmith's.
import subprocess
from collections.abc import Callable
from typing import Any

import numpy as np
from iree import runtime
from iree.compiler.tools.binaries import find_tool


def iree_compile(mlir: str, flags: list[str], **options: Any) -> "subprocess.CompletedProcess[bytes]":
    command = [find_tool("iree-compile"), "-", *flags]
    return subprocess.run(command, input=mlir.encode(), capture_output=True, **options)


def load_main(module: bytes, dtypes: list[str]) -> Callable[[list[Any]], list[Any]]:
    """IREE's integers have no sign, so each output is read as the dtype that the model declares for it."""
    main = runtime.load_vm_flatbuffer(module, driver="local-sync")["main"]

    def run(inputs: list[Any]) -> list[Any]:
        results = main(*inputs)
        arrays = [np.array(result.to_host()) for result in (results if isinstance(results, tuple) else [results])]
        return [
            array.view(dtype) if dtype == "u" + array.dtype.name else array
            for array, dtype in zip(arrays, dtypes, strict=True)
        ]

    return run
