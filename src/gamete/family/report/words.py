"""The sentences of a joint fit's report."""

import math
from collections.abc import Mapping
from typing import Any

from gamete.core.result import Result
from gamete.report.document import Text
from gamete.report.sampling import describe_convergence
from gamete.report.words import counted, listing

_LIKELY, _POSSIBLE = 0.9, 0.5
_MOST_PAIRS = 6
_HIGH_RATE = 0.15
_ERRORS = {
    "allele": "Each allele is misread at one estimated rate.",
    "adjacent": "A call may be off by one copy, at the estimated rates nu1 and nu2.",
    "homozygote-blind": "Calls cannot tell the homozygotes apart; nu1 and nu2 are estimated.",
    "none": "Calls have no errors.",
    "table": "Calls follow the given table of errors.",
    "likelihoods": "Each call's uncertainty comes from the file's genotype likelihoods.",
}
_PRIORS = {
    "default": "Effects have Cauchy priors scaled by the residual sd.",
    "exact": (
        "Effects of one sd of a term have normal priors with 10 times the residual sd. That is "
        "vaguer than the other fits' default: to compare probabilities, give both --prior source."
    ),
    "source": "Coefficients have normal priors with 10 times the residual sd, in the data's units.",
}


def answer(result: Result) -> Text:
    summary, trait = result.summary, result.summary["trait"]
    if result.provenance.settings["all_terms"]:
        return Text(f"The effects on {trait}, with every term kept in the model.", "lead")
    tried = {name: p for name, p in summary["inclusion"].items() if p is not None}
    doubted = summary["unsupported"]
    ranked = sorted((name for name in tried if name not in doubted), key=lambda x: -tried[x])
    likely = [name for name in ranked if tried[name] >= _LIKELY]
    possible = [f"{x} ({tried[x]:.2f})" for x in ranked if _POSSIBLE < tried[x] < _LIKELY]
    sentences = []
    if likely:
        least, is_one = tried[likely[-1]], len(likely) == 1
        chance = f"{least:.2f}" if is_one else f"{math.floor(100 * least) / 100:.2f} or more"
        chance = "over 0.99" if least > 0.99 else chance
        verb = f"affects {trait}," if is_one else f"affect {trait}, each"
        sentences.append(f"{listing(likely)} {verb} with probability {chance}.")
    if possible:
        sentences.append(f"{listing(possible)} may {'too' if likely else f'affect {trait}'}.")
    if doubted:
        sentences.append(f"The evidence for {listing(doubted)} cannot be trusted.")
    if not sentences:
        best = f"{ranked[0]}, with probability {tried[ranked[0]]:.2g}"
        sentences.append(f"No marker is likely to affect {trait}. The likeliest is {best}.")
    return Text(" ".join(sentences), "lead")


def signs(summary: Mapping[str, Any]) -> list[Text]:
    hidden = [name for name, is_known in summary["sign_identified"].items() if not is_known]
    if not hidden:
        return []
    which = "any marker" if len(hidden) == len(summary["inclusion"]) else listing(hidden)
    sentence = (
        f"The calls cannot tell the homozygotes apart, so the sign is not identified for {which}. "
        "Such an effect is given as a size, the intercept is for no copies of the allele that "
        "raises the trait, and an estimated frequency is the rarer allele's."
    )
    return [Text(sentence, "warning")]


def scoring(result: Result) -> list[Text]:
    """Which subsets have a BIC, if not all."""
    summary, best = result.summary, result.summary["map"]
    if doubted := summary["doubted_modes"]:
        sentence = (
            f"Subsets with {listing(doubted)} have no mode or BIC here, since EM can find effects "
            "that the calls alone do not bear out."
        )
        return [Text(sentence, "note")]
    if best is None:
        return [Text("EM and BIC were skipped: peeling for them would cost too much here.", "note")]
    texts = []
    genes = [name for name in best["terms"] if name in summary["inclusion"]]
    if len(genes) < len(summary["inclusion"]):
        texts.append(f"EM tried only the subsets of {listing(genes)}, which looked the likeliest.")
    covariates = len(summary["covariate_inclusion"])
    is_partial = summary["subsets_scored"] < 2 ** (len(genes) + covariates)
    if is_partial and not result.provenance.settings["all_terms"]:
        texts.append(f"EM kept all {covariates} covariates in every subset.")
    return [Text(" ".join(texts), "warning" if summary["method"] == "em" else "note")] * bool(texts)


