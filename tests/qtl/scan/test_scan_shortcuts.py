"""The rough kernels, and all that they let a scan skip, against the full computation."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gamete
from gamete.genetics.hmm import MarkerModel
from gamete.qtl.scan.design import Adjustments
from gamete.qtl.scan.fitted import FittedScan
from gamete.qtl.scan.intervals import locate_peaks
from gamete.qtl.scan.likelihood import Likelihood
from gamete.qtl.scan.linear import LinearScan, unit_residuals
from gamete.qtl.scan.quick_em import QuickEm
from gamete.qtl.scan.ranks import RankScan
from gamete.qtl.scan.regions import build_regions
from gamete.qtl.scan.running import RunningSums
from gamete.qtl.simulation import Qtl, draw_cross

DENSE = {"markers": 41, "length": 40, "missing": 0.02}


def prepare(covariates=0, seed=0, **options):
    """Each region of a cross with its design. The first covariate interacts."""
    rng = np.random.default_rng(seed)
    cross = draw_cross(rng, **({"chromosomes": 3, "x_chromosome": True} | options))
    columns = rng.normal(size=(covariates, len(cross)))
    with ThreadPoolExecutor(1) as pool:
        regions = build_regions(cross, MarkerModel(), 4, pool)
    adjustments, rows = Adjustments(columns, columns[:1]), np.arange(len(cross))
    values = cross.phenotypes.to_numpy().T.copy()
    return values, [(region, adjustments.design(region.groups, rows)) for region in regions]


@pytest.mark.parametrize("covariates", [0, 2])
@pytest.mark.parametrize("design", ["bc", "f2", "four-way"])
def test_quick_em(design, covariates):
    options = {"design": design, "markers": 4, "typed": 0.6, "qtl": [Qtl("1", 50, 1)]}
    values, regions = prepare(covariates, **options)
    values[0, 0] += 12
    for region, layout in regions:
        prior = region.probabilities
        codes, (residuals,) = layout.codes(prior.shape[1]), unit_residuals(values, layout.null)
        quick = QuickEm(layout.null, codes).lod(
            residuals, prior.astype("f4"), np.arange(len(prior))
        )
        exact = Likelihood("em", layout.null, None, residuals).lod(prior, codes)
        assert quick == pytest.approx(exact, abs=0.002)


def test_running_sums():
    values, [(region, design), _] = prepare(1, traits=3, **DENSE)
    probabilities, vectors = region.spans[0].probabilities, np.array(values.T - 10, "f4", order="C")
    sums, columns = RunningSums(design, probabilities), design.expected(probabilities)
    assert sums.is_quick
    assert sums(vectors, 2) == pytest.approx(columns[2] @ vectors, abs=0.02)
    assert sums(vectors, 3, 1) == pytest.approx(columns[3] * columns[1] @ vectors, abs=0.02)


@pytest.mark.parametrize("layout", [DENSE, {"markers": 6, "missing": 0.1}, DENSE | {"typed": 0.5}])
@pytest.mark.parametrize(
    ("model", "method"),
    [("normal", "hk"), ("normal", "em"), ("rank", ""), ("binary", "em"), ("two-part", "hk")],
)
def test_permutation_maxima_are_those_of_whole_scans(model, method, layout):
    values, regions = prepare(**layout)
    low = values < 9.5
    values = {"binary": 1.0 * low, "two-part": np.where(low, -1, values)}.get(model, values)
    orders = np.argsort(np.random.default_rng(1).random((6, values.shape[1])))

    def start(design, values):
        if model == "rank" or (model, method) == ("normal", "hk"):
            return (RankScan if model == "rank" else LinearScan)(design, values)
        return FittedScan(model, method, design, values)

    region, design = regions[0]
    whole = [
        max(
            start(design, values[:, order]).curves(s, np.arange(1))["lod"].max()
            for s in region.spans
        )
        for order in orders
    ]
    assert start(design, values).permuter(region)(orders) == pytest.approx(whole, abs=0.003)


@pytest.fixture(scope="module")
def many_traits():
    rng = np.random.default_rng(2)
    qtl = [Qtl("2", 10, 0.3), Qtl("X", 30, 0.4)]
    cross = draw_cross(rng, chromosomes=6, x_chromosome=True, traits=900, qtl=qtl, **DENSE)
    values = cross.phenotypes.to_numpy().copy()
    values[:, 450:][rng.random((len(cross), 450)) < 0.1] = np.nan
    values[20:, 899] = np.nan
    values[cross.male, 898] = np.nan
    return replace(cross, phenotypes=pd.DataFrame(values, *cross.phenotypes.axes))


@pytest.mark.parametrize("options", [{}, {"interact": "sex"}])
def test_without_curves_the_peaks_are_the_same(many_traits, options):
    short, full = (
        gamete.scan_genome(many_traits, method="hk", curves=x, **options) for x in (False, True)
    )
    assert "scan" not in short.tables and len(short.peaks) > 200
    for name in ("peaks", "traits"):
        pd.testing.assert_frame_equal(short.tables[name], full.tables[name], rtol=1e-7)


def test_em_without_curves(many_traits, monkeypatch):
    monkeypatch.setattr("gamete.qtl.scan.genome._FEW_POINTS", 0)
    names = list(many_traits.phenotypes.columns[444:456])
    short, full = (gamete.scan_genome(many_traits, pheno=names, curves=x) for x in (False, True))
    assert "scan" not in short.tables and len(short.peaks)
    for name in ("peaks", "traits"):
        pd.testing.assert_frame_equal(short.tables[name], full.tables[name])


@pytest.mark.parametrize("options", [{"method": "hk"}, {"trait": "rank"}, {"kinship": True}])
def test_a_trait_scans_the_same_among_others_with_other_gaps(many_traits, options):
    names = list(many_traits.phenotypes.columns[[0, 1, *range(886, 900)]])
    cross = replace(many_traits, chromosomes=many_traits.chromosomes[-3:])
    together = gamete.scan_genome(cross, pheno=names, **options).scan
    for name in names[1], *names[-3:]:
        alone = gamete.scan_genome(cross, pheno=name, **options).scan["lod"].to_numpy()
        assert together["lod"][together["trait"] == name].to_numpy() == pytest.approx(
            alone, abs=1e-5
        )


@given(st.integers(0, 10**6), st.integers(1, 80))
def test_peaks_and_their_intervals(seed, sites):
    rng = np.random.default_rng(seed)
    lod, positions = rng.normal(size=sites).cumsum() ** 2 / 4, rng.uniform(0.1, 2, sites).cumsum()
    found = locate_peaks(lod[None], np.array([1.0]), positions)
    assert (lod.argmax() in found[:, 1]) == (lod.max() > 1)
    for _, peak, low, high, drop_low, drop_high in found:
        assert lod[peak] > 1 and low <= peak <= high and drop_low <= peak <= drop_high
        assert lod[peak] == lod[drop_low : drop_high + 1].max()


def test_intervals_of_a_normal_likelihood():
    positions = np.linspace(0, 100, 2001)
    lod = np.maximum(12 - (positions - 40) ** 2 / (2 * 3**2 * np.log(10)), 0)
    twice = np.maximum(lod, np.roll(lod, 800))
    found = positions[locate_peaks(twice[None], np.array([3.0]), positions)[:, 1:]]
    drop = 3 * np.sqrt(2 * 1.5 * np.log(10))
    offsets = np.array([0, -1.96 * 3, 1.96 * 3, -drop, drop])
    assert found == pytest.approx(np.array([[40], [80]]) + offsets, abs=0.06)
