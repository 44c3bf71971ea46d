"""A guided campaign on a built-in target also draws on the patterns of other targets."""

import re
from pathlib import Path

import pytest

OWN = Path(__file__).parents[2] / "patterns/onnxruntime"


@pytest.mark.parametrize(
    ("options", "borrows"), [([], True), (["--search", "random"], False), (["--patterns", OWN / "gemm.gs"], False)]
)
def test_only_a_guided_campaign_with_the_built_in_patterns_borrows(graftsmith, tmp_path, options, borrows):
    own = {name for file in OWN.iterdir() for name in re.findall(r"^pattern (\w+)", file.read_text(), re.M)}
    done = graftsmith("run", "-n", 12, "--near-misses", 0, "-o", tmp_path / "campaign", *options, status=(0, 1))
    assert "left out" not in done.stderr
    tested = set(graftsmith.json("report", tmp_path / "campaign")["patterns"])
    assert tested & own
    assert bool(tested - own) == borrows
