"""`convert`, and through it both readers and both writers, against ONNX's own."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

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


@pytest.fixture
def convert(graftsmith, tmp_path):
    def convert_to(source, name="out.onnx"):
        graftsmith("convert", source, "-o", tmp_path / name)
        return tmp_path / name

    return convert_to


@pytest.fixture
def refusal(graftsmith, tmp_path):
    def refuse(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        message = graftsmith("convert", path, "-o", tmp_path / "out.onnx", status=2).stderr
        assert message.startswith(str(path))
        assert not (tmp_path / "out.onnx").exists()
        return message

    return refuse


def check_round_trip(convert, path):
    expected = meaning(onnx.load(path))
    text = convert(path, "out.gs")
    assert meaning(onnx.parser.parse_model(text.read_text())) == expected, path
    assert meaning(onnx.load(convert(text))) == expected, path


def test_every_form_of_the_text_syntax(convert, root):
    path = root / "tests/data/syntax/onnx.onnxtxt"
    binary = convert(path, "forms.onnx")
    assert meaning(onnx.load(binary)) == meaning(onnx.parser.parse_model(path.read_text()))
    check_round_trip(convert, binary)


def test_node_tests_of_onnx(convert, graftsmith, write):
    paths = sorted((Path(onnx.__file__).parent / "backend/test/data/node").glob("*/model.onnx"))[::25]
    assert len(paths) > 50
    for path in paths:
        check_round_trip(convert, path)
        printed = write("printed.onnxtxt", onnx.printer.to_text(onnx.load(path)))
        done = graftsmith("convert", printed, "-o", printed.with_suffix(".onnx"), status=(0, 2))
        assert done.returncode == 0 or "the data of" in done.stderr, path  # its printer leaves some data out


def test_models_of_other_tools(convert, shared):
    paths = sorted((shared / "data").rglob("*.onnx"))[::40]
    assert paths
    for path in paths:
        check_round_trip(convert, path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("crlf.gs", DENSE.replace("\n", "\r\n")),
        ("cr.gs", DENSE.replace("\n", "\r")),
        ("mark.gs", "\ufeff" + DENSE),
        ("tabs.gs", DENSE.replace("  ", "\t").rstrip()),
        ("my modèle/A B.ONNXTXT", DENSE),
    ],
)
def test_text_as_people_save_it(convert, write, name, text):
    assert convert(write(name, text), "OUT.ONNX").read_bytes() == convert(write("clean.gs", DENSE)).read_bytes()


def test_names_in_any_script(convert, write):
    binary = convert(write("m.gs", DENSE.replace(" w", " poids_é重")), "m.onnx")
    assert onnx.load(binary).graph.initializer[0].name == "poids_é重"
    check_round_trip(convert, binary)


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


@pytest.mark.parametrize("name", UNREADABLE)
def test_unreadable_input_names_its_cause(refusal, name):
    content, cause = UNREADABLE[name]
    assert cause in refusal(name, content)


def external(location):
    return DENSE.replace("{1, 2}", f'["location": "{location}", "offset": "4", "length": "8"]')


def test_external_data(convert, write, tmp_path):
    np.array([0, 1, 2], np.float32).tofile(tmp_path / "w.bin")
    (tmp_path / "m.onnx").write_bytes(binary_of(external("w.bin")))
    expected = convert(write("inline.gs", DENSE)).read_bytes()
    assert convert(tmp_path / "m.onnx").read_bytes() == expected
    assert convert(write("m.gs", external("w.bin"))).read_bytes() == expected


def test_external_data_stays_in_the_folder(refusal, tmp_path):
    (tmp_path / "w.bin").write_bytes(bytes(12))
    (tmp_path / "model").mkdir()
    (tmp_path / "model/link.bin").symlink_to(tmp_path / "w.bin")
    (tmp_path / "model/short.bin").write_bytes(bytes(11))
    outside = "is outside the model's folder"
    causes = {"../w.bin": outside, tmp_path / "w.bin": outside, "link.bin": outside}
    for location, cause in (causes | {"absent.bin": "is missing", "short.bin": "is too short"}).items():
        assert f"'{location}', which {cause}" in refusal("model/m.onnx", binary_of(external(location)))


def test_nothing_is_dropped_silently(graftsmith, tmp_path):
    model = onnx.parser.parse_model(DENSE)
    model.graph.node[0].doc_string = "adds"
    del model.graph.initializer[:]
    values, indices = numpy_helper.from_array(np.float32([5]), "w"), numpy_helper.from_array(np.int64([1]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [2]))
    onnx.save(model, tmp_path / "m.onnx")
    warnings = graftsmith("convert", tmp_path / "m.onnx", "-o", tmp_path / "m.gs").stderr
    assert "sparse initializer 'w' is read as a dense one" in warnings
    assert "not carried over: NodeProto.doc_string" in warnings
    assert "float[2] w = {0.0, 5.0}" in (tmp_path / "m.gs").read_text()
