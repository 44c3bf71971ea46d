"""Whether `kill -9` at random moments loses a user's note, or changes what a campaign on ONNX Runtime finds.

One campaign runs undisturbed on one thread. The other has two, and gets notes and edits after each kill.
"""

import argparse
import json
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path


def rows(folder: Path) -> set[str]:
    with closing(sqlite3.connect(folder / "campaign.sqlite")) as store:
        return set(store.iterdump())


def stored_tests(folder: Path) -> int:
    address = f"{(folder / 'campaign.sqlite').as_uri()}?mode=ro"
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(address, uri=True)) as store:
        return int(store.execute("SELECT total(done) FROM shards").fetchone()[0])
    return 0


def annotate(folder: Path, kill: int, notes: dict[Path, str]) -> None:
    reports = sorted(folder.glob("findings/*/report.md"))
    for path in [folder / f"note-{kill}.txt", *reports[-1:], *(r.with_name(f"note-{kill}.txt") for r in reports)]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(notes.setdefault(path, f"written after kill {kill}\n"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `graftsmith run`.")
    parser.add_argument("graftsmith")
    parser.add_argument("-n", type=int, default=1500, help="tests")
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--keep", type=Path, help="an empty folder for the two campaigns")
    options, more = parser.parse_known_args()
    chance, notes = random.Random(0), dict[Path, str]()

    def start(folder: Path, threads: int) -> subprocess.Popen[bytes]:
        command = [options.graftsmith, "run", "-n", str(options.n), "-o", str(folder), "--threads", str(threads)]
        return subprocess.Popen([*command, *more, "--json"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)

    def findings(process: subprocess.Popen[bytes]) -> int:
        output = process.communicate()[0]
        if process.returncode not in (0, 1):
            sys.exit(f"a campaign ended with status {process.returncode}")
        return len(json.loads(output)["findings"])

    with tempfile.TemporaryDirectory() as scratch:
        calm, killed = (Path(options.keep or scratch, name) for name in ("calm", "killed"))
        undisturbed = start(calm, 1)
        # The first three come before any test need be stored.
        moments = [0, 0, 0, *sorted(chance.randrange(options.n * 9 // 10) for _ in range(options.kills - 3))]
        for kill, tests in enumerate(moments):
            with start(killed, 2) as process:
                while stored_tests(killed) < tests and process.poll() is None:
                    time.sleep(0.1)
                time.sleep(chance.uniform(0, 3))
                if process.poll() is not None:
                    undisturbed.kill()
                    sys.exit(f"the campaign ended with status {process.returncode} before kill {kill}")
                process.kill()
            annotate(killed, kill, notes)
        print(f"findings: {findings(start(killed, 2))} after {len(moments)} kills, {findings(undisturbed)} undisturbed")
        lost = [path for path, text in notes.items() if not path.exists() or path.read_text() != text]
        differing = rows(calm) ^ rows(killed)
    print(f"{len(lost)} of {len(notes)} notes and edits are lost; {len(differing)} rows of the stores differ")
    sys.exit(bool(lost or differing))


if __name__ == "__main__":
    main()
