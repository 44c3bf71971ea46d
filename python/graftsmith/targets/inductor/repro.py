"""Writes the stand-alone script of an Inductor finding. Whatever comes from the model enters it through `repr`."""

from typing import Any

import numpy as np
import torch

from graftsmith.targets.inductor.module import IMPORTS, Module
from graftsmith.targets.inductor.source import to_torch
from graftsmith.worker import repro as shared
from graftsmith_worker import Job, Tensor

HEAD = '"""Runs a module in eager mode and under torch.compile. Exits with 0 only if the two agree."""\n\n'

BODY = """

def plain(tensor):
    return str(tensor.dtype), (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).detach().numpy()


def prepare(optimise):
    print("torch", torch.__version__, flush=True)
    torch.set_num_threads(1)
    model = Model({name: tensor.clone() for name, tensor in CONSTANTS.items()}).eval()
    model = torch.compile(model, fullgraph=True, dynamic=DYNAMIC) if optimise else model

    def run(inputs):
        with torch._inductor.config.patch(OPTIONS):
            return {name: plain(y) for name, y in call(model, *[x.clone() for x in inputs]).items()}

    return run
"""


def _literal(tensor: Any) -> str:
    flat = tensor.reshape(-1)
    # NumPy prints the fewest digits that give the value back.
    items = map(str, np.asarray(flat)) if tensor.dtype == torch.float32 else map(repr, flat.tolist())
    return f"torch.tensor([{', '.join(items)}], dtype={tensor.dtype}).reshape({list(tensor.shape)})"


def _inputs(job: Job) -> str:
    return "[\n" + "".join(f"    {_literal(to_torch(tensor))},  # {tensor.name!a}\n" for tensor in job.inputs) + "]"


def _expected(tensor: Tensor) -> str:
    return f"plain({_literal(to_torch(tensor))})"


def script(module: Module, job: Job, options: dict[str, Any], tolerances: dict[str, float]) -> str:
    constants = "".join(f"    {name!r}: {_literal(tensor)},\n" for name, tensor in module.constants.items())
    data = f"OPTIONS = {options!r}\nDYNAMIC = {bool(module.usage.dynamic)}\nCONSTANTS = {{\n{constants}}}\n"
    end = shared.ending(job, tolerances, _inputs, ("eager", "compiled"), _expected)
    return f"{HEAD}{shared.IMPORTS}{IMPORTS}import torch._inductor.config\n\n\n{module.source}\n\n{data}{BODY}{end}"
