"""The sentences of a mixture's report."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from gamete.inference.evidence import evidence_in_words
from gamete.report.document import Text
from gamete.report.sampling import describe_convergence
from gamete.report.words import counted, listing

Summary = Mapping[str, Any]

CAUTION = (
    "Components describe the shape of the data, and need not be biological groups: skew or heavy "
    "tails alone give several. Before reading them as genotypes, try a scale on which one group "
    "would be symmetric, such as the logarithm, and look for support in markers or relatives."
)
_VAGUE = 0.1  # a likeliest k that is less probable than this is no answer
_CROWDED = 0.01  # the probability at the largest k that shows the limit to matter
_COPIED = 0.05  # the share of unexplained repeats that is worth a warning


def is_fixed(summary: Summary) -> bool:
    return len(summary["k"]) == 1


def answer(summary: Summary) -> Iterator[Text]:
    if is_fixed(summary):
        components = counted(summary["reported_k"], "normal component")
        yield Text(f"{summary['column']} is fitted with {components}.", "lead")
    else:
        yield Text(_how_many(summary), "lead")
        yield Text(_several_or_one(summary))
    for mass in summary["set_aside"]:
        yield Text(
            f"{counted(mass['count'], 'value')} ({mass['share']:.1%}) are exactly "
            f"{mass['value']:.10g}, far more than those nearby explain. They are set aside as a "
            "point mass, and the weights are shares of the rest. If this is a limit of detection, "
            "the rest is cut off there, which can add components. To keep them, give --resolution.",
            "warning",
        )


def trust(summary: Summary) -> Iterator[Text]:
    yield describe_convergence(summary)
    most = summary["prior"]["k"][1]
    if is_fixed(summary):
        if (empty := 1 - summary["occupied"][str(most)]) > 0.05:
            yield Text(
                f"With probability {_chance(empty)} a component holds no observation, and then "
                "follows its prior. Fewer components may do.",
                "warning",
            )
    elif (crowded := summary["k"][str(most)]) > _CROWDED:
        yield Text(
            f"The limit of {most} components has probability {_chance(crowded)}, so it shapes the "
            "answer. Either the data say little about k, or --max-components should be larger.",
            "warning",
        )
    for name, prior in (("weight", "weights"), ("sd", "precisions")):
        own = [x for key, x in summary["parameters"].items() if key.startswith(f"{name}[")]
        if summary["prior"][prior] is None and any(x["q2.5"] != x["q97.5"] for x in own):
            yield Text(f"The data leave open which component has which of the known {name}s.")
    yield from _sensitivity(summary)
    yield from (Text(doubt, "warning") for doubt in summary["doubts"])
    yield from _rounding(summary)
    if summary["missing"]:
        yield Text(f"Left out {counted(summary['missing'], 'missing value')}.", "note")
    yield from (Text(note, "note") for note in summary["notes"])
    if summary["reported_k"] > 1:
        yield Text(CAUTION)


def model(summary: Summary, settings: Summary) -> Text:
    prior = summary["prior"]
    weights, means, precisions = prior["weights"], prior["means"], prior["precisions"]
    parts = [] if is_fixed(summary) else ["k is uniform from {} to {}".format(*prior["k"])]
    shares = f"Dirichlet({weights['concentration']:g})" if weights else "known"
    parts += [f"the weights are {shares}"] * (prior["k"][1] > 1)
    centre = round(means["mean"], 4 - math.floor(math.log10(means["sd"])))
    parts.append(f"the means are normal about {centre:z.12g} with sd {means['sd']:.4g}")
    if precisions is None:
        parts.append("the sds are known")
    else:
        subject = (
            "the one precision is" if settings["variances"] == "equal" else "the precisions are"
        )
        rate = f"{precisions['rate']:.4g})" if precisions["rate"] else "b), with b from Gamma("
        if not precisions["rate"]:
            rate += f"{precisions['rate_shape']:g}, {precisions['rate_rate']:.4g})"
        parts.append(f"{subject} Gamma({precisions['shape']:g}, {rate}")
    return Text(f"In the prior, {'; '.join(parts)}. The sampler is {summary['sampler']}.")


def _chance(probability: float) -> str:
    return "over 0.99" if probability > 0.995 else f"{probability:.2f}"


def _credible(chances: Mapping[str, float]) -> range:
    """The span of the likeliest counts that together have 95%."""
    held, counts = 0.0, []
    for count in sorted(chances, key=chances.__getitem__, reverse=True):
        if held < 0.95:
            held += chances[count]
            counts.append(int(count))
    return range(min(counts), max(counts) + 1)


def _how_many(summary: Summary) -> str:
    k, name, chances = summary["reported_k"], summary["column"], summary["k"]
    credible, best = _credible(chances), chances[str(k)]
    held = sum(chances[str(count)] for count in credible)
    span = f"from {credible[0]} to {credible[-1]} with probability {_chance(held)}"
    if best < _VAGUE:
        return f"The data do not settle how many normal components {name} has: {span}."
    likeliest = f"most probably has {counted(k, 'normal component')} (probability {_chance(best)})"
    return f"{name} {likeliest}." + f" The number is {span}." * (len(credible) > 1)


def _several_or_one(summary: Summary) -> str:
    factor = summary["bayes_factors"]["several_against_one"]
    size = factor["two_ln_bf"]
    if factor["bound"] == "lower":
        return (
            f"No draw has a single component: 2 ln BF for several against one is over {size:.1f}."
        )
    sides = "several against one" if size > 0 else "one against several"
    figure = f"{'over ' * bool(factor['bound'])}{abs(size):.1f}"
    single = summary["k"]["1"]
    chance = "under 0.01" if single < 0.005 else _chance(single)
    return (
        f"A single component has probability {chance}, from {1 / len(summary['k']):.2f} in the "
        f"prior: 2 ln BF for {sides} is {figure} ({evidence_in_words(abs(size))})."
    )


def _sensitivity(summary: Summary) -> Iterator[Text]:
    records = [record for record in summary["sensitivity"] if record["reliable"]]
    if not records:
        return
    priors = f"Under {counted(len(records), 'other prior')}"
    if is_fixed(summary):
        shift = max(abs(record["shift_in_sds"]) for record in records)
        change = max(abs(record["log_marginal_change"]) for record in records)
        yield Text(
            f"{priors}, estimates move by up to {shift:.2f} of their sds, and the log marginal "
            f"likelihood by up to {change:.1f}."
        )
        return
    low, high = (pick(record["likeliest_k"] for record in records) for pick in (min, max))
    span = f"is {low}" if low == high else f"runs from {low} to {high}"
    yield Text(f"{priors}, the likeliest number of components {span}.")


def _rounding(summary: Summary) -> Iterator[Text]:
    rounding, count = summary["rounding"], summary["observations"]
    kind, steps, repeats = rounding["kind"], rounding["steps"], count - rounding["distinct"]
    if (copies := rounding["copies"]) > 1:
        yield Text(
            f"Every value occurs a multiple of {copies} times, as if the rows were copied, so only "
            f"one in {copies} is counted. To count them all, give --resolution.",
            "warning",
        )
    interval = "so each stands for an interval. --resolution sets another width."
    if kind in ("even", "given"):
        yield Text(f"The values are rounded to {steps[0]['width']:.4g}, {interval}", "note")
    elif kind == "heaped":
        shares = [
            f"{step['width']:.4g} ({step['count'] / count:.0%})"
            for step in steps
            if step["count"] > 0.005 * count
        ]
        yield Text(
            f"The values heap up, as if rounded to {listing(shares)}, and each stands for an "
            f"interval. If the heaps are real groups, give --resolution {steps[0]['width']:.6g}.",
            "warning",
        )
    elif kind == "weekly":
        yield Text(
            "Some of every 7 steps never occur, as when scoring skips weekdays, so each value "
            "stands for the days since the last. If the gaps are real, give --resolution.",
            "warning",
        )
    elif kind == "interleaved":
        yield Text(
            f"The values lie on shifted grids of step {steps[0]['width']:.4g}, as when rounded "
            f"values are adjusted by group, {interval}",
            "note",
        )
    elif kind == "uneven":
        yield Text(f"The values lie on uneven steps, as after a transformation, {interval}", "note")
    elif kind == "repeats":
        yield Text(
            f"{repeats:,} of the values repeat another, on no grid that rounding would give. Each "
            "tie is spread over an interval. If rows were copied, remove the copies: they "
            "overstate the evidence for more components.",
            "warning" if repeats > _COPIED * count else "note",
        )
    elif repeats:
        yield Text(
            f"{repeats:,} of the values repeat another, and all are taken as exact. A component "
            "can then shrink onto a tie. Leave out --resolution to allow for rounding.",
            "warning",
        )
