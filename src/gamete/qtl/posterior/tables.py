"""One trait's tables: all that the report and its plots need beyond the summary and the draws."""

from typing import Any

import numpy as np
import pandas as pd

from gamete.inference.evidence import evidence_in_words, two_ln_bayes_factor
from gamete.qtl.model import TraitModel
from gamete.qtl.posterior.loci import PHYSICAL, effects_of
from gamete.qtl.posterior.means import genotype_means, likeliest_genotypes, pair_means
from gamete.qtl.posterior.summary import Posterior

TABLES = (
    *("loci", "pairs", "n_qtl", "chromosomes", "genome", "parameters", "residuals"),
    *("genotype_means", "genotypes", "pair_means", "genetic_values"),
)
_LOCUS_COLUMNS = [
    *("chr", "pos", "lo", "hi", "probability", "two_ln_bf", "evidence"),
    *("left_marker", "nearest_marker", "right_marker"),
]
_PAIR_COLUMNS = [f"{key}_{end}" for end in "ab" for key in ("chr", "pos", "lo", "hi")]
_INTERVAL = ("mean", "q2.5", "q97.5")
_FEWEST_FOR_A_FACTOR = 50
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
            [
                row
                for locus in posterior.loci
                for row in genotype_means(model, posterior.draws, locus)
            ],
            ["locus", "genotype", *_INTERVAL],
        ),
        "genotypes": pd.concat(
            [likeliest_genotypes(model, locus) for locus in posterior.loci]
            or [_frame([], ["locus", "id", "genotype", "probability"])],
            ignore_index=True,
        ),
        "pair_means": _frame(
            [row for pair in posterior.pairs for row in pair_means(model, posterior, pair)],
            ["pair", "genotype_a", "genotype_b", *_INTERVAL],
        ),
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
    return {key: locus[key] for key in [*_LOCUS_COLUMNS, *PHYSICAL] if key in locus} | _flatten(
        effects_of(locus) | {"share": locus["share"]}
    )


def _pair_row(pair: dict[str, Any]) -> dict[str, Any]:
    places = [pair[key][end] for end in (0, 1) for key in ("chr", "pos", "lo", "hi")]
    row = dict(zip(_PAIR_COLUMNS, places, strict=True))
    row |= {"probability": pair["probability"]}
    return row | _flatten(pair["effects"] | {"share": pair["share"]})


def _counts(model: TraitModel, posterior: Posterior) -> pd.DataFrame:
    """Each count's Bayes factor is against one QTL fewer."""
    prior, n_qtl = model.priors.count_probabilities(), posterior.draws.parameters["n_qtl"]
    seen = np.bincount(n_qtl.ravel(), minlength=np.searchsorted(prior.cumsum(), 0.99) + 1)
    factors = np.full(len(seen), np.nan)
    for count in np.flatnonzero(seen[1:]) + 1:
        either, before = seen[count - 1 : count + 1].sum(), prior[count - 1 : count + 1].sum()
        if either >= _FEWEST_FOR_A_FACTOR:
            factors[count] = two_ln_bayes_factor(
                seen[count] / either, prior[count] / before, either
            )
    return pd.DataFrame(
        {
            "n_qtl": range(len(seen)),
            "prior": prior[: len(seen)],
            "posterior": seen / n_qtl.size,
            "two_ln_bf": factors,
            "two_ln_bf_is_lower_bound": np.append(False, seen[:-1] == 0) & ~np.isnan(factors),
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
