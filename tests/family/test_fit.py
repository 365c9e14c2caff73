"""`fit_family` as its users meet it."""

import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_t

import gamete
from gamete.cli.main import run
from gamete.family.labels import Labels
from gamete.family.linkage import find_linked
from gamete.family.posterior import judge_samples
from gamete.family.study import Assumptions
from gamete.genetics.calls import Calls
from gamete.genetics.miscalls import FIXED, ErrorModel

ROOT = Path(__file__).parents[2]
SHORT = {"draws": 100, "warmup": 50, "chains": 2, "max_time": 30}


def simulate(**options):
    return gamete.simulate_families(**{"families": 40, "markers": 2, "effects": 1.5} | options).data


@pytest.fixture(scope="module")
def data():
    return simulate(error_rate=0.05)


def by_em(table, **options):
    return gamete.fit_family(table, **{"covar": "x", "method": "em"} | options)


def said(result):
    return " ".join(repr(result).split())


def test_the_command_finds_the_gene_and_saves_what_loads_again(data, tmp_path, capsys):
    data.to_csv(tmp_path / "families.csv", index=False)
    options = ["--covar", "x", "--within-family", "--max-time", "60", "--json"]
    assert (
        run(["family", str(tmp_path / "families.csv"), *options, "--out", str(tmp_path / "o")]) == 0
    )
    found = json.loads(capsys.readouterr().out)
    assert found["inclusion"]["g1"] > 0.99 > found["inclusion"]["g2"]
    assert list(found["covariate_inclusion"]) == ["x"]
    effect, chance = found["parameters"]["beta[g1]"], found["inclusion"]["g2"]
    assert effect["q2.5"] < 1.5 < effect["q97.5"]
    given = found["given_inclusion"]["beta[g2]"]["mean"]
    assert found["parameters"]["beta[g2]"]["mean"] == pytest.approx(chance * given)
    assert sum(model["probability"] for model in found["models"]) == pytest.approx(1)
    assert all(model["bic"] for model in found["models"])
    assert found["within_family"]["g1"]["p"] < 0.05
    loaded = gamete.load(tmp_path / "o")
    assert loaded.plots == ["inclusion", "effects", "traces", "families"]
    assert "g1 affects y" in said(loaded)
    assert loaded.posterior["posterior"]["beta"].dims == ("chain", "draw", "column")


@pytest.mark.parametrize("options", [{"method": "em"}, {"calls_as_true": True}])
def test_units_and_row_order_change_no_conclusion(data, options):
    other = data.assign(y=1e9 - 1e3 * data["y"], x=data["x"] / 1e6 + 1)[::-1]
    first, second = (gamete.fit_family(x, covar="x", **options) for x in (data, other))
    assert second.inclusion == pytest.approx(first.inclusion, abs=1e-4)
    assert second.map["beta[g1]"] == pytest.approx(-1e3 * first.map["beta[g1]"], rel=1e-4)
    assert second.map["beta[x]"] == pytest.approx(-1e9 * first.map["beta[x]"], rel=1e-4)


@pytest.mark.parametrize("method", ["em", "mcmc"])
def test_a_hidden_sign_is_reported_as_a_size(method):
    blind = {"error_model": "homozygote-blind", "frequency": 0.5}
    table = simulate(effects=-50, **blind)
    result = gamete.fit_family(table, covar="x", method=method, **blind, **SHORT)
    assert result.parameters["beta[g1]"]["mean"] == pytest.approx(50, abs=0.5)
    assert result.parameters["intercept"]["mean"] == pytest.approx(-100, abs=1.5)
    assert "sign is not identified" in said(result)
    doses = result.genotypes.query("marker == 'g1'")[["p1", "p2"]] @ [1, 2]
    assert np.corrcoef(doses, table["y"])[0, 1] > 0.99


def test_a_known_uneven_frequency_identifies_the_sign():
    blind = {"error_model": "homozygote-blind", "frequency": 0.2}
    result = by_em(simulate(effects=-5, **blind), **blind)
    assert result.map["beta[g1]"] == pytest.approx(-5, abs=0.5)
    assert result.summary["sign_identified"] == {"g1": True, "g2": True}


def test_the_exact_score_is_the_density_of_a_multivariate_t(data):
    result = gamete.fit_family(data, covar="x", calls_as_true=True, prior="source")
    gaps = []
    for model in result.summary["models"]:
        design = np.column_stack([data[model["terms"]].to_numpy(float), np.ones(len(data))])
        shape = np.eye(len(data)) + 100 * design @ design.T
        gaps.append(model["log_evidence"] - multivariate_t(shape=shape, df=0.02).logpdf(data["y"]))
    assert len(gaps) == 8
    assert np.ptp(gaps) < 1e-6  # what is left is the calls' probability


