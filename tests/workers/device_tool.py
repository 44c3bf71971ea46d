#!/usr/bin/env python3
"""Stands in for msSanitizer or compute-sanitizer: runs the worker, writes its log only then, and exits with 0."""

import os
import subprocess
import sys
from pathlib import Path

words = sys.argv[1:]
start = words.index("--") + 1 if "--" in words else len(words) - 2
program = [os.path.realpath(words[start]) if "--" in words and "/" in words[start] else words[start]]
subprocess.run(program + words[start + 1 :], close_fds=False)
Path(words[words.index("--log-file") + 1]).write_text(os.environ["DEVICE_REPORT"])
Path(os.environ["DEVICE_COMMAND"]).write_text(" ".join(words[:start]))
