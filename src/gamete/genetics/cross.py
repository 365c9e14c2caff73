"""An experimental cross, checked and ready to analyse."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gamete.core.sources import Source
from gamete.genetics.designs import (
    AA,
    AB,
    AC,
    AD,
    BB,
    BC,
    BD,
    Design,
    Inheritance,
    autosome_inheritance,
    x_inheritance,
)

# Each genotype's alleles, as indices into `Cross.alleles`, by the number of those.
_ALLELES_OF = {
    2: {AA: (0, 0), AB: (0, 1), BB: (1, 1)},
    4: {AC: (0, 2), BC: (1, 2), AD: (0, 3), BD: (1, 3)},
}


@dataclass(frozen=True, eq=False)
class Chromosome:
    """Markers in map order, their positions in cM, and `calls[marker, individual]` as uint8.

    `megabases` are their physical positions, NaN where unknown, if the file gave any.
    With `male_positions`, for the father's meiosis in a four-way cross, `positions` are female.
    """

    name: str
    markers: tuple[str, ...]
    positions: np.ndarray
    calls: np.ndarray
    is_x: bool = False
    megabases: np.ndarray | None = None
    male_positions: np.ndarray | None = None

    def to_megabases(self, positions: np.ndarray) -> np.ndarray:
        """Interpolated between the markers that have a physical position; NaN if none has."""
        if self.megabases is None or not (known := ~np.isnan(self.megabases)).any():
            return np.full(np.shape(positions), np.nan)
        return np.interp(positions, self.positions[known], self.megabases[known])


@dataclass(frozen=True, eq=False, repr=False)
class Cross:
    """Genotypes and phenotypes of the same individuals, in the same order.

    `phenotypes` is indexed by ID. Its columns are float64 or text, and leave out the ID, the sex
    and the direction: those are the index, `male` and `reverse`, the last two None when not given.
    `notes` are sentences on what the reader inferred. `covariates` are the columns that the file
    itself sets apart from the traits. `unreadable` has the reason for each trait left empty.
    """

    design: Design
    alleles: tuple[str, ...]
    chromosomes: tuple[Chromosome, ...]
    phenotypes: pd.DataFrame
    male: np.ndarray | None = None
    reverse: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    sources: tuple[Source, ...] = ()
    covariates: tuple[str, ...] = ()
    unreadable: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.phenotypes)

    def __repr__(self) -> str:
        markers = sum(len(chromosome.markers) for chromosome in self.chromosomes)
        return (
            f"{self.design.title} of {len(self):,} individuals, with {markers:,} markers on "
            f"{len(self.chromosomes):,} chromosome{'s' * (len(self.chromosomes) != 1)}"
        )

    def inheritance(self, *, is_x: bool) -> Inheritance:
        if is_x:
            return x_inheritance(self.design, len(self), self.male, self.reverse)
        return autosome_inheritance(self.design, len(self))

    def genotype_name(self, genotype: int, *, hemizygous: bool = False) -> str:
        pair = [self.alleles[index] for index in _ALLELES_OF[len(self.design.alleles)][genotype]]
        if hemizygous:
            pair[1] = "Y"
        return ("" if max(map(len, self.alleles)) == 1 else "/").join(pair)

    def state_names(self, *, is_x: bool) -> np.ndarray:
        """[state, group]. Those of the reverse cross direction end in " rev"."""
        names = [
            [
                self.genotype_name(genotype, hemizygous=group.hemizygous)
                + " rev" * group.name.startswith("reverse")
                for genotype in group.genotypes
            ]
            for group in self.inheritance(is_x=is_x).groups
        ]
        return np.array(names).T
