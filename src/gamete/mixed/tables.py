"""The posterior means and sds of the effects, as tables."""

import numpy as np
import pandas as pd

from gamete.mixed.estimates import Estimates
from gamete.mixed.merit.labels import list_effects
from gamete.mixed.study import Coefficient, Study

_ABOUT_INDIVIDUALS = ["inbreeding", "records", "sire", "dam", "sex", "cohort", "genotyped"]


def effect_tables(study: Study, estimates: Estimates) -> dict[str, pd.DataFrame]:
    """Breeding values need a genetic term; other random effects may be absent too."""
    tables = {"fixed_effects": _fixed_effects(study, estimates)}
    if study.model.genetic is not None:
        tables["breeding_values"] = _breeding_values(study, estimates, study.model.genetic)
    others = [_other_levels(study, estimates, k) for k in range(len(study.model.terms))]
    if others := [frame for frame in others if len(frame)]:
        tables["random_effects"] = pd.concat(others, ignore_index=True)
    return tables


def reliability(errors: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The share of the prior variance that the data explain; 0 where there was none."""
    unexplained = np.divide(errors, prior, out=np.ones(errors.shape), where=prior > 0)
    return np.maximum(1 - unexplained, 0)


def _breeding_values(study: Study, estimates: Estimates, genetic: int) -> pd.DataFrame:
    assert study.individuals is not None
    term, count = study.model.terms[genetic], len(study.individuals)
    errors = _error_variances(estimates, genetic)[:count]
    prior = term.diagonal[:count, None] * np.diag(estimates.components[genetic])
    columns = {
        "mean": estimates.mean.random[genetic][:count].ravel().astype(float),
        "sd": np.sqrt(errors).ravel(),
        "reliability": reliability(errors, prior).ravel(),
    }
    effects = errors.shape[1]
    labels = _label_effects(study, genetic, count) if effects > 1 else {}
    individuals = study.individuals.iloc[np.arange(count).repeat(effects)].reset_index(drop=True)
    measured = individuals[["id"]].assign(**columns, **labels)
    return pd.concat([measured, individuals.filter(_ABOUT_INDIVIDUALS)], axis=1)


def _other_levels(study: Study, estimates: Estimates, index: int) -> pd.DataFrame:
    """Of the genetic term, only the parent groups, which come after any unknown dams."""
    term = study.model.terms[index]
    name, first = term.component.name, 0
    if index == study.model.genetic:
        name, first = "parent group", len(term.levels) - term.groups
    mean = estimates.mean.random[index][first:]
    columns = {
        "term": name,
        "level": np.array(list(term.levels[first:]), object).repeat(mean.shape[1]),
        **_label_effects(study, index, len(mean)),
        "mean": mean.ravel().astype(float),
        "sd": np.sqrt(_error_variances(estimates, index)[first:]).ravel(),
    }
    return pd.DataFrame(columns).astype(dict.fromkeys(["term", "level", "trait", "effect"], str))


def _fixed_effects(study: Study, estimates: Estimates) -> pd.DataFrame:
    """`status` marks what is not estimated: a reference level is 0, and an aliased one unknown."""
    sd = np.sqrt(np.maximum(estimates.fixed_variances, 0))
    parts: list[tuple[list[Coefficient], np.ndarray | float, np.ndarray | float, str]] = [
        (study.references, 0.0, 0.0, "reference"),
        (study.coefficients, estimates.mean.fixed, sd, "estimated"),
        (study.aliased, np.nan, np.nan, "aliased"),
    ]
    frames = [
        pd.DataFrame(found, columns=["trait", "term", "name"]).assign(
            mean=mean, sd=sd, status=status
        )
        for found, mean, sd, status in parts
        if found or status == "estimated"
    ]
    table = pd.concat(frames, ignore_index=True)
    terms = dict.fromkeys(c.term for c in (*study.coefficients, *study.aliased, *study.references))
    places = [
        table[column].map({name: place for place, name in enumerate(names)}).to_numpy(int)
        for column, names in (("term", terms), ("trait", study.traits))
    ]
    return table.iloc[np.lexsort(places)].reset_index(drop=True)


def _error_variances(estimates: Estimates, term: int) -> np.ndarray:
    return np.maximum(np.einsum("iaa->ia", estimates.errors[term]), 0, dtype=float)


def _label_effects(study: Study, term: int, levels: int) -> dict[str, pd.Categorical]:
    roles, traits = zip(*list_effects(study, study.model.terms[term]), strict=True)
    rows = np.tile(np.arange(len(roles)), levels)
    return {
        column: pd.Categorical(names, list(dict.fromkeys(names))).take(rows)
        for column, names in (("trait", traits), ("effect", roles))
    }
