"""Models that run, but whose result nobody defines, are no use as tests: `gen` must refuse them as seeds."""

import pytest

HEAD = '<ir_version: 8, opset_import: ["" : 17]>\n'
LOOP = """g (float[%s] x) => (float[] y) <int64 n = {2}, bool go = {1}> {
  t = Tanh(x)
  y = Loop(n, go, t) <body = b (int64 i, bool c, float[2, 8] s) => (bool d, float[] r) { d = Identity(c)  r = Neg(s) }>
}"""
RESIZE = """g (float[2, 3] x) => (float[] y) <%s, float[2] s = {1, 2}> { t = Tanh(x)  y = Resize(t, roi, s) }"""
QUANTIZE = """g (float[2, 3] x) => (uint8[] y) <float s = {%s}> { t = Tanh(x)  y = QuantizeLinear(t, s) }"""
ZERO_POINT = """g (float[2, 3] x) => (uint8[] y) <float s = {0.5}, %s z = {3}> { t = Tanh(x)
  y = QuantizeLinear(t, s, z) }"""
IF = """g (float[2, 3] x) => (float[] y) <bool c = {1}> {
  s = Sigmoid(x)
  t = Tanh(s)
  y = If(c) <then_branch = p () => (float[] a) { a = Neg(t) }, else_branch = q () => (float[] b) { b = %s(t) }>
}"""


@pytest.mark.parametrize(
    ("model", "good", "bad", "reason"),
    [
        (LOOP, "2, 8", "8", "'s' is declared float[2, 8] but is float[8]"),
        (RESIZE, "float[4] roi = {0, 0, 1, 1}", "float[1] roi = {0}", "two items for each axis"),
        (QUANTIZE, "0.5", "0", "a scale of 0"),
        (ZERO_POINT, "uint8", "uint8[1]", "must have one shape"),
        (IF, "Abs", "Transpose", "the branch that is not taken"),
    ],
)
def test_gen_refuses_the_seed(graftsmith, write, root, tmp_path, model, good, bad, reason):
    gen = ["gen", "-n", 2, "--patterns", root / "examples/relu_clip.gs", "--corpus"]
    graftsmith(*gen, write("good.gs", HEAD + model % good), "-o", tmp_path / "good")
    assert reason in graftsmith(*gen, write("bad.gs", HEAD + model % bad), "-o", tmp_path / "bad", status=(1, 2)).stderr
