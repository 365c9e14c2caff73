"""What the X chromosome says against the recorded sexes and directions of the cross."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from gamete.formats.cross_x import count_impossible, suspects
from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.designs import AB, MISSING
from gamete.genetics.hmm import MarkerModel
from gamete.inference.evidence import log_mean_ratio
from gamete.qtl.checking.calibration import Calibration
from gamete.qtl.checking.findings import FALSE_ALARM, SEX, Finding, evidence_needed
from gamete.qtl.checking.likelihood import log_likelihoods, stretched
from gamete.report.words import trail_off

_LEAST_ERROR = 1e-4
_MOST_NAMED = 5
_WHOLESALE = 0.2  # of the individuals
# Who each group of the X is, as its sex and direction.
_GROUPS = {"female": (False, False), "reverse female": (False, True), "male": (True, False)}


class SexCheck(NamedTuple):
    findings: list[Finding]
    notes: list[str]


def sexed_x(cross: Cross) -> Chromosome | None:
    """The X, if the design makes its genotypes depend on sex."""
    return next((c for c in cross.chromosomes if c.is_x and cross.design.x_needs_sex), None)


def possible_genotypes(cross: Cross) -> np.ndarray:
    """Each individual's on X, as one call."""
    return np.bitwise_or.reduce(cross.inheritance(is_x=True).genotypes)


def without_contradictions(cross: Cross) -> Cross:
    """Impossible X calls set to missing, and the whole X of those who have many."""
    if (x := sexed_x(cross)) is None:
        return cross
    possible = possible_genotypes(cross)
    calls = x.calls & possible
    calls[calls == possible] = MISSING
    wrong = suspects(*count_impossible(x.calls, possible))
    # With many wrong, those that remain are chosen by their genotypes and would mislead too.
    calls[:, wrong | (wrong.mean() > _WHOLESALE)] = MISSING
    kept = tuple(replace(c, calls=calls) if c is x else c for c in cross.chromosomes)
    return replace(cross, chromosomes=kept)


def check_sexes(cross: Cross, fit: Calibration, faulty: set[str | None]) -> SexCheck:
    """The calls at the `faulty` markers are no evidence."""
    if (x := sexed_x(cross)) is None:
        return SexCheck([], [])
    trusted = np.array([marker not in faulty for marker in x.markers])
    x = stretched(replace(x, calls=x.calls * trusted[:, None]), min(fit.stretch[x.name], 1))
    model = replace(fit.model, error_prob=max(fit.model.error_prob, _LEAST_ERROR))
    impossible, typed = count_impossible(x.calls, possible_genotypes(cross))
    groups = list(_GROUPS) if cross.design.name == "f2" else ["female", "male"]
    fits = np.array([_fit(_all_as(cross, group), x, model) for group in groups])
    unlikely = log_mean_ratio(fits) - _fit(cross, x, model) > evidence_needed(len(cross))
    wrong = suspects(impossible, typed) | (unlikely & (impossible > 0))
    findings = [
        _contradiction(cross, x, i, impossible[i], typed[i], groups[fits[:, i].argmax()])
        for i in np.flatnonzero(wrong).tolist()
    ]
    findings += _check_females(cross, replace(x, calls=x.calls * ~wrong), model)
    if wrong.mean() > _WHOLESALE and wrong.sum() > _MOST_NAMED:
        message = (
            f"The X calls contradict the records of {wrong.sum():,} of {len(cross):,} individuals."
        )
        advice = "Check whether sex or pgm is reversed or shifted: 0 is female, and 1 male."
        details = {"individuals": list(cross.phenotypes.index[wrong])}
        return SexCheck([Finding(SEX, message, advice, chr=x.name, details=details)], [])
    notes = []
    if len(doubtful := cross.phenotypes.index[(impossible > 0) & ~wrong]):
        names = trail_off(doubtful, _MOST_NAMED)
        notes.append(
            "Individuals with an X call that is impossible for their sex, which a genotyping "
            f"error can explain: {len(doubtful):,} ({names})."
        )
    return SexCheck(findings, notes)


def _all_as(cross: Cross, group: str) -> Cross:
    male, reverse = (np.full(len(cross), flag) for flag in _GROUPS[group])
    return replace(cross, male=male, reverse=reverse)


def _fit(cross: Cross, x: Chromosome, model: MarkerModel) -> np.ndarray:
    """Each individual's log likelihood, with every impossible call counted as an error."""
    calls = x.calls & possible_genotypes(cross)
    impossible = np.count_nonzero(x.calls, axis=0) - np.count_nonzero(calls, axis=0)
    rest = log_likelihoods(cross, replace(x, calls=calls), model)
    return rest + impossible * np.log(model.error_prob)


def _contradiction(
    cross: Cross, x: Chromosome, index: int, impossible: int, typed: int, likeliest: str
) -> Finding:
    inheritance, name = cross.inheritance(is_x=True), cross.phenotypes.index[index]
    recorded = inheritance.groups[inheritance.membership[index]].name
    sex, other = (group.removeprefix("reverse ") for group in (recorded, likeliest))
    fits = f" They fit a {other}." if sex != other else ""
    if sex == other and recorded != likeliest:
        fits = " They fit the other direction of the cross (pgm)."
    return Finding(
        SEX,
        f"Individual {name} is recorded as {sex}, but {impossible:,} of its {typed:,} X calls are "
        f"impossible for that record.{fits}",
        "Correct the sex or pgm. If they are right, the DNA may be another individual's.",
        chr=x.name,
        individual=name,
        details={"recorded": recorded, "likeliest": likeliest},
    )


def _check_females(cross: Cross, x: Chromosome, model: MarkerModel) -> list[Finding]:
    """Females with no heterozygous call, who could be males.

    One X in a few is passed on whole, so this seldom convicts one female; but it can show that
    there are too many such.
    """
    if cross.design.name == "four-way":  # the father's allele shows the sex
        return []
    genotypes = cross.inheritance(is_x=True).genotypes
    typed = (x.calls == genotypes[0]) | (x.calls == genotypes[1])
    female = (genotypes[1] == AB) & typed.any(axis=0)
    if not female.any():
        return []
    homozygous = replace(x, calls=np.where(typed, genotypes[0], MISSING).astype(np.uint8))
    chance = np.exp(log_likelihoods(cross, homozygous, replace(model, error_prob=0))).clip(max=1)
    plain = np.flatnonzero(female & ~(x.calls == AB).any(axis=0))
    # The binomial's tail bounds that of a sum of unequal chances with the same mean.
    if bdtrc(len(plain) - 1, female.sum(), chance[female].mean()) > FALSE_ALARM:
        return []
    message = (
        f"{len(plain):,} of {female.sum():,} females have no heterozygous call on X, where "
        f"about {chance[female].sum():,.0f} would by chance."
    )
    advice = "Unless X is distorted in the males too, some are males. Check the records."
    details = {"individuals": list(cross.phenotypes.index[plain])}
    return [Finding(SEX, message, advice, chr=x.name, details=details)]
