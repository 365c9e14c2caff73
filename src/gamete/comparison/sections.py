"""The report of a comparison: the answer, the reasons to doubt it, then the figures."""

from collections.abc import Iterator, Sequence

import pandas as pd

from gamete.comparison.plots import Model, elpd_plot, evidence_plot
from gamete.core.result import Result
from gamete.inference.diagnostics import MAX_PROBABILITY_ERROR
from gamete.inference.evidence import ratio_in_digits
from gamete.report.assessment import CRITERIA, explain_criteria, with_error
from gamete.report.columns import POSTERIOR_WITH_MEDIAN, select_columns
from gamete.report.document import TRUST, Block, Report, Section, Table, Text
from gamete.report.sampling import describe_convergence, sampler_tables

_PARAMETER_COLUMNS = {"name": "Parameter", **POSTERIOR_WITH_MEDIAN}
_DETAIL_COLUMNS = {
    "name": "Model",
    "elpd_loo_difference": "LOO elpd less the highest",
    "elpd_loo_difference_se": "Standard error",
    "max_pareto_k": "Worst Pareto k",
    "p_loo": "LOO p",
    "pd_plug_in": "Plug-in pD",
    "pd_variance": "Variance pD",
}
_PARAMETERS_IN_BRIEF = 10
_PRIORS_MATTER = "A Bayes factor depends on each model's priors, even where its posterior does not."


def build_report(result: Result) -> Report:
    summary = result.summary
    models, sampler = summary["models"], summary.get("sampler")
    if summary["best"] is None:
        models = sorted(models, key=lambda x: -x["criteria"].get("elpd_loo", -float("inf")))
        answer, evidence = _predictive_answer(models), []
        trust = [Text("Criteria judge predictions, and give the models no probabilities.")]
    else:
        models = sorted(models, key=lambda model: model["two_ln_bf"])
        answer = _answer(models)
        evidence = _evidence_sections(models, summary["flat"], relative=bool(sampler))
        trust = [describe_convergence(summary)] if sampler else []
        trust += [Text(_PRIORS_MATTER), *_doubts_of_evidence(models)]
    sections = [
        Section("Answer", [Text(answer, "lead")], brief=True),
        *evidence[:1],
        Section(TRUST, [*trust, *_doubts_of_fit(models)], brief=True),
        *evidence[1:],
    ]
    sections += _criteria_sections(models)
    if (shared := result.tables.get("parameters")) is not None:
        frame = select_columns(shared, _PARAMETER_COLUMNS)
        caption = "The parameters that every model has by name. Check that they mean the same."
        brief = len(frame) <= _PARAMETERS_IN_BRIEF
        sections.append(Section("Averaged over the models", [Table(frame, caption)], brief))
    subtitle = f"{len(models)} models"
    if summary["data"]:
        subtitle += f" of {summary['data']['observations']:,} observations"
    if sampler:
        subtitle += f", sampled together by {sampler['method']}"
        rate = Text(f"{sampler['switch_rate']:.0%} of the draws changed model.")
        sections.append(Section("The sampler", [rate, *sampler_tables(sampler)]))
    elif result.provenance.settings["example"]:
        subtitle += ", simulated from a straight line"
    return Report("Model comparison", subtitle, sections)


def _answer(models: Sequence[Model]) -> str:
    best, second = models[:2]
    likeliest = max(models, key=lambda model: model["probability"])
    factor = ratio_in_digits(second["two_ln_bf"] / 2)
    subject = "Its" if likeliest is best else f"But the prior puts {likeliest['name']} first: its"
    return (
        f"The data favour {best['name']} over {second['name']} by a Bayes factor of {factor} "
        f"({second['words']}). {subject} posterior probability is {_probability(likeliest)}."
    )


def _probability(model: Model) -> str:
    value, error = model["probability"], model["probability_mcse"]
    if not 5e-4 <= value <= 1 - 5e-4:
        return "above 0.999" if value > 0.5 else "below 0.001"
    return f"{value:.3f}" + (f" \N{PLUS-MINUS SIGN} {error:.3f}" if (error or 0) >= 5e-4 else "")


def _predictive_answer(models: Sequence[Model]) -> str:
    second = models[1]["criteria"]
    if "elpd_loo_difference" not in second:
        return "These models are compared by their criteria only."
    gap, error = -second["elpd_loo_difference"], second["elpd_loo_difference_se"]
    close = error is not None and gap < 2 * error
    return (
        f"{models[0]['name']} predicts left-out observations best: its elpd is "
        f"{with_error(gap, error)} above that of {models[1]['name']}"
        + (", which is less than two standard errors." if close else ".")
    )


