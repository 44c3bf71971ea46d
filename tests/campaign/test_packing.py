"""What a slow compiler can declare: many grafts in a test, and the usages of a compiled model."""

import json
from pathlib import Path

import onnx
import pytest

WORKER = Path(__file__).parents[1] / "workers/packing.py"
SEED = '<ir_version: 8, opset_import: ["" : 18]> seed (float[3, 4] x) => (float[3, 4] y) { h = Neg(x) y = Abs(h) }'
PATTERNS = """
pattern floored (float[M, N] x) => (y) triggers packing.Lower { f = Floor(x) y = Neg(f) }
pattern summed (float[A, B, C] x) => (y) triggers packing.Lower { y = Add(x, x) }
pattern opted_in (float[M] x) => (y) triggers packing.Extra config "extra" = "1" { y = Abs(x) }
"""


@pytest.fixture
def options(write):
    files = ["--corpus", write("seed.gs", SEED), "--patterns", write("patterns.gs", PATTERNS)]
    return ["--target", WORKER, *files, "--near-misses", 0]


def test_a_small_seed_takes_all_the_grafts_and_most_tests_keep_the_default_settings(graftsmith, options, tmp_path):
    graftsmith("gen", *options, "-n", 60, "--inputs-only", "-o", tmp_path / "batch")
    tests = [json.loads(line) for line in (tmp_path / "batch/manifest.jsonl").read_text().splitlines()]
    for test in tests:
        onnx.checker.check_model(tmp_path / "batch" / test["model"], full_check=True)
    assert {len(test["grafts"]) for test in tests} == {12}
    configs = [test.get("config", {}) for test in tests]
    assert 5 <= configs.count({"extra": "1"}) <= 25
    drawn = {entry for config in configs if config != {"extra": "1"} for entry in config.items()}
    assert drawn == {("training", "1"), ("layout", "rows"), ("layout", "columns")}


@pytest.mark.parametrize("search", ["random", "rl"])
def test_a_failure_is_split_off_and_names_the_usage_that_it_needs(graftsmith, options, tmp_path, search):
    report = graftsmith.json("run", *options, "--search", search, "-n", 60, "-o", tmp_path / "campaign", status=1)
    (finding,) = report["findings"]
    assert finding["bucket"] == "Lower: wrong values in Floor, with training=1"
    assert finding["title"].endswith(", with training=1")
    model = onnx.load(tmp_path / "campaign/findings/1/model.onnx")
    assert [node.op_type for node in model.graph.node] == ["Floor"]
