"""The shipped rewrites, each as the text of a file of its own."""

import re
from pathlib import Path
from typing import NamedTuple

PATTERNS = Path(__file__).resolve().parent.parent / "patterns"


class Rewrite(NamedTuple):
    name: str  # "onnxruntime/relu_clip"
    head: str  # the pattern up to the end of its body
    becomes: str

    @property
    def text(self) -> str:
        return f"{self.head}}} becomes{self.becomes}"


def shipped_rewrites(only: str = "") -> list[Rewrite]:
    """Those in whose name the regular expression `only` is found."""
    rewrites = []
    for path in sorted(PATTERNS.rglob("*.gs")):
        for text in re.split(r"^(?=pattern )", re.sub(r"^#.*\n", "", path.read_text(), flags=re.M), flags=re.M)[1:]:
            head, found, becomes = text.partition("} becomes")
            if found:
                rewrites.append(Rewrite(f"{path.parent.name}/{text.split()[1]}", head, becomes))
    return [rewrite for rewrite in rewrites if re.search(only, rewrite.name)]
