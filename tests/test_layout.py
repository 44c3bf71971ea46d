"""The rules of docs/architecture.md that a search can check."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

ORDER = ["base", "ir", "frontend", "smt", "symexec", "verify", "synth", "worker", "triage", "search", "jobs"]
ORDER += ["include", "api", "cli"]


def sources(root, folders):
    return [path for folder in folders for path in (root / folder).rglob("*.[chly]")]


def test_a_folder_includes_only_those_above_it(root):
    upward = [
        f"{path.relative_to(root)} includes {folder}/"
        for path in sources(root, ORDER)
        for folder in re.findall(r'#include "(\w+)/', path.read_text())
        if ORDER.index(folder) > ORDER.index(path.relative_to(root).parts[0])
    ]
    assert upward == []


def test_no_folders_include_each_other(root):
    includes = defaultdict(set)
    for path in sources(root, ORDER):
        folder = path.relative_to(root).parent
        includes[folder] |= {Path(other) for other in re.findall(r'#include "([\w/]+)/', path.read_text())} - {folder}
    assert len(list(TopologicalSorter(includes).static_order())) > len(ORDER)  # A circle raises CycleError.


def test_no_test_imports_another(root):
    imports = re.compile(r"^\s*(from|import) (\w+\.)*test_", re.M)
    assert [path.name for path in (root / "tests").rglob("*.py") if imports.search(path.read_text())] == []


def test_only_the_solver_knows_z3(root):
    users = [str(path.relative_to(root)) for path in sources(root, ORDER) if "<z3.h>" in path.read_text()]
    assert users and all(user.startswith("smt/") for user in users)


def test_the_library_neither_prints_nor_exits(root):
    calls = re.compile(r"\b(printf|puts|putchar|perror|exit)\(|(?<![\w-])(stdout|stderr)\b")
    assert [path.name for path in sources(root, ORDER[:-1]) if calls.search(path.read_text())] == []


def test_links_between_pages_lead_somewhere(root):
    pages = [root / "README.md", *(root / "docs").rglob("*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([\w./-]+)[)#]", page.read_text())]
    assert links
    assert [f"{page.name}: {link}" for page, link in links if not (page.parent / link).exists()] == []
