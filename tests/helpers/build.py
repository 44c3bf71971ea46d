"""How the program under test was built."""

import subprocess


def under_sanitizer(graftsmith):
    return "libasan" in subprocess.check_output(["ldd", graftsmith.path], text=True)
