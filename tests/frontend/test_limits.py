"""Each limit of docs/reference/limits.md is refused by name, within 1 GB of address space and 10 CPU seconds."""

import resource

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from helpers.build import under_sanitizer
from helpers.models import DENSE, HEADER, UNREADABLE, binary_of

SCALAR = HEADER + "g (float x) => (float y) "


@pytest.fixture(scope="module")
def capped(graftsmith):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    # ASan reserves terabytes, and is slow.
    before = None if under_sanitizer(graftsmith) else cap
    return lambda *arguments, status: graftsmith(*arguments, status=status, preexec_fn=before).stderr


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


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_file_past_a_limit(capped, tmp_path, name):
    make, cause = PAST_A_LIMIT[name]
    content = make()
    with (tmp_path / name).open("wb") as file:
        if isinstance(content, int):
            file.truncate(content)
        else:
            file.write(content.encode() if isinstance(content, str) else content)
    message = capped("infer", tmp_path / name, status=2)
    assert message.startswith(str(tmp_path / name)) and cause in message


@pytest.mark.parametrize(
    ("condition", "reason"),
    [
        ("A*A*A + B*B*B == C*C*C", "the solver's budget is spent"),
        # Z3 spends its time here without counting it.
        ("A*A*A*A*A + B*B*B*B*B + C*C*C*C*C == D*D*D*D*D + 7 && A % B == C / D", "the solver stalled, and was stopped"),
    ],
)
def test_a_question_too_hard_is_undecided(capped, write, condition, reason):
    pattern = write("p.gs", f"pattern p (float[A, B, C, D] x) => (y) require {condition} {{ y = Relu(x) }}")
    assert f"pattern 'p' is undecided: {reason}" in capped("check", pattern, "--threads", 1, status=3)
