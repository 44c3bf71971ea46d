"""`check`. A file in tests/verdicts gets its folder's verdict, and comments say what the output has and lacks."""

import re
from pathlib import Path

import pytest

VERDICTS = Path(__file__).resolve().parent.parent / "verdicts"
STATUS = {"proved": 0, "refuted": 1, "undecided": 3}


@pytest.mark.parametrize("path", sorted(VERDICTS.rglob("*.gs")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_verdict(graftsmith, path):
    done = graftsmith("check", path, status=STATUS[path.parent.name])
    output = done.stdout + done.stderr
    claims = re.findall(r"^# (says|never): (.*)$", path.read_text(), re.MULTILINE)
    assert claims
    for kind, text in claims:
        assert (text in output) == (kind == "says"), f"{kind}: {text}\n{output}"


@pytest.mark.parametrize(
    ("name", "status", "parts"),
    [
        ("patterns", 0, ["3 proved"]),
        ("seed", 0, ["1 proved"]),
        ("flatten_rule", 0, ["rules check"]),
        ("never_valid", 1, [":6:7: error: pattern 'never_valid' has no valid instance", ":4:", "which contradicts"]),
        ("wrong_output", 1, ["does not follow", "M = 1, N = 2"]),
        ("unsafe_rewrite", 1, ["changes the type of 'y'", "S = [], U = [1]"]),
    ],
)
def test_shared_examples(graftsmith, shared, name, status, parts):
    done = graftsmith("check", shared / "examples" / f"{name}.gs", status=status)
    assert [part for part in parts if part not in done.stdout + done.stderr] == [], done.stderr


def test_refuted_outranks_undecided_and_threads_change_nothing(graftsmith):
    folders = VERDICTS / "undecided", VERDICTS / "refuted"
    one, three = (graftsmith.json("check", *folders, "--threads", n, status=1) for n in (1, 3))
    assert one == three
    assert one["verdict"] == "refuted"
    for entry in one["graphs"] + one["patterns"]:
        assert entry["verdict"] == Path(entry["file"]).parent.name
        assert entry["diagnostics"][0]["file"] == entry["file"]
        assert entry["diagnostics"][0]["line"] > 0


def test_a_verdict_holds_within_its_bounds_only(graftsmith, write):
    path = write("p.gs", "pattern p (float[S...] x) => (float[S[:3]...] y) { y = Relu(x) }")
    (entry,) = graftsmith.json("check", path, "--max-rank", 3, "--opset", 14)["patterns"]
    assert (entry["opsets"], entry["bounds"]) == ([14], "opset 14, ranks up to 3, dimensions from 1")
    assert "S = [1, 1, 1, 1]" in graftsmith("check", path, status=1).stderr


def test_zero_dims_widens_the_claim(graftsmith, write):
    path = write("p.gs", "pattern p (float[M] a, float[N] b) => (float[max(M, N)] y) { y = Add(a, b) }")
    graftsmith("check", path)
    assert re.search("M = 0, N = 1|M = 1, N = 0", graftsmith("check", path, "--zero-dims", status=1).stderr)


def test_an_undefined_name_is_bad_input(graftsmith, write):
    path = write("p.gs", "pattern p (float[N] x) => (y)\n  when Q > 1\n{ y = Relu(x) }")
    assert re.search(r"p\.gs:2:8: error: .*'Q'", graftsmith("check", path, status=2).stderr)


def test_nothing_to_check_is_not_success(graftsmith, tmp_path):
    assert str(tmp_path) in graftsmith("check", tmp_path, status=2).stderr
