"""Follows a page of the manual as a reader would, and compares what happens with what the page says."""

import doctest
import re
import subprocess

PROGRESS = re.compile(r"^(\d+:\d\d:\d\d  tests |CPU seconds: ).*\n", re.M)


def matches(shown, printed):
    """`...` stands for any text, and a line of it for any number of lines."""
    return doctest.OutputChecker().check_output(re.sub(r"(?m)^\.\.\.\n", "...", shown), printed, doctest.ELLIPSIS)


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.M | re.S)


def run_session(text, folder, environment):
    """A command must exit with 0, unless `echo $?` follows it or the page shows a failure."""
    steps = [step.split("\n", 1) for step in re.split(r"^\$ ", text, flags=re.M)[1:]]
    status = 0
    for (command, expected), (following, _) in zip(steps, [*steps[1:], ("", "")], strict=True):
        if command == "echo $?":
            assert expected == f"{status}\n"
            continue
        shell = ["bash", "-c", f"exec 2>&1; {command}"]
        done = subprocess.run(shell, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True, timeout=900)
        printed, status = PROGRESS.sub("", done.stdout), done.returncode
        assert matches(expected, printed), f"$ {command}\n{printed}"
        shows_failure = re.search(r"(?<!0 )refuted|findings/|\bfailed|mismatch", expected)
        assert following == "echo $?" or status == (1 if shows_failure else 0), f"$ {command}\n{printed}"


def follow(page, folder, environment):
    """A block whose first line is `# NAME` is saved under that name. Lines of progress are left out of the output."""
    for kind, text in blocks(page):
        if kind == "console":
            run_session(text, folder, environment)
        elif kind == "pycon":
            (folder / "session.txt").write_text(text)
            run_session("$ python -m doctest session.txt\n", folder, environment)
        elif name := re.match(r"# (\S+\.\w+)\n", text):
            (folder / name[1]).parent.mkdir(parents=True, exist_ok=True)
            (folder / name[1]).write_text(text)
