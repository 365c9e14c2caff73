"""What `map_qtl` reports, against the truth of many crosses simulated from about its prior."""

import numpy as np
import pytest

import gamete
from gamete.qtl.simulation import Pair, Qtl, draw_cross
from tests.harness import slow
from tests.qtl.fitting import with_columns

CHROMOSOMES = 6
LIMIT = 3.5


def simulate(index, epistasis, observe):
    """A third are selectively typed, if the trait is seen whole. Over a fifth have no QTL."""
    rng = np.random.default_rng([index, epistasis])
    design = ["bc", "f2", "ril-sib"][index // 3 % 3]
    # The prior scales with the trait's variance, which is about 1.2 here.
    sd = np.sqrt(0.12 / {"bc": 0.25, "f2": 0.5, "ril-sib": 1}[design])
    qtl = [
        Qtl(str(rng.integers(CHROMOSOMES) + 1), rng.uniform(0, 100), rng.normal(0, sd))._replace(
            dominance=rng.normal(0, sd) * (design == "f2")
        )
        for _ in range(rng.poisson(1.5))
    ]
    pairs = [
        Pair(first + 1, second + 1, rng.normal(0, 2 * sd * sd))
        for second in range(len(qtl) * epistasis)
        for first in range(second)
        if rng.random() < 0.5 / len(qtl)
    ]
    typed = 0.3 if index % 3 == 0 and not observe else 1
    options = {"chromosomes": CHROMOSOMES, "missing": 0.1, "typed": typed, "individuals": 200}
    cross = draw_cross(rng, design=design, qtl=qtl, pairs=pairs, **options)
    if observe:
        cross = with_columns(cross, trait=observe(cross.phenotypes["trait"]))
    return cross, qtl, pairs


def outcomes(crosses, epistasis, observe=None):
    """For each kind of claim, rows of (its stated probability, whether it was true)."""
    claims = {name: [] for name in ("chromosome", "count", "locus", "position", "additive")}
    claims |= {"pair": []} if epistasis else {}
    for index in range(crosses):
        cross, qtl, pairs = simulate(index, epistasis, observe)
        result = gamete.map_qtl(cross, expected_qtl=1.5, no_epistasis=not epistasis, draws=1000)
        summary = result.traits["trait"]
        for name, probability in summary["chromosomes"].items():
            claims["chromosome"].append((probability, any(x.chr == name for x in qtl)))
        claims["count"] += [(p, int(k) == len(qtl)) for k, p in summary["n_qtl"].items()]
        true_pairs = [sorted([qtl[a - 1].chr, qtl[b - 1].chr]) for a, b, _ in pairs]
        for pair in summary["pairs"]:
            claims["pair"].append((pair["probability"], pair["chr"] in true_pairs))
        for locus in summary["loci"]:
            start, end = locus["region"]
            inside = [x for x in qtl if x.chr == locus["chr"] and start <= x.pos <= end]
            claims["locus"].append((locus["probability"], bool(inside)))
            if inside:
                largest = max(inside, key=lambda x: x.additive**2 + x.dominance**2 / 2)
                claims["position"].append((0.95, locus["lo"] <= largest.pos <= locus["hi"]))
            if len(inside) == 1:
                interval = locus["additive"]
                covered = interval["q2.5"] <= inside[0].additive <= interval["q97.5"]
                claims["additive"].append((0.95, covered))
    return {name: np.array(rows) for name, rows in claims.items()}


@pytest.mark.parametrize(("epistasis", "crosses"), [(True, 45), slow(False, 900), slow(True, 900)])
def test_probabilities_are_calibrated_and_intervals_cover(epistasis, crosses):
    assert_calibrated(outcomes(crosses, epistasis))


@pytest.mark.thorough
@pytest.mark.parametrize(
    "observe",
    [
        lambda y: 1.0 * (y > 10.4),
        lambda y: 1.0 * np.digitize(y, [9, 10, 10.7]),
        lambda y: y.clip(upper=10.5),
    ],
    ids=["binary", "ordinal", "censored"],
)
def test_so_are_those_of_other_kinds_of_trait(observe):
    assert_calibrated(outcomes(300, True, observe))


def assert_calibrated(claims):
    for name, rows in claims.items():
        bands = np.digitize(rows[:, 0], [0.1, 0.3, 0.6, 0.9])
        for band in np.unique(bands):
            stated, true = rows[bands == band].T
            print(f"{name}: {len(true)} claims, stated {stated.mean():.3f}, true {true.mean():.3f}")
            error = np.sqrt((stated * (1 - stated)).sum() + 1)
            assert abs(true.sum() - stated.sum()) < LIMIT * error, (name, band)
