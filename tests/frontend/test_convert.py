"""`convert`, and through it both readers and both writers, against ONNX's own."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from helpers.models import DENSE, UNREADABLE, binary_of, meaning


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
