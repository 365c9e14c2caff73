"""Fitting a normal mixture, from a column of values to a result."""

from functools import partial
from os import PathLike
from typing import Any, Unpack

import numpy as np
import pandas as pd

from gamete.core.errors import require_range
from gamete.core.numbers import Numbers
from gamete.core.options import Pair, require_data_or_example
from gamete.core.result import Provenance, plain
from gamete.core.storage import check_writable
from gamete.formats.series import SeriesSource
from gamete.inference.chains import Samples
from gamete.inference.options import SamplingOptions, open_checkpoint, read_sampling, resumable
from gamete.mixture import predictive
from gamete.mixture.criteria import assess_mixture, log_jacobian, require_assessable, weigh_model
from gamete.mixture.draws import Components, as_draws
from gamete.mixture.example import example_table
from gamete.mixture.merging import describe_merging
from gamete.mixture.model import Model
from gamete.mixture.options import DEFAULT_PRIOR, build_model, describe_prior, read_choices
from gamete.mixture.posterior import (
    describe,
    describe_counts,
    label_samples,
    notable,
    probabilities,
    tabulate_components,
)
from gamete.mixture.result import MixtureResult
from gamete.mixture.rounding.recording import Recording, record
from gamete.mixture.sampling import choose_sampler, sample_mixture
from gamete.mixture.sensitivity import tabulate_sensitivity, weigh_priors
from gamete.mixture.surface import has_surface, tabulate_surface
from gamete.mixture.trait import Trait, read_trait

_TABLES = ["k", "components", "membership", "density", "histogram", "sensitivity", "parameters"]


@resumable
def fit_mixture(
    table: SeriesSource | None = None,
    *,
    column: str | None = None,
    components: int | None = None,
    max_components: int | None = None,
    prior: str = DEFAULT_PRIOR,
    sampler: str = "auto",
    variances: str = "unequal",
    sd: Numbers = None,
    weights: Numbers = None,
    mean_prior: Pair = None,
    variance_prior: Pair = None,
    weight_prior: float | None = None,
    resolution: float | None = None,
    criteria: bool = False,
    example: bool = False,
    out: str | PathLike[str] | None = None,
    **sampling: Unpack[SamplingOptions],
) -> MixtureResult:
    """How many normal components lie behind a set of values, and what they are.

    `table` is a file, a DataFrame, a Series, an array or a list. The keywords are the options of
    `gamete mixture`, which docs/mixture.md describes. Bad input raises InputError.
    """
    settings = read_sampling(sampling)
    known, priors = (variances, sd, weights), (mean_prior, variance_prior, weight_prior)
    choices = read_choices(components, max_components, prior, *known, *priors)
    require_data_or_example(table, example, "a table")
    trait = read_trait(example_table() if table is None else table, column)
    observed = trait.values[trait.present]
    if resolution is not None:
        require_range("--resolution", resolution, 0, float(np.ptp(observed)))
    recording = record(observed, resolution)
    model, units = build_model(choices, recording.units), recording.units
    sampler = choose_sampler(sampler, recording.cells, model)
    if criteria:
        require_assessable(recording)
    names = _TABLES + ["surface"] * has_surface(model) + ["observations"] * criteria
    check_writable(out, names)
    open_checkpoint(settings, (trait.table.source,))

    judge = partial(describe, model=model, units=units)
    run, posterior = sample_mixture(recording.cells, model, sampler, settings, judge)
    labelled = label_samples(run.samples, posterior, model)
    counts, count_table = describe_counts(labelled, posterior, model)
    assessment = assess_mixture(observed, recording, model, run.samples, pointwise=criteria)
    summary = {
        **counts,
        "parameters": posterior.parameters,
        **posterior.verdict.summary,
        "sampler": sampler,
        "run": run.describe(),
        "sensitivity": weigh_priors(labelled, model),
        "merging": describe_merging(Components.pooled(labelled, posterior.k)),
        "evidence": weigh_model(recording, model, run.samples, settings.seed),
        **assessment.summary,
        **_describe_input(trait, recording),
        "prior": describe_prior(model, units),
    }
    tables = {"k": count_table, **_tabulate(summary, labelled, trait, recording, model)}

    labelled["log_likelihood"] = labelled["log_likelihood"] + log_jacobian(recording)
    options = {"column": trait.name, **choices._asdict(), "sampler": sampler}
    options |= {"resolution": resolution, "criteria": criteria, **settings.describe()}
    provenance = Provenance(plain(options), settings.seed, (trait.table.source,))
    tables |= assessment.tables
    result = MixtureResult(plain(summary), tables, provenance, as_draws(labelled, units))
    if out is not None:
        result.save(out)
    return result


def _describe_input(trait: Trait, recording: Recording) -> dict[str, Any]:
    table, present = trait.table, int(trait.present.sum())
    return {
        "column": trait.name,
        "observations": len(recording.cell),
        "missing": len(table) - present + table.blank_rows,
        **recording.summary,
        "units": recording.units._asdict(),
        "notes": table.notes,
        "doubts": table.sentinel_notes([trait.name]),
    }


def _tabulate(
    summary: dict[str, Any], labelled: Samples, trait: Trait, recording: Recording, model: Model
) -> dict[str, pd.DataFrame]:
    units, resolution = recording.units, summary["rounding"]["resolution"]
    reported = Components.pooled(labelled, summary["reported_k"])
    likely = notable(probabilities(labelled["k"], model))
    each_k = [tabulate_components(Components.pooled(labelled, k).own(units)) for k in likely]

    chances = np.full((len(trait.values), reported.width), np.nan)
    observed = trait.values[trait.present]
    chances[trait.present] = predictive.observed_membership(observed, recording, reported)
    members = predictive.tabulate_membership(trait.values, chances)

    grid = predictive.density_grid(recording)
    density = predictive.tabulate_density(grid, Components.pooled(labelled), units, resolution)
    parts = predictive.component_densities(
        predictive.cells_around(grid, units, resolution), reported
    )
    curves = {f"component[{label}]": x / units.range for label, x in enumerate(parts.T, 1)}

    parameters = [{"name": name, **figures} for name, figures in summary["parameters"].items()]
    tables = {
        "components": pd.concat(each_k, ignore_index=True),
        "membership": trait.table.label_rows(members, always_ids=True),
        "density": density.assign(**curves),
        "histogram": predictive.tabulate_histogram(recording),
        "sensitivity": tabulate_sensitivity(summary["sensitivity"], labelled["k"].max()),
        "parameters": pd.DataFrame(parameters),
    }
    if has_surface(model):
        tables["surface"] = tabulate_surface(recording.cells, model, reported, units)
    return tables