def trust(result: Result) -> list[Text]:
    summary, options = result.summary, result.provenance.settings
    texts = [_method(summary)]
    if summary.get("blocked_gibbs"):
        texts.append(
            Text(
                "Some families have too many loops to draw whole, so their genotypes were drawn "
                "by blocked Gibbs sampling, which can mix slowly."
            )
        )
    if not summary["polygenic"]:
        shared = "relatives" if options["ignore_pedigree"] else "the rest of the genome"
        reason = f"The model ignores {shared}, so a heritable trait can show false genes."
        texts.append(Text(reason))
    warnings = [*_tails(summary), *_linked(summary["linked"]), *summary["doubts"]]
    for reason in dict.fromkeys(summary["left_out"].values()):
        names = [name for name, own in summary["left_out"].items() if own == reason]
        warnings.append(
            f"Left out {listing(names)}: {'it' if len(names) == 1 else 'each'} {reason}."
        )
    if count := summary["lacking_call"]:
        warnings.append(f"Left out the trait of {counted(count, 'individual')} lacking a call.")
    for rate, other in {"error_rate": "homozygote-blind", "nu1": "allele", "nu2": "allele"}.items():
        if (mean := summary["parameters"].get(rate, {}).get("mean") or 0) > _HIGH_RATE:
            warnings.append(
                f"{rate} is {mean:.2f}, which is high for genotyping. Check the pedigree with "
                f"`gamete check`, and try another --error-model, such as {other}."
            )
    return texts + [Text(warning, "warning") for warning in warnings]


def model(result: Result) -> list[Text]:
    summary, options = result.summary, result.provenance.settings
    is_exact = summary["method"] == "exact"
    parts = ["the calls" if is_exact else "the true genotypes"]
    parts += list(summary["covariate_inclusion"]) + ["a polygenic term"] * summary["polygenic"]
    sentences = [f"{summary['trait']} is normal, and additive in {listing(parts)}."]
    if is_exact:
        sentences.append(f"A child breaks Mendel's laws with chance up to {summary['softening']}.")
    else:
        sentences.append(_ERRORS[options["error_model"]])
    sentences.append(
        _PRIORS["exact" if is_exact and options["prior"] == "default" else options["prior"]]
    )
    if not options["all_terms"]:
        alike = "subset" if options["prior"] == "source" else "number of markers"
        sentences.append(f"Every {alike} is equally likely beforehand.")
    if summary["polygenic"]:
        sentences.append("h2 is the polygenic share of the variance that the terms leave.")
    return [Text(" ".join(sentences)), *(Text(note, "note") for note in summary["notes"])]


def _method(summary: Mapping[str, Any]) -> Text:
    if summary["method"] == "mcmc":
        return describe_convergence(summary)
    if summary["method"] == "exact":
        return Text(
            "The probabilities are exact if every call is right. Wrong calls shrink the effects, "
            "and leave their intervals too narrow to show it."
        )
    if summary["converged"]:
        return Text("EM converged. The probabilities come from BIC; --method mcmc adds intervals.")
    return Text("EM has not converged for every subset. Use --method mcmc.", "warning")


def _tails(summary: Mapping[str, Any]) -> list[str]:
    trait, sentences = summary["trait"], []
    if names := summary["pinned"]:
        sentences.append(
            f"Refitted {listing(names)} on the genotypes expected from the calls alone. The first "
            f"fit explained extreme values of {trait} by taking their calls as wrong, as can "
            "happen if a trait is far from normal."
        )
    if names := summary["unsupported"]:
        sentences.append(
            f"{trait} is far from normal, and the calls alone show no effect of {listing(names)}. "
            f"The evidence may rest on a few extreme values. Transform {trait} and fit again."
        )
    return sentences


def _linked(pairs: list[dict[str, Any]]) -> list[str]:
    shown = [
        f"{' and '.join(pair['markers'])} ({'near on the map, ' * pair['near_on_map']}"
        f"r = {pair['correlation']:.2f})"
        for pair in pairs[:_MOST_PAIRS]
    ]
    shown += [f"and {len(pairs) - _MOST_PAIRS:,} more pairs"] * (len(pairs) > _MOST_PAIRS)
    sentence = (
        f"The model takes markers as unlinked, but these seem linked: {'; '.join(shown)}. One may "
        "stand in for another, so read their probabilities together."
    )
    return [sentence] * bool(pairs)
