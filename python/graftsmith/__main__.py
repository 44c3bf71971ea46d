"""The `graftsmith` command of a wheel. It becomes the program, which then tests the compilers of this environment."""

import os
import signal
import sys

from graftsmith import program


def main() -> None:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execve(program.path(), ["graftsmith", *sys.argv[1:]], program.environment())


if __name__ == "__main__":
    main()
