"""The built-in formulas against the outputs that ONNX's node tests expect."""

import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from helpers.cases import write_case

DATA = Path(onnx.__file__).parent / "backend/test/data"
# Its expected output is written down with four decimals.
ROUNDED = "test_averagepool_2d_ceil_last_window_starts_on_pad"


def case_of(record):
    return Path(record["folder"]).parent


def disagrees(record):
    # An expanded case stores what the operator gives, which may round otherwise than its body.
    name = case_of(record).name
    beyond = "far" if name == ROUNDED or "expanded" in name else "outside"
    return record.get(beyond) or record.get("invalid") or "mistake" in record.get("reason", "")


def confirmed_operators(records):
    """Those that some case of one node confirms, with narrow bounds on every element."""
    cases = {case_of(r) for r in records if r.get("elements") and not r["outside"] and not r["vague"]}
    graphs = (onnx.load(case / "model.onnx").graph for case in cases if "expanded" not in case.name)
    return {graph.node[0].op_type for graph in graphs if len(graph.node) == 1}


@pytest.fixture(scope="module")
def records(judge):
    return judge(
        *(case for suite in ("node", "simple", "pytorch-converted") for case in sorted((DATA / suite).iterdir()))
    )


def test_no_node_test_disagrees(records):
    assert list(filter(disagrees, records)) == []
    assert sum("elements" in record for record in records) >= 1900


def test_the_node_tests_confirm_most_operators(records):
    assert len(confirmed_operators(records)) >= 150


def test_no_case_of_the_newest_onnx_disagrees(judge, newest_onnx, root, tmp_path):
    script = root / "tests/verify/newest_node_cases.py"
    subprocess.run([newest_onnx, script, "0", tmp_path], check=True)
    records = judge(*sorted(tmp_path.iterdir()))
    assert list(filter(disagrees, records)) == []
    assert confirmed_operators(records) >= {
        *("BitShift", "Expm1", "GeGLU", "Gemm", "GroupedMatMul", "Log1p", "LogCumSumExp", "Mod"),
        *("MeanVarianceNormalization", "ScatterElements", "ScatterND", "SpaceToDepth", "SwiGLU"),
    }


# The judge reads only tensors, so these end in one. ONNX's reference gives it.
CONTAINERS = {
    "at": "s = SequenceConstruct(a, b, a) y = SequenceAt(s, minus_two)",
    "insert": "s = SequenceConstruct(a, a) t = SequenceInsert(s, b, one) y = ConcatFromSequence <axis = 0> (t)",
    "erase": "s = SequenceConstruct(a, b, a, b) t = SequenceErase(s, one) y = ConcatFromSequence <axis = -2> (t)",
    "stack": "s = SequenceConstruct(b, b) y = ConcatFromSequence <axis = 1, new_axis = 1> (s)",
    "chunks": "s = SplitToSequence <axis = 1> (b, three) y = SequenceAt(s, one)",
    "slices": "s = SplitToSequence <axis = 1, keepdims = 0> (b) y = ConcatFromSequence <axis = 0> (s)",
    "length": "e = SequenceEmpty() s = SequenceInsert(e, a) t = Identity(s) y = SequenceLength(t)",
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_sequences_agree_with_the_reference(judge, tmp_path, name):
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 18]> g (float[2, 5] a, float[3, 5] b) => (y)'
        f"<int64 one = {{1}}, int64 three = {{3}}, int64 minus_two = {{-2}}> {{ {CONTAINERS[name]} }}"
    )
    inputs = np.split(np.arange(25, dtype=np.float32).reshape(5, 5), [2])
    (expected,) = map(np.asarray, ReferenceEvaluator(model).run(None, dict(zip("ab", inputs, strict=True))))
    model.graph.output[0].CopyFrom(
        helper.make_tensor_value_info("y", numpy_helper.from_array(expected).data_type, None)
    )
    (record,) = judge(write_case(tmp_path / name, model, (inputs, [expected])))
    assert (record.get("elements"), record.get("outside"), record.get("vague")) == (expected.size, 0, 0), record


def declarations(root, word):
    """The operators and the text of each built-in declaration that starts with the word."""
    pattern = re.compile(rf"^{word} ([\w.,\s]+?)\s+since (.*(?:\n .*)*)", re.M)
    found = (match for path in (root / "symexec/rules").glob("*.gs") for match in pattern.findall(path.read_text()))
    return [(operator, text) for names, text in found for operator in re.split(r",\s*", names)]


def test_every_operator_of_the_patterns_has_a_formula(root):
    rules = declarations(root, "rule")
    text = "".join(path.read_text() for path in (root / "patterns").rglob("*.gs"))
    used = set(re.findall(r"= ([\w.]+) ?[(<]", text)) & {operator for operator, _ in rules}
    assert len(used) >= 120
    assert used - {operator for operator, text in rules if "\n  element " in text} == {"If", "Loop"}


def test_no_formula_overlooks_an_attribute(root):
    rules = declarations(root, "rule")
    covered = {operator for operator, text in rules if "\n  element " in text}
    overlooked = {
        f"{operator}.{name}"
        for operator, signature in declarations(root, "signature")
        if operator in covered
        for name in re.findall(r"[<,]\s*[a-z_]+ (\w+)", signature.partition("(")[0])
        if not any(re.search(rf"\b{name}\b", text) for other, text in rules if other == operator)
    }
    assert overlooked == {
        "Range.stash_type",  # The bounds allow for more precision than the dtype has.
        "ai.onnx.ml.LabelEncoder.classes_strings",
        "ai.onnx.ml.LabelEncoder.default_string",
        "com.microsoft.Attention.rotary_embedding_dim",  # It needs do_rotary, which has no formula.
        "com.microsoft.EmbedLayerNormalization.mask_index_type",  # The kernel ignores it.
    }
