import argparse
import secrets
import sys
import tempfile
from pathlib import Path

from benchmarks.analyses import ANALYSES
from benchmarks.table import SIZES, print_table
from benchmarks.targets.suites import SUITES, print_targets

parser = argparse.ArgumentParser(
    "python -m benchmarks",
    description="Time every analysis on freshly simulated inputs, and print one Markdown table.",
    epilog=f"After the word `targets`, rows are SUITE or SUITE:JOB,JOB. {', '.join(SUITES)}.",
)
parser.add_argument(
    "rows",
    nargs="*",
    help=f"ANALYSIS or ANALYSIS:SIZE,SIZE (all). {', '.join(ANALYSES)}; {', '.join(SIZES)}.",
)
parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="of the inputs")
arguments = parser.parse_intermixed_args()

with tempfile.TemporaryDirectory() as folder:
    if arguments.rows[:1] == ["targets"]:
        print_targets(arguments.rows[1:], Path(folder))
    elif failed := print_table(arguments.rows, arguments.seed, Path(folder)):
        sys.exit(f"Failed: {', '.join(failed)}.")
