"""`mine`: from models and from a pytest suite to patterns."""

import re
import textwrap

import pytest

HEAD = '<ir_version: 8, opset_import: ["" : 17, "local" : 1]>\n'
RELU_CLIP = """
clipped (float[3, 5] x) => (float[3, 5] y) <float low = {-1}, float high = {0.5}> {
  a = Sin(x)
  b = Relu(a)
  c = Clip(b, low, high)
  y = Cos(c)
}"""


def patterns_in(path):
    return {text.split()[0]: text for text in path.read_text().split("\npattern ")[1:]}


def operators(pattern):
    return re.findall(r"^  [\w, ]+ = ([A-Z]\w+)", pattern.partition("} becomes")[0], re.MULTILINE)


@pytest.fixture
def mine(graftsmith, write, tmp_path):
    """Mines the models for one pass. Returns the report, the blocks and the subgraphs."""

    def run(name, *models):
        for number, model in enumerate(models):
            write(f"models/{number}.gs", HEAD + textwrap.dedent(model))
        out = tmp_path / "out"
        report = graftsmith.json("mine", tmp_path / "models", "--pass", name, "--instances", 4, "-o", out)
        return report, patterns_in(out / "blocks.gs"), patterns_in(out / "subgraphs.gs")

    return run


def test_a_block_is_cut_out_generalised_and_usable(graftsmith, mine, tmp_path):
    renamed = RELU_CLIP.replace("3, 5", "7").replace("Sin", "Tanh").replace("low", "bottom")
    report, blocks, subgraphs = mine("FuseReluClip", RELU_CLIP, renamed)
    assert list(blocks) == ["fuse_relu_clip"] and not subgraphs
    block = blocks["fuse_relu_clip"]
    assert operators(block) == ["Relu", "Clip"]
    assert "(T[S...] x, const T c in [" in block
    assert "triggers onnxruntime.FuseReluClip" in block and "when single_use(relu1)" in block
    assert report["blocks"] == {"count": 1, "firing_rate": 1.0, "mean_nodes": 2.0}
    assert report["subgraphs"] == {"count": 0, "firing_rate": None, "mean_nodes": None}
    assert report["models"][1]["problems"] == ["all that is changed in it was found in an earlier model"]
    assert "warning" not in graftsmith("check", tmp_path / "out").stderr
    assert graftsmith.json("gen", "--patterns", tmp_path / "out", "-n", 5, "-o", tmp_path / "batch")["tests"] == 5


def test_a_fold_is_learnt_as_arithmetic_and_proved(graftsmith, mine, tmp_path):
    _, blocks, _ = mine(
        "ConvMulFusion",
        """scaled (float[1, 2, 3, 3] x, const float[4, 2, 1, 1] w, const float[4, 1, 1] gain) => (float[1, 4, 3, 3] y) {
          c = Conv(x, w)  y = Mul(c, gain)
        }""",
    )
    assert re.search(r"becomes \(const k1 = w \* reshape\(w2, ", blocks["conv_mul_fusion"])
    assert graftsmith.json("check", tmp_path / "out")["patterns"][0]["values"] == "proved"


def test_the_rules_of_a_users_rewriter_are_learnt_then_proved_or_refuted(graftsmith, write, root, tmp_path):
    model = """all (float[2, 3] x, float[2, 3] z) => (float[2, 3] y) <float p = {2}, float q = {0.75}, float r = {6}> {
      a = Neg(x)  b = Abs(a)  c = Mul(b, p)  d = Mul(c, q)  e = Relu(d)  f = Clip(e, q, r)  g = Sub(f, z)  h = Neg(g)
      i = Div(h, z)  y = Mul(i, z)
    }"""
    options = "--target", "careless_rewriter:optimise", "--instances", 3, "-o", tmp_path / "out"
    graftsmith("mine", write("m.gs", HEAD + model), *options, cwd=root / "tests/workers")
    entries = graftsmith.json("check", tmp_path / "out", status=1)["patterns"]
    assert {entry["name"]: (entry["values"], entry["guards"][:1]) for entry in entries} == {
        "neg_abs": ("proved", []),
        "mul_mul": ("proved", []),
        "relu_clip": ("refuted", ["low(c) >= 0"]),  # although the model's own bound is positive
        "sub_neg": ("refuted", []),
        "div_mul": ("refuted", ["is_float(T)"]),
    }


