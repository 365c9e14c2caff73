"""The numbers behind the checks, against enumeration, SciPy and R/qtl."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import gamete
from gamete.genetics.hmm import MarkerModel
from gamete.qtl.checking import crossovers
from gamete.qtl.checking.likelihood import log_likelihoods
from gamete.qtl.checking.map_estimate import estimate_map
from gamete.qtl.checking.outliers import find_outliers
from gamete.qtl.checking.segregation import genotype_table, segregation_p
from tests.genetics.four_way import four_way_cross
from tests.qtl.checking.faults import DESIGNS, clean_cross, partial_calls

MODEL = MarkerModel(0.01)
EXACT = {"rtol": 1e-9, "atol": 1e-12}


def tiny_cross(design, individuals=60):
    shape = {"individuals": individuals, "markers": 4, "chromosomes": 1, "length": 45}
    cross = clean_cross(7, design, qtl=[], missing=0.15, error_prob=0.02, **shape)
    partial_calls(cross, np.random.default_rng(0))
    return cross


def enumerate_paths(cross, chromosome, model):
    """Every path of states, and its joint probability with each individual's calls."""
    inheritance = cross.inheritance(is_x=chromosome.is_x)
    start, emissions = inheritance.chain.start, model.emissions(inheritance)
    male = chromosome.male_positions
    steps = model.transitions(
        inheritance, np.diff(chromosome.positions), None if male is None else np.diff(male)
    )
    codes = chromosome.calls + 16 * inheritance.membership
    paths = np.array(list(itertools.product(range(len(start)), repeat=len(codes))))
    prior = np.take(start, paths[:, 0])
    prior = prior * steps[np.arange(len(steps)), paths[:, :-1], paths[:, 1:]].prod(axis=1)
    return paths, prior[:, None] * emissions[paths[:, :, None], codes].prod(axis=1)


@pytest.mark.parametrize("design", DESIGNS)
def test_likelihoods_crossovers_and_error_lods_match_enumeration(design, monkeypatch):
    monkeypatch.setattr(crossovers, "LISTED_LOD", -50)
    cross = tiny_cross(design)
    for chromosome in cross.chromosomes:
        paths, joint = enumerate_paths(cross, chromosome, MODEL)
        ours = log_likelihoods(cross, chromosome, MODEL)
        np.testing.assert_allclose(ours, np.log(joint.sum(axis=0)), **EXACT)

        posterior, counts = (
            joint / joint.sum(axis=0),
            crossovers.count_crossovers(cross, MODEL, chromosome),
        )
        changes = np.abs(np.diff(paths))
        if paths.max() == 3:  # one bit for each parent
            changes = np.bitwise_count(paths[:, 1:] ^ paths[:, :-1])
        np.testing.assert_allclose(counts.crossovers, changes.sum(axis=1) @ posterior, **EXACT)

        genotypes = cross.inheritance(is_x=chromosome.is_x).genotypes
        wrong = ((genotypes[paths] & chromosome.calls == 0) * posterior[:, None]).sum(axis=0)
        wrong = pd.DataFrame(wrong, chromosome.markers, cross.phenotypes.index).stack()
        wrong = wrong[chromosome.calls.ravel() > 0]
        lods = counts.errors.set_index(["marker", "individual"])["lod"]
        np.testing.assert_allclose(lods[wrong.index], np.log10(99 * wrong / (1 - wrong)), atol=1e-8)


def maximum_likelihood_gaps(cross, chromosome, model, parents):
    def cost(gaps):
        female, *male = np.insert(gaps.reshape(parents, -1), 0, 0, axis=1).cumsum(axis=1)
        moved = replace(chromosome, positions=female, male_positions=male[0] if male else None)
        return -np.log(enumerate_paths(cross, moved, model)[1].sum(axis=0)).sum()

    start = np.full(parents * (len(chromosome.markers) - 1), 10.0)
    found = optimize.minimize(cost, start, bounds=[(0, 200)] * len(start), tol=1e-13)
    return found.x.reshape(parents, -1)


@pytest.mark.parametrize("design", DESIGNS)
def test_the_map_maximises_the_enumerated_likelihood(design):
    cross = tiny_cross(design, 150)
    model = MarkerModel(0.01, "kosambi") if design == "f2" else MODEL
    for chromosome in cross.chromosomes:
        estimate = estimate_map(cross, model, chromosome)
        expected = maximum_likelihood_gaps(cross, chromosome, model, 1)
        assert estimate.converged
        np.testing.assert_allclose(np.diff(estimate.positions), expected, atol=0.01)


def test_each_parent_of_a_four_way_cross_gets_its_own_map():
    cross = four_way_cross(size=150, markers=4, partial=0.2, two_maps=True)
    expected = maximum_likelihood_gaps(cross, cross.chromosomes[0], MODEL, 2)
    table = gamete.check(cross, error_prob=0.01).tables["map"].query("chr == '1'")
    np.testing.assert_allclose(table[["female_cM", "male_cM"]].diff()[1:].T, expected, atol=0.01)


@pytest.mark.parametrize("design", DESIGNS)
def test_segregation_matches_scipy(design):
    cross = clean_cross(1, design, individuals=40, chromosomes=2)
    for chromosome in cross.chromosomes[1:]:
        inheritance = cross.inheritance(is_x=chromosome.is_x)
        shares = np.array(inheritance.chain.start)
        sides = [list(x) for x in itertools.product((False, True), repeat=len(shares))][1:-1]
        exact, pearson = [], []
        for calls in chromosome.calls:
            seen = (calls == inheritance.genotypes).sum(axis=1)
            tails = [stats.binom.cdf(seen[x].sum(), seen.sum(), shares[x].sum()) for x in sides]
            exact.append(min(len(sides) * min(tails), 1))
            pearson.append(stats.chisquare(seen, seen.sum() * shares).pvalue)
        np.testing.assert_allclose(segregation_p(cross, chromosome), exact, **EXACT)
        np.testing.assert_allclose(genotype_table(cross, chromosome)["chi2_p"], pearson, **EXACT)


