"""Against R/qtl and R/qtl2, run live."""

import os
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gamete
from gamete.genetics.designs import AC, AD, BC, BD
from gamete.qtl.simulation import Pair, Qtl, draw_cross
from tests.qtl.scan.twins import as_binary

pytestmark = pytest.mark.thorough

# R/qtl's numbers for the calls, and its names for the designs.
CODES = {"four-way": {AC: 1, BC: 2, AD: 3, BD: 4, AC | AD: 5, BC | BD: 6, AC | BC: 7, AD | BD: 8}}
LOAD = """
cross <- read.cross("csv", file = "cross.csv", estimate.map = FALSE, {options})
cross <- calc.genoprob(cross, step = {step}, error.prob = 1e-4)
"""


def simulate(design, **options):
    planted = {"qtl": [Qtl("1", 20, 0.5), Qtl("2", 35, 0.3)], "pairs": [Pair(1, 2, 0.5)]}
    sizes = {"chromosomes": 2, "length": 50, "markers": 4, "missing": 0.1, "x_chromosome": True}
    return draw_cross(np.random.default_rng(3), design=design, **planted, **(sizes | options))


def load_in_r(cross, folder, step):
    if cross.design.name != "four-way":
        gamete.write_cross(cross, folder / "cross.csv")
        return LOAD.format(options=f'crosstype = "{cross.design.name}"', step=step)
    table = cross.phenotypes.assign(sex=0 if cross.male is None else 1 * cross.male)
    columns = {name: ["", "", *column] for name, column in table.items()}
    for chromosome in cross.chromosomes:
        for name, position, calls in zip(
            chromosome.markers, chromosome.positions, chromosome.calls, strict=True
        ):
            numbers = [CODES["four-way"].get(call, "-") for call in calls]
            columns[name] = [chromosome.name, position, *numbers]
    pd.DataFrame(columns).to_csv(folder / "cross.csv", index=False)
    return LOAD.format(options='genotypes = NULL, crosstype = "4way"', step=step)


@pytest.mark.parametrize(("method", "tolerance"), [("hk", 1e-6), ("em", 1e-4)])
def test_four_way(run_r, tmp_path, method, tolerance):
    cross = simulate("four-way", x_chromosome=False)
    cross.chromosomes[0].calls[1] = np.where(cross.chromosomes[0].calls[1] & (AC | AD), AC | AD, 0)
    code = f'write.csv(scanone(cross, method = "{method}", tol = 1e-8), "lod.csv")'
    run_r(load_in_r(cross, tmp_path, 2) + code, tmp_path)
    expected = pd.read_csv(tmp_path / "lod.csv")
    found = gamete.scan_genome(cross, method=method, step=2).scan
    np.testing.assert_allclose(found[["pos", "lod"]], expected[["pos", "lod"]], 0, tolerance)


def test_four_way_x_at_typed_markers(run_r, tmp_path):
    """Only there: between markers, R/qtl lets the father's X recombine with his Y."""
    cross = simulate("four-way", missing=0, error_prob=0)
    load = load_in_r(cross, tmp_path, 0).replace("1e-4", "1e-10")
    run_r(f'{load}write.csv(scanone(cross, method = "hk"), "lod.csv")', tmp_path)
    found = gamete.scan_genome(cross, method="hk", step=0, error_prob=1e-10).scan
    np.testing.assert_allclose(found["lod"], pd.read_csv(tmp_path / "lod.csv")["lod"], 0, 1e-6)


def compare_pairs(run_r, folder, load, found, options, tolerance):
    scan = f"scantwo(cross, {options}, tol = 1e-7, verbose = FALSE)"
    run_r(f'{load}write.csv(summary({scan}, what = "best"), "pairs.csv")', folder)
    expected = pd.read_csv(folder / "pairs.csv", dtype={"chr1": str, "chr2": str})
    both = found.merge(expected, on=["chr1", "chr2"])
    assert len(both) == len(found) == len(expected)
    for name in ("full", "fv1", "int", "add", "av1"):
        gains = both[f"lod.{name}"].clip(0)
        np.testing.assert_allclose(both[f"lod_{name}"], gains, rtol=0, atol=tolerance)


@pytest.mark.parametrize(("method", "tolerance"), [("hk", 1e-6), ("em", 1e-3)])
@pytest.mark.parametrize(
    ("design", "model"),
    [("f2", "normal"), ("bc", "normal"), ("bc", "binary"), ("four-way", "normal")],
)
def test_pairs(run_r, tmp_path, design, model, method, tolerance):
    cross = simulate(design, individuals=400, x_chromosome=design != "four-way")
    cross = as_binary(cross) if model == "binary" else cross
    found = gamete.scan_genome(cross, method=method, pairs=True, step=5).pairs
    options = f'pheno.col = "trait", method = "{method}", model = "{model}"'
    compare_pairs(run_r, tmp_path, load_in_r(cross, tmp_path, 5), found, options, tolerance)


@pytest.mark.parametrize(("method", "step", "tolerance"), [("hk", 2, 1e-6), ("em", 5, 1e-3)])
def test_pairs_on_hyper(run_r, reference_data, tmp_path, method, step, tolerance):
    path = shutil.copy(reference_data / "crosses" / "hyper.csv", tmp_path / "cross.csv")
    found = gamete.scan_genome(path, method=method, pairs=True, step=step).pairs
    load = LOAD.format(options='genotypes = c("BB", "BA", "AA")', step=step)
    compare_pairs(run_r, tmp_path, load, found, f'method = "{method}"', tolerance)


QTL2 = """
library(qtl2)
iron <- read_cross2("iron.zip")
probs <- calc_genoprob(iron, insert_pseudomarkers(iron$gmap, step = 1), error_prob = 1e-4)
y <- as.matrix(read.csv("traits.csv", row.names = 1))
sex <- 1 * !iron$is_female
names(sex) <- ind_ids(iron)
scan <- function(y, ...) scan1(probs, y, addcovar = sex, Xcovar = get_x_covar(iron), ...)
write.csv(scan(y), "additive.csv")
write.csv(scan(y, intcovar = sex), "interactive.csv")
write.csv(scan(y, kinship = calc_kinship(probs, "loco")), "mixed.csv")
"""


def test_a_sex_covariate_with_missing_phenotypes(reference_data, tmp_path):
    rscript = os.environ.get("GAMETE_QTL2_RSCRIPT") or shutil.which("Rscript")
    if not rscript or subprocess.run([rscript, "-e", "library(qtl2)"], check=False).returncode:
        pytest.skip("R/qtl2 is not installed.")
    cross = gamete.read_cross(shutil.copy(reference_data / "crosses" / "iron.zip", tmp_path))
    traits = cross.phenotypes[["liver", "spleen"]]
    traits = traits.mask(np.random.default_rng(0).random(traits.shape) < 0.2)
    traits.to_csv(tmp_path / "traits.csv")
    (tmp_path / "script.R").write_text(QTL2)
    subprocess.run([rscript, "script.R"], cwd=tmp_path, check=True)
    for name, options, tolerance in [
        ("additive", {}, 1e-6),
        ("interactive", {"interact": "sex"}, 1e-6),
        ("mixed", {"kinship": True}, 1e-4),
    ]:
        result = gamete.scan_genome(
            replace(cross, phenotypes=traits), method="hk", covar="sex", **options
        )
        expected = pd.read_csv(tmp_path / f"{name}.csv", index_col=0).to_numpy().T.ravel()
        np.testing.assert_allclose(result.scan["lod"], expected, rtol=0, atol=tolerance)
