"""The `gamete` command. Nothing heavy is imported until a command runs."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import Any

from cyclopts import App, CycloptsError, Group, Parameter, UnusedCliTokensError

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
INTERRUPTED = 130  # as shells report Ctrl-C, so that a script's loop stops too

_HELP = """Bayesian statistical genetics: which loci matter, how much, and how sure we are.

Every command runs on simulated data with --example, as in:
gamete qtl --example --out example"""

simulate = App(name="simulate", help="Simulate data with a known truth.", group_commands="Kinds")
for kind in (cross, families, herd):
    simulate.command(kind)

_COMMANDS: dict[str, list[Any]] = {
    "Crosses": [qtl, scan, check],
    "Families and herds": [risk, family, mixed, predict],
    "Tables": [select, mixture, changepoint, ising],
    "Models and chains": [bugs, coda, compare],
}

app = App(
    name="gamete",
    help=_HELP,
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=False),
    result_action="return_int_as_exit_code_else_zero",
    suppress_keyboard_interrupt=False,
    group_commands=Group("More", sort_key=len(_COMMANDS)),
)
for place, (title, commands) in enumerate(_COMMANDS.items()):
    group = Group(title, sort_key=place)
    for rank, command in enumerate(commands):
        app.command(command, group=group, sort_key=rank)
app.command(simulate)


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    if list(arguments) == ["simulate"]:
        return _fail("Say what to simulate: cross, families or herd.")
    try:
        return app(arguments, exit_on_error=False, print_error=False)
    except UnusedCliTokensError as error:
        extra = " ".join(error.unused_tokens or ())
        return _fail(
            f"Did not expect {extra!r}. Separate a list with commas, and put quotes round "
            "anything that holds spaces."
        )
    except (CycloptsError, InputError) as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("Out of memory. Try fewer --jobs or draws, less data, or a larger machine.")
    except KeyboardInterrupt:
        return _fail("Interrupted before the result was ready.", INTERRUPTED)
    except BrokenPipeError:  # the reader, such as head, has all that it wants
        return 0
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        return _fail(f"{error.strerror or error}{place}.")


def _fail(message: str, status: int = BAD_INPUT) -> int:
    shown = "".join(c if c.isprintable() or c == "\n" else "?" for c in message)
    print(f"Error: {shown}", file=sys.stderr)
    return status


def _drop_unwritten_output() -> None:
    """Python would try it again on exit, and complain of a closed pipe or a full disk."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main() -> None:
    # Our threads divide the work; idle BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The libraries make about 300,000 objects, and a collection among them finds next to nothing.
    gc.set_threshold(500_000)
    status = run(sys.argv[1:])
    _drop_unwritten_output()
    gc.freeze()  # spares the last collection, which walks every object of the libraries
    sys.exit(status)
