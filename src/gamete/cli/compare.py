"""gamete compare"""

from pathlib import Path

import gamete
from gamete.cli.jobs import Jobs
from gamete.cli.options import Output, call


def compare(
    results: list[Path] | None = None,
    /,
    *,
    prior: str | None = None,
    criteria_only: bool = False,
    jobs: Jobs = None,
    output: Output | None = None,
) -> int:
    """Compare saved fits of the same data: Bayes factors, probabilities and criteria.

    Parameters
    ----------
    results
        Two or more folders that --out wrote.
    prior
        The models' prior probabilities or weights, in order, separated by commas. Equal by default.
    criteria_only
        Leave out the Bayes factors, for models that have none.
    """
    return call(gamete.compare, locals())
