"""Files past each limit of docs/reference/limits.md, and small ones that could cost a great deal."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from helpers.models import DENSE, HEADER, UNREADABLE, binary_of

SCALAR = HEADER + "g (float x) => (float y) "


def field(tag, data):
    size = len(data)
    return bytes([tag, size & 127 | 128, size >> 7 & 127 | 128, size >> 14 & 127 | 128, size >> 21]) + data


def sparse_model():
    model = onnx.parser.parse_model(DENSE)
    values, indices = numpy_helper.from_array(np.float32([5]), "s"), numpy_helper.from_array(np.int64([1]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [2**26 + 1]))
    return model.SerializeToString()


def nested_calls(depth):
    calls = "".join(f"F{i} (a) => (b) {{ b = F{i + 1}(a) }}\n" for i in range(depth))
    return SCALAR + "{ y = F0(x) }\n" + calls


def many_attributes():
    return SCALAR + "{ y = Relu <" + ", ".join(f"a{i} = 1" for i in range(1001)) + "> (x) }"


HUGE_EXTERNAL = DENSE.replace("[2] w = {1, 2}", f'[{2**32 + 1}] w = ["location": "w.bin"]')
# A number stands for a file of that many bytes.
PAST_A_LIMIT = {
    "large.gs": (lambda: 2**28 + 1, "more than 268435456 bytes"),
    "large.onnx": (lambda: 2**31, "more than 2147483647 bytes"),
    "messages.onnx": (lambda: field(0x3A, b"\x5a\x00" * 4000001), "more messages than the limit of 4000000"),
    "external.gs": (lambda: HUGE_EXTERNAL, "external data past the limit of 16 GiB"),
    "external.onnx": (lambda: binary_of(HUGE_EXTERNAL), "external data past the limit of 16 GiB"),
    "sparse.onnx": (sparse_model, "larger than the limit of 256 MiB once dense"),
    "nodes.gs": (lambda: SCALAR + "{" + "y = Abs(x) " * 500001 + "}", "more nodes than the limit of 500000"),
    "nested_calls.gs": (lambda: nested_calls(102), "more than 100 deep"),
    "attributes.gs": (many_attributes, "more attributes than the limit of 1000"),
    "attributes.onnx": (lambda: binary_of(many_attributes()), "more attributes than the limit of 1000"),
    "errors.gs": (lambda: "def a = ,\n" * 100000, "only the first 20 errors are shown"),
} | {
    name: (lambda name=name: UNREADABLE[name][0], UNREADABLE[name][1])
    for name in ("deep.onnx", "deep.gs", "long.gs", "rank.gs", "rank.onnx", "overflow.gs", "nodes.onnx", "calls.gs")
}


def write_past_a_limit(folder, name):
    content = PAST_A_LIMIT[name][0]()
    with (folder / name).open("wb") as file:
        if isinstance(content, int):
            file.truncate(content)
        else:
            file.write(content.encode() if isinstance(content, str) else content)
    return folder / name


def nested_loops(depth, trips, step):
    """Loops within loops. `trips` is a number, or None for an input. The innermost applies `step` to {0}."""
    nodes = f"v{depth} = {step.format(f'c{depth}')}"
    for level in range(depth, 0, -1):
        nodes = f"""v{level - 1} = Loop(n, "", c{level - 1}) <body = b{level} (int64 i{level}, bool k{level},
            float[?] c{level}) => (bool k{level}, float[?] v{level}) {{ {nodes} }}>"""
    inputs, constants = ("float[2] x, int64 n", "") if trips is None else ("float[2] x", f", int64 n = {{{trips}}}")
    return f"{HEADER}g ({inputs}) => (float[?] v0) <float[2] c0 = {{1, 2}}{constants}> {{ {nodes} }}"
