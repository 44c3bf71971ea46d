"""Counts the Relax passes that models reach, and the tests of a batch that run on TVM's reference path.

Usage, with TVM's interpreter: tvm_reach.py BATCH, for a batch of `gen --target tvm`; or tvm_reach.py FOLDER, for any
.onnx files. Those go through TVM's own importer, and have no config, so each opt-in pass is tried on each of them.
"""

import json
import os
import sys
from collections import Counter
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "python"))

from unoptimised import job_for

from graftsmith.targets.tvm import passes
from graftsmith.targets.tvm.worker import Tvm, load
from graftsmith_worker import Job


def fired_by(job: Job, pipelines: list[list[passes.Step]]) -> set[str]:
    """In a child, since a pass may crash. What fires before a failure counts."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            built = load(job)
            for steps in pipelines:
                fired: list[str] = []
                try:
                    passes.run(built.module, passes.needed(steps, built.module), built.weights, built.sizes, fired)
                except Exception as error:
                    print(f"  a pass fails: {str(error).strip()[:100]!r}", file=sys.stderr)
                os.write(writer, " ".join([*fired, ""]).encode())
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        names = set(pipe.read().split())
    os.waitpid(child, 0)
    return names


def measure_batch(batch: Path, counts: Counter[str], reached: Counter[str]) -> None:
    worker = Tvm()
    for line in (batch / "manifest.jsonl").read_text().splitlines():
        test: dict[str, Any] = json.loads(line)
        job = job_for(batch / test["model"], test.get("config", {}))
        counts["tests"] += 1
        try:
            shapes = [list(output.shape) for output in worker.compile(job)()]
            counts["run on the reference path"] += 1
            counts["have the predicted shapes"] += shapes == [output["shape"] for output in test["outputs"]]
        except Exception as error:
            print(f"{test['id']}: the reference fails: {str(error)[:200]!r}", file=sys.stderr)
        fired = fired_by(job, [passes.chosen(job.config)])
        reached.update(fired)
        for graft in (graft for graft in test["grafts"] if not graft["near_miss"]):
            aim = graft["triggers"][0].removeprefix("tvm.")
            counts["aimed grafts"] += 1
            counts["aimed grafts whose pass fires"] += aim in fired
            if aim not in fired:
                print(f"{test['id']}: {graft['pattern']} misses {aim}", file=sys.stderr)


def measure_imports(folder: Path, counts: Counter[str], reached: Counter[str]) -> None:
    import tvm.relax.frontend.onnx  # noqa: F401  (once, not in each child)

    pipelines = [passes.chosen({})]
    for name in passes.OPT_INS:
        steps = passes.chosen({name: "1"})
        pipelines.append(steps[: [step.name for step in steps].index(name) + 1])
    for model in sorted(folder.rglob("*.onnx")):
        fired = fired_by(job_for(model, {"frontend": "onnx"}), pipelines)
        counts["models"] += 1
        counts["are imported"] += bool(fired)
        reached.update(fired)


def main(folder: Path) -> None:
    counts: Counter[str] = Counter()
    reached: Counter[str] = Counter()
    (measure_batch if (folder / "manifest.jsonl").exists() else measure_imports)(folder, counts, reached)
    for what, count in counts.items():
        print(f"{count:5} {what}")
    print(
        f"{len(reached):5} of {len(passes.NAMES)} passes fire:", *(f"{name} {n}," for name, n in reached.most_common())
    )
    print("not reached:", *(name for name in passes.NAMES if name not in reached))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