def _doubts_of_fit(models: Sequence[Model]) -> Iterator[Text]:
    for model in models:
        name = model["name"]
        if not model["converged"]:
            yield Text(f"{name} has not converged. Run it longer, and compare again.", "warning")
        if failed := model["failed_checks"]:
            yield Text(f"{name} does not reproduce the data's {', '.join(failed)}.", "warning")


def _doubts_of_evidence(models: Sequence[Model]) -> Iterator[Text]:
    for model in models:
        for sentence in model["disagreements"]:
            yield Text(f"{model['name']}: {sentence}", "warning")
    if rough := [f"{x['name']} ({x['method']})" for x in models if x["se"] is None]:
        doubt = f"The evidence is an approximation of unknown error for {', '.join(rough)}."
        yield Text(doubt, "warning")
    second = models[1]
    unsettled = second["two_ln_bf"] < 2 * (second["two_ln_bf_se"] or 0)
    noisy = max(model["probability_mcse"] or 0 for model in models) > MAX_PROBABILITY_ERROR
    if unsettled or noisy:
        effect = "could reverse the order of the first two" if unsettled else "blurs the answer"
        yield Text(f"Monte Carlo error {effect}. Fit the models with more draws.", "warning")


def _evidence_sections(
    models: Sequence[Model], flat: Sequence[str], *, relative: bool
) -> list[Section]:
    """A sampler over models gives only `relative` evidence."""
    best = models[0]["name"]
    factors = [
        {
            "Model": model["name"],
            "Log evidence": with_error(model["log_marginal_likelihood"], model["se"]),
            "Bayes factor": ratio_in_digits(model["two_ln_bf"] / 2),
            "2 ln BF": with_error(model["two_ln_bf"], model["two_ln_bf_se"]),
            "For the best": model["words"],
            "Probability": _probability(model),
        }
        for model in models
    ]
    odds = [
        {
            "Model": model["name"],
            "Prior probability": model["prior_probability"],
            "Posterior probability": model["probability"],
            "Monte Carlo error": model["probability_mcse"],
            "Posterior odds": ratio_in_digits(model["log_posterior_odds"]),
            "Estimator": model["method"],
        }
        for model in models
    ]
    factors[0] |= {"Bayes factor": None, "2 ln BF": None}
    odds[0]["Posterior odds"] = None
    caption = "Evidence is the marginal likelihood. " * (not relative)
    caption += f"Each Bayes factor is of {best} to that model."
    frame = pd.DataFrame(factors).drop(columns=["Log evidence"] * relative)
    blocks: list[Block] = [Table(frame, caption), evidence_plot(models)]
    if flat:
        shared = (
            f"Every model has a flat prior on {', '.join(flat)}. That cancels only if it is the "
            "same prior on the same quantity in each."
        )
        blocks.append(Text(shared, "note"))
    formats = {
        "Prior probability": ".4g",
        "Posterior probability": ".4g",
        "Monte Carlo error": ".2g",
    }
    table = Table(pd.DataFrame(odds), f"The odds are of {best} to that model.", formats)
    return [Section("Evidence", blocks, brief=True), Section("Probabilities and odds", [table])]


def _criteria_sections(models: Sequence[Model]) -> list[Section]:
    figures = pd.DataFrame([{"name": x["name"]} | x["criteria"] for x in models])
    if not CRITERIA.keys() & set(figures):
        return []
    labels = {key: name for key, (name, _) in CRITERIA.items()}
    caption = explain_criteria(figures.columns)
    if "predictive_loss" in figures:
        caption += " Loss is squared error plus predictive variance."
    frame = select_columns(figures, {"name": "Model"} | labels | {"predictive_loss": "Loss"})
    brief: list[Block] = [Table(frame, caption, dict.fromkeys(labels.values(), "z,.1f"))]
    doubted = {key: [x["name"] for x in models if key in x["unreliable"]] for key in labels}
    if listed := [f"{labels[key]} for {', '.join(x)}" for key, x in doubted.items() if x]:
        doubt = f"These are unreliable, for reasons that the report details: {'; '.join(listed)}."
        brief.append(Text(doubt, "warning"))

    detail: list[Block] = []
    if (sizes := select_columns(figures, _DETAIL_COLUMNS)).shape[1] > 1:
        formats = dict.fromkeys(_DETAIL_COLUMNS.values(), "z,.2f")
        detail.append(Table(sizes, "p and pD are effective numbers of parameters.", formats))
    if paired := [model for model in models if "elpd_loo_difference" in model["criteria"]]:
        detail.append(elpd_plot(paired))
        if any(model["criteria"]["elpd_loo_difference_se"] is None for model in paired):
            note = "Some rows could not be paired for a standard error. Fit them in the same order."
            detail.append(Text(note, "note"))
    detail += [Text(f"{x['name']}: {why}") for x in models for why in x["unreliable"].values()]
    sections = [Section("Criteria", brief, brief=True), Section("Criteria in detail", detail)]
    return [section for section in sections if section.blocks]
