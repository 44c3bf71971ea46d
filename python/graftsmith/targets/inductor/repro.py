"""Writes the stand-alone script of an Inductor finding. Whatever comes from the model enters it through `repr`."""

from typing import Any

import numpy as np
import torch

from graftsmith.targets.inductor.source import IMPORTS, Module, to_torch

HEAD = '"""Runs a module in eager mode and under torch.compile. Exits with 0 only if the two agree."""\n\nimport sys\n'

BODY = """

def run(prepare):
    model = prepare(Model({name: tensor.clone() for name, tensor in CONSTANTS.items()}).eval())
    with torch.no_grad():
        return model(*[tensor.clone() for tensor in INPUTS])


def agree(expected, actual, tolerance):
    if expected.dtype != actual.dtype or expected.shape != actual.shape:
        return False
    if not expected.is_floating_point() and tolerance == 0:
        return torch.equal(expected, actual)
    return torch.allclose(expected.double(), actual.double(), rtol=0, atol=tolerance, equal_nan=True)


print("torch", torch.__version__, flush=True)
torch.set_num_threads(1)
expected = run(lambda model: model)
print("eager: runs", flush=True)
with torch._inductor.config.patch(OPTIONS):
    actual = run(lambda model: torch.compile(model, fullgraph=True, dynamic=False))
wrong = [(name, e, a) for name, e, a in zip(TOLERANCES, expected, actual) if not agree(e, a, TOLERANCES[name])]
for name, e, a in wrong:
    print(f"output {name!r} differs\\neager:    {e!r}\\ncompiled: {a!r}")
print("compiled:", "differs" if wrong else "agrees")
sys.exit(1 if wrong else 0)
"""


def _literal(tensor: Any) -> str:
    flat = tensor.reshape(-1)
    # NumPy prints the fewest digits that give the value back.
    items = map(str, np.asarray(flat)) if tensor.dtype == torch.float32 else map(repr, flat.tolist())
    return f"torch.tensor([{', '.join(items)}], dtype={tensor.dtype}).reshape({list(tensor.shape)})"


def script(module: Module, options: dict[str, Any], tolerances: dict[str, float]) -> str:
    constants = "".join(f"    {name!r}: {_literal(tensor)},\n" for name, tensor in module.constants.items())
    inputs = "".join(f"    {_literal(to_torch(tensor))},  # {tensor.name!a}\n" for tensor in module.inputs)
    data = (
        f"OPTIONS = {options!r}\nTOLERANCES = { ({name: tolerances.get(name, 0) for name in module.outputs})!r}\n"
        f"CONSTANTS = {{\n{constants}}}\nINPUTS = [\n{inputs}]\n"
    )
    return f"{HEAD}{IMPORTS}import torch._inductor.config\n\n\n{module.source}\n\n{data}{BODY}"
