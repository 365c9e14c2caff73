"""--jobs for the commands that have no work to share out, so that a script can give it to all."""

from typing import Annotated

from cyclopts import Parameter

Jobs = Annotated[
    int | None, Parameter(help="Accepted as on every command. This one needs only one thread.")
]
