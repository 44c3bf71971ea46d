"""The models of docs/live-bugs.md."""

import re
from pathlib import Path


def test_each_model_is_linked_once_and_proved(graftsmith, root):
    docs = root / "docs"
    links = re.findall(r"\]\((live-bugs/[^)]+)\)", (docs / "live-bugs.md").read_text())
    models = sorted(docs / link for link in links)
    assert models
    assert models == sorted((docs / "live-bugs").iterdir())

    graphs = graftsmith.json("check", *models)["graphs"]
    assert {Path(graph["file"]): graph["verdict"] for graph in graphs} == dict.fromkeys(models, "proved")
