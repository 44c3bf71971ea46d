"""`make install` and `make dist`. Nothing is compiled again, and the Python environment is this one."""

import hashlib
import os
import subprocess
import sys
import tarfile

import pytest

MODEL = '<ir_version: 8, opset_import: ["" : 17]> g (float[N, 2, 3] x) => (y) { y = Flatten(x) }'


def sh(command, **options):
    done = subprocess.run(command, shell=isinstance(command, str), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def make(graftsmith, root):
    if graftsmith.path != root / "build/graftsmith":
        pytest.skip("needs the plain build")
    environment = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
    return lambda *arguments: sh(["make", "-C", root, *arguments], env=environment)


@pytest.fixture(scope="module")
def prefix(make, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed") / "my tools"
    make("install-program", "install-library", f"PREFIX={folder}")
    (folder / "lib/graftsmith/venv").symlink_to(sys.prefix)
    return folder


def test_the_program_needs_nothing_of_the_checkout(prefix, root, tmp_path):
    program, environment = prefix / "bin/graftsmith", {"HOME": str(tmp_path), "PATH": "/nowhere"}
    assert f"{root}/" not in sh(["ldd", program])
    options = ["-n", "3", "--search", "random", "--near-misses", "0", "-o", "campaign"]
    printed = sh([program, "run", *options], cwd=tmp_path, env=environment)
    assert "3 tests, 3 valid" in printed
    assert (tmp_path / "campaign/report.html").exists()


@pytest.fixture(scope="module")
def example(prefix, tmp_path_factory):
    """Builds an installed example as its head comment says."""
    flags = sh("pkg-config --cflags --libs graftsmith", env=os.environ | {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"})

    def build(name):
        program = tmp_path_factory.mktemp(name) / name
        sh(f"cc -Wall -Wextra -Werror -o '{program}' {name}.c {flags}", cwd=prefix / "share/doc/graftsmith/examples")
        return program

    return build


def test_the_interface_is_one_header_that_cplusplus_reads_too(prefix):
    [header] = [path for path in (prefix / "include").rglob("*") if path.is_file()]
    assert sh(["cc", "-x", "c++", "-fsyntax-only", header]) == ""


def test_the_program_that_the_first_release_documents_still_works(example, write, root):
    released = "82ee829d2fc2f8efd7121dfc4a174700a72e58835ee0ca0aedca76965b71bb65"
    assert hashlib.sha256((root / "examples/print_types.c").read_bytes()).hexdigest() == released
    assert sh([example("print_types"), write("m.gs", MODEL)]) == "y: float[N, 6]\nproved\n"


def test_the_example_of_equivalence(example, write):
    program, flat = example("compare_models"), write("m.gs", MODEL)
    assert sh([program, flat, flat]).startswith("proved: ")
    negated = write("n.gs", MODEL.replace("y = Flatten(x)", "n = Neg(x) y = Flatten(n)"))
    done = subprocess.run([program, flat, negated], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stdout.startswith("refuted: y[") and "\n  with x = [[[" in done.stdout


def test_the_header_shows_no_structure_of_the_library(prefix, write):
    for handle in ("gs_arena", "gs_model", "gs_rulebook", "gs_solver", "gs_campaign"):
        source = write("size.c", f"#include <graftsmith.h>\nint size = sizeof({handle});")
        command = ["cc", "-fsyntax-only", "-I", prefix / "include/graftsmith", source]
        assert "incomplete type" in subprocess.run(command, capture_output=True, text=True).stderr


def test_a_campaign_of_the_library_is_that_of_the_command(example, graftsmith, root, write, tmp_path):
    pattern = write("p.gs", "pattern p (float[S...] x) => (y) triggers toy.DropAbs { r = LeakyRelu(x) y = Abs(r) }")
    program, toy, folder = example("run_campaign"), root / "examples/my_worker.py", tmp_path / "library"
    done = subprocess.run([program, folder, toy, pattern], capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    assert done.stdout.startswith(f"20 tests\n{folder}/findings/1: DropAbs gives wrong values")
    assert (folder / "report.html").exists()
    theirs = graftsmith.json("run", "-n", 20, "--target", toy, "--patterns", pattern, "-o", tmp_path / "cli", status=1)
    ours = graftsmith.json("report", folder)
    assert (ours["settings"], ours["digest"]) == (theirs["settings"], theirs["digest"])
    refused = subprocess.run([program, tmp_path / "none", toy, "absent.gs"], capture_output=True, text=True)
    assert (refused.returncode, (tmp_path / "none").exists()) == (2, False)
    assert refused.stderr.startswith("absent.gs: error: cannot read")


def test_uninstall_leaves_no_file(make, tmp_path):
    make("install-program", "install-library", f"PREFIX={tmp_path}")
    make("uninstall", f"PREFIX={tmp_path}")
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == []


def test_the_tarball_has_every_file_of_the_commit(make, graftsmith, root, tmp_path):
    if not (root / ".git").exists():
        pytest.skip("needs a git checkout")
    make("dist", f"BUILD={tmp_path}")
    name = graftsmith("--version").stdout.strip().replace(" ", "-")
    with tarfile.open(tmp_path / f"{name}.tar.gz") as tarball:
        files = {member.name for member in tarball if not member.isdir()}
    assert files == {f"{name}/{path}" for path in sh("git ls-tree -r --name-only HEAD", cwd=root).splitlines()}
