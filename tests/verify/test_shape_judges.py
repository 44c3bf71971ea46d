"""`infer` against shapes that nobody here wrote: ONNX's own tests, and real runs of the models in ../shared.

Starting the program once for each of thousands of models would take minutes under the sanitizers, so models with the
same opsets are laid side by side in one graph.
"""

import collections
import importlib.util
import json
import math
import re
import subprocess
import sys
from pathlib import Path

import onnx
import pytest

ONNX_TESTS = Path(onnx.__file__).parent / "backend/test/data"
DTYPES = {27: "float6e2m3", 28: "float6e3m2"} | {n: name.lower() for name, n in onnx.TensorProto.DataType.items()}


def rename(graph, prefix):
    for named in [*graph.input, *graph.output, *graph.value_info, *graph.initializer]:
        named.name = prefix + named.name
    for node in graph.node:
        node.name = node.name and prefix + node.name
        for names in (node.input, node.output):
            names[:] = [name and prefix + name for name in names]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                rename(attribute.g, prefix)


def side_by_side(models):
    groups = collections.defaultdict(onnx.ModelProto)
    for name, model in models.items():
        rename(model.graph, f"{name}/")
        opsets = frozenset((opset.domain, opset.version) for opset in model.opset_import)
        group = groups[name if model.functions else opsets]
        if group.HasField("graph"):
            group.graph.MergeFrom(model.graph)
            group.ir_version = max(group.ir_version, model.ir_version)
        else:
            group.CopyFrom(model)
    return groups.values()


def is_consistent(said, truth):
    if said[0] not in (None, truth[0]):
        return False
    return said[1] is None or (
        len(said[1]) == len(truth[1])
        and all(not isinstance(dim, int) or dim == true_dim for dim, true_dim in zip(said[1], truth[1], strict=True))
    )


def inexact(graftsmith, folder, cases):
    """The cases that `infer` leaves open. It must refute none, and say nothing false. A truth may be None."""
    said = {}
    for group in side_by_side({name: model for name, (model, _) in cases.items()}):
        onnx.save(group, folder / "group.onnx")
        answer = graftsmith.json("infer", folder / "group.onnx", status=(0, 3))
        said |= {output["name"]: (output["dtype"], output["shape"]) for output in answer["outputs"]}
    names = set()
    for name, (model, truths) in cases.items():
        for output, truth in zip(model.graph.output, truths, strict=True):
            if truth and said[output.name] != truth:
                assert is_consistent(said[output.name], truth), f"{output.name}: {said[output.name]} for {truth}"
                names.add(name)
    return names


def stored_case(folder):
    """A test of ONNX's, with no declared result shapes, and with its short vector inputs as constants."""
    model = onnx.load(folder / "model.onnx")
    model.ir_version = max(model.ir_version, 4)
    graph = model.graph
    constants = {tensor.name for tensor in graph.initializer}
    for index, value in enumerate([value for value in graph.input if value.name not in constants]):
        if value.type.HasField("tensor_type"):
            tensor = onnx.load_tensor(folder / f"test_data_set_0/input_{index}.pb")
            if len(tensor.dims) < 2 and math.prod(tensor.dims) <= 16:
                tensor.name = value.name
                graph.initializer.append(tensor)
                graph.input.remove(value)
    del graph.value_info[:]
    truths = [None] * len(graph.output)
    for index, value in enumerate(graph.output):
        if value.type.HasField("tensor_type"):
            value.type.tensor_type.ClearField("shape")
            tensor = onnx.load_tensor(folder / f"test_data_set_0/output_{index}.pb")
            truths[index] = (DTYPES[tensor.data_type], list(tensor.dims))
    return model, truths


def test_onnx_node_tests_are_exact_unless_the_data_decides(graftsmith, tmp_path):
    cases = {folder.name: stored_case(folder) for folder in sorted((ONNX_TESTS / "node").iterdir())}
    assert len(cases) >= 1740
    data_dependent = {
        "Compress",
        "ImageDecoder",
        "NonMaxSuppression",
        "NonZero",
        "StringNormalizer",
        "StringSplit",
        "Unique",
    }
    names = inexact(graftsmith, tmp_path, cases)
    assert [name for name in names if cases[name][0].graph.node[0].op_type not in data_dependent] == []
    assert len(names) <= 40


