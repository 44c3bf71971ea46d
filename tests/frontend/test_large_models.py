"""Models whose tensors are in a second file: written when they must be, and read through a download cache."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, numpy_helper

from helpers.build import under_sanitizer
from helpers.models import HEADER

LOOKUP = HEADER + "g (int64[2] i) => (float[2] y) { a = Gather(v, i) b = Gather(w, i) y = Add(a, b) }"


def lookup_model(folder, count):
    """Two tables of `count` numbers, of which the first and the last are not zero."""
    folder.mkdir(exist_ok=True)
    model = onnx.parser.parse_model(LOOKUP)
    with (folder / "weights.bin").open("wb") as file:
        for number, name in enumerate("vw"):
            table = model.graph.initializer.add(name=name, dims=[count], data_type=TensorProto.FLOAT)
            table.data_location = TensorProto.EXTERNAL
            for key, value in ("location", "weights.bin"), ("offset", number * count * 4), ("length", count * 4):
                table.external_data.add(key=key, value=str(value))
            for position, value in (0, 1), (count - 1, 10):
                file.seek((number * count + position) * 4)
                file.write(np.float32(value * (number + 1)).tobytes())
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


def ends(path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(path, options).run(None, {"i": np.int64([0, -1])})[0].tolist()


@pytest.fixture
def roomy(tmp_path):
    """A folder whose gigabytes do not outlast the test."""
    yield tmp_path
    for path in tmp_path.rglob("*.data"):
        path.unlink()


def test_a_model_over_2_gb_is_converted(graftsmith, roomy):
    graftsmith("convert", lookup_model(roomy / "in", 275_000_001), "-o", roomy / "out.onnx")
    (data,) = roomy.glob("out.*.data")
    assert data.stat().st_size > 2**31
    onnx.checker.check_model(roomy / "out.onnx", full_check=True)
    assert ends(roomy / "out.onnx") == [3, 30]


def test_a_model_over_2_gb_is_run_and_reduced(graftsmith, root, tmp_path):
    if under_sanitizer(graftsmith):
        pytest.skip("copies gigabytes for each run, which takes minutes under a sanitizer")
    model = lookup_model(tmp_path / "in", 275_000_001)
    done = graftsmith("reduce", model, "--target", root / "tests/workers/heavy.py", "-o", tmp_path / "out", status=1)
    assert "reduced from 3 to 1 nodes" in done.stdout
    assert (tmp_path / "out/model.onnx").stat().st_size < 1000 and not list(tmp_path.rglob("*.data"))


def test_a_model_too_large_for_text_goes_there_and_back(graftsmith, roomy):
    graftsmith("convert", lookup_model(roomy / "in", 6_000_001), "-o", roomy / "out.gs")
    assert len(onnx.parser.parse_model((roomy / "out.gs").read_text()).graph.initializer) == 2
    graftsmith("convert", roomy / "out.gs", "-o", roomy / "back.onnx")
    assert not list(roomy.glob("back.*.data"))
    assert ends(roomy / "back.onnx") == [3, 30]


def test_a_data_file_is_never_overwritten(graftsmith, roomy):
    model, out = lookup_model(roomy / "in", 6_000_001), roomy / "out.gs"
    for _ in range(2):
        graftsmith("convert", model, "-o", out)
    (data,) = roomy.glob("out.*.data")
    data.write_text("mine")
    assert "which was edited" in graftsmith("convert", model, "-o", out, status=2).stderr
    assert data.read_text() == "mine"
    assert sorted(path.name for path in roomy.iterdir()) == sorted(["in", "out.gs", data.name])


def snapshot(cache, data):
    """The layout of Hugging Face's cache, with the data's own file at `data`."""
    model, folder = lookup_model(cache / "blobs", 4), cache / "snapshots/main/onnx"
    folder.mkdir(parents=True)
    (cache / data).parent.mkdir(exist_ok=True)
    (cache / "blobs/weights.bin").rename(cache / data)
    model.rename(cache / "blobs/aa")
    (folder / "model.onnx").symlink_to("../../../blobs/aa")
    (folder / "weights.bin").symlink_to(f"../../../{data}")
    return folder / "model.onnx"


def test_links_into_a_download_cache_are_followed(graftsmith, tmp_path):
    model = snapshot(tmp_path, "blobs/bb")
    assert ends(model) == [3, 30]
    graftsmith("convert", model, "-o", tmp_path / "out.onnx")
    assert numpy_helper.to_array(onnx.load(tmp_path / "out.onnx").graph.initializer[1]).tolist() == [2, 0, 0, 20]


@pytest.mark.parametrize("data", ["secret", "other/bb", "blobs2/bb", "blobs/below/bb"])
def test_a_link_to_anywhere_else_is_refused(graftsmith, tmp_path, data):
    assert "is outside the model's folder" in graftsmith("infer", snapshot(tmp_path, data), status=2).stderr


def test_a_model_that_is_no_link_cannot_reach_into_the_cache(graftsmith, tmp_path):
    model = snapshot(tmp_path, "blobs/bb")
    model.unlink()
    model.write_bytes((tmp_path / "blobs/aa").read_bytes())
    assert "is outside the model's folder" in graftsmith("infer", model, status=2).stderr
