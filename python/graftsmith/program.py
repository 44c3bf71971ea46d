"""Where the program is, and what it is told about this interpreter."""

import os
import sys

PACKAGE = os.path.dirname(os.path.abspath(__file__))


def path() -> str:
    """The wheel's own program; else the one that $GRAFTSMITH names; else the checkout's."""
    bundled = os.path.join(PACKAGE, "bin", "graftsmith")
    if os.path.exists(bundled):
        return bundled
    return os.environ.get("GRAFTSMITH") or os.path.normpath(os.path.join(PACKAGE, "../../build/graftsmith"))


def environment() -> dict[str, str]:
    """A worker imports a copy of this package that has no program beside it, and finds it through $GRAFTSMITH."""
    return os.environ | {
        "GRAFTSMITH": path(),
        "GRAFTSMITH_PYTHON": os.environ.get("GRAFTSMITH_PYTHON") or sys.executable,
    }
