"""The models of the pages that list live bugs."""

import re
from pathlib import Path

import pytest

PAGES = {"live-bugs": "live-bugs.md", "tvm-bugs": "tvm-bugs.md", "inductor-bugs": "inductor.md", "iree-bugs": "iree.md"}


@pytest.mark.parametrize("folder", PAGES)
def test_each_model_is_linked_once_and_proved(graftsmith, root, folder):
    docs = root / "docs"
    links = re.findall(rf"\]\(({folder}/[^)]+)\)", (docs / PAGES[folder]).read_text())
    models = sorted(docs / link for link in links)
    assert models
    assert models == sorted((docs / folder).iterdir())

    graphs = graftsmith.json("check", *models)["graphs"]
    assert {Path(graph["file"]): graph["verdict"] for graph in graphs} == dict.fromkeys(models, "proved")
