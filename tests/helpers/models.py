"""Small models, readable and not."""

import onnx
from onnx import numpy_helper

HEADER = '<ir_version: 8, opset_import: ["" : 17]>\n'

DENSE = HEADER + "g (float[N, 2] x) => (float[N, 2] y) <float[2] w = {1, 2}>\n{\n  y = Add(x, w) # sum\n}\n"


def meaning(message):
    """The message as plain data, without what may differ: how data is stored, comments and the names of graphs."""
    if isinstance(message, onnx.TensorProto):
        array = numpy_helper.to_array(message)
        return (
            message.name,
            message.data_type,
            array.shape,
            array.tolist() if array.dtype == object else array.tobytes(),
        )
    fields = {}
    for field, value in message.ListFields():
        if field.name == "doc_string" or value == "" or (field.name, type(message)) == ("name", onnx.GraphProto):
            continue
        if field.name in ("model_version", "i") and value == 0:
            continue
        values = value if field.is_repeated else [value]
        fields[field.name] = [meaning(item) if field.message_type else repr(item) for item in values]
    if isinstance(message, onnx.AttributeProto) and message.type == message.FLOAT:
        fields.pop("i", None)  # ONNX's parser leaves it behind in `g: float = 2`
    return fields


def binary_of(text):
    return onnx.parser.parse_model(text).SerializeToString()


def nested_messages(depth):
    """A model with graphs in attributes, written by hand since protobuf refuses to."""
    data = b""
    for tag in b"\x32\x2a\x0a" * depth + b"\x3a":
        size = len(data)
        data = bytes([tag, size & 127 | 128, size >> 7 & 127 | 128, size >> 14]) + data
    return data


def doubling_functions(count):
    text = HEADER + "g (float x) => (float y) { y = F0(x) }\n"
    return text + "".join(f"F{i} (a) => (c) {{ b = F{i + 1}(a) c = F{i + 1}(b) }}\n" for i in range(count))


LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"

UNREADABLE = {
    "empty.onnx": (b"", "it is empty"),
    "empty.gs": ("# nothing\n", "the file is empty"),
    "cut.onnx": (binary_of(DENSE)[:40], "truncated"),
    "no_graph.onnx": (binary_of(DENSE)[:2], "the model has no graph"),
    "no_version.onnx": (binary_of(DENSE)[2:], "the model has no ir_version"),
    "cycle.onnx": (binary_of(DENSE.replace("(x, w)", "(x, y)")), "cycle through Add that makes 'y'"),
    "undefined.onnx": (binary_of(DENSE.replace("(x, w)", "(x, v)")), "undefined name 'v', read by Add"),
    "short.onnx": (binary_of(DENSE.replace("{1, 2}", "{1}")), "tensor 'w' has 1 value, but its type needs 2"),
    "missing.gs": (DENSE.replace("{1, 2}", "..."), ":2:39: error: the data of tensor 'w' is missing"),
    "pointer.onnx": (LFS, "Git LFS pointer"),
    "pointer.gs": (LFS, "Git LFS pointer"),
    "wide.gs": (DENSE.encode("utf-16"), "UTF-16"),
    "binary.gs": (binary_of(DENSE), "is binary, not text"),
    "model.txt": (DENSE, "the name must end in .onnx, .gs or .onnxtxt"),
    "deep.onnx": (nested_messages(5000), "nested more than 100 deep"),
    "deep.gs": ("def a = " + "(" * 100000, ":1:109: error: brackets are nested more than 100 deep"),
    "long.gs": ("def a = 1" + " + 1" * 100000, ":1:9: error: this expression is nested more than 400 deep"),
    "signs.gs": ("def a = " + "!" * 100000, "nested more than 400 deep"),
    "rank.gs": (DENSE.replace("N, 2", "1," * 64 + "1"), "the rank is above the limit of 64"),
    "rank.onnx": (binary_of(DENSE.replace("N, 2", "1," * 64 + "1")), "rank 65, above the limit of 64"),
    "overflow.gs": (DENSE.replace("[2] w", f"[{2**62}, 4] w"), "the product of its dimensions overflows"),
    "nodes.onnx": (b"\x3a\xc2\x84\x3d" + b"\x0a\x00" * 500001, "more nodes than the limit of 500000"),
    "calls.gs": (doubling_functions(40), "with its functions expanded"),
}
