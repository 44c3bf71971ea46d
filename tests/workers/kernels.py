"""A worker without a compiler. It runs one kernel of its --custom-ops, named in the model, on its first input.

Its pass Second adds the kernel that the config's "adds" names. $KERNELS_START names one to run at the start.
"""

import ctypes
import os

from graftsmith_worker import CUSTOM_OPS, Description, Tensor, Worker, serve

KERNELS = {"Twice": "twice", "Share": "share", "Checksum": "checksum"}
library = ctypes.CDLL(CUSTOM_OPS[0])


def call(kernel, data):
    result = ctypes.create_string_buffer(len(data))
    library[kernel](data, result, ctypes.c_size_t(len(data) // 4))
    return result.raw


class Kernels(Worker):
    forks = "KERNELS_FORKS" in os.environ
    loads_custom_ops = True

    def describe(self):
        return Description("kernels", "0.1", passes=["First", "Second"])

    def compile(self, job):
        x = job.inputs[0]
        if job.optimise and "Second" not in job.disabled and "adds" in job.config:
            call(job.config["adds"], x.data)
        kernel = next((name for operator, name in KERNELS.items() if operator.encode() in job.model), None)
        return lambda: [Tensor("y", x.dtype, x.shape, call(kernel, x.data) if kernel else x.data)]


if "KERNELS_START" in os.environ:
    call(os.environ["KERNELS_START"], bytes(64))
serve(Kernels())