def test_what_the_pass_looks_at_stays_and_its_opsets_are_learnt(mine):
    _, blocks, _ = mine(
        "GeluFusionL2",
        """gelu (float[2, 6] x) => (float[2, 6] y) <float r = {1.4142135}, float one = {1}, float half = {0.5}> {
          a = Div(x, r)  b = Erf(a)  c = Add(b, one)  d = Mul(x, c)  y = Mul(d, half)
        }""",
    )
    block = blocks["gelu_fusion_l2"]
    assert "c = 1.4142135" in block and "c3 = 0.5" in block
    assert "when opset <= 19" in block


def test_an_opt_in_pass_gets_its_own_setting_alone(mine):
    _, blocks, _ = mine(
        "CastChainElimination",
        "casts (float[4] x) => (int64[4] y) { a = Cast <to = 11> (x)  b = Cast <to = 6> (a)  y = Cast <to = 7> (b) }",
    )
    settings = re.findall("config .*", blocks["cast_chain_elimination"])
    assert settings == ['config "optimization.enable_cast_chain_elimination" = "1"']


def test_a_needed_producer_and_consumer_stay_as_stand_ins_and_as_themselves(mine):
    _, blocks, subgraphs = mine(
        "NoopElimination",
        "noop (float[4] x) => (float[4] y) <float zero = {0}> { a = Sin(x)  b = Add(a, zero)  y = Cos(b) }",
    )
    assert operators(blocks["noop_elimination"]) == ["Neg", "Add"]
    assert "single_use(y)" in blocks["noop_elimination"]
    assert operators(subgraphs["noop_elimination_in_context"]) == ["Sin", "Add", "Cos"]


@pytest.mark.parametrize(
    ("wrapper", "model"),
    [
        (
            "If",
            """arms (float[3] x, bool go) => (float[3] y) <float low = {-1}, float high = {0.5}> {
              y = If (go) <then_branch = yes () => (float[3] p) { p = Sin(x) },
                           else_branch = no () => (float[3] q) { a = Relu(x)  q = Clip(a, low, high) }>
            }""",
        ),
        (
            "local.clipped",
            """calls (float[3] x) => (float[3] y) <float low = {-1}, float high = {0.5}> {
              y = local.clipped(x, low, high)
            }
            <domain: "local", opset_import: ["" : 17]>
            clipped (v, l, h) => (r) { a = Relu(v)  r = Clip(a, l, h) }""",
        ),
    ],
)
def test_control_flow_and_functions_give_a_subgraph_and_the_block_inside(mine, wrapper, model):
    _, blocks, subgraphs = mine("FuseReluClip", model)
    assert [operators(block) for block in blocks.values()] == [["Relu", "Clip"]]
    assert f"= {wrapper}" in subgraphs["fuse_relu_clip_in_context"]


def test_a_loop_keeps_the_sizes_that_the_pass_needs_inside_it(graftsmith, root, tmp_path):
    graftsmith("mine", root / "corpus/rnn_loop.gs", "--pass", "MatMulAddFusion", "-o", tmp_path)
    assert "= Loop" in patterns_in(tmp_path / "subgraphs.gs")["mat_mul_add_fusion_in_context"]


def test_a_long_model_gives_each_form_once_at_a_cost_that_does_not_grow(mine):
    def chain(layers):
        inputs = "".join(f", const float[8, 8] w{i}" for i in range(layers))
        body = "".join(
            f"g{i} = Gemm(t{i}, w{i})  t{i + 1} = {'Tanh' if i == layers - 3 else 'Relu'}(g{i})\n"
            for i in range(layers)
        )
        return f"chain (float[N, 8] t0{inputs}) => (float[N, 8] t{layers}) {{ {body} }}"

    short, _, _ = mine("GemmActivationFusion", chain(40))
    long, blocks, _ = mine("GemmActivationFusion", chain(400))
    assert [operators(block) for block in blocks.values()] == [["Gemm", "Relu"], ["Gemm", "Tanh"]]
    assert long["compilations"] < 1.2 * short["compilations"]


