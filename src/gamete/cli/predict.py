"""gamete predict"""

from pathlib import Path

import gamete
from gamete.cli.jobs import Jobs
from gamete.cli.options import Output, call


def predict(
    result: Path | None = None,
    /,
    *,
    genotypes: Path | None = None,
    pedigree: Path | None = None,
    jobs: Jobs = None,
    output: Output | None = None,
) -> int:
    """Predict the breeding values of new individuals from a saved mixed model.

    Parameters
    ----------
    result
        A folder that gamete mixed --out wrote.
    genotypes
        The new individuals' calls: PLINK files, a VCF or a table. Markers are joined by name.
    pedigree
        A table with id, sire and dam. Those with no genotypes get the average of their parents.
    """
    return call(gamete.predict, locals())
