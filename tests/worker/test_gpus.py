"""`--gpus`, with a stand-in for NVIDIA's driver: which device each worker gets, and every refusal."""

import subprocess

import pytest

from helpers.campaigns import Mock

DRIVER = """
#include <stdlib.h>
int cuInit(unsigned flags) { return atoi(getenv("DEVICES")) ? 0 : 100; }
int cuDeviceGetCount(int *count) { *count = atoi(getenv("DEVICES")); return 0; }
"""


@pytest.fixture
def devices(monkeypatch, write):
    source = write("driver/driver.c", DRIVER)
    subprocess.run(["cc", "-shared", "-fPIC", "-o", source.with_name("libcuda.so.1"), source], check=True)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(source.parent))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return lambda count: monkeypatch.setenv("DEVICES", str(count))


def on_cuda(folder):
    """A mock compiler that honours the device, and lists the one that each of its workers sees."""
    mock = Mock(folder, BUGS=set(), DELAY=0.01)
    script = mock.script.read_text().replace("os.getpid()", "os.environ['CUDA_VISIBLE_DEVICES']")
    mock.script.write_text(script.replace("passes=", "device=os.environ['GRAFTSMITH_DEVICE'], passes="))
    return mock


@pytest.mark.parametrize(("visible", "seen"), [(None, {"0", "1"}), ("5,GPU-7f,2", {"5", "GPU-7f"})])
def test_workers_are_spread_over_the_devices(graftsmith, devices, tmp_path, monkeypatch, visible, seen):
    devices(3)
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    mock = on_cuda(tmp_path / "mock")
    report = graftsmith.json(*mock.run(tmp_path / "out", "-n", 40, "--gpus", 2, "--threads", 3))
    assert report["settings"]["device"] == "cuda"
    assert set((mock.folder / "workers.txt").read_text().split()) == seen


@pytest.mark.parametrize(
    ("count", "message"),
    [(0, "--gpus 2: there is no GPU: NVIDIA's driver answers with CUDA error 100"), (1, "--gpus 2: there are only 1")],
)
def test_too_few_devices_are_refused_before_anything_is_written(graftsmith, devices, tmp_path, count, message):
    devices(count)
    assert message in graftsmith("run", "-o", tmp_path / "out", "--gpus", 2, status=2).stderr
    assert not (tmp_path / "out").exists()


def test_the_cpu_is_never_tested_in_place_of_the_gpu(graftsmith, devices, tmp_path):
    devices(1)
    said = graftsmith(*Mock(tmp_path / "mock").run(tmp_path / "out", "--gpus", 1), status=2).stderr
    assert "--gpus: the worker of mock runs on the CPU alone" in said
    said = graftsmith("run", "-o", tmp_path / "out", "--gpus", 1, status=2).stderr
    assert "no CUDA provider" in said
    assert "pip install onnxruntime-gpu" in said


def test_the_patterns_for_cuda_give_tests(graftsmith, root, tmp_path):
    report = graftsmith.json(
        "run", "--patterns", root / "patterns/onnxruntime-cuda", "--near-misses", 0, "-n", 30, "-o", tmp_path / "out"
    )
    assert (report["valid"], len(report["patterns"])) == (30, 5)
