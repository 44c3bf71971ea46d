"""The manual: its examples run, it is short, and every page can be reached."""

import os
import re
import sys
from pathlib import Path

import pytest

from helpers.pages import blocks, follow

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
OUTSIDE_REFERENCE = [ROOT / "README.md", *sorted(set(DOCS.rglob("*.md")) - set(DOCS.glob("reference/*.md")))]
WITH_EXAMPLES = [
    page
    for page in [*OUTSIDE_REFERENCE, DOCS / "reference/python.md"]
    if {"console", "pycon"} & set(dict(blocks(page)))
]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.stem)
def test_examples(graftsmith, page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    folders = [graftsmith.path.parent, Path(sys.executable).parent, os.environ["PATH"]]
    variables = {"PATH": os.pathsep.join(map(str, folders)), "PYTHONPATH": str(ROOT / "python")}
    follow(page, tmp_path, os.environ | variables | {"PYTEST_PLUGINS": "graftsmith.pytest_plugin"})


def test_it_can_be_read_in_an_hour():
    assert sum(len(page.read_text().split()) for page in OUTSIDE_REFERENCE) <= 10_000


def test_every_page_is_in_an_index():
    indexes = [DOCS / "README.md", DOCS / "reference/README.md"]
    listed = {index.parent / link for index in indexes for link in re.findall(r"\]\(([\w./-]+)\)", index.read_text())}
    assert set(DOCS.rglob("*.md")) - listed == {indexes[0]}


def test_links_to_headings_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)$", page.read_text(), re.M) if page.exists() else []
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    broken = [
        f"{page.name}: {file}#{anchor}"
        for page in [ROOT / "README.md", *DOCS.rglob("*.md")]
        for file, anchor in re.findall(r"\]\(([\w./-]*)#([\w-]+)\)", page.read_text())
        if anchor not in anchors(page.parent / file if file else page)
    ]
    assert broken == []
