"""`infer`: types, requirements and refusals, with ONNX Runtime as the witness where it can be."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest

VERDICTS = Path(__file__).resolve().parent.parent / "verdicts"
HEADER = '<ir_version: 8, opset_import: ["" : 17]>\n'


def shapes(result, key="outputs"):
    return {value["name"]: value["shape"] for value in result[key]}


def runs(path, sizes):
    model = onnx.parser.parse_model(path.read_text())
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    feeds = {x.name: np.ones([sizes.get(d, d) for d in x.shape], np.float32) for x in session.get_inputs()}
    try:
        session.run(None, feeds)
    except Exception:
        return False
    return True


@pytest.mark.parametrize("name", ["position_table", "skip_connection", "equal_dimensions", "even_sequence"])
def test_the_example_runs_and_each_breaking_size_does_not(graftsmith, name):
    path = VERDICTS / "proved" / f"{name}.gs"
    result = graftsmith.json("infer", path)
    assert runs(path, result["example"])
    assert result["requires"]
    for requirement in result["requires"]:
        assert not runs(path, requirement["broken_by"]), requirement
        assert requirement["node"]


def test_dimensions_are_simplified_under_the_requirements(graftsmith):
    table = graftsmith.json("infer", VERDICTS / "proved/position_table.gs")
    assert shapes(table, "values")["positions"] == ["seq", 8]
    assert shapes(table) == {"y": ["batch", "seq", 8]}
    skip = shapes(graftsmith.json("infer", VERDICTS / "proved/skip_connection.gs"), "values")
    assert [skip[name][2] for name in ("half", "quarter", "up", "whole")] == ["H/2", "H/4", "H/2", "H"]


def test_a_requirement_on_two_dimensions_is_kept_as_it_is(graftsmith, write):
    body = "g (float[H, W] x) => (float[] y) <int64[2] s = {-1, 6}> { y = Reshape(x, s) }"
    path = write("m.gs", HEADER + body)
    (requirement,) = graftsmith.json("infer", path)["requires"]
    for h in range(1, 7):
        sizes = {"H": h, "W": 2}
        assert eval(requirement["condition"], dict(sizes)) == runs(path, sizes)


def test_dim_pins_a_size(graftsmith):
    path = VERDICTS / "proved/position_table.gs"
    result = graftsmith.json("infer", path, "--dim", "seq=7")
    assert (shapes(result), result["requires"]) == ({"y": ["batch", 7, 8]}, [])
    assert ":9:7: error: the graph is invalid at Add" in graftsmith("infer", path, "--dim", "seq=513", status=1).stderr


def test_an_unnamed_dimension_has_a_name_to_pin(graftsmith, write):
    path = write("m.gs", HEADER + "g (float[?, 2] x) => (float[] y) { y = Concat <axis = 0> (x, x) }")
    assert shapes(graftsmith.json("infer", path)) == {"y": ["2*x[0]", 2]}
    assert shapes(graftsmith.json("infer", path, "--dim", "x[0]=3")) == {"y": [6, 2]}


@pytest.mark.parametrize(
    ("dims", "message"),
    [
        (["sq=3"], "no input has a dimension 'sq'; the symbolic ones are: batch, seq"),
        (["seq"], "--dim needs NAME=SIZE"),
        (["seq=-1"], "--dim needs NAME=SIZE"),
        (["seq=99999999999"], "--dim needs NAME=SIZE"),
        (["seq=2", "seq=3"], "--dim gives 'seq' two sizes"),
    ],
)
def test_a_bad_dim_is_refused(graftsmith, dims, message):
    done = graftsmith("infer", VERDICTS / "proved/position_table.gs", *(f"--dim={d}" for d in dims), status=2)
    assert message in done.stderr


def test_every_output_is_listed_whatever_the_verdict(graftsmith):
    found = graftsmith.json("infer", VERDICTS / "undecided/data_dependent.gs", status=3)
    assert found["outputs"] == [{"name": "y", "dtype": "int64", "shape": [2, None]}]
    assert list(shapes(graftsmith.json("infer", VERDICTS / "refuted/no_size_works.gs", status=1))) == ["y", "z"]
    assert shapes(graftsmith.json("infer", VERDICTS / "refuted/wrong_declaration.gs", status=1)) == {"y": [3, 2]}


def test_a_long_graph(graftsmith, write):
    nodes = "\n".join(f"t{i + 1} = Add(t{i}, b)" for i in range(20000))
    path = write("m.gs", HEADER + f"g (float[N, 3] t0, float[N, B] b) => (float[] t20000) {{ {nodes} }}")
    result = graftsmith.json("infer", path)
    assert shapes(result) == {"t20000": ["N", 3]}
    assert [requirement["condition"] for requirement in result["requires"]] == ["B in [1, 3]"]


def test_invalid_reports_name_their_node(graftsmith, shared):
    folder = shared / "data/reports"
    for case in json.loads((folder / "cases.json").read_text()):
        if case["set"] == "invalid":
            (path,) = folder.rglob(f"{case['name']}.*")
            operator = case["kind"].split()[0]
            assert f"error: the graph is invalid at {operator}" in graftsmith("infer", path, status=1).stderr
