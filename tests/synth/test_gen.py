"""`gen`, checked with ONNX's checker and ONNX Runtime."""

import json
import subprocess
import sys

import numpy as np
import onnx
import pytest
import z3

from helpers.batches import checked, files, manifest, run, stored_inputs

RELU_CLIP = """
pattern relu_clip (float[S...] x, const float lo, const float hi) => (float[S...] y)
  triggers onnxruntime.FuseReluClip
{
  r = Relu(x)
  y = Clip(r, lo, hi)
}
"""
HEADER = '<ir_version: 8, opset_import: ["" : 17]>\n'
CHAIN = HEADER + "chain (float[N, 6] x) => (float[N, 6] y) { a = Neg(x) b = Tanh(a) y = Sin(b) }"


@pytest.fixture
def gen(graftsmith, write, tmp_path):
    def generate(*flags, patterns=RELU_CLIP, seed=CHAIN, count=12, status=0, folder="batch"):
        sources = ["--patterns", write("patterns.gs", patterns), "--corpus", write("seed.gs", seed)]
        return graftsmith("gen", "-n", count, "-o", tmp_path / folder, *sources, *flags, status=status)

    return generate


@pytest.fixture(scope="module")
def batch(graftsmith, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gen") / "batch"
    graftsmith("gen", "-n", 150, "-o", folder, "--debug")
    return folder


def test_built_in_batch_runs_and_has_every_strategy(batch):
    tests = [test for test, _, _ in checked(batch)]
    grafts = [graft for test in tests for graft in test["grafts"]]
    assert [test["id"] for test in tests] == [f"{index:06}" for index in range(150)]
    assert {graft["strategy"] for graft in grafts} == {"reuse", "adapt", "branch"}
    assert {graft.get("inside") for graft in grafts} == {None, "If", "Loop", "function"}
    assert max(len(test["grafts"]) for test in tests) > 1
    assert not any(graft["near_miss"] for graft in grafts)


def test_values_stay_within_the_proved_ranges(batch):
    compared = 0
    for test in manifest(batch):
        model = onnx.load(batch / test["model"])
        inferred = onnx.shape_inference.infer_shapes(model).graph.value_info
        model.graph.output.extend(v for v in inferred if v.type.tensor_type.elem_type in (1, 2, 3, 6, 7, 11))
        outputs = run(model, stored_inputs(batch, test))
        if not all(np.isfinite(value).all() for value in outputs.values() if value.dtype.kind == "f"):
            continue
        for proved in json.loads((batch / "debug" / test["id"] / "ranges.json").read_text()):
            value = outputs.get(proved["name"])
            if value is not None and value.size and None not in proved.values():
                slack = 0.01 * max(abs(proved["low"]), abs(proved["high"]), 0.01) * (value.dtype.kind == "f")
                assert proved["low"] - slack <= value.min() <= value.max() <= proved["high"] + slack, (test, proved)
                compared += 1
    assert compared > 1000


def test_debug_files_can_be_read_back(graftsmith, batch):
    for test in manifest(batch)[:10]:
        folder = batch / "debug" / test["id"]
        solver = z3.Solver()
        solver.from_string((folder / "1-query.smt2").read_text())
        assert solver.check() == z3.sat
        graftsmith("check", folder / "0-seed.gs", folder / "1-grafted.gs")


def test_near_misses_are_valid(graftsmith, tmp_path):
    graftsmith("gen", "-n", 60, "-o", tmp_path / "batch", "--near-misses", 1)
    misses = [graft["near_miss"] for test, _, _ in checked(tmp_path / "batch") for graft in test["grafts"]]
    assert all(misses)
    assert len({miss.split(":")[0] for miss in misses}) >= 6


def test_threads_and_shards_give_the_same_bytes(gen, tmp_path):
    gen("--threads", 1, "--near-misses", 0.3, count=41, folder="one")
    gen("--threads", 3, "--near-misses", 0.3, count=41, folder="three")
    assert files(tmp_path / "one") == files(tmp_path / "three")
    gen("--shard", "2/3", "--near-misses", 0.3, count=41, folder="shard")
    assert manifest(tmp_path / "shard") == manifest(tmp_path / "one")[1::3]
    whole = files(tmp_path / "one")
    assert all(whole[name] == data for name, data in files(tmp_path / "shard").items() if name.parent.name)
    gen("--seed", 7, "--near-misses", 0.3, count=41, folder="other")
    assert files(tmp_path / "other") != whole


def test_a_dimension_that_stays_symbolic_takes_any_size(gen, tmp_path):
    bias = "pattern bias (float[S...] x, const float[B...] b) => (float[S...] y) when rank(b) > 0 { y = Add(x, b) }"
    gen(patterns=bias, count=40)
    kept = 0
    for test, model, _ in checked(tmp_path / "batch"):
        if model.graph.input[0].type.tensor_type.shape.dim[0].dim_param == "N":
            kept += 1
            for size in (1, 11):
                feeds = stored_inputs(tmp_path / "batch", test) | {"x": np.ones((size, 6), np.float32)}
                rows = model.graph.output[0].type.tensor_type.shape.dim[0]
                assert run(model, feeds)["y"].shape == (size if rows.dim_param == "N" else rows.dim_value, 6)
    assert 0 < kept < 40


def test_indices_divisors_and_roots_get_safe_values(gen, tmp_path):
    seed = """risky (float[3, 4] table, int64[5] rows, int32[5, 4] a, int32[5, 4] b) => (y) {
      picked = Gather(table, rows) root = Sqrt(picked) q = Div(a, b) f = Cast <to = 1> (q) y = Add(root, f) }"""
    gen(seed=HEADER + seed, count=30)
    for test, _, outputs in checked(tmp_path / "batch"):
        assert all(np.isfinite(value).all() for value in outputs.values())
        assert stored_inputs(tmp_path / "batch", test)["b"].all()


def test_a_declared_range_is_met_by_what_the_graft_reads(gen, tmp_path):
    lookup = "pattern lookup (int64[S...] i in [0, V - 1], const float[V] table) => (y) { y = Gather(table, i) }"
    gen(patterns=lookup)
    for _, model, _ in checked(tmp_path / "batch"):
        assert "Clip" in onnx.printer.to_text(model)


def test_a_result_behind_an_argmax_is_exported(gen, tmp_path):
    gen(seed=HEADER + "vote (float[2, 6] x) => (y) { a = Neg(x) y = ArgMax <axis = 1> (a) }")
    for test, model, _ in checked(tmp_path / "batch"):
        result = test["grafts"][0]["nodes"][-1]
        outputs = {output.name for output in model.graph.output}
        assert any(node.input == [result] and node.output[0] in outputs for node in model.graph.node)


def test_a_seed_moves_to_the_opset_of_the_pattern(gen, tmp_path):
    gen(patterns="pattern old (float[S...] x) => (y) require opset == 8 { y = Abs(x) }")
    assert {model.opset_import[0].version for _, model, _ in checked(tmp_path / "batch")} == {8}


def test_initializers_listed_as_inputs_are_not_fed(gen, tmp_path):
    seed = """<ir_version: 3, opset_import: ["" : 8]>
      old (float[2] w = {1, 2}, float[3, 2] x) => (float[3, 2] y) { a = Mul(x, w) y = Neg(a) }"""
    gen(seed=seed)
    for _, model, _ in checked(tmp_path / "batch"):
        assert model.graph.input[0].name == "x"


def test_a_seed_that_is_decided_only_at_concrete_sizes(gen, tmp_path):
    gen(seed=HEADER + "squeezed (float[N, 1, 6] x) => (y) { a = Squeeze(x) y = Tanh(a) }")
    assert len(list(checked(tmp_path / "batch"))) == 12


def test_a_batch_can_be_a_corpus(graftsmith, gen, tmp_path):
    gen(count=6)
    graftsmith(
        "gen", "-n", 12, "-o", tmp_path / "next", "--corpus", tmp_path / "batch", "--patterns", tmp_path / "patterns.gs"
    )
    assert all(test["grafts"][0]["nodes"][0] != "g0_r" for test, _, _ in checked(tmp_path / "next"))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("(float[2] x) => (y) { a = Mystery(x) y = Neg(a) }", "Mystery"),
        ("(float[2] x) => (y) <float[2] w = ...> { a = Add(x, w) y = Neg(a) }", "'w' is missing"),
        ("(float[2] x) => (y) { r = RandomUniformLike(x) y = Add(r, x) }", "its values are random"),
        ("(float[2] x) => (y) { y = Neg(x) }", "no place for a graft"),
        ("(int32[2] x) => (y) { z = Sub(x, x) y = Div(x, z) }", "an integer divisor may be 0"),
    ],
)
def test_an_unusable_seed_is_left_out_with_its_cause(gen, tmp_path, body, cause):
    errors = gen(seed=HEADER + "bad " + body, status=2).stderr
    assert "seed.gs:2:" in errors
    assert "warning: seed 'bad' is left out" in errors
    assert cause in errors
    assert "no usable seed" in errors
    assert not (tmp_path / "batch").exists()


