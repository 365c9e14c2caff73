"""Each model's LOD against its slow twin."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import gamete
from gamete.genetics.designs import AB, BB
from gamete.qtl.simulation import Qtl, draw_cross
from tests.qtl.scan import twins
from tests.qtl.scan.twins import as_binary, small_cross, with_traits


def lods(cross, **options):
    result = gamete.scan_genome(cross, **({"pheno": "trait", "step": 10} | options))
    return result.scan["lod"].to_numpy()


@pytest.mark.parametrize("method", ["hk", "em"])
@pytest.mark.parametrize("design", ["bc", "f2", "ril-self", "ril-sib", "dh", "four-way"])
def test_every_design(design, method):
    cross = small_cross(design)
    assert lods(cross, method=method) == pytest.approx(twins.scan(cross, method), abs=1e-5)


@pytest.mark.parametrize("method", ["hk", "em"])
@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(
    ("covar", "interact"), [(["sex"], []), (["age", "diet"], ["sex"]), (["sex"], ["diet"])]
)
def test_covariates_with_missing_values(covar, interact, binary, method):
    cross = as_binary(small_cross(individuals=300)) if binary else small_cross()
    expected = twins.scan(cross, method, covar, interact, binary)
    found = lods(cross, method=method, covar=covar, interact=interact)
    assert found == pytest.approx(expected, abs=1e-8 if (method, binary) == ("hk", False) else 1e-4)


def test_a_marker_covariate_takes_the_place_of_its_genotypes():
    cross = small_cross(missing=0)
    calls = cross.chromosomes[0].calls[1]
    by_columns = with_traits(cross, ab=1.0 * (calls == AB), bb=1.0 * (calls == BB))
    options = {"method": "hk", "error_prob": 0}
    found = lods(cross, covar="D1M2", **options)
    assert found == pytest.approx(lods(by_columns, covar="ab,bb", **options), abs=1e-8)
    assert found[2] == pytest.approx(0, abs=1e-8) and lods(cross, **options)[2] > 2


def test_the_mixed_model():
    cross = small_cross(chromosomes=3, individuals=80)
    options = {"pheno": "trait", "step": 20, "covar": "age", "interact": "diet"}
    result = gamete.scan_genome(cross, kinship=True, **options)
    places = list(twins.sites(cross, ["age"], ["diet"], step=20))
    first_allele = {"AA": 1, "AY": 1, "AB": 0.5, "BB": 0, "BY": 0}
    doses = {
        name: np.array([first_allele[genotype[:2]] for genotype in chances["genotype"].to_numpy()])
        for name, chances in gamete.genotype_probabilities(cross).items()
    }
    for found, (name, values, null, prior, factors) in zip(result.scan["lod"], places, strict=True):
        shares = np.array([p @ doses[other] for other, _, _, p, _ in places if other != name])
        kinship = 2 * (shares.T @ shares + (1 - shares).T @ (1 - shares)) / len(shares)
        expected, heritability = twins.mixed_lod(values, null, twins.times(prior, factors), kinship)
        assert found == pytest.approx(expected, abs=1e-5)
        assert result.traits["trait"]["heritability"][name] == pytest.approx(heritability, abs=1e-5)


def test_ranks_at_a_marker_are_kruskal_and_wallis():
    cross = small_cross(missing=0)
    trait = cross.phenotypes["trait"].round()
    groups = trait.dropna().groupby(cross.chromosomes[0].calls[0][trait.notna()])
    statistic = stats.kruskal(*(group for _, group in groups)).statistic
    found = lods(with_traits(cross, trait=trait), trait="ordinal", error_prob=0)[0]
    assert found == pytest.approx(statistic / (2 * twins.LN10))


@pytest.mark.parametrize("method", ["hk", "em"])
def test_at_markers_the_two_parts_add_up(method):
    cross = small_cross(missing=0, individuals=200)
    trait = cross.phenotypes["trait"]
    spike = trait <= (limit := trait.quantile(0.3))
    options = {"covar": "age", "step": 0, "error_prob": 0, "method": method}
    floored = with_traits(cross, trait=trait.clip(limit))
    found = gamete.scan_genome(floored, pheno="trait", trait="two-part", **options).scan
    in_spike = lods(with_traits(cross, trait=(1.0 * spike).where(trait.notna())), **options)
    rest = lods(with_traits(cross, trait=trait.mask(spike)), **options)
    assert found["lod_spike"].to_numpy() == pytest.approx(in_spike, abs=1e-5)
    assert found["lod_rest"].to_numpy() == pytest.approx(rest, abs=1e-3)
    assert found["lod"].to_numpy() == pytest.approx(in_spike + found["lod_rest"], abs=1e-5)


@pytest.mark.parametrize("options", [{}, {"method": "hk"}, {"kinship": True}])
def test_scale_and_row_order_change_nothing(options):
    cross = small_cross()
    table = cross.phenotypes
    backwards = replace(
        cross,
        phenotypes=table.assign(trait=1e9 - 1e6 * table["trait"], age=1e-8 * table["age"])[::-1],
        chromosomes=tuple(replace(c, calls=c.calls[:, ::-1]) for c in cross.chromosomes),
        male=cross.male[::-1],
        reverse=cross.reverse[::-1],
    )
    expected = lods(cross, covar="age", **options)
    assert lods(backwards, covar="age", **options) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("options", [{}, {"method": "hk"}, {"trait": "rank"}, {"kinship": True}])
def test_a_sex_difference_is_no_qtl_on_the_x(options):
    cross = small_cross()
    noise = np.random.default_rng(1).normal(size=len(cross))
    assert lods(with_traits(cross, trait=noise + 5 * cross.male), **options)[-5:].max() < 2


def test_effects_are_adjusted_for_covariates():
    cross = small_cross("bc", individuals=4000, markers=9, missing=0)
    effects = gamete.scan_genome(cross, pheno="trait", covar="age,sex", step=0).tables["effects"]
    assert effects["mean"].diff().iloc[1] == pytest.approx(0.7, abs=0.1)
    assert effects["se"].iloc[0] == pytest.approx(effects["n"].iloc[0] ** -0.5, rel=0.05)


def test_selective_typing_does_not_inflate_effects():
    sizes = {"individuals": 4000, "chromosomes": 1, "typed": 0.3}
    cross = draw_cross(np.random.default_rng(0), design="bc", qtl=[Qtl("1", 30, 0.7)], **sizes)
    effects = gamete.scan_genome(cross, step=0).tables["effects"]
    assert effects["mean"].diff().iloc[1] == pytest.approx(0.7, abs=0.1)
    assert effects["se"].iloc[0] > effects["n"].iloc[0] ** -0.5
