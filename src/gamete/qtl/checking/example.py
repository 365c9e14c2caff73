"""The faults that `--example` plants in the example cross."""

from dataclasses import replace

import numpy as np

from gamete.genetics.cross import Cross
from gamete.genetics.designs import AA, BB
from gamete.qtl.checking.likelihood import keep_markers, select


def spoil_example(cross: Cross) -> Cross:
    """120 repeats 17, D2M5 is swapped, D5M4 belongs on 8, and 42's trait is ten times too big."""
    sources = np.arange(len(cross))
    sources[119] = 16
    spoiled = select(cross, sources)
    by_name = {chromosome.name: chromosome for chromosome in spoiled.chromosomes}
    swapped = by_name["2"].calls[4]
    swapped[np.isin(swapped, (AA, BB))] ^= AA | BB
    by_name["5"].calls[3] = by_name["8"].calls[6]
    by_name["8"] = keep_markers(by_name["8"], np.delete(np.arange(len(by_name["8"].markers)), 6))
    phenotypes = cross.phenotypes.mul(np.where(sources == 41, 10, 1), axis=0)
    return replace(spoiled, chromosomes=tuple(by_name.values()), phenotypes=phenotypes)
