"""What it costs to refuse a file past each limit, and to infer nested loops, beside ONNX's own reader and inference.

Usage: limits.py BINARY, with tests/ on PYTHONPATH. Exits with 1 if a cost passes its bound.
"""

import sys
import tempfile
from pathlib import Path

from measure import measure, print_head, print_row

from helpers.limits import PAST_A_LIMIT, nested_loops, write_past_a_limit

MOST_TIMES_THE_PEER = 10
# The peer may refuse the file, crash on it, or run into the same cap.
PEER = """import onnx, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (8 * 10**9, 8 * 10**9))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
path = sys.argv[1]
onnx.shape_inference.infer_shapes(onnx.load(path, "protobuf" if path.endswith(".onnx") else "onnxtxt"))"""


def compare(binary: str, path: Path, status: int) -> float:
    ours = measure(binary, "infer", path, statuses=[status])
    peer = measure(sys.executable, "-c", PEER, path, statuses=range(-64, 2))
    times, memory = ours.seconds / peer.seconds, ours.megabytes / peer.megabytes
    print_row(path.name, f"{ours.seconds:.2f}", f"{times:.2f}", f"{ours.megabytes:.0f}", f"{memory:.2f}")
    path.unlink()
    return max(times, memory)


def main(binary: str) -> bool:
    print_head("file", "CPU seconds", "times ONNX's", "MB", "times ONNX's")
    with tempfile.TemporaryDirectory() as folder:
        ratios = [compare(binary, write_past_a_limit(Path(folder), name), 2) for name in PAST_A_LIMIT]
        for depth in 12, 24:
            path = Path(folder) / f"loops_{depth}_deep.gs"
            path.write_text(nested_loops(depth, None, "Add({0}, x)"))
            ratios.append(compare(binary, path, 0))
    return max(ratios) <= MOST_TIMES_THE_PEER


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1]))
