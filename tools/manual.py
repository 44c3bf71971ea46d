"""Print the man page or the shell completion, made from the program's own --help. Usage: manual.py man|bash PROGRAM."""

import re
import subprocess
import sys


def help_text(program: str, command: str = "") -> str:
    return subprocess.run([program, *command.split(), "--help"], capture_output=True, text=True, check=True).stdout


def entries(text: str) -> list[tuple[str, str]]:
    """The indented lines of a help text: a command or an option, and what is said of it."""
    return re.findall(r"^  (-\S+(?: [A-Z]\S*)?|[a-z]+(?: [a-z]+)?) +(\S.*)$", text, re.MULTILINE)


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")


def man_page(program: str) -> list[str]:
    overview = help_text(program)
    lines = [".TH GRAFTSMITH 1", ".SH NAME", "graftsmith \\- test deep\\-learning compilers with proved graphs"]
    lines += [".SH SYNOPSIS", roff(overview.splitlines()[0].removeprefix("usage: ")), ".SH COMMANDS"]
    for command, summary in entries(overview):
        text = help_text(program, command)
        lines += [".SS " + roff(text.splitlines()[0].removeprefix("usage: ")), roff(summary)]
        for option, meaning in entries(text):
            lines += [".TP", ".B " + roff(option), roff(meaning)]
    lines += [".SH EXIT STATUS", roff(overview.splitlines()[-1].removeprefix("Exit status: "))]
    return [*lines, ".SH SEE ALSO", "The manual, in share/doc/graftsmith below the installation's prefix."]


def completion(program: str) -> list[str]:
    commands = [command for command, _ in entries(help_text(program))]
    groups: dict[str, list[str]] = {}
    lines = ["_graftsmith() {", "  local word=${COMP_WORDS[COMP_CWORD]} choices="]
    lines += ['  case "${COMP_WORDS[*]:1:COMP_CWORD-1} $word" in']
    for command in commands:
        options = " ".join(option.split()[0] for option, _ in entries(help_text(program, command)))
        lines += [f'  "{command} "*) [[ $word == -* ]] && choices="{options}" ;;']
        first, *rest = command.split()
        groups.setdefault(first, []).extend(rest)
    lines += [f'  "{first} "*) choices="{" ".join(rest)}" ;;' for first, rest in groups.items() if rest]
    lines += [f'  " "*) choices="{" ".join(groups)} --help --version" ;;', "  esac"]
    lines += ['  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")', "}"]
    return [*lines, "complete -o default -F _graftsmith graftsmith"]


if __name__ == "__main__":
    print("\n".join({"man": man_page, "bash": completion}[sys.argv[1]](sys.argv[2])))