def test_exact_draws_agree_with_least_squares(data):
    result = gamete.fit_family(data, covar="x", calls_as_true=True, all_terms=True)
    design = np.column_stack([data[["g1", "g2", "x"]].to_numpy(float), np.ones(len(data))])
    fitted, (squares,), *_ = np.linalg.lstsq(design, data["y"])
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * squares / (len(data) - 4))
    found = result.tables["parameters"][:4]
    assert found["mean"].tolist() == pytest.approx(fitted, abs=0.01)
    assert found["sd"].tolist() == pytest.approx(errors, rel=0.04)


def test_ignoring_the_pedigree_is_having_no_parents(data):
    ignored, none = by_em(data, ignore_pedigree=True), by_em(data.assign(father="0", mother="0"))
    assert ignored.map["log_likelihood"] == pytest.approx(none.map["log_likelihood"])
    assert ignored.map["log_likelihood"] < by_em(data).map["log_likelihood"]
    assert "h2" not in gamete.fit_family(data, ignore_pedigree=True, **SHORT).parameters


def test_a_table_of_nine_numbers_has_a_row_for_each_truth():
    table, options = simulate(error_model="none"), {"frequency": 0.5, "markers": "g1"}
    swapped = table.assign(g1=(table["g1"] + 1) % 3)
    found = by_em(swapped, error_model="0,1,0,0,0,1,1,0,0", **options).map
    assert found["beta[g1]"] == pytest.approx(
        by_em(table, error_model="none", **options).map["beta[g1]"]
    )


def test_what_is_left_out_is_named_and_counted(data):
    table = data.assign(flat=1, site=7.0, weight=data["x"] ** 2, x=data["x"].mask(data.index < 3))
    result = by_em(table, covar="x,site,sex")
    assert result.effects["name"].tolist() == ["g1", "g2", "x", "sex=male"]
    assert (result.summary["observations"], result.summary["lacking_covariate"]) == (157, 3)
    assert result.genotypes["call"].notna().all()
    assert "Left out site" in said(result)
    assert "Left out flat: it has the same call" in said(result)
    assert "Not used: x, site and weight" in said(by_em(table, covar=None))


def test_linked_markers_are_named(data):
    assert "g1 and copy (r = 1.00)" in said(by_em(data.assign(copy=data["g1"]), markers="g1,copy"))
    calls = np.random.default_rng(0).integers(3, size=(3, 50))
    markers = pd.DataFrame({"name": list("abc"), "chr": list("112"), "cm": [5, 9, 5], "bp": np.nan})
    assert [pair["markers"] for pair in find_linked(Calls(markers, calls), 50)] == [["a", "b"]]


def write_vcf(path, table, chromosomes):
    """With likelihoods that make each wrong genotype a hundred times less likely."""
    cells = ["0/0:0,20,20", "0/1:20,0,20", "1/1:20,20,0"]
    header = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *table["id"]]
    rows = [
        [
            chromosome,
            "100",
            name,
            "A",
            "G",
            ".",
            ".",
            ".",
            "GT:PL",
            *(cells[int(x)] for x in table[name]),
        ]
        for name, chromosome in chromosomes.items()
    ]
    path.write_text("\n".join(["##fileformat=VCFv4.2", *map("\t".join, [header, *rows]), ""]))


def test_a_vcf_gives_likelihoods_and_its_x_is_left_out(data, tmp_path):
    write_vcf(tmp_path / "calls.vcf", data, {"g1": "1", "g2": "X"})
    people, given = data.drop(columns=["g1", "g2"]), {"genotypes": tmp_path / "calls.vcf"}
    found, table = by_em(people, **given), (99 * np.eye(3) + 1) / 102
    expected = by_em(data, markers="g1", error_model=table)
    assert found.map["beta[g1]"] == pytest.approx(expected.map["beta[g1]"], rel=1e-4)
    assert found.summary["left_out"] == {"g2": "is not on an autosome"}
    assert "error_rate" in by_em(people, **given, error_model="allele").parameters
    assert gamete.fit_family(people, **given, **SHORT).inclusion["g1"] > 0.9


