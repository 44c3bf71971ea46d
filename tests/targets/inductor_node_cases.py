"""Runs ONNX's node tests through the translation to PyTorch, in each usage, and prints their outcomes as JSON."""

import json
import warnings
from pathlib import Path

import onnx
import torch

from graftsmith.targets.inductor.module import translate
from graftsmith.targets.inductor.operators import TRANSLATORS
from graftsmith.targets.inductor.source import from_proto, from_torch, to_torch
from graftsmith.targets.inductor.usage import CHOICES
from graftsmith_worker import Unsupported

USAGES = [{key: value} for key, values in CHOICES.items() for value in values]


def stored(folder, kind):
    files = sorted(folder.glob(f"test_data_set_0/{kind}_*.pb"), key=lambda file: int(file.stem.split("_")[1]))
    return [from_proto(onnx.load_tensor(file)) for file in files]


def outcome(folder):
    model = onnx.load(folder / "model.onnx")
    if not all(value.type.HasField("tensor_type") for value in [*model.graph.input, *model.graph.output]):
        return "unsupported"
    try:
        inputs = [from_torch(v.name, t) for v, t in zip(model.graph.input, stored(folder, "input"), strict=True)]
        module = translate(model.SerializeToString(), inputs, {})
        # The source that is compiled must give what its lines gave one by one.
        again = module.instantiate()(*map(to_torch, inputs))
        torch.testing.assert_close(again, list(module.outputs.values()), rtol=0, atol=0, equal_nan=True)
        for actual, expected in zip(again, stored(folder, "output"), strict=True):
            rounding = max(1e-3, 4 * torch.finfo(expected.dtype).eps) if expected.is_floating_point() else 0
            torch.testing.assert_close(actual, expected, rtol=rounding, atol=rounding / 10, equal_nan=True)
        for usage in USAGES:
            used = translate(model.SerializeToString(), inputs, usage).run_eagerly()
            for name, expected in module.outputs.items():
                torch.testing.assert_close(used[name].detach(), expected, equal_nan=True, msg=f"differs with {usage}")
    except Unsupported:
        return "unsupported"
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return "agrees"


warnings.simplefilter("ignore")
cases = sorted((Path(onnx.__file__).parent / "backend/test/data/node").iterdir())
print(json.dumps({"operators": sorted(TRANSLATORS), "cases": {folder.name: outcome(folder) for folder in cases}}))
