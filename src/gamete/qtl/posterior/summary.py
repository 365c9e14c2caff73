"""What a fit reports of one trait, and whether every part of that has converged."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gamete.inference.chains import Samples
from gamete.inference.diagnostics import Summary, judge, probability_error, summarise
from gamete.qtl.model import TraitModel
from gamete.qtl.posterior.draws import QtlDraws, unpack
from gamete.qtl.posterior.loci import Locus, describe_loci
from gamete.qtl.posterior.pairs import Interaction, describe_pairs
from gamete.qtl.posterior.regions import find_regions


@dataclass(frozen=True, eq=False)
class Posterior:
    draws: QtlDraws
    loci: list[Locus]
    pairs: list[Interaction]
    summary: dict[str, Any]
    shortfall: float


def summarise_posterior(model: TraitModel, samples: Samples) -> Posterior:
    sites, draws = model.sites, unpack(model, samples)
    regions = find_regions(sites, draws.qtl, draws.size)
    loci = describe_loci(model, draws, regions)
    pairs = describe_pairs(model, draws, regions)
    n_qtl = draws.parameters["n_qtl"]
    counts = {str(count): n_qtl == count for count in range(n_qtl.max() + 1)}
    on = sites.genome.chromosome[draws.qtl.site]
    chromosomes = {
        chromosome.name: draws.counts(draws.qtl.draw[on == index]) > 0
        for index, chromosome in enumerate(sites.cross.chromosomes)
    }
    coefficients = {f"beta[{name}]": values for name, values in draws.coefficients.items()}
    coefficients |= {f"cut[{name}]": values for name, values in draws.cuts.items()}
    summary: dict[str, Any] = {
        "n_qtl": {count: float(event.mean()) for count, event in counts.items()},
        "chromosomes": {name: float(event.mean()) for name, event in chromosomes.items()},
        "loci": [locus.summary for locus in loci],
        "pairs": [pair.summary for pair in pairs],
        "parameters": {
            name: summarise(values) for name, values in (draws.parameters | coefficients).items()
        },
    }

    errors = {f"P({count} QTL)": probability_error(event) for count, event in counts.items()}
    errors |= {f"P(chromosome {name})": probability_error(x) for name, x in chromosomes.items()}
    errors |= {
        f"P({label(x)})": x["probability_mcse"] for x in [*summary["loci"], *summary["pairs"]]
    }
    errors |= {
        f"P({label(locus)} x {x['covariate']})": x["probability_mcse"]
        for locus in summary["loci"]
        for x in locus["interactions"]
    }
    verdict = judge(dict(_quantities(summary)), errors)
    return Posterior(draws, loci, pairs, verdict.summary | summary, verdict.shortfall)


def label(place: dict[str, Any]) -> str:
    """A locus or a pair as geneticists write it: 4@29.5, or 6@60:15@17.5."""
    names, positions = np.atleast_1d(place["chr"]), np.atleast_1d(place["pos"])
    return ":".join(f"{n}@{round(float(p), 1):g}" for n, p in zip(names, positions, strict=True))


def _quantities(summary: dict[str, Any]) -> Iterator[tuple[str, Summary]]:
    yield from summary["parameters"].items()
    for locus in summary["loci"]:
        for name, value in locus.items():
            if isinstance(value, dict):
                yield f"{name} of {label(locus)}", value  # type: ignore[misc]
    for pair in summary["pairs"]:
        for name, value in (pair["effects"] | {"share": pair["share"]}).items():
            yield f"{name} of {label(pair)}", value
