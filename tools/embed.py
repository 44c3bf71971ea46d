"""Print the C table of frontend/builtin.h for the files named on the command line."""

import sys
from pathlib import Path


def literal(data: bytes) -> str:
    """A C string literal. `?` is escaped too, since it could start a trigraph."""
    return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in data) + '"'


def main(paths: list[str]) -> None:
    print('#include "frontend/builtin.h"\n\nconst gs_source gs_builtin_files[] = {')
    for path in sorted(paths):
        data = Path(path).read_bytes()
        lines = "\n".join(literal(line) for line in data.splitlines(keepends=True) or [b""])
        print(f"{{{literal(path.encode())},\n{lines},\n{len(data)}}},")
    print(f"{{0}}}};\n\nconst size_t gs_builtin_file_count = {len(paths)};")


if __name__ == "__main__":
    main(sys.argv[1:])
