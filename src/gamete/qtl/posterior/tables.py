"""One trait's tables: all that the report and its plots need beyond the summary and the draws."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from gamete.inference.evidence import evidence_in_words, two_ln_bayes_factor
from gamete.qtl.model import TraitModel
from gamete.qtl.posterior.loci import Locus, effects_of
from gamete.qtl.posterior.summary import Posterior, label

TABLES = (
    *("loci", "pairs", "n_qtl", "chromosomes", "genome", "parameters", "residuals"),
    *("genotype_means", "genotypes"),
)
_LOCUS_COLUMNS = [
    *("chr", "pos", "lo", "hi", "probability", "two_ln_bf", "evidence"),
    *("left_marker", "nearest_marker", "right_marker"),
]
_PAIR_COLUMNS = [f"{key}_{end}" for end in "ab" for key in ("chr", "pos", "lo", "hi")]
_ESTIMATE = ("mean", "sd", "q2.5", "q97.5")


def tabulate(
    model: TraitModel, posterior: Posterior, residuals: np.ndarray
) -> dict[str, pd.DataFrame]:
    summary, trait = posterior.summary, model.trait
    ids = model.sites.cross.phenotypes.index[trait.observed]
    return {
        "loci": _frame([_locus_row(locus) for locus in summary["loci"]], _LOCUS_COLUMNS),
        "pairs": _frame([_pair_row(x) for x in summary["pairs"]], [*_PAIR_COLUMNS, "probability"]),
        "n_qtl": _counts(model, posterior),
        "chromosomes": pd.DataFrame(summary["chromosomes"].items(), columns=["chr", "probability"]),
        "genome": _genome(model, posterior),
        "parameters": pd.DataFrame([{"name": k} | v for k, v in summary["parameters"].items()]),
        "residuals": pd.DataFrame({"id": ids, "value": trait.values, "residual": residuals}),
        "genotype_means": _frame(
            [row for locus in posterior.loci for row in _genotype_means(model, locus)],
            ["locus", "genotype", "mean", "q2.5", "q97.5"],
        ),
        "genotypes": _genotypes(model, posterior.loci, ids),
    }


def _frame(rows: list[dict[str, Any]], first_columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=first_columns)


def _flatten(summaries: dict[str, Any]) -> dict[str, float]:
    return {
        name if key == "mean" else f"{name}_{key}": value[key]
        for name, value in summaries.items()
        for key in _ESTIMATE
    }


def _locus_row(locus: dict[str, Any]) -> dict[str, Any]:
    return {key: locus[key] for key in _LOCUS_COLUMNS} | _flatten(
        effects_of(locus) | {"share": locus["share"]}
    )


def _pair_row(pair: dict[str, Any]) -> dict[str, Any]:
    places = [pair[key][end] for end in (0, 1) for key in ("chr", "pos", "lo", "hi")]
    row = dict(zip(_PAIR_COLUMNS, places, strict=True))
    return row | {"probability": pair["probability"]} | _flatten(pair["effects"])


def _counts(model: TraitModel, posterior: Posterior) -> pd.DataFrame:
    """Each count's Bayes factor is against one QTL fewer."""
    prior, n_qtl = model.priors.count_probabilities(), posterior.draws.parameters["n_qtl"]
    seen = np.bincount(n_qtl.ravel(), minlength=np.searchsorted(prior.cumsum(), 0.99) + 1)
    factors = np.full(len(seen), np.nan)
    for count in np.flatnonzero(seen[1:]) + 1:
        either, before = seen[count - 1 : count + 1].sum(), prior[count - 1 : count + 1].sum()
        factors[count] = two_ln_bayes_factor(seen[count] / either, prior[count] / before, either)
    return pd.DataFrame(
        {
            "n_qtl": range(len(seen)),
            "prior": prior[: len(seen)],
            "posterior": seen / n_qtl.size,
            "two_ln_bf": factors,
            "evidence": [None if np.isnan(x) else evidence_in_words(x) for x in factors],
        }
    )


def _genome(model: TraitModel, posterior: Posterior) -> pd.DataFrame:
    sites, draws = model.sites, posterior.draws
    names = np.array([chromosome.name for chromosome in sites.cross.chromosomes])
    return pd.DataFrame(
        {
            "chr": names[sites.genome.chromosome],
            "pos": sites.position.round(6),
            "length": sites.length,
            "expected_qtl": np.bincount(draws.qtl.site, minlength=len(sites.length)) / draws.size,
        }
    )


def _genotype_means(model: TraitModel, locus: Locus) -> Iterator[dict[str, Any]]:
    """The model's mean for each genotype, around the mean of that sex and direction."""
    trait, cross = model.trait, model.sites.cross
    is_x = model.sites.chromosome_of(locus.site).is_x
    membership = cross.inheritance(is_x=is_x).membership
    names, coding = cross.state_names(is_x=is_x), model.coding_at(locus.site)
    for group in np.unique(membership[trait.observed]):
        members = trait.observed & (membership == group)
        centre = trait.values[members[trait.observed]].mean()
        means = centre + locus.rows.effects @ coding.values[:, :, members].mean(axis=2)
        bounds = np.quantile(means, [0.025, 0.975], axis=0)
        for name, mean, low, high in zip(names[:, group], means.mean(axis=0), *bounds, strict=True):
            row = {"locus": label(locus.summary), "genotype": str(name), "mean": mean}
            yield row | {"q2.5": low, "q97.5": high}


def _genotypes(model: TraitModel, loci: list[Locus], ids: pd.Index) -> pd.DataFrame:
    """Each individual's likeliest genotype at each locus, from its markers alone."""
    sites, observed = model.sites, np.flatnonzero(model.trait.observed)
    frames = []
    for locus in loci:
        is_x = sites.chromosome_of(locus.site).is_x
        inheritance = sites.cross.inheritance(is_x=is_x)
        chances = sites.genome.probabilities[locus.site][:, observed]
        names = sites.cross.state_names(is_x=is_x)
        columns = {
            "locus": label(locus.summary),
            "id": ids,
            "genotype": names[chances.argmax(axis=0), inheritance.membership[observed]],
            "probability": chances.max(axis=0).astype(float).round(4),
        }
        frames.append(pd.DataFrame(columns))
    if not frames:
        return pd.DataFrame(columns=["locus", "id", "genotype", "probability"])
    return pd.concat(frames, ignore_index=True)
