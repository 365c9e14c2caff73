"""Genotype probabilities against a sum over paths, the reference tables, and R/qtl."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gamete
from gamete.genetics.designs import AA, AB, BB
from gamete.genetics.hmm import MarkerModel, genotype_posterior, grid_posterior
from gamete.qtl.simulation import draw_cross
from tests.genetics.four_way import four_way_cross
from tests.genetics.paths import joint_genotypes

DESIGNS = ["bc", "f2", "ril-self", "ril-sib", "dh"]


@given(st.sampled_from(DESIGNS), st.booleans(), st.sampled_from([1e-4, 0.1]), st.integers(0, 999))
def test_marginals_and_links_equal_a_sum_over_paths(design, on_x, error, seed):
    rng = np.random.default_rng(seed)
    cross = draw_cross(
        rng, design=design, individuals=6, chromosomes=1, markers=4, x_chromosome=True, missing=0.3
    )
    chromosome = replace(cross.chromosomes[on_x], positions=np.sort(rng.uniform(0, 60, 4)))
    if design == "f2" and not on_x:
        chromosome.calls[1, :2] = AA | AB, AB | BB
    extra = rng.uniform(*chromosome.positions[[0, -1]], 2)
    posterior = genotype_posterior(cross, chromosome, MarkerModel(error), np.array([2]), extra)
    of_three = joint_genotypes(cross, chromosome, posterior.positions, error)
    for site, link in enumerate(posterior.links):
        joint = of_three.sum(axis=1 if site else 3)
        here, there = posterior.probabilities[site : site + 2]
        np.testing.assert_allclose(here[:, None] * link, joint.transpose(1, 2, 0), atol=1e-12)
        np.testing.assert_allclose(there, joint.sum(axis=1).T, atol=1e-12)


@given(st.booleans(), st.booleans(), st.sampled_from([1e-4, 0.1]), st.integers(0, 999))
def test_four_way_equals_a_sum_over_paths(on_x, two_maps, error, seed):
    cross = four_way_cross(seed, size=6, markers=4, partial=0.5, two_maps=two_maps)
    chromosome = cross.chromosomes[-on_x]
    extra = np.random.default_rng(seed).uniform(*chromosome.positions[[0, -1]], 1)
    posterior = genotype_posterior(cross, chromosome, MarkerModel(error), np.array([2]), extra)
    joint = posterior.probabilities[0][:, None] * posterior.links[0]
    expected = joint_genotypes(cross, chromosome, posterior.positions, error)
    np.testing.assert_allclose(joint.transpose(2, 0, 1), expected, atol=1e-12)


def test_four_way_state_names():
    cross = four_way_cross()
    assert cross.state_names(is_x=False).T.tolist() == [["AC", "BC", "AD", "BD"]]
    assert cross.state_names(is_x=True).T.tolist() == [["AC", "BC"], ["AY", "BY"]]


@pytest.mark.parametrize("error", [0, 1e-4])
def test_thousands_of_conflicting_markers_at_one_position_stay_finite(error):
    rng = np.random.default_rng(0)
    cross = draw_cross(rng, individuals=5, chromosomes=1, markers=3000, error_prob=0.3)
    chromosome = replace(cross.chromosomes[0], positions=np.repeat([0.0, 10.0], 1500))
    posterior = genotype_posterior(cross, chromosome, MarkerModel(error), [], np.array([5.0]))
    np.testing.assert_allclose(posterior.probabilities.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("name", "table", "options"),
    [
        ("hyper", "hyper_genoprob", {}),
        ("listeria", "listeria_genoprob", {}),
        (
            "listeria",
            "listeria_genoprob_kosambi",
            {"step": 2.5, "error_prob": 0.01, "map_function": "Kosambi"},
        ),
    ],
)
def test_matches_the_reference_tables(reference_data, name, table, options):
    ours = gamete.genotype_probabilities(reference_data / "crosses" / f"{name}.csv", **options)
    reference = pd.read_csv(reference_data / "crosses" / f"{table}.csv", dtype={"chr": str})
    for (individual, chromosome), rows in reference.groupby(["ind", "chr"]):
        found = ours[chromosome].sel(id=str(individual))
        expected = rows.filter(regex=r"^p\d").dropna(axis=1)
        np.testing.assert_allclose(found["pos"], rows["pos"], atol=1e-8, rtol=0)
        np.testing.assert_allclose(found.T, expected, atol=1e-8, rtol=0)


def test_x_matches_the_reference_for_each_sex_and_direction(reference_data):
    with zipfile.ZipFile(reference_data / "crosses" / "iron.zip") as archive:
        calls, places, covariates = (
            pd.read_csv(io.BytesIO(archive.read(f"iron_{part}.csv")), dtype=str, index_col=0)
            for part in ("geno", "gmap", "covar")
        )
    people = {
        "sex": covariates["sex"],
        "pgm": covariates["cross_direction"].str.startswith("(B") * 1,
    }
    table = pd.concat([places.T, calls]).join(pd.DataFrame(people).astype(str))
    table = table[["sex", "pgm", *places.index]].reset_index(names="id")
    table.loc[:1, "id"] = None
    ours = gamete.genotype_probabilities(gamete.read_cross(table, genotypes="SS,SB,BB"))["X"]
    reference = pd.read_csv(reference_data / "crosses" / "iron_genoprob.csv", dtype={"chr": str})
    order = ["AA", "AB", "AB rev", "BB rev", "AY", "BY"]
    first, second = ours["genotype"].to_numpy()[1]
    names = [name.replace("A", "\0").replace("B", second).replace("\0", first) for name in order]
    for individual, rows in reference[reference["chr"] == "X"].groupby("id"):
        expected = rows.pivot(index="genotype", columns="pos", values="prob")
        expected = expected.loc[["SS", "SB", "BS", "BB", "SY", "BY"]]
        found = ours.sel(id=str(individual), genotype=names)
        np.testing.assert_allclose(found, expected, atol=1e-8, rtol=0)


@pytest.mark.thorough
@pytest.mark.parametrize("map_function", ["haldane", "kosambi"])
@pytest.mark.parametrize("design", DESIGNS)
def test_matches_rqtl_run_live(run_r, tmp_path, design, map_function):
    rng = np.random.default_rng(4)
    cross = draw_cross(
        rng, design=design, individuals=40, chromosomes=1, markers=7, missing=0.3,
        x_chromosome=design not in ("dh", "ril-self"), error_prob=0.01,
    )  # fmt: skip
    if design == "ril-sib":  # R/qtl has no direction for inbred lines
        cross = replace(cross, reverse=None)
    gamete.write_cross(cross, tmp_path / "cross.csv")
    codes = "'A', 'H', 'B'" if design in ("bc", "f2") else "'A', 'B'"
    run_r(
        f"""
        x <- read.cross("csv", file="cross.csv", genotypes=c({codes}), estimate.map=FALSE,
                        crosstype="{design.replace("ril-", "ri")}")
        x <- calc.genoprob(x, step=3, error.prob=0.01, map.function="{map_function}")
        for (chr in names(x$geno)) writeBin(as.vector(x$geno[[chr]]$prob), chr)
        """,
        tmp_path,
    )
    for chromosome in cross.chromosomes:
        ours = grid_posterior(cross, chromosome, MarkerModel(0.01, map_function), 3).probabilities
        theirs = np.fromfile(tmp_path / chromosome.name).reshape(ours.shape[1], -1, len(cross))
        np.testing.assert_allclose(ours, theirs.transpose(1, 0, 2), atol=1e-8, rtol=0)
