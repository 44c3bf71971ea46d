"""Stands in for TVM in `tune`: every model is one matrix product, whose time is a formula of the steps.

The steps "spoil", "crash", "sleep" and "refuse" do what they say.
"""

import math
import os
import signal
import time

import numpy as np

from graftsmith_tuning import Tuning
from graftsmith_worker import Description, Tensor, Unsupported, Worker, serve


def access(buffer, *axes):
    factors = [[int(axis == other) for other in range(3)] for axis in axes]
    return {"buffer": buffer, "position": buffer, "regular": True, "factors": factors}


BLOCK = {"name": "<product>", "extents": [64, 64, 64], "spatial": 2, "operations": {"adds": 1, "multiplies": 1}}
KERNEL = {
    "name": "product",
    "seconds": 1e-3,
    "buffers": [{"shape": [64, 64], "dtype": "float32", "bytes": 4, "external": True}] * 3,
    "blocks": [BLOCK | {"reads": [access(0, 0, 2), access(1, 2, 1)], "writes": [access(2, 0, 1)]}],
}


def seconds(steps):
    """Best with vectors of 4, which the estimate does not expect."""
    if not steps:
        return KERNEL["seconds"]
    width = next((s["arguments"][1][-1] for s in steps if s["call"] == "split" and "axis1" in s["arguments"][0]), 1)
    vectorised = any(step.get("primitive") == "inner_vectorize" for step in steps)
    return 1e-4 * (1 + abs(math.log2(width / 4))) * (1 if vectorised else 2)


def outputs(value):
    return [Tensor.of("y", np.full(4, value, np.float32))]


class Plain(Worker):
    forks = True

    def describe(self):
        return Description("tvm", "0.0")

    def compile(self, job):
        return lambda: outputs(1)


class Tunable(Tuning, Plain):
    def survey(self, candidate):
        scan = {"name": "scan", "seconds": 1e-6, "left_alone": "it calls a library"}
        return {"hardware": {"cpu": "toy", "vector_bytes": 32, "registers": 16}, "kernels": [KERNEL, scan]}

    def build(self, candidate):
        steps = [s for s in candidate.schedule.get("product", []) if s.get("primitive") not in candidate.job.disabled]
        calls = {step["call"] for step in steps}
        if "refuse" in calls:
            raise Unsupported("no such loop")
        if "crash" in calls:
            os.kill(os.getpid(), signal.SIGSEGV)
        if "sleep" in calls:
            time.sleep(60)
        # What is wrong is also fastest.
        return lambda: outputs(2 if "spoil" in calls else 1), lambda _: 1e-6 if "spoil" in calls else seconds(steps)

    def export(self, candidate):
        return {"kernels": candidate.schedule}, ""


serve(Tunable())
