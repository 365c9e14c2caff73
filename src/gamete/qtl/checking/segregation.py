"""Markers whose genotypes are not in Mendelian proportions."""

import itertools
from dataclasses import replace

import numpy as np
from scipy.special import bdtr, bdtrc, chdtrc

from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.designs import MISSING, Inheritance
from gamete.qtl.checking.findings import DISTORTION, ERRORS, FALSE_ALARM, Finding, named_markers
from gamete.qtl.checking.likelihood import CALLS, allowed_states, call_codes
from gamete.qtl.checking.missingness import rank_test

_TRAIT_EFFECT = 0.01  # the p-value at which selective typing is taken to explain distortion


def _count_codes(inheritance: Inheritance, calls: np.ndarray) -> np.ndarray:
    size = len(inheritance.groups) * CALLS
    return np.array([np.bincount(row, minlength=size) for row in call_codes(inheritance, calls)])


def genotype_table(cross: Cross, chromosome: Chromosome) -> dict[str, np.ndarray]:
    """Each marker's count of each kind of call, and Pearson's test of its full calls.

    The test is left out where some calls are partial, as the full ones are then no fair sample.
    """
    inheritance = cross.inheritance(is_x=chromosome.is_x)
    counts, allowed = _count_codes(inheritance, chromosome.calls), allowed_states(inheritance)
    full, partial = allowed.sum(axis=0) == 1, allowed.sum(axis=0) > 1
    seen, unsure = counts @ (allowed & full).T, counts @ partial
    expected = np.outer(seen.sum(axis=1), inheritance.chain.start)
    expected[(unsure > 0) | ~seen.any(axis=1)] = np.nan
    by_call = counts.reshape(len(counts), -1, CALLS).sum(axis=1)
    return {
        **{f"n_{cross.genotype_name(call)}": by_call[:, call] for call in cross.design.genotypes},
        "n_partial": unsure,
        "chi2_p": chdtrc(len(allowed) - 1, ((seen - expected) ** 2 / expected).sum(axis=1)),
    }


def segregation_p(cross: Cross, chromosome: Chromosome) -> np.ndarray:
    """Exact binomial tests of each way to split the genotypes in two, with Bonferroni's bound.

    A partial call that straddles a split counts on whichever side is kinder.
    """
    inheritance = cross.inheritance(is_x=chromosome.is_x)
    allowed, start = allowed_states(inheritance), np.array(inheritance.chain.start)
    counts = _count_codes(inheritance, chromosome.calls)
    typed = counts @ allowed.any(axis=0)
    splits = [(False, *rest) for rest in itertools.product((False, True), repeat=len(start) - 1)]
    # Sib-mated lines favour the founding mother's X two to one, whichever she was.
    undirected = chromosome.is_x and cross.design.name == "ril-sib" and cross.reverse is None
    tails = []
    for side in map(np.array, splits[1:]):
        most = counts @ allowed[side].any(axis=0)
        least = typed - counts @ allowed[~side].any(axis=0)
        low, high = (1 / 3, 2 / 3) if undirected else (start[side].sum(),) * 2
        tails += [bdtr(most, typed, low), bdtrc(least - 1, typed, high)]
    return np.minimum(len(tails) * np.min(tails, axis=0), 1)


def check_segregation(
    cross: Cross, p_values: dict[str, np.ndarray], selected_on: str | None, faults: list[Finding]
) -> tuple[list[Finding], list[str]]:
    """`faults` with the distortion added, as one finding a chromosome; and notes.

    A marker already at fault is not reported again, but distortion is the better name for noise
    that favours one genotype.
    """
    level = FALSE_ALARM / sum(map(len, p_values.values()))
    known = {fault.marker: fault for fault in faults}
    named, findings, notes = named_markers(faults), [], []
    for chromosome in cross.chromosomes:
        p = p_values[chromosome.name]
        distorted = sorted(np.flatnonzero(p < level).tolist(), key=p.__getitem__)
        region = [index for index in distorted if chromosome.markers[index] not in named]
        for index in distorted:
            if (fault := known.get(chromosome.markers[index])) and fault.kind == ERRORS:
                known[fault.marker] = _bad_assay(_finding(cross, chromosome, [index], p))
        if region and selected_on and _follows_trait(cross, chromosome, region[0], selected_on):
            notes.append(
                f"Genotypes on chromosome {chromosome.name} are distorted, as typing by "
                f"{selected_on} makes them near a QTL."
            )
        elif region:
            findings.append(_finding(cross, chromosome, region, p))
    return [*known.values(), *findings], notes


def _follows_trait(cross: Cross, chromosome: Chromosome, index: int, trait: str) -> bool:
    ranks, calls = cross.phenotypes[[trait]].rank(), chromosome.calls[index]
    classes = np.unique(calls[calls != MISSING])
    return any(rank_test(ranks, calls == call).iloc[0] < _TRAIT_EFFECT for call in classes)


def _finding(cross: Cross, chromosome: Chromosome, region: list[int], p: np.ndarray) -> Finding:
    worst = region[0]
    inheritance = cross.inheritance(is_x=chromosome.is_x)
    seen = (chromosome.calls[worst] == inheritance.genotypes).sum(axis=1)
    start = np.array(inheritance.chain.start)
    present = cross.state_names(is_x=chromosome.is_x)[:, np.unique(inheritance.membership)]
    names = [" or ".join(dict.fromkeys(row)) for row in present]
    counts = ", ".join(f"{count:,} {name}" for count, name in zip(seen, names, strict=True))
    ratio = ":".join(f"{share:g}" for share in (start / start.min()).round(2))
    others = f" Distorted markers on that chromosome: {len(region):,}." * (len(region) > 1)
    return Finding(
        DISTORTION,
        f"{chromosome.markers[worst]} on chromosome {chromosome.name} has {counts}, where {ratio} "
        f"is expected (p {f'= {p[worst]:.0e}' if p[worst] else '< 1e-300'}).{others}",
        "If its neighbours lean the same way, suspect selection and keep the markers. If it "
        "stands alone, score it again or leave it out.",
        chromosome.markers[worst],
        chromosome.name,
        details={"markers": [chromosome.markers[i] for i in sorted(region)], "p": p[worst]},
    )


def _bad_assay(finding: Finding) -> Finding:
    return replace(
        finding,
        message=f"{finding.message} It contradicts its neighbours, so these are genotyping errors.",
        what_to_do="Score the marker again, or leave it out.",
    )
