"""The build backend: make builds the program, Hatchling packs it, and auditwheel adds the libraries that it links.

Objects go to a temporary folder, or to the one that the setting `build-dir` names: `pip wheel -C build-dir=DIR .`.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from hatchling import build as hatchling
from hatchling.build import (
    build_editable,
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
]

Settings = dict[str, Any] | None
# The packages that hold Z3's header and library, and ONNX's .proto file, with the folder of each.
SOURCES = {"z3-solver": "z3", "onnx": "onnx"}
PLATFORM = {"libc", "libm", "libgcc_s", "libstdc++", "libz", "libexpat"}  # Every manylinux system has them.


def run(*command: str | Path, **options: Any) -> None:
    if subprocess.run(command, check=False, **options).returncode:
        sys.exit(f"the build stopped at: {' '.join(map(str, command))}")


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    pins = Path("requirements.txt").read_text().split()
    return ["auditwheel>=6.5", "patchelf", "wheel", *(pin for pin in pins if pin.partition("==")[0] in SOURCES)]


def build_program(folder: Path) -> Path:
    """`sources` stands in for a checkout's virtual environment, which is neither made nor read."""
    sources = folder / "sources"
    sources.mkdir(parents=True, exist_ok=True)
    for package, name in SOURCES.items():
        (sources / name).unlink(missing_ok=True)
        (sources / name).symlink_to(str(distribution(package).locate_file(name)))
    environment = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "SANITIZE", "CI")}
    environment.setdefault("CFLAGS", "-O2")
    program = folder / "graftsmith"
    run("sh", "tools/setup.sh", "system")
    run("make", program, f"BUILD={folder}", f"VENV={sources}", f"PYTHON={sys.executable}", "READY=", env=environment)
    return program


def z3_notice() -> str:
    """Z3's package names its licence and its holder, but has no file of terms. Those of MIT are in auditwheel's."""
    z3 = distribution("z3-solver")
    if z3.metadata["License"] != "MIT License":
        sys.exit(f"Z3's licence is now '{z3.metadata['License']}': change z3_notice in {__file__}")
    holder = re.findall(r"Copyright .*", Path(str(z3.locate_file("z3/include/z3.h"))).read_text())[0]
    mit = next(file for file in distribution("auditwheel").files or () if file.name == "LICENSE").read_text()
    terms = re.findall(r"Permission is hereby granted.*?DEALINGS\s+IN\s+THE\s+SOFTWARE\.", mit, re.DOTALL)[0]
    return f"Z3 {z3.version}, under the MIT License\n{holder}\n\n{terms}\n"


def licences(program: Path) -> dict[str, Path]:
    """Of the libraries that travel with the program, by package. Debian's packages say which file is whose."""
    linked = re.findall(r"^\s*(\S+) => /", subprocess.check_output(["ldd", program], text=True), re.MULTILINE)
    found: dict[str, Path] = {}
    if not shutil.which("dpkg"):
        return found
    search = ["dpkg", "--search", *(f"*/{name}" for name in linked if name.partition(".")[0] not in PLATFORM)]
    owners = subprocess.run(search, capture_output=True, text=True, check=False).stdout
    for package in re.findall(r"^[^:\s]+", owners, re.MULTILINE):
        if (notice := Path("/usr/share/doc", package, "copyright")).exists():
            cited = map(Path, re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice.read_text()))
            found |= {package: notice} | {path.name: path for path in cited if path.exists()}
    return found


def add_program(plain_wheel: Path, program: Path, scratch: Path) -> Path:
    run(sys.executable, "-m", "wheel", "unpack", plain_wheel, "--dest", scratch / "unpacked")
    [tree] = (scratch / "unpacked").iterdir()
    (tree / "graftsmith/bin").mkdir()
    shutil.copy(program, tree / "graftsmith/bin")
    [metadata] = tree.glob("*.dist-info")
    notices = metadata / "licenses/libraries"
    notices.mkdir(parents=True)
    (notices / "z3").write_text(z3_notice())
    for name, path in licences(program).items():
        shutil.copyfile(path, notices / name)
    tags = (metadata / "WHEEL").read_text().replace("Root-Is-Purelib: true", "Root-Is-Purelib: false")
    (metadata / "WHEEL").write_text(tags.replace("-none-any", f"-none-linux_{os.uname().machine}"))
    run(sys.executable, "-m", "wheel", "pack", tree, "--dest-dir", scratch / "unpacked")
    return next((scratch / "unpacked").glob("*.whl"))


def build_wheel(wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None) -> str:
    with tempfile.TemporaryDirectory(prefix="graftsmith-") as temporary:
        scratch = Path(temporary)
        program = build_program(Path((config_settings or {}).get("build-dir", scratch / "build")))
        linked = add_program(scratch / hatchling.build_wheel(temporary), program, scratch)
        run(sys.executable, "-m", "auditwheel", "repair", "--strip", "--wheel-dir", scratch / "repaired", linked)
        [wheel] = (scratch / "repaired").iterdir()
        shutil.copyfile(wheel, Path(wheel_directory, wheel.name))
        return wheel.name
