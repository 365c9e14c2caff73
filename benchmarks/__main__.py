import sys
import tempfile
from pathlib import Path

from benchmarks import qtl

SUITES = {"qtl": qtl.run}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(SUITES):
        sys.exit(f"Unknown: {', '.join(unknown)}. Choose from {', '.join(SUITES)}.")
    print("| Job | gamete | Peer | Ratio | Target |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name in names or SUITES:
            for row in SUITES[name](Path(folder)):
                print(row, flush=True)


main(sys.argv[1:])
