"""What a reduced finding says, on ONNX Runtime's real bugs, and what `reduce` leaves alone."""

import json

import onnx
import pytest

HEADER = '<ir_version: 8, opset_import: ["" : 17]>\n'
INTEGER_DIVISION = """g (int32[3] a in [2, 9], int32[3] b in [20, 90]) => (int32[3] y) <int32 one = {1}>
{ q = Div(one, a) y = Mul(q, b) }"""


@pytest.mark.parametrize(
    ("bug", "title"),
    [
        ("relu_clip_bound", "FuseReluClip gives wrong values when Relu feeds Clip's max"),
        ("relu_clip_int32", "FuseReluClip fails on a valid model when the dtype is int32"),
        ("layer_norm_exponent", "LayerNormFusionL1 gives wrong values when Pow's second input is 4"),
        ("layer_norm_keepdims", "LayerNormFusionL2 gives a wrong shape when ReduceMean's keepdims is 0"),
        ("clip_quant_negative_scale", "ClipQuantRewrite gives wrong values when QuantizeLinear's y_scale is negative"),
    ],
)
def test_a_title_says_pass_effect_and_condition(graftsmith, root, tmp_path, bug, title):
    model = root / f"bugs/onnxruntime/{bug}.onnxtxt"
    assert graftsmith.json("reduce", model, "-o", tmp_path, status=1)["title"] == title
    assert (tmp_path / "report.md").read_text().startswith(f"# {title}\n")
    assert (tmp_path / "passing.onnx").read_bytes() != (tmp_path / "model.onnx").read_bytes()


def test_a_finding_has_the_differing_element_and_the_optimised_graph(graftsmith, write, tmp_path):
    folder = tmp_path / "finding"
    graftsmith("reduce", write("m.gs", HEADER + INTEGER_DIVISION), "-o", folder, status=1)
    difference = json.loads((folder / "finding.json").read_text())["difference"]
    values = {
        tensor.name: onnx.numpy_helper.to_array(tensor).item()
        for tensor in [
            *map(onnx.load_tensor, (folder / "test_data_set_0").glob("input_*.pb")),
            *onnx.load(folder / "model.onnx").graph.initializer,
        ]
    }
    assert (difference["output"], difference["expected"], difference["actual"]) == ("y", 0, values["b"] // values["a"])
    assert [node.op_type for node in onnx.load(folder / "optimised.onnx").graph.node] == ["Div"]
    passing = graftsmith.json("replay", folder / "passing.onnx")
    assert (passing["verdict"], passing["fired"]) == ("ok", ["DivMulFusion"])


IDLE_TRANSPOSE = "<float[1, 1] w = {0.5}> { t = Transpose <perm = [0, 1]> (x) p = Gemm(t, w)"


@pytest.mark.parametrize(
    "graph",
    [
        f"g (float[2, 1] x) => (p) {IDLE_TRANSPOSE} }}",
        f"g (float[2, 1] x) => (y, n) {IDLE_TRANSPOSE} y = Concat <axis = 1> (p, x) n = Identity(w) }}",
        f"g (float[2, 1] x) => (y, s) {IDLE_TRANSPOSE} s = Shape(p) y = Identity(p) }}",
    ],
    ids=["the kernel complains", "a later node complains", "another pass prepares it"],
)
def test_one_bug_has_one_bucket_however_it_shows(graftsmith, write, tmp_path, graph):
    result = graftsmith.json("reduce", write("m.gs", HEADER + graph), "-o", tmp_path / "finding", status=1)
    assert (result["bucket"], result["nodes"]) == ("GemmTransposeFusion: fails given Transpose's perm", 2)


def test_an_index_that_a_lossy_pass_spoils_on_special_values_is_no_finding(graftsmith, write):
    graph = """<ir_version: 11, opset_import: ["" : 23]>
    g (float[3, 1, 3] x) => (float[3, 1, 3] y) <float step = {0.022}, int8 zero = {94}, float[1] table = {1}>
    { q = QuantizeLinear(x, step, zero) d = DequantizeLinear(q, step, zero) s = Softsign(d) i = Cast <to = 7> (s)
      y = Gather(table, i) }"""
    result = graftsmith.json("replay", write("m.gs", graph), "--config", "session.enable_quant_qdq_cleanup=1")
    assert result["verdict"] == "ok" and "QDQFinalCleanupTransformer" in result["fired"]


def test_a_wrong_kernel_is_blamed_on_its_operator(graftsmith, write, tmp_path):
    model = write("m.gs", HEADER + "g (float[4] x) => (float[4] y) <float s = {0.25}> { n = Neg(x) y = PRelu(n, s) }")
    folder = tmp_path / "finding"
    result = graftsmith.json("reduce", model, "-o", folder, status=1)
    assert result["title"] == "The PRelu kernel gives NaN when its first input is infinite or NaN"
    assert (result["operator"], result["passes"], result["nodes"]) == ("PRelu", [], 1)
    assert (result["difference"]["expected"].lstrip("-"), result["difference"]["actual"]) == ("inf", "nan")
    assert "The nearest inputs that pass" in (folder / "report.md").read_text()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("model", "output"), [("model.onnx", "."), ("other.onnx", "."), ("model.onnx", "model.onnx")])
def test_reduce_replaces_neither_its_input_nor_a_report_of_the_users(graftsmith, write, tmp_path, model, output):
    project = write("project/report.md", "my own report").parent
    graftsmith("convert", write("m.gs", HEADER + INTEGER_DIVISION), "-o", project / model)
    before = contents(project)
    graftsmith("reduce", project / model, "-o", project / output, status=2)
    assert contents(project) == before


def test_reducing_into_an_earlier_finding_leaves_notes_and_nothing_stale(graftsmith, write, tmp_path):
    folder = tmp_path / "finding"
    first = "g (float[2] a, float m) => (float[2] y) <float low = {-9.0}> { r = Relu(m) y = Clip(a, low, r) }"
    graftsmith("reduce", write("first.gs", HEADER + first), "-o", folder, status=1)
    (folder / "notes.txt").write_text("mine")
    second = "g (int32[2] x) => (int32[2] y) <int32 low = {1}> { r = Relu(x) y = Clip(r, low) }"
    graftsmith("reduce", write("second.gs", HEADER + second), "-o", folder, status=1)
    graftsmith("reduce", tmp_path / "second.gs", "-o", tmp_path / "fresh", status=1)
    names = [{path.relative_to(place) for path in contents(place)} for place in (folder, tmp_path / "fresh")]
    assert [str(name) for name in names[0] - names[1]] == ["notes.txt"]

    (folder / "report.md").write_text("edited")
    before = contents(folder)
    assert "report.md" in graftsmith("reduce", tmp_path / "first.gs", "-o", folder, status=2).stderr
    assert contents(folder) == before


def test_a_default_and_its_input_shrink_together(graftsmith, write, tmp_path):
    write(
        "fold.py",
        "def fold(model):\n"
        "    for constant in model.graph.initializer:\n"
        "        for node in model.graph.node:\n"
        "            node.input[:] = [name + '_' if name == constant.name else name for name in node.input]\n"
        "        constant.name += '_'\n"
        "    return model\n",
    )
    model = write(
        "m.gs", HEADER + "g (float[3] x, float[3] d) => (float[3] y) <float[3] d = {1, 2, 3}> { y = Add(x, d) }"
    )
    folder = tmp_path / "finding"
    graftsmith("reduce", model, "--target", f"{tmp_path}/fold.py:fold", "-o", folder, status=1)
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    assert graftsmith.json("replay", folder, "--target", f"{tmp_path}/fold.py:fold", status=1)["verdict"] == "mismatch"
