"""Counts the tests of a batch that a target runs unoptimised, and lists the others.

Usage, with the target's interpreter: unoptimised.py inductor|iree BATCH. For TVM there is tvm_reach.py.
"""

import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "python"))

import onnx

from graftsmith_worker import Job, Tensor, Worker


def worker_for(target: str, scratch: Path) -> Worker:
    if target == "iree":
        from graftsmith.targets.iree.worker import Iree

        return Iree()
    from graftsmith.targets.inductor.worker import Compiler, Inductor

    return Inductor(Compiler(scratch))


def job_for(model: Path, config: dict[str, str]) -> Job:
    stored = [onnx.load_tensor(path) for path in sorted(model.parent.glob("test_data_set_0/input_*.pb"))]
    inputs = [Tensor.of(tensor.name, onnx.numpy_helper.to_array(tensor)) for tensor in stored]
    return Job(model.read_bytes(), inputs, False, config, [], report_passes=True, asked=[], every_pass=True)


def main(target: str, batch: Path) -> None:
    tests = [json.loads(line) for line in (batch / "manifest.jsonl").read_text().splitlines()]
    ran = predicted = 0
    with tempfile.TemporaryDirectory() as scratch:
        worker = worker_for(target, Path(scratch))
        for test in tests:
            try:
                outputs = worker.compile(job_for(batch / test["model"], test.get("config", {})))()
            except Exception as error:
                print(f"{test['id']}: {str(error)[:300]!r}", file=sys.stderr, flush=True)
                continue
            ran += 1
            predicted += [list(output.shape) for output in outputs] == [output["shape"] for output in test["outputs"]]
    print(f"of {len(tests)} tests, {ran} run on the reference path, and {predicted} have the predicted shapes")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
