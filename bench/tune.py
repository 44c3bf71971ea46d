"""`graftsmith tune` against TVM's MetaSchedule and the unscheduled build, on one core (docs/reference/tuning.md).

    .venv-tvm/bin/pip install xgboost-cpu     # MetaSchedule's cost model
    .venv-tvm/bin/python bench/tune.py
    .venv-tvm/bin/python bench/tune.py --no-peer --search random greedy beam mcts genetic rl

Both tuners get the same kernel, target, number of trials and timer. All winners are then timed again in one process,
in turns. Each run is a line of JSON on standard error, and the table of medians comes last.
"""

import argparse
import json
import logging
import math
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "python"))
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", TVM_NUM_THREADS="1", TVM_BIND_THREADS="0")
os.environ.update(TVM_TRACEBACK_LIMIT="0")

import numpy as np  # noqa: E402
import onnx  # noqa: E402
import tvm  # noqa: E402
from tvm.ir.utils import derived_object  # noqa: E402
from tvm.s_tir import meta_schedule as ms  # noqa: E402

from graftsmith.targets.tvm import schedule_apply as applying  # noqa: E402
from graftsmith_tuning import fastest  # noqa: E402
from graftsmith_worker import cpu_seconds  # noqa: E402

HOPELESS = 3  # times the best, as in `tune`
BUILD_SECONDS = 30  # as in MetaSchedule's own builder
ROUNDS = 15
PEER = "MetaSchedule"


def runnable(function: Any, target: Any, arguments: list[Any]) -> Callable[[], object]:
    library = tvm.tirx.build(function.with_attr("global_symbol", "main"), target)
    main = library["main"]
    return lambda: (library, main(*arguments))


def in_child(work: Callable[[], float]) -> float | None:
    """None if it crashes or takes too long."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            resource.setrlimit(resource.RLIMIT_CPU, (BUILD_SECONDS, BUILD_SECONDS))
            os.write(writer, repr(work()).encode())
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        text = pipe.read()
    os.waitpid(child, 0)
    return float(text) if text else None


def meta_schedule(function: Any, target: Any, arguments: list[Any], options: argparse.Namespace, seed: int) -> Any:
    """Its default rules and search. A candidate is timed where it is built, and its time stands for its file."""
    best = math.inf

    @derived_object
    class Builder(ms.builder.PyBuilder):
        def build(self, inputs: list[Any]) -> list[Any]:
            return [self.build_one(entry.mod["main"]) for entry in inputs]

        def build_one(self, candidate: Any) -> Any:
            nonlocal best
            seconds = in_child(lambda: fastest(runnable(candidate, target, arguments), 1, HOPELESS * best))
            best = min(best, seconds or math.inf)
            return ms.builder.BuilderResult(*((repr(seconds), None) if seconds else (None, "failed")))

    @derived_object
    class Finished(ms.runner.PyRunnerFuture):
        def __init__(self, seconds: float) -> None:
            self.seconds = seconds

        def done(self) -> bool:
            return True

        def result(self) -> Any:
            return ms.runner.RunnerResult([self.seconds], None)

    @derived_object
    class Runner(ms.runner.PyRunner):
        def run(self, inputs: list[Any]) -> list[Any]:
            return [Finished(float(entry.artifact_path)) for entry in inputs]

    batch = options.peer_batch or options.trials
    with tempfile.TemporaryDirectory() as folder:
        database = ms.tune_tir(
            function,
            target,
            folder,
            options.trials,
            num_trials_per_iter=batch,
            builder=Builder(),
            runner=Runner(),
            cost_model=ms.cost_model.XGBModel(num_warmup_samples=batch, num_tuning_cores=1),
            measure_callbacks=[ms.measure_callback.AddToDatabase(), ms.measure_callback.UpdateCostModel()],
            database="memory",
            num_tuning_cores=1,
            seed=seed + 1,
        )
    return ms.tir_integration.compile_tir(database, function, target).mod["main"]


def graftsmith(model: Path, options: argparse.Namespace, search: str, seed: int) -> tuple[Any, Any]:
    command = [options.program, "tune", model, "--target", "tvm", "--python", sys.executable, "--hardware", "cores=1"]
    command += ["-n", str(options.trials), "--seed", str(seed), *([] if search == "default" else ["--search", search])]
    command += ["--cost-model", options.cost_model] if options.cost_model else []
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([*command, "-o", folder], capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stdout + done.stderr)
        return onnx.load(Path(folder, "model.onnx")), json.loads(Path(folder, "best.json").read_text())


def contest(model: Path, options: argparse.Namespace, seed: int) -> dict[str, Any]:
    winners, spent = {}, {}
    for search in options.search:
        start = cpu_seconds()
        proto, tuned = graftsmith(model, options, search, seed)
        spent[search] = cpu_seconds() - start
        target = tvm.target.Target(tuned["target"])
        module = applying.lower(proto, target)
        (name,) = (variable.name_hint for variable in module.get_global_vars() if variable.name_hint != "main")
        winners[search] = applying.apply(module, tuned["kernels"])[name]
    function, random = module[name], np.random.default_rng(seed)
    arguments = [tvm.runtime.tensor(random.uniform(-1, 1, [*map(int, p.shape)]).astype("f")) for p in function.params]
    if not options.no_peer:
        start = cpu_seconds()
        winners[PEER] = meta_schedule(function, target, arguments, options, seed)
        spent[PEER] = cpu_seconds() - start
    runs = {
        label: runnable(winner, target, arguments) for label, winner in ({"unscheduled": function} | winners).items()
    }
    seconds = dict.fromkeys(runs, math.inf)
    for turn in range(ROUNDS):
        for label, run in runs.items():
            if turn % 5 == 0 or seconds[label] < 0.05:
                seconds[label] = min(seconds[label], fastest(run, 1, 0))
    return {"operator": model.stem, "seed": seed, "seconds": seconds, "tuning_cpu_seconds": spent}


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.3g} ({min(values):.3g} to {max(values):.3g})"


def print_table(results: list[dict[str, Any]]) -> None:
    print(f"| operator | tuner | ms | speed-up | time over {PEER}'s | CPU-seconds of tuning |\n" + "|---" * 6 + "|")
    for operator in dict.fromkeys(result["operator"] for result in results):
        runs = [result for result in results if result["operator"] == operator]
        times = [run["seconds"] for run in runs]
        for label in runs[0]["tuning_cpu_seconds"]:
            cells = [spread([1e3 * t[label] for t in times]), spread([t["unscheduled"] / t[label] for t in times])]
            cells.append(spread([t[label] / t[PEER] for t in times]) if PEER in times[0] and label != PEER else "")
            cells.append(f"{statistics.median(run['tuning_cpu_seconds'][label] for run in runs):.0f}")
            print(f"| {operator} | {label} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", type=Path, default=sorted((ROOT / "bench/operators").glob("*.gs")))
    parser.add_argument("--program", default=ROOT / "build/graftsmith")
    parser.add_argument("--trials", type=int, default=64)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--search", nargs="+", default=["default"])
    parser.add_argument("--cost-model", help="start `tune` from this one")
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--peer-batch", type=int, help="trials between updates of its cost model (default: all)")
    options = parser.parse_args()
    logging.disable(logging.INFO)
    applying.load_intrinsics()
    results = []
    for seed in options.seeds:
        for model in options.models:
            results.append(contest(model, options, seed))
            print(json.dumps(results[-1]), file=sys.stderr, flush=True)
    print_table(results)


if __name__ == "__main__":
    main()