def test_a_pattern_without_an_instance_is_left_out(gen, tmp_path):
    never = "pattern never (float[M] x) => (y) require M < 0 { y = Neg(x) }\n"
    assert "patterns.gs:1:9: warning: pattern 'never' is left out" in gen(patterns=never + RELU_CLIP).stderr
    assert {graft["pattern"] for test in manifest(tmp_path / "batch") for graft in test["grafts"]} == {"relu_clip"}


def test_a_batch_is_replaced_whole(gen, tmp_path):
    gen("--debug", count=9)
    summary = json.loads(gen("--json", count=2).stdout)
    assert sorted(path.name for path in (tmp_path / "batch").glob("[!.]*")) == ["000000", "000001", "manifest.jsonl"]
    assert summary["tests"] == 2
    assert summary["grafts"] == sum(summary["strategies"].values())
    assert sum(summary["solver"].values()) > 0


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("000001/notes.txt", "mine", "notes.txt: error: this is no part of a batch"),
        ("manifest.jsonl", '{"name": "mine"}', "this is not a batch's manifest"),
        ("manifest.jsonl", '{"version": 99, "grafts": []}', "this batch has version 99"),
    ],
)
def test_other_files_are_never_replaced(gen, write, tmp_path, name, text, message):
    gen(count=2)
    write(f"batch/{name}", text)
    before = files(tmp_path / "batch")
    assert message in gen(status=2).stderr
    assert files(tmp_path / "batch") == before


