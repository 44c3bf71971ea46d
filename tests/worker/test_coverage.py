"""Branch coverage, held against gcov's and coverage.py's own counts."""

import json
import os
import subprocess
import sys

import pytest

PASSES = """
def fold(size):
    if size > 4:
        return 1
    for _ in range(size - 1):
        if (size ==
                3):
            break
    return 0

def never_called(size):
    while size:
        size -= 1
"""

WORKER = """
import ctypes, math
from graftsmith_worker import Description, Worker, serve
{imports}
class Covered(Worker):
    forks = True
    pass_sources = {sources}
    def describe(self):
        return Description("covered", "1")
    def compile(self, job):
        if job.optimise:
            passes.fold(math.prod(job.inputs[0].shape))
        return list
serve(Covered())
"""


@pytest.fixture
def in_python(write):
    write("passes.py", PASSES)
    return ["--target", write("worker.py", WORKER.format(imports="import passes", sources=["passes"]))]


@pytest.fixture
def compiled(write, root, tmp_path):
    library = tmp_path / "build/libpasses.so"
    library.parent.mkdir()
    source = root / "tests/data/covered_passes.c"
    subprocess.run(["gcc", "--coverage", "-shared", "-fPIC", source, "-o", library], check=True)
    imports = f"passes = ctypes.CDLL({str(library)!r})"
    return ["--target", write("worker.py", WORKER.format(imports=imports, sources=[]))]


@pytest.fixture
def models(write):
    head = '<ir_version: 8, opset_import: ["" : 17]>'
    text = "{} g (float[{}] x) => (y) {{ y = Relu(x) }}"
    return lambda *sizes: [write(f"{size}.gs", text.format(head, size)) for size in sizes]


def counts(report):
    return report["coverage"]["taken"], report["coverage"]["branches"]


@pytest.mark.parametrize("sizes", [[9], [1], [3, 9], [1, 2, 3, 9]])
def test_python_branches_are_those_of_coverage_py(graftsmith, in_python, models, write, tmp_path, sizes):
    script = write("direct.py", f"import passes\nfor size in {sizes}: passes.fold(size)")
    for words in (["run", "--branch", "--include=passes.py", script], ["json", "-q"]):
        subprocess.run([sys.executable, "-m", "coverage", *words], cwd=tmp_path, check=True)
    theirs = json.loads((tmp_path / "coverage.json").read_text())["totals"]
    ours = graftsmith.json("coverage", *models(*sizes), *in_python)
    assert counts(ours) == (theirs["covered_branches"], theirs["num_branches"])


@pytest.mark.parametrize(("sizes", "taken"), [([9], 1), ([9, 1], 3), ([9, 1, 2, 9], 4)])
def test_gcov_counts_an_instrumented_library(graftsmith, compiled, models, tmp_path, sizes, taken):
    report = graftsmith.json("coverage", *models(*sizes), *compiled)
    assert counts(report) == (taken, 8)
    assert report["coverage"]["files"][0]["path"].endswith("tests/data/covered_passes.c")
    assert not list(tmp_path.rglob("*.gcda"))  # The build is left as it was.


def test_counters_may_be_read_less_often(graftsmith, compiled, models):
    assert counts(graftsmith.json("coverage", *models(9, 1, 2), *compiled, "--coverage-every", 2)) == (3, 8)


def test_a_command_may_give_an_lcov_tracefile(graftsmith, compiled, models, write):
    records = "SF:/src/a.c\nBRDA:3,0,0,2\nBRDA:3,0,1,0\nBRDA:5,0,0,-\nBRDA:5,e0,1,4\nend_of_record\n"
    tracefile = write("all.info", records + "SF:/other/b.c\nBRDA:1,0,0,1\nend_of_record\n")
    command = f'find "$1" -name "*.gcda" | grep -q . && cat {tracefile}'
    report = graftsmith.json("coverage", *models(9), *compiled, "--lcov", command, "--cover", "/src")
    assert report["coverage"]["files"] == [{"path": "/src/a.c", "branches": 3, "taken": 1}]


@pytest.mark.parametrize("language", ["in_python", "compiled"])
def test_a_campaign_keeps_its_coverage_over_threads_and_resumes(graftsmith, tmp_path, request, language):
    options = [*request.getfixturevalue(language), "--operator", "Relu", "--coverage"]
    whole = graftsmith.json("run", "-o", tmp_path / "whole", "-n", 24, "--threads", 1, *options)
    first = graftsmith.json("run", "-o", tmp_path / "parts", "-n", 1, "--threads", 1, *options)
    done = graftsmith("run", "-o", tmp_path / "parts", "-n", 24, "--threads", 3, *options)
    parts = graftsmith.json("report", tmp_path / "parts")
    assert (parts["coverage"], parts["digest"]) == (whole["coverage"], whole["digest"])
    assert 0 < counts(first)[0] < counts(whole)[0] < counts(whole)[1]
    assert "{} of {} branches taken".format(*counts(whole)) in done.stdout
    page = (tmp_path / "parts/report.html").read_text()
    assert "Branches taken over time" in page
    assert "passes." in page.partition("Least covered files")[2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--cover", "absent.module"], "'absent.module' is no file, folder or module"),
        (["--cover", "/absent/folder"], "there is no branch to measure in /absent/folder"),
        (["--lcov", "echo broken >&2; false"], "the command of --lcov failed\nbroken"),
        (["--lcov", "echo words"], "printed no listing of branches"),
    ],
)
def test_what_cannot_be_measured_is_an_error(graftsmith, compiled, models, options, message):
    assert message in graftsmith("coverage", *models(9), *compiled, *options, status=2).stderr


def test_a_compiler_that_is_not_instrumented_stops_the_campaign(graftsmith, tmp_path):
    done = graftsmith("run", "-o", tmp_path, "-n", 5, "--operator", "Relu", "--threads", 1, "--coverage", status=2)
    assert "there is no branch to measure: build the compiler with --coverage" in done.stderr


def test_lost_notes_are_named(graftsmith, compiled, models, tmp_path):
    (notes,) = tmp_path.rglob("*.gcno")
    os.remove(notes)
    assert f"{notes} is gone" in graftsmith("coverage", *models(9), *compiled, status=2).stderr