def test_a_pedigree_too_looped_for_em_is_sampled_by_blocks():
    rng, width = np.random.default_rng(0), 24
    ids = np.arange(8 * width)
    earlier = (ids // width - 1) * width
    table = pd.DataFrame({"id": ids + 1, "y": rng.normal(size=len(ids))})
    for sex, parent in enumerate(["father", "mother"]):
        table[parent] = np.maximum(
            earlier + 2 * rng.integers(width // 2, size=len(ids)) + sex + 1, 0
        )
    table["g"] = rng.binomial(2, 0.5, len(ids))
    with pytest.raises(gamete.InputError, match="Use --method mcmc"):
        gamete.fit_family(table, method="em")
    result = gamete.fit_family(table, draws=20, warmup=10, chains=1, max_time=30)
    assert result.map is None
    assert "EM and BIC were skipped" in said(result)
    assert "blocked Gibbs" in said(result)


def test_a_rare_term_never_holds_up_convergence():
    rng, included = np.random.default_rng(0), np.ones((4, 1000, 2), bool)
    included[..., 1] = False
    included[0, :30, 1] = True
    samples = {name: rng.normal(size=(4, 1000)) for name in ("intercept", "sigma2")}
    samples |= {"included": included, "beta": rng.normal(size=included.shape) * included}
    labels = Labels(["a", "b"], [], ["a", "b"], np.arange(2), np.zeros(2, bool))
    assumptions = Assumptions(ErrorModel(FIXED), np.full(2, 0.5))
    assert judge_samples(samples, labels, assumptions).summary["converged"]
    samples["beta"][0, :, 0] += 1
    assert not judge_samples(samples, labels, assumptions).summary["converged"]


def test_a_scan_does_not_take_a_covariate_for_a_marker(data):
    result = gamete.fit_family(data.assign(smokes=data.index % 2), covar="smokes", scan=True)
    assert (result.kind, len(result.tables["scan"])) == ("family-scan", 2)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda x: x.rename(columns={"y": "mass"}), {}, "mass and x. Name the trait with --pheno"),
        (lambda x: x.assign(y=2.5), {}, "y is 2.5 for everyone"),
        (lambda x: x.assign(y=np.nan), {"pheno": "y"}, "for 0 individuals"),
        (lambda x: x.assign(z=2 * x["x"] + 1), {"covar": "x,z"}, "z follows exactly from x"),
        (lambda x: x.assign(y=3 * x["x"]), {"covar": "x"}, "y follows exactly from x"),
        (lambda x: x.assign(g1=1, g2=0), {}, "No marker is left"),
        (lambda x: x.drop(columns=["g1", "g2"]), {}, "has no markers"),
        (lambda x: simulate(markers=101), {}, "Use --scan"),
        (None, {"pheno": "sex"}, "not numeric"),
        (None, {"covar": "y", "pheno": "y"}, "both the trait and a covariate"),
        (None, {"covar": "g1", "markers": "g1"}, "g1 is a marker, and also"),
        (None, {"markers": "g9"}, "g9"),
        (None, {"error_model": "none"}, r"at g\d, the calls of .* are impossible"),
        (None, {"error_model": "1,0,0,0,1,0,0,1,1"}, "a true 2 the chances 0, 1, 1"),
        (None, {"error_model": "blind"}, "or give nine numbers"),
        (None, {"frequency": "0.2,0.3,0.4"}, "one for each of the 2 markers"),
        (None, {"frequency": 0}, "above 0"),
        (None, {"scan": True, "markers": "g1"}, "--scan cannot go with --markers"),
        (None, {"example": True}, "either a pedigree or --example"),
    ],
)
def test_bad_input_names_the_way_out(data, change, options, message):
    with pytest.raises(gamete.InputError, match=message):
        gamete.fit_family(change(data) if change else data, method="mcmc", **SHORT, **options)


def test_the_docs_show_what_the_script_prints(reference_data, capsys):
    main = runpy.run_path(str(ROOT / "examples" / "family_source.py"))["main"]
    main([str(reference_data / "pedigrees" / "family_corrected_table"), "--error-model=adjacent"])
    main([str(reference_data / "pedigrees" / "family_printed_table")])
    rows = [line for line in capsys.readouterr().out.splitlines() if line.startswith("|")]
    assert len(rows) == 26
    assert set(rows) <= set((ROOT / "docs" / "family-course.md").read_text("utf-8").splitlines())


def test_the_layout_of_x_y_and_o_gives_the_covariate(data):
    table = data.assign(member=data.groupby("family").cumcount() + 1)
    table = table[["family", "member", "x", "y", "g1"]]
    assert list(by_em(table, covar=None).summary["covariate_inclusion"]) == ["x"]
    assert not by_em(table, covar="").summary["covariate_inclusion"]
    assert not by_em(data, covar=None).summary["covariate_inclusion"]


@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_extreme_units_are_refused(data, unit):
    with pytest.raises(gamete.InputError, match="Rescale it"):
        by_em(data.assign(y=data["y"] * unit))


def test_a_run_cut_short_has_not_converged(data):
    assert not gamete.fit_family(data, max_time=1e-9).summary["converged"]


def test_a_cell_that_spoils_the_only_marker_is_named(data):
    table = data.drop(columns="g2").astype({"g1": object})
    table.loc[0, "g1"] = "?x"
    with pytest.raises(gamete.InputError, match=r"has no markers.*g1 has '\?x'"):
        by_em(table)
