"""Soundness on random programs that agree on a few tame inputs. ONNX Runtime judges each verdict on many others.

LOOKALIKES sets how many programs of each family are drawn.
"""

import itertools
import os
import random
from collections import Counter

import numpy as np
import onnx.parser
import onnxruntime
import pytest

from helpers.pairs import are_parted, model_text, stored_inputs

PROGRAMS = int(os.environ.get("LOOKALIKES", 150))
COMPARISONS = [f"Where({op}(#, #), #, #)" for op in ("Less", "Equal", "GreaterOrEqual")]
ARITHMETIC = ["Add(#, #)", "Sub(#, #)", "Mul(#, #)", "Max(#, #)", "Min(#, #)", "Neg(#)", "Abs(#)", "Sign(#)"]
EDGES = [sign * 2**bits + step for sign in (1, -1) for bits in (3, 7, 8, 15, 16, 30) for step in (-1, 0, 1)]


def grid(values, dtype):
    a, b = np.meshgrid(np.array(values, dtype), np.array(values, dtype))
    return {"a": a.ravel(), "b": b.ravel()}


def matrices(rows, columns):
    draw = np.random.default_rng(rows * 10 + columns)
    return {name: draw.integers(-9, 10, (rows, columns)).astype(np.float32) for name in "ab"}


# Each has the inputs, the dtype, the constants, the operators, the leaves, a tame sample and the judging ones.
FAMILIES = {
    "integers": (
        "int32[N] a, int32[N] b",
        "int32",
        "<int32 c0 = {0}, int32 c1 = {1}, int32 c2 = {2}, int32 c3 = {3}, int32 c8 = {8}, int32 m = {-2}>",
        [
            *(*ARITHMETIC, *COMPARISONS, "Div(#, c2)", "Div(#, c3)", "Div(#, m)", "Mod(#, c8)", "Mod<fmod=1>(#, c3)"),
            *("BitwiseAnd(#, #)", "BitwiseXor(#, #)", "BitwiseNot(#)", "Cast<to=6>(Cast<to=3>(#))"),
        ],
        ["a", "a", "b", "c0", "c1", "c2", "c8"],
        grid([1, 2, 5], np.int32),
        [grid([*range(-5, 6), *EDGES, 2**31 - 1, -(2**31)], np.int32)],
    ),
    "reals": (
        "float[N] a, float[N] b",
        "float",
        "<float c0 = {0}, float c1 = {1}, float c2 = {2}, float h = {0.5}, float m = {-1}>",
        [
            *(*ARITHMETIC, *COMPARISONS, "Div(#, c2)", "Relu(#)", "Floor(#)", "Ceil(#)", "Round(#)", "Clip(#, m, c2)"),
            *("Sqrt(Abs(#))", "Pow(#, c2)", "LeakyRelu<alpha=0.25>(#)", "Cast<to=1>(Cast<to=6>(#))"),
        ],
        ["a", "a", "b", "c0", "c1", "c2", "h"],
        grid([0.25, 1, 4], np.float32),
        [grid([value / 4 for value in range(-18, 19)], np.float32)],
    ),
    "layouts": (
        "float[N,M] a, float[N,M] b",
        "float",
        "<int64[1] z = {0}, int64[1] o = {1}, int64[1] t = {2}, int64[1] m = {-1}, int64[1] e = {99},"
        " int64[1] f = {-99}, int64[2] r = {-1, 1}, int64[2] w = {1, -1}, int64[4] p = {1, 0, 0, 0}>",
        [
            *(
                "Transpose(#)",
                "Reshape(#, r)",
                "Reshape(#, w)",
                "Reshape(#, Shape(a))",
                "Slice(#, z, t, z)",
                "Pad(#, p)",
            ),
            *("Slice(#, z, t, o)", "Slice(#, m, f, z, m)", "Slice(#, z, e, o, t)", "Slice(#, m, e, z)", "Trilu(#)"),
            *("Concat<axis=0>(#, #)", "Concat<axis=1>(#, #)", "ReduceSum(#, z)", "ReduceSum(#, o)", "ReduceMax(#, z)"),
            *("ReduceMax(#, o)", "Gather(#, z)", "Gather(#, o)", "MatMul(#, #)", "Add(#, #)", "Relu(#)"),
        ],
        ["a", "a", "b"],
        matrices(2, 2),
        [matrices(*size) for size in itertools.product((1, 2, 3, 5), repeat=2)],
    ),
}


def expression(draw, operators, leaves, depth):
    if depth == 0:
        return draw.choice(leaves)
    text = draw.choice(operators)
    for _ in range(text.count("#")):
        text = text.replace("#", expression(draw, operators, leaves, draw.randrange(depth)), 1)
    return text


def nodes_of(text):
    """A nested expression as one node a line."""
    lines = []
    while "(" in text:
        end = text.index(")")
        opening = text.rindex("(", 0, end)
        start = max(text.rfind(mark, 0, opening) for mark in "( ") + 1
        lines.append(f"v{len(lines)} = {text[start : end + 1]}")
        text = f"{text[:start]}v{len(lines) - 1}{text[end + 1 :]}"
    return "\n".join([*lines, f"y = Identity({text})"])


def results(text, samples):
    """The output for each sample, or None where the model fails."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    session = onnxruntime.InferenceSession(onnx.parser.parse_model(text).SerializeToString(), options)
    for sample in samples:
        try:
            yield session.run(None, sample)[0]
        except Exception:
            yield None


def lookalikes(family):
    inputs, dtype, constants, operators, leaves, tame, _ = FAMILIES[family]
    draw, latest = random.Random(family), {}
    for program in dict.fromkeys(expression(draw, operators, leaves, draw.randint(1, 5)) for _ in range(PROGRAMS)):
        text = model_text(inputs, dtype, nodes_of(program), constants)
        try:
            (value,) = results(text, [tame])
        except onnxruntime.capi.onnxruntime_pybind11_state.Fail:
            continue
        if value is not None and len(np.unique(value)) > 1:
            key = value.shape, (value + 0).tobytes()
            if key in latest:
                yield latest[key], text
            latest[key] = text


@pytest.mark.parametrize("family", FAMILIES)
def test_no_verdict_is_wrong(graftsmith, write, tmp_path, family):
    verdicts, samples = Counter(), FAMILIES[family][-1]
    for texts in lookalikes(family):
        paths = write("before.onnxtxt", texts[0]), write("after.onnxtxt", texts[1])
        result = graftsmith.json("equiv", *paths, "-o", tmp_path / "out", status=(0, 1, 3))
        verdicts[result["verdict"]] += 1
        if result["verdict"] == "proved":
            for first, second in zip(*(results(text, samples) for text in texts), strict=True):
                if first is not None:
                    assert second is not None and first.shape == second.shape, texts
                    assert np.allclose(first, second, rtol=1e-5 * (first.dtype.kind == "f"), atol=1e-5), texts
        elif result["verdict"] == "undecided":
            print(result["reason"], *(text[text.index("{\n") :] for text in texts))
        elif result["counterexample"]["kind"] == "fails":
            first, second = (next(results(text, [stored_inputs(tmp_path / "out")])) for text in texts)
            assert first is not None and (second is None or (np.isfinite(first) & ~np.isfinite(second)).any()), texts
        else:
            assert are_parted(*paths, stored_inputs(tmp_path / "out")), texts
    print(verdicts)
    assert verdicts["proved"] and verdicts["refuted"] and verdicts["undecided"] <= verdicts.total() / 10
