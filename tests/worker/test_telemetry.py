"""A compiler that reports its use to its makers does not do so from a worker."""

import os

MODEL = '<ir_version: 8, opset_import: ["" : 17]> g (float[2] x) => (float[2] y) { y = Relu(x) }'


def test_onnxruntime_keeps_no_device_id_and_no_events(graftsmith, newest_onnx, write, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    # It also stays silent where it sees a CI system's variables.
    plain = {name: os.environ[name] for name in ("PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS")} | {"HOME": str(home)}
    graftsmith("replay", write("m.gs", MODEL), "--python", newest_onnx, "--draws", 1, env=plain)
    assert [path.name for path in (home / ".cache").iterdir()] == ["graftsmith"]
