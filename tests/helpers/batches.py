"""Reading and running the batches of `gen`."""

import json

import onnx
import onnxruntime as ort


def manifest(folder):
    return [json.loads(line) for line in (folder / "manifest.jsonl").read_text().splitlines()]


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def stored_inputs(folder, test):
    tensors = map(onnx.load_tensor, (folder / test["id"]).glob("test_data_set_0/input_*.pb"))
    return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors}


def run(model, feeds):
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = ort.InferenceSession(model.SerializeToString(), options)
    return dict(zip((output.name for output in session.get_outputs()), session.run(None, feeds), strict=True))


def checked(folder):
    """Each test of the batch with its model and its outputs, once those are seen to be as predicted."""
    for test in manifest(folder):
        model = onnx.load(folder / test["model"])
        onnx.checker.check_model(model, full_check=True)
        outputs = run(model, stored_inputs(folder, test))
        assert {name: list(value.shape) for name, value in outputs.items()} == {
            output["name"]: output["shape"] for output in test["outputs"]
        }
        yield test, model, outputs
