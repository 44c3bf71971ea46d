"""Tests a CPU-second of a campaign on ONNX Runtime, beside those of another build, such as the last release.

Usage: oracle.py GRAFTSMITH OTHER [TESTS]
"""

import json
import sys
import tempfile

from measure import measure, print_head, print_row


def main(program: str, other: str, tests: str = "10000") -> None:
    print_head("build", "tests", "findings", "CPU seconds", "tests a CPU-second")
    rates = []
    for build in (other, program):
        with tempfile.TemporaryDirectory() as scratch:
            options = ["-n", tests, "--seed", "7", "--threads", "1", "--search", "random", "--python", sys.executable]
            cost = measure(build, "run", "-o", f"{scratch}/campaign", *options, "--json", statuses=(0, 1))
        rates.append(int(tests) / cost.seconds)
        print_row(build, tests, len(json.loads(cost.output)["findings"]), f"{cost.seconds:.0f}", f"{rates[-1]:.1f}")
    print(f"\nratio: {rates[1] / rates[0]:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