def test_node_tests_of_the_newest_opsets_are_exact(graftsmith, newest_onnx, root, tmp_path):
    script = root / "tests/verify/newest_node_cases.py"
    subprocess.run([newest_onnx, script, str(onnx.defs.onnx_opset_version()), tmp_path / "node"], check=True)
    cases = {folder.name: stored_case(folder) for folder in sorted((tmp_path / "node").iterdir())}
    assert len(cases) >= 500
    names = inexact(graftsmith, tmp_path, cases)
    assert {cases[name][0].graph.node[0].op_type for name in names} <= {"Compress", "Unique"}


@pytest.fixture(scope="module")
def judge(shared):
    spec = importlib.util.spec_from_file_location("judge_shapes", shared / "judge_shapes.py")
    module = importlib.util.module_from_spec(spec)
    exec(compile(spec.loader.get_source(spec.name), spec.origin, "exec"), module.__dict__)
    return module


@pytest.mark.parametrize(("folder", "least_exact"), [("seeds", 100), ("triggers", 61), ("models", 1000)])
def test_shapes_agree_with_real_runs(graftsmith, shared, judge, tmp_path, folder, least_exact):
    cases = {}
    for path in sorted((shared / "data" / folder).rglob("*.onnx")):
        try:
            cases[f"{path.parent.name}.{path.stem}"] = judge.prepare(path)
        except Exception:  # It has no truth: ONNX Runtime cannot run it, or an output is no tensor.
            continue
    assert len(cases) - len(inexact(graftsmith, tmp_path, cases)) >= least_exact


def reported(shared, kind):
    cases = [case for case in json.loads((shared / "data/reports/cases.json").read_text()) if case["set"] == kind]
    assert cases
    return [(shared / "data/reports" / kind / f"{case['name']}.onnxtxt", case) for case in cases]


def test_reported_hard_shapes(graftsmith, shared):
    for path, case in reported(shared, "shapes"):
        outputs = graftsmith.json("infer", path)["outputs"]
        assert [{key: output[key] for key in ("name", "dtype", "shape")} for output in outputs] == case["outputs"], path


def test_reported_invalid_models_are_refuted_with_node_and_cause(graftsmith, shared):
    causes = {
        "conv_channel_mismatch": ("Conv", "the input's channels differ from the weights' channels times group"),
        "reshape_count_mismatch": ("Reshape", "the target shape has another number of elements"),
        "gemm_bias_shape": ("Gemm", "the bias does not broadcast to the result"),
    }
    for path, case in reported(shared, "invalid"):
        done = graftsmith("infer", path, status=1)
        assert all(text in done.stdout + done.stderr for text in causes[case["name"]]), done


def printed_by(python, tool):
    return subprocess.run([python, "-B", tool], capture_output=True, text=True, check=True).stdout


def test_no_schema_of_the_newest_onnx_is_newer_than_the_rules(root, newest_onnx):
    signatures = printed_by(newest_onnx, root / "tools/signatures.py")
    assert signatures == (root / "symexec/rules/signatures.gs").read_text(), "see the head of tools/signatures.py"
    declared = "".join(path.read_text() for path in (root / "symexec/rules").glob("*.gs"))
    signed, ruled = (
        {
            name
            for names in re.findall(rf"^{word} ([\w.,\s]+?)\s+since", declared, re.M)
            for name in re.split(r",\s*", names)
        }
        for word in ("signature", "rule")
    )
    assert signed - ruled == {"ai.onnx.preview.training.Gradient"}


def test_the_table_of_operators_is_current(root):
    table = printed_by(sys.executable, root / "tools/operator_table.py")
    assert table == (root / "docs/reference/operators.md").read_text(), "see the head of tools/operator_table.py"
