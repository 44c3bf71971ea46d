"""A compiler that runs nothing and has planted bugs, so that campaigns on it take milliseconds a test."""

import os
import struct
import time
from pathlib import Path

from graftsmith_worker import Description, Tensor, Worker, serve

# Tests rewrite these lines.
VERSION = "1"
NEWEST_OPSET = 21
BUGS = {"FoldSoftsign", "FoldAbs"}
REFUSED = "Floor"
MESSAGE = "cannot fold"
DELAY = 0.0

PASSES = {"FoldSoftsign": "Softsign", "FoldAbs": "Abs", "FoldNeg": "Neg", "FoldTanh": "Tanh", "FoldNothing": "Nothing"}


def has(model, operator):
    return b'"' + bytes([len(operator)]) + operator.encode() in model  # NodeProto's field 4


class Mock(Worker):
    def describe(self):
        unchecked = "def own_kernels = 0"
        return Description("mock", VERSION, passes=list(PASSES), newest_opset=NEWEST_OPSET, declarations=unchecked)

    def compile(self, job):
        time.sleep(DELAY)
        if has(job.model, REFUSED):
            raise ValueError(f"no {REFUSED} here")
        fired = [
            name for name, op in PASSES.items() if job.optimise and name not in job.disabled and has(job.model, op)
        ]
        job.fired += fired
        if "FoldSoftsign" in BUGS.intersection(fired):
            raise ValueError(MESSAGE)
        value = 2.0 if "FoldAbs" in BUGS.intersection(fired) else 1.0
        return lambda: [Tensor("y", "float", [], struct.pack("<f", value))]

    def reproducer(self, job, tolerances):
        return "raise SystemExit(1)\n"


with Path(__file__).with_name("workers.txt").open("a") as workers:
    print(os.getpid(), file=workers)
serve(Mock())
