"""Seeded random graphs, made without the rules: verdicts agree with real runs, and with unbounded integers."""

import math
import random
import re

import numpy as np
import onnx

from helpers.batches import manifest, run
from helpers.models import HEADER, meaning

VALID = """g (float[2, 3, 6, 6] x, float[4, 3, 3, 3] w, float[4, 1, 1] b, float[4, 5] m, float[2, 4, 5] z) => (y)
<int64[3] target = {2, 4, -1}, int64[2] picks = {0, 3}, int64[1] axes = {1}>
{
  c = Conv <strides = [1, 1]> (x, w)
  s = Add(c, b)
  p = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (s)
  r = Reshape(p, target)
  t = Transpose <perm = [0, 2, 1]> (r)
  h = MatMul(t, m)
  j = Concat <axis = 2> (h, z)
  k = Gather <axis = 1> (j, picks)
  y = ReduceSum(k, axes)
}"""


def mutant(draw):
    """Changes one or two of the dimensions, attributes and constants. The lengths of constants stay."""
    parts = re.split(r"(?<![\w-])(-?\d+)(?!\] \w+ = )", VALID)
    for position in draw.sample(range(1, len(parts), 2), draw.choice([1, 2])):
        parts[position] = str(draw.randint(1, 5))
    return HEADER + "".join(parts)


def real_shape(text):
    """None if ONNX's inference or ONNX Runtime refuses the model."""
    model = onnx.parser.parse_model(text)
    sizes = {x.name: [dim.dim_value for dim in x.type.tensor_type.shape.dim] for x in model.graph.input}
    try:
        model = onnx.shape_inference.infer_shapes(model, strict_mode=True)
        return list(run(model, {name: np.ones(size, np.float32) for name, size in sizes.items()})["y"].shape)
    except Exception:
        return None


def test_a_proved_mutant_runs_and_a_refuted_one_does_not(graftsmith, write):
    draw, verdicts = random.Random(1), []
    for _ in range(80):
        text = mutant(draw)
        result = graftsmith.json("infer", write("mutant.gs", text), status=(0, 1))
        assert (result["outputs"][0]["shape"] if result["verdict"] == "proved" else None) == real_shape(text), text
        verdicts.append(result["verdict"])
    assert min(map(verdicts.count, ("proved", "refuted"))) >= 10


# Nodes, and the shape that they give for x of shape [a, b] and constants that hold c.
GROWTHS = {
    "y = Concat <axis = 0> (x, x, x)": lambda a, b, c: [3 * a, b],
    "y = Flatten <axis = 0> (x)": lambda a, b, c: [1, a * b],
    "y = Reshape(x, rest)": lambda a, b, c: [a * b],
    "y = Tile(x, pair)": lambda a, b, c: [a * c, b * c],
    "y = Pad(x, pads)": lambda a, b, c: [a + 2 * c, b],
    "n = Size(x) v = Unsqueeze(n, rest) y = ConstantOfShape(v)": lambda a, b, c: [a * b],
    "s = Shape(x) v = Mul(s, pair) y = ConstantOfShape(v)": lambda a, b, c: [a * c, b * c],
}


def test_a_dimension_is_exact_or_not_proved(graftsmith, write):
    draw, outcomes = random.Random(1), set()
    for body, exact in [*GROWTHS.items()] * 8:
        a, b, c = draw.choices([1, 3, 2**20, 2**31 - 1, 2**32, 2**32 + 1, 2**62, 2**63 - 1], k=3)
        constants = f"int64[1] rest = {{-1}}, int64[2] pair = {{{c}, {c}}}, int64[4] pads = {{{c}, 0, {c}, 0}}"
        text = HEADER + f"g (float[{a}, {b}] x) => (y) <{constants}> {{ {body} }}"
        result = graftsmith.json("infer", write("large.gs", text), status=(0, 1, 3))
        shape = exact(a, b, c)
        if result["verdict"] == "proved":
            assert result["outputs"][0]["shape"] == shape, text
        else:
            assert max(math.prod(shape), a * b) >= 2**63, text
        outcomes.add((result["verdict"] == "proved", max(shape) >= 2**63))
    assert outcomes >= {(True, False), (False, True)}


def test_generated_models_survive_text(graftsmith, tmp_path):
    graftsmith("gen", "-n", 60, "--near-misses", 0.7, "--seed", 9, "-o", tmp_path / "batch")
    for test in manifest(tmp_path / "batch"):
        graftsmith("convert", tmp_path / "batch" / test["model"], "-o", tmp_path / "model.gs")
        graftsmith("convert", tmp_path / "model.gs", "-o", tmp_path / "model.onnx")
        assert meaning(onnx.load(tmp_path / "model.onnx")) == meaning(onnx.load(tmp_path / "batch" / test["model"]))
