"""Cases in the layout of ONNX's node tests."""

import onnx
from onnx import numpy_helper


def write_case(folder, model, *data_sets):
    """Each data set is a list of inputs and a list of outputs, in the model's order."""
    folder.mkdir(parents=True)
    onnx.save(model, folder / "model.onnx")
    for number, data_set in enumerate(data_sets):
        data = folder / f"test_data_set_{number}"
        data.mkdir()
        for kind, arrays in zip(("input", "output"), data_set, strict=True):
            for position, array in enumerate(arrays):
                onnx.save_tensor(numpy_helper.from_array(array), data / f"{kind}_{position}.pb")
    return folder


def stored_inputs(folder, model):
    """By name, from the first data set."""
    paths = (folder / f"test_data_set_0/input_{position}.pb" for position in range(len(model.graph.input)))
    tensors = zip(model.graph.input, map(onnx.load_tensor, paths), strict=True)
    return {value.name: numpy_helper.to_array(tensor) for value, tensor in tensors}
