"""The 6-bit floats, whose elements straddle bytes, against the newest onnx."""

import subprocess

import pytest

WRITE = """
import sys, numpy as np, onnx
from onnx import helper, numpy_helper
dtype = onnx.TensorProto.DataType.Value(sys.argv[1].upper())
codes = np.arange(63, dtype=np.uint8)
raw = numpy_helper.from_array(codes.view(helper.tensor_dtype_to_np_dtype(dtype)), "raw")
listed = onnx.TensorProto(name="listed", data_type=dtype, dims=[63], int32_data=codes.tolist())
nodes = [helper.make_node("Cast", [name], [name + "_float"], to=1) for name in ("raw", "listed")]
outputs = [helper.make_tensor_value_info(node.output[0], 1, [63]) for node in nodes]
onnx.save(helper.make_model(helper.make_graph(nodes, "g", [], outputs, [raw, listed])), sys.argv[2])
"""
READ = """
import sys, numpy as np, onnx
model = onnx.load(sys.argv[1])
onnx.checker.check_model(model, full_check=True)
print([onnx.numpy_helper.to_array(tensor).view(np.uint8).tolist() for tensor in model.graph.initializer])
"""


@pytest.mark.parametrize("dtype", ["float6e2m3", "float6e3m2"])
def test_both_encodings_survive_text_and_protobuf(graftsmith, newest_onnx, tmp_path, dtype):
    model, text, back = tmp_path / "model.onnx", tmp_path / "model.onnxtxt", tmp_path / "back.onnx"
    subprocess.run([newest_onnx, "-c", WRITE, dtype, model], check=True)
    assert graftsmith.json("infer", model)["verdict"] == "proved"
    graftsmith("convert", model, "-o", text)
    graftsmith("convert", text, "-o", back)
    for path in (text, back):
        printed = subprocess.check_output([newest_onnx, "-W", "ignore", "-c", READ, path], text=True)
        assert printed.strip() == str([list(range(63))] * 2)
