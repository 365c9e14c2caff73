"""The three ways to fit a study: by sampling, by EM, and exactly with the calls taken as true."""

from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from gamete.core.errors import InputError
from gamete.family import posterior
from gamete.family.em.subsets import MOST_GENES, fit_subsets
from gamete.family.exact import SOFTENING, draw_exactly, solve_subsets
from gamete.family.labels import Labels, fold_signs
from gamete.family.modes import Mode
from gamete.family.sampling import Start, sample_family, uses_blocks
from gamete.family.study import Assumptions, Study
from gamete.family.support import Support
from gamete.inference.chains import RunSettings, Samples
from gamete.inference.diagnostics import Verdict
from gamete.report.words import listing

# EM's budgets beside the sampler: more where it can score every subset than where only some.
_FOR_ALL, _FOR_SOME = 6e8, 2e8
_STARTS, _NEAR_BIC = 4, 10  # chains start at the best modes that are this near to the best


class Fitted(NamedTuple):
    answer: posterior.Answer
    modes: list[Mode]
    genotypes: np.ndarray  # [marker, individual, genotype]
    rates: np.ndarray  # of error
    summary: dict[str, Any]  # the keys that only this method has
    samples: Samples | None = None


def by_sampling(
    study: Study, assumptions: Assumptions, labels: Labels, settings: RunSettings
) -> Fitted:
    markers = len(study.calls)
    modes = fit_subsets(study, assumptions, _FOR_ALL if markers <= MOST_GENES else _FOR_SOME)
    fits, support = modes.fits, Support(study, assumptions)
    best = sorted(fits, key=lambda fit: fit.bic)[:_STARTS]
    starts = [Start(x.beta[:markers], x.sigma2) for x in best if x.bic < best[0].bic + _NEAR_BIC]

    def judge(samples: Samples) -> Verdict:
        return posterior.judge_samples(fold_signs(samples, labels), labels, assumptions)

    run, verdict, genotypes = sample_family(study, assumptions, settings, judge, starts)
    signs = np.sign(run.samples["beta"][..., :markers]).sum(axis=(0, 1))
    samples = fold_signs(run.samples, labels)
    is_pinned = samples["pinned"][0, 0]  # the same in every draw
    is_unsupported = support.doubt_draws(run.samples, genotypes)
    is_doubted = is_pinned | is_unsupported | support.doubt_modes(*modes)
    doubted = set(np.flatnonzero(is_doubted).tolist())
    summary = {**verdict.summary, "run": run.describe(), "blocked_gibbs": uses_blocks(study)}
    summary["pinned"] = list(compress(labels.markers, is_pinned))
    summary["unsupported"] = list(compress(labels.markers, is_unsupported))
    summary["doubted_modes"] = list(compress(labels.markers, is_doubted)) if fits else []
    return Fitted(
        posterior.describe_samples(samples, labels, assumptions),
        [fit for fit in fits if doubted.isdisjoint(fit.terms)],
        _count_raising_alleles(genotypes, signs, labels),
        samples["error"].mean(axis=(0, 1)),
        summary,
        samples,
    )


def by_em(study: Study, assumptions: Assumptions, labels: Labels, settings: RunSettings) -> Fitted:
    (fits, genotypes), markers = fit_subsets(study, assumptions), len(study.calls)
    if genotypes is None:
        raise InputError(
            "--method em peels the genes of a model jointly, which would cost too much here: the "
            "pedigree has too many loops, or --all-terms too many markers. Use --method mcmc."
        )
    is_doubted = Support(study, assumptions).doubt_modes(fits, genotypes)
    if doubted := list(compress(labels.markers, is_doubted)):
        raise InputError(
            f"--method em finds an effect of {listing(doubted)} that the calls alone do not bear "
            "out, as can happen if the trait is far from normal. Transform the trait, or use "
            "--method mcmc."
        )
    logs = posterior.weigh_subsets(fits, markers, assumptions)
    return Fitted(
        posterior.describe_modes(fits, logs, labels, assumptions),
        fits,
        _count_raising_alleles(genotypes, fits[-1].beta[:markers], labels),
        fits[-1].error,
        {"converged": all(fit.converged for fit in fits)},
    )


def exactly(
    study: Study, assumptions: Assumptions, labels: Labels, settings: RunSettings
) -> Fitted:
    exact = solve_subsets(study, assumptions)
    fits, genotypes = exact.modes
    assert genotypes is not None
    logs = posterior.weigh_subsets(fits, len(study.calls), assumptions, by_bic=False)
    samples = draw_exactly(exact, softmax(logs), settings)
    weighed = posterior.describe_modes(fits, logs, labels, assumptions)
    drawn = posterior.describe_samples(samples, labels, assumptions)
    answer = drawn._replace(inclusion=weighed.inclusion, models=weighed.models)
    summary = {"converged": True, "softening": SOFTENING}
    return Fitted(answer, fits, genotypes, np.empty(0), summary, samples)


METHODS = {"mcmc": by_sampling, "em": by_em, "exact": exactly}


def _count_raising_alleles(genotypes: np.ndarray, signs: np.ndarray, labels: Labels) -> np.ndarray:
    """Where a sign is hidden, so that the genotypes go with the effect's size."""
    turned = labels.is_hidden & (signs < 0)
    return np.where(turned[:, None, None], genotypes[..., ::-1], genotypes)
