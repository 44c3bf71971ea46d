"""The kernels as PyTorch callables. Give their library with --custom-ops."""

import torch

from graftsmith_torch import serve_operators

NAMES = {"Twice": "twice", "Share": "share", "RunningPeak": "running_peak", "Shift": "shift", "Checksum": "checksum"}


def calling(name):
    def call(x):
        y = torch.empty_like(x)
        getattr(torch.ops.example, name)(x, y)
        return y

    return call


serve_operators({f"example.{operator}": calling(name) for operator, name in NAMES.items()})