def test_a_dominant_marker_is_tested_against_three_to_one():
    cross = clean_cross(1, individuals=200)
    cross.chromosomes[0].calls[:2] = np.where(np.arange(200) < [[150], [100]], 3, 4)
    fair, distorted = segregation_p(cross, cross.chromosomes[0])[:2]
    assert fair == 1
    assert distorted == pytest.approx(6 * stats.binom.cdf(100, 200, 0.75))


def outliers(values):
    return {int(x.individual) for x in find_outliers(pd.DataFrame({"y": values}).rename(str))[0]}


def test_outliers_are_found_in_any_units_and_do_not_mask_each_other():
    values = np.random.default_rng(0).normal(size=200)
    values[[3, 9, 50, 77]] = 9, 9, -8, np.nan
    for scale, shift in [(1, 0), (-1e-200, 0), (1e200, 0), (1, 1e9)]:
        assert outliers(values * scale + shift) == {3, 9, 50}


def test_skew_spikes_and_classes_are_not_outliers():
    rng = np.random.default_rng(0)
    normal = rng.normal(size=300)
    shapes = [np.exp(normal), -np.exp(normal), normal > 2, np.maximum(normal, 1), normal * 0]
    shapes += [rng.poisson(1.5, 300), normal + 12 * (rng.random(300) < 0.25), normal * np.nan]
    assert [outliers(1.0 * shape) for shape in shapes] == [set()] * len(shapes)
    assert outliers(np.append(np.exp(normal), 1e5)) == {300}


R_TYPES = {"bc": "bc", "f2": "f2", "ril-self": "riself", "ril-sib": "risib", "dh": "dh"}


def compare_with_r(cross, making, run_r, folder, monkeypatch):
    """On the autosomes. R/qtl's "old" error LOD is the one from the posterior."""
    run_r(
        f"""{making}
        x <- subset(x, chr = sapply(x$geno, class) == "A")
        map <- est.map(x, error.prob = 0.01, tol = 1e-9, maxit = 1e5, offset = 0)
        write.csv(do.call(rbind, lapply(map, function(m) t(rbind(unclass(m))))), "map.csv")
        write.csv(geno.table(x), "table.csv")
        x <- calc.errorlod(calc.genoprob(x, error.prob = 0.01), error.prob = 0.01, version = "old")
        write.csv(do.call(cbind, lapply(x$geno, "[[", "errorlod")), "lod.csv")""",
        folder,
    )
    monkeypatch.setattr(crossovers, "LISTED_LOD", -50)
    names = ("map", "table", "lod")
    maps, table, lods = (pd.read_csv(folder / f"{name}.csv", index_col=0) for name in names)
    for chromosome in (c for c in cross.chromosomes if not c.is_x):
        markers = list(chromosome.markers)
        positions = estimate_map(cross, MODEL, chromosome).positions
        typed = chromosome.calls.any(axis=1)
        theirs = maps.loc[markers].to_numpy().T[:, typed]
        np.testing.assert_allclose(np.diff(positions[:, typed]), np.diff(theirs), atol=0.05)
        p = genotype_table(cross, chromosome)["chi2_p"]
        np.testing.assert_allclose(p[p >= 0], table["P.value"][markers][p >= 0], rtol=1e-8)
        errors = crossovers.count_crossovers(cross, MODEL, chromosome).errors
        for marker, ours in errors.groupby("marker"):
            rows = cross.phenotypes.index.get_indexer(ours["individual"])
            full = np.bitwise_count(chromosome.calls[markers.index(marker), rows]) == 1
            np.testing.assert_allclose(ours["lod"][full], lods[marker].iloc[rows][full], atol=1e-4)


@pytest.mark.thorough
@pytest.mark.parametrize("design", [*R_TYPES, "four-way"])
def test_simulated_crosses_match_r_qtl(design, run_r, tmp_path, monkeypatch):
    cross = clean_cross(3, design, chromosomes=2, markers=8, x_chromosome=False, error_prob=0.01)
    if design == "four-way":
        both = (replace(c, male_positions=c.positions) for c in cross.chromosomes)
        cross = replace(cross, chromosomes=tuple(both))
    numbers = np.zeros(16)
    numbers[list(cross.design.genotypes)] = 1 + np.arange(len(cross.design.genotypes))
    np.savetxt(tmp_path / "calls.txt", numbers[np.vstack([c.calls for c in cross.chromosomes])].T)
    making = f"""calls <- as.matrix(read.table("calls.txt")); calls[calls == 0] <- NA
        map <- sim.map(c(100, 100), 8, eq.spacing = TRUE, include.x = FALSE,
                       sex.sp = {str(design == "four-way").upper()})
        x <- sim.cross(map, n.ind = 200, type = "{"4way" if design == "four-way" else "bc"}")
        class(x)[1] <- "{R_TYPES.get(design, "4way")}"
        for (i in 1:2) x$geno[[i]]$data[] <- calls[, 8 * (i - 1) + 1:8]"""
    compare_with_r(cross, making, run_r, tmp_path, monkeypatch)


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["hyper", "listeria"])
def test_public_crosses_match_r_qtl(name, reference_data, run_r, tmp_path, monkeypatch):
    cross = gamete.read_cross(reference_data / "crosses" / f"{name}.csv")
    compare_with_r(cross, f"data({name}); x <- {name}", run_r, tmp_path, monkeypatch)