def test_an_opset_that_the_target_lacks_is_refused(gen):
    assert "opset 27 is not among those" in gen("--opset", 27, status=2).stderr


def test_the_judge_accepts_foreign_seeds(graftsmith, shared, tmp_path):
    graftsmith("gen", "-n", 80, "-o", tmp_path / "batch", "--corpus", shared / "data/seeds")
    command = [sys.executable, shared / "judge.py", tmp_path / "batch"]
    figures = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert figures["valid"] == figures["predicted"] == figures["embedded"] == 1
    assert min(figures["informative"], figures["distinct"], figures["fired"]) >= 0.9
    assert figures["adapters_per_graft"] <= 1


def test_inputs_only_gives_the_same_models_without_outputs(gen, tmp_path):
    gen(folder="whole")
    gen("--inputs-only", folder="bare")
    whole, bare = (sorted((tmp_path / name).glob("*/model.onnx")) for name in ("whole", "bare"))
    assert [path.read_bytes() for path in whole] == [path.read_bytes() for path in bare]
    assert list((tmp_path / "whole").glob("*/test_data_set_1/output_0.pb"))
    assert {path.name for path in (tmp_path / "bare").glob("*/test_data_set_*")} == {"test_data_set_0"}
    assert not list((tmp_path / "bare").rglob("output_*.pb"))
