"""The `gamete` command. Nothing heavy is imported until a command runs."""

import gc
import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from gamete.cli.bugs import bugs
from gamete.cli.changepoint import changepoint
from gamete.cli.check import check
from gamete.cli.coda import coda
from gamete.cli.compare import compare
from gamete.cli.family import family
from gamete.cli.ising import ising
from gamete.cli.mixed import mixed
from gamete.cli.mixture import mixture
from gamete.cli.predict import predict
from gamete.cli.qtl import qtl
from gamete.cli.risk import risk
from gamete.cli.scan import scan
from gamete.cli.select import select
from gamete.cli.simulate import cross, families, herd
from gamete.core.errors import InputError
from gamete.core.version import __version__

BAD_INPUT = 2

app = App(
    name="gamete",
    help="Bayesian statistical genetics: which loci matter, how much, and how sure we are.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=False),
    result_action="return_int_as_exit_code_else_zero",
)
app.command(qtl)
app.command(scan)
app.command(check)
app.command(risk)
app.command(family)
app.command(mixed)
app.command(predict)
app.command(select)
app.command(mixture)
app.command(changepoint)
app.command(ising)
app.command(coda)
app.command(bugs)
app.command(compare)
simulate = App(name="simulate", help="Simulate data with a known truth.")
simulate.command(cross)
simulate.command(families)
simulate.command(herd)
app.command(simulate)


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    try:
        return app(arguments, exit_on_error=False, print_error=False)
    except (CycloptsError, InputError) as error:
        message = "".join(c if c.isprintable() or c == "\n" else "?" for c in str(error))
        print(f"Error: {message}", file=sys.stderr)
        return BAD_INPUT


def main() -> None:
    # Our threads divide the work; idle BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing the libraries otherwise sets off many collections that find nothing.
    gc.set_threshold(200_000)
    status = run(sys.argv[1:])
    gc.freeze()  # spares the last collection, which walks every object of the libraries
    sys.exit(status)
