"""The ways in which a model is used, and the function `call` that uses it so, in eager mode and compiled alike."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from graftsmith_worker import Unsupported

# The config entries that are no settings of Inductor's.
CHOICES = {
    "backward": ("1",),
    "dynamic": ("1",),
    "sharing": ("1",),
    "mutation": ("operands", "views", "slices", "buffers"),
    "inputs": ("transposed", "channels_last", "strided", "sliced", "aliased"),
}


@dataclass(frozen=True)
class Usage:
    backward: str = ""
    dynamic: str = ""
    sharing: str = ""
    mutation: str = ""
    inputs: str = ""

    @staticmethod
    def of(config: dict[str, str]) -> Usage:
        chosen = {key: value for key, value in config.items() if key in CHOICES and value != "0"}
        for key, value in chosen.items():
            if value not in CHOICES[key]:
                raise Unsupported(f"config {key}={value} is none of 0, {', '.join(CHOICES[key])}")
        return Usage(**chosen)


def _laid_out(name: str, rank: int, layout: str) -> str | None:
    if layout == "transposed" and rank >= 2:
        return f"{name}.transpose(0, -1).contiguous().transpose(0, -1)"
    if layout == "channels_last" and rank >= 3:
        return f"{name}.movedim(1, -1).contiguous().movedim(-1, 1)"
    if layout == "strided":
        return f"torch.stack([torch.ones_like({name}), {name}], -1)[..., 1]"
    if layout == "sliced" and rank >= 1:
        return f"F.pad({name}, [1, 2], value=1)[..., 1:-2]"
    return None


def _aliased(inputs: dict[str, Any]) -> list[str]:
    """The inputs of one dtype become views of one tensor: interleaved if they have one shape, else end to end."""
    lines = []
    for dtype in dict.fromkeys(tensor.dtype for tensor in inputs.values()):
        names = [name for name, tensor in inputs.items() if tensor.dtype == dtype]
        if len({inputs[name].shape for name in names}) == 1:
            lines.append(f"shared = torch.stack([{', '.join(names)}], -1)")
            lines += [f"{name} = shared[..., {place}]" for place, name in enumerate(names)]
            continue
        lines.append(f"shared = torch.cat([{', '.join(f'{name}.flatten()' for name in names)}])")
        ends = accumulate((f"{name}.numel()" for name in names), "{} + {}".format)
        lines += [
            f"{name} = shared[: {end}][{end} - {name}.numel() :].view_as({name})"
            for name, end in zip(names, ends, strict=True)
        ]
    return lines


def layout_lines(inputs: dict[str, Any], layout: str) -> list[str]:
    """Statements that give each input other strides, and keep its values."""
    if layout == "aliased":
        return _aliased(inputs)
    return [f"{name} = {text}" for name, x in inputs.items() if (text := _laid_out(name, x.dim(), layout))]


BACKWARD = """\
ends = [y for y in results.values() if y.requires_grad]
weights = [(torch.arange(y.numel()) % 7 / 4 - 0.625).reshape(y.shape).to(y.dtype) for y in ends]
if ends:
    gradients = torch.autograd.grad(ends, list(leaves.values()), weights, materialize_grads=True)
    results |= {f"gradient of {name}": gradient for name, gradient in zip(leaves, gradients)}"""

# A caller who writes to one of two tensors that share memory changes the other.
SHARING = """\
places = [x.untyped_storage().data_ptr() for x in [*results.values(), {inputs}]]
for place, (name, y) in enumerate(list(results.items())):
    shares = y.numel() > 0 and places.count(places[place]) > 1
    results[f"whether {{name}} shares its memory"] = torch.tensor(shares)"""


def call_source(
    usage: Usage, inputs: dict[str, Any], outputs: list[str], leaves: dict[str, str], written: dict[str, str]
) -> str:
    """`leaves` has the expressions that get a gradient, and `written` the inputs that end up holding a tensor of the
    model, both by names of the model's."""
    arguments = ", ".join(inputs)
    lines = []
    if usage.backward:
        listed = ", ".join(f"{name!r}: {leaf}.requires_grad_()" for name, leaf in leaves.items())
        lines.append(f"leaves = {{{listed}}}")
    lines += layout_lines(inputs, usage.inputs)
    lines.append(f"with torch.{'enable_grad' if usage.backward else 'no_grad'}():")
    lines.append(f"    results = dict(zip({outputs!r}, model({arguments})))")
    if usage.backward:
        lines += BACKWARD.splitlines()
    elif usage.mutation or usage.sharing:
        lines += SHARING.format(inputs=arguments).splitlines()
    lines += [f"results[{name!r}] = {holder}" for name, holder in written.items()]
    body = "".join(f"    {line}\n" for line in [*lines, "return results"])
    return f"def call({', '.join(['model', *inputs])}):\n{body}"
