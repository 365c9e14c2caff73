"""The draws as labelled arrays, for saving and for ArviZ."""

from collections.abc import Mapping

import numpy as np

from gamete.core.result import Draws
from gamete.qtl.model import TraitModel
from gamete.qtl.posterior.draws import QtlDraws
from gamete.qtl.posterior.summary import Posterior

_SAMPLE = ("chain", "draw")


def label_draws(model: TraitModel, posterior: Posterior) -> Draws:
    """A draw's QTL come in genome order and its loci in the summary's, with NaN for none."""
    draws, sites = posterior.draws, model.sites
    variables: dict[str, tuple[tuple[str, ...], np.ndarray]] = {
        name: (_SAMPLE, values) for name, values in draws.parameters.items()
    }
    variables["beta"] = ((*_SAMPLE, "covariate"), np.stack(list(draws.coefficients.values()), 2))
    if draws.cuts:
        variables["cut"] = ((*_SAMPLE, "later_cut"), np.stack(list(draws.cuts.values()), 2))

    qtl = draws.qtl.where(np.lexsort((draws.qtl.site, draws.qtl.draw)))
    columns = {
        "chromosome": sites.genome.chromosome[qtl.site],
        "position": sites.position[qtl.site],
    }
    for kind, coding in enumerate(model.codings):
        rows = sites.genome.kind[qtl.site] == kind
        for effect, name in enumerate(coding.names):
            columns.setdefault(name, np.full(len(rows), np.nan))[rows] = qtl.effects[rows, effect]
    for name, values in columns.items():
        variables[f"qtl_{name}"] = ((*_SAMPLE, "qtl"), _spread(draws, qtl.draw, values))

    if model.priors.max_pairs:
        pairs, dims = draws.pairs, (*_SAMPLE, "pair")
        for name, of_site in (
            ("chromosome", sites.genome.chromosome),
            ("position", sites.position),
        ):
            spread = _spread(draws, pairs.draw, of_site[pairs.site])
            variables[f"pair_{name}"] = ((*dims, "member"), spread)
        spread = _spread(draws, pairs.draw, pairs.effects)
        variables["pair_effect"] = ((*dims, "first_effect", "second_effect"), spread)

    positions = np.full((draws.size, max(len(posterior.loci), 1)), np.nan, np.float32)
    for index, locus in enumerate(posterior.loci):
        positions[locus.rows.draw, index] = sites.position[locus.rows.site]
    variables["locus_position"] = ((*_SAMPLE, "locus"), positions.reshape(*draws.shape, -1))
    return Draws(variables, {"covariate": list(draws.coefficients)})


def _spread(draws: QtlDraws, draw: np.ndarray, values: np.ndarray) -> np.ndarray:
    place = np.arange(len(draw)) - np.searchsorted(draw, draw)
    shape = (place.max(initial=0) + 1, *values.shape[1:])
    spread = np.full((draws.size, *shape), np.nan, np.float32)
    spread[draw, place] = values
    return spread.reshape(*draws.shape, *shape)


def combine_draws(traits: Mapping[str, Draws]) -> Draws:
    """Several traits gain a dimension `trait`, and NaN wherever one has less than another.

    Their own draws are emptied on the way, so that memory never holds both.
    """
    if len(traits) == 1:
        return next(iter(traits.values()))
    covariates = list(
        dict.fromkeys(x for draws in traits.values() for x in draws.coords["covariate"])
    )
    names = {name: dims for draws in traits.values() for name, (dims, _) in draws.variables.items()}
    sizes = {"trait": len(traits)}
    for draws in traits.values():
        for dims, values in draws.variables.values():
            sizes |= {
                dim: max(n, sizes.get(dim, 0)) for dim, n in zip(dims, values.shape, strict=True)
            }
    sizes["covariate"] = len(covariates)

    variables = {}
    for name, dims in names.items():
        dims = (*_SAMPLE, "trait", *dims[2:])
        dtype = np.float32 if name.startswith(("qtl_", "pair_", "locus_")) else np.float64
        combined = np.full([sizes[dim] for dim in dims], np.nan, dtype)
        for index, draws in enumerate(traits.values()):
            if name in draws.variables:
                values = draws.variables.pop(name)[1]
                places: list[slice | list[int]] = [slice(length) for length in values.shape]
                if name == "beta":
                    places[2] = [covariates.index(x) for x in draws.coords["covariate"]]
                combined[:, :, index][tuple(places)] = values
        variables[name] = (dims, combined)
    return Draws(variables, {"trait": list(traits), "covariate": covariates})