def test_it_says_why_a_model_gave_nothing(mine):
    report, blocks, _ = mine(
        "FuseReluClip",
        "plain (float[2] x) => (float[2] y) { y = Sin(x) }",
        "wrong (float[2] x, float[3] z) => (float[2] y) { y = Add(x, z) }",
        "unknown (float[2] x) => (float[2] y) { y = local.Mystery(x) }",
        "broken (float[2] x) => {",
    )
    problems = [model["problems"] for model in report["models"]]
    assert not blocks and [len(found) for found in problems] == [1, 1, 1, 1]
    assert problems[0][0] == "none of the chosen passes changes it"
    assert problems[1][0].startswith("it is not valid: Add that makes 'y'")
    assert problems[2][0].startswith("onnxruntime does not compile it:")
    assert problems[3][0].startswith("it cannot be read: line 2, column 24:")


def test_a_pytest_suite_is_recorded_with_its_settings(graftsmith, write, tmp_path):
    suite = write(
        "suite/test_compiler.py",
        f"""
import onnx.parser, pytest
from onnxruntime import InferenceSession, SessionOptions

MODEL = onnx.parser.parse_model({HEAD + RELU_CLIP!r}).SerializeToString()

def test_from_a_file(tmp_path):
    (tmp_path / "m.onnx").write_bytes(MODEL)
    options = SessionOptions()
    options.add_session_config_entry("session.disable_prepacking", "1")
    InferenceSession(tmp_path / "m.onnx", options)
    InferenceSession(MODEL, sess_options=options)
    assert False, "a failing test is recorded too"

def test_missing_file():
    with pytest.raises(Exception, match="NO_SUCHFILE"):
        InferenceSession("missing.onnx")
""",
    )
    out = tmp_path / "out"
    tests = [suite, write("test_broken.py", "import a_module_that_is_missing")]
    done = graftsmith("mine", *tests, "--pytest-arg=-q", "--pass", "FuseReluClip", "-o", out, cwd=suite.parent)
    assert "1 failed, 1 passed, 1 error" in done.stderr
    assert done.stdout.endswith("patterns for 1 pass, from 1 model\n")
    (recorded,) = (out / "recorded").iterdir()
    assert recorded.name.startswith("test_from_a_file-")
    assert '"session.disable_prepacking": "1"' in (recorded / "config.json").read_text()
    assert "config" not in patterns_in(out / "blocks.gs")["fuse_relu_clip"]


def test_mining_again_replaces_its_own_files_unless_they_were_edited(graftsmith, write, tmp_path):
    command = "mine", write("m.gs", HEAD + RELU_CLIP), "--pass", "ConvBNFusion", "-o", tmp_path / "out"
    graftsmith(*command)
    graftsmith(*command)
    edited = write("out/subgraphs.gs", (tmp_path / "out/subgraphs.gs").read_text() + "# my note\n")
    assert str(edited) in graftsmith(*command, status=2).stderr
    assert edited.read_text().endswith("# my note\n")


def test_mistakes_are_refused_and_lose_nothing(graftsmith, write, tmp_path):
    model, own = write("m.gs", HEAD + RELU_CLIP), write("out/blocks.gs", "# mine\n")
    error = graftsmith("mine", model, "-o", own.parent, status=2).stderr
    assert f"{own}: error: this file was edited, or this command did not write it" in error
    assert own.read_text() == "# mine\n"
    error = graftsmith("mine", model, "--pass", "FuseReluClap", "-o", tmp_path / "new", status=2).stderr
    assert "onnxruntime has no pass 'FuseReluClap'; did you mean 'FuseReluClip'?" in error
    assert "there is no model in" in graftsmith("mine", tmp_path / "new", "-o", tmp_path / "new", status=2).stderr
    error = graftsmith("mine", "--pytest", "nowhere", "-o", tmp_path / "new", status=2, cwd=tmp_path).stderr
    assert "pytest could not run the tests (exit status 4)" in error
