"""Whole fits: the published examples, invariance and calibration."""

import json

import numpy as np
import pandas as pd
import pytest

import gamete
from gamete.cli.main import run
from tests.harness import LIMIT, slow

TITS = {
    "tarsus_animal": {"formula": "tarsus ~ sex", "prior": "V=1,nu=0.002"},
    "tarsus_animal_nest": {
        "formula": "tarsus ~ sex",
        "random": "fosternest",
        "prior": "V=1/3,nu=2",
    },
    "bivariate_animal_nest": {
        "formula": "tarsus + back ~ sex",
        "random": "fosternest",
        "prior": "V=1/3,nu=3",
    },
}


def our_name(theirs):
    first, *rest = theirs.split("_")
    if first in ("intercept", "sex"):
        coefficient = "Intercept" if first == "intercept" else f"sex={rest.pop(0)}"
        return f"b[{','.join([*rest, coefficient])}]"
    if first in ("var", "h2"):
        return f"{first}[{rest[0]}]" if rest else first
    if first == "genetic":
        return "cor[animal,tarsus,back]"
    return f"cov[{first},tarsus,back]" if rest == ["cov"] else f"var[{first},{rest[0]}]"


@pytest.mark.parametrize("method", ["auto", slow("gibbs")])
@pytest.mark.parametrize("model", TITS)
def test_the_blue_tits_posteriors(reference_data, model, method):
    folder = reference_data / "pedigrees"
    result = gamete.fit_mixed(
        folder / "BTdata.csv", pedigree=folder / "BTped.csv", method=method, **TITS[model]
    )
    assert result.converged
    references = pd.read_csv(folder / "BT_reference_posteriors.csv").query("model == @model")
    assert len(references) >= 6
    for row in references.itertuples():
        ours = result.parameters[our_name(row.parameter)]
        is_exact = not np.isnan(row.exact_mean)
        mean, sd, error = (
            (row.exact_mean, row.exact_sd, 0) if is_exact else (row.mean, row.sd, row.mcse)
        )
        assert abs(ours["mean"] - mean) < LIMIT * np.hypot(ours["mcse"], error), row.parameter
        assert ours["sd"] == pytest.approx(sd, rel=0.04 if is_exact and method == "auto" else 0.15)


def test_mrodes_example_by_command(reference_data, tmp_path, capsys):
    folder = reference_data / "pedigrees"
    options = ["--formula", "wwg ~ 0 + sex", "--variances", "animal=20,residual=40", "--json"]
    assert run(["mixed", str(folder / "mrode_3_1_data.csv"), *options, "--out", str(tmp_path)]) == 0
    parameters = json.loads(capsys.readouterr().out)["parameters"]
    solutions = pd.read_csv(folder / "mrode_3_1_solutions.csv").set_index("level")
    values = pd.read_csv(tmp_path / "breeding_values.csv", dtype={"id": str}).set_index("id")
    expected = solutions.loc[values.index, ["solution", "sd", "reliability"]]
    np.testing.assert_allclose(values[["mean", "sd", "reliability"]], expected, atol=1e-7)
    for sex in ("male", "female"):
        found = [parameters[f"b[sex={sex}]"][key] for key in ("mean", "sd")]
        np.testing.assert_allclose(
            found, solutions.loc[sex, ["solution", "sd"]].astype(float), atol=1e-7
        )
    assert parameters["h2"]["mean"] == pytest.approx(1 / 3)


@pytest.fixture(scope="module")
def herd():
    return gamete.simulate_herd(animals=400, generations=4, heritability="0.4,0.2")


def fit(herd, records=None, pedigree=None, **options):
    records = herd.records if records is None else records
    options = {"formula": "y1 ~ sex", "random": "herd"} | options
    return gamete.fit_mixed(
        records, pedigree=herd.pedigree if pedigree is None else pedigree, **options
    )


@pytest.mark.parametrize("scale", [1e-6, 1e7])
def test_units_and_row_order_change_nothing(herd, scale):
    records = herd.records.assign(y1=scale * (herd.records["y1"] + 1e4)).sample(
        frac=1, random_state=1
    )
    plain, other = fit(herd), fit(herd, records, herd.pedigree[::-1])
    assert other.parameters["h2"]["mean"] == pytest.approx(
        plain.parameters["h2"]["mean"], abs=0.005
    )
    values = plain.breeding_values.merge(other.breeding_values, on="id")
    np.testing.assert_allclose(values["mean_y"] / scale, values["mean_x"], atol=0.01)
    np.testing.assert_allclose(values["reliability_y"], values["reliability_x"], atol=0.01)


@pytest.mark.parametrize(
    "options", [{}, {"formula": "y1 + y2 ~ sex", "random": None}, {"method": "gibbs"}], ids=str
)
def test_threads_change_no_draw(herd, options):
    one, two = (fit(herd, draws=60, warmup=50, jobs=jobs, **options) for jobs in (1, 2))
    for name, (_, values) in one.draws.variables.items():
        np.testing.assert_array_equal(values, two.draws.variables[name][1])
    pd.testing.assert_frame_equal(one.merit, two.merit)
    assert one.posterior["posterior"]["b"].dims == ("chain", "draw", "coefficient")


@pytest.mark.parametrize("method", ["auto", "gibbs"])
def test_a_run_out_of_time_says_so_and_keeps_its_result(herd, method):
    result = fit(herd, max_time=0, method=method)
    assert not result.converged and result.summary["run"]["stop"] == "time"
    assert np.isfinite(result.breeding_values[["mean", "sd"]]).all(axis=None)


def test_noise_is_given_no_heritability():
    herds = (
        gamete.simulate_herd(animals=1000, heritability=0, herd_share=0, seed=s) for s in range(6)
    )
    found = [fit(x, formula="y ~ 1", random=None, draws=500).parameters["h2"] for x in herds]
    assert np.median([h2["q50"] for h2 in found]) < 0.025
    assert np.median([h2["q2.5"] for h2 in found]) < 0.001


def test_the_maternal_covariance_counts_once_in_the_total():
    herd = gamete.simulate_herd(animals=200, maternal_share=0.1)
    variances = "animal=150,maternal=90,cov=-40,herd=50,residual=250"
    result = fit(herd, formula="y ~ 1", random="maternal,herd", variances=variances)
    assert result.parameters["h2"]["mean"] == pytest.approx(0.3)
    assert "cov[animal,maternal]" in result.summary["heritability"]["definition"]


def calibrate(heritability, herds, animals, **options):
    """Shares covered, and the truth among those given each chance of the top, a herd at a time."""
    rows = []
    for seed in range(herds):
        herd = gamete.simulate_herd(
            animals=animals,
            heritability=heritability,
            herd_share=0,
            seed=seed,
            categories=options.get("categories", 0),
        )
        result = fit(
            herd,
            formula="y ~ sex",
            random=None,
            top=animals // 10,
            seed=seed,
            method=options.get("method", "auto"),
        )
        both = result.merit.merge(herd.truth, on="id")
        rank, h2 = both["value"].rank(ascending=False), result.parameters["h2"]
        unit = np.sqrt(1 - heritability) if "categories" in options else 1
        surprise = (rank <= animals // 10) - both["top_probability"]
        rows.append(
            {
                "h2": float(h2["q2.5"] < heritability < h2["q97.5"]) - 0.95,
                "values": (both["value"] / unit).between(both["q2.5"], both["q97.5"]).mean() - 0.95,
                "ranks": rank.between(both["rank_q2.5"], both["rank_q97.5"]).mean() - 0.95,
                "likeliest": surprise[both["top_probability"].rank(pct=True) > 0.9].mean(),
                "least likely": surprise[both["top_probability"].rank(pct=True) < 0.5].mean(),
            }
        )
    return pd.DataFrame(rows)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("heritability", "herds", "options"),
    [
        (0.05, 150, {}),
        (0.4, 100, {}),
        (0.05, 40, {"method": "gibbs"}),
        (0.3, 30, {"categories": 2}),
    ],
)
def test_intervals_and_top_chances_are_calibrated(heritability, herds, options):
    errors = calibrate(heritability, herds, 2000, **options)
    print(errors.agg(["mean", "sem"]).round(4))
    assert errors["h2"].mean() > -LIMIT * np.sqrt(0.95 * 0.05 / herds)
    # One true heritability is not a draw from the prior, which leaves a little slack.
    assert (errors.mean().abs() < LIMIT * errors.sem() + 0.015).drop("h2").all()


@pytest.mark.thorough
def test_reml_is_lme4s(run_r, tmp_path):
    records = gamete.simulate_herd(animals=600, records=2, permanent_share=0.2).records
    records["w"] = np.random.default_rng(1).uniform(0.5, 2, len(records))
    records.to_csv(tmp_path / "records.csv", index=False)
    run_r(
        """library(lme4)
        control <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10))
        records <- read.csv("records.csv")
        fit <- lmer(y ~ sex + (1 | id) + (1 | herd), records, weights = w, control = control)
        found <- c(as.data.frame(VarCorr(fit))$vcov, logLik(fit))
        writeLines(format(found, digits = 12), "out.txt")""",
        tmp_path,
    )
    *variances, log_likelihood = np.loadtxt(tmp_path / "out.txt")
    reml = gamete.fit_mixed(records, formula="y ~ sex + (1|id) + (1|herd)", weights="w").summary[
        "reml"
    ]
    ours = [x["estimate"] for name, x in reml["estimates"].items() if name.startswith("var")]
    np.testing.assert_allclose(sorted(ours), sorted(variances), rtol=1e-4)
    assert reml["log_likelihood"] == pytest.approx(log_likelihood, abs=1e-5)


def test_a_zero_that_may_mean_missing_is_refused(herd):
    records = herd.records.assign(
        y1=np.where(np.arange(len(herd.records)) < 9, 0, herd.records["y1"] + 50)
    )
    with pytest.raises(gamete.InputError, match=r"write NA. If it is real, fit I\(y1\)"):
        fit(herd, records)
    assert fit(herd, records, formula="I(y1) ~ 1", draws=20).summary["records"] == len(records)


def test_gibbs_doubts_a_prior_far_below_the_trait(herd):
    for centre, is_doubted in [(1e-4, True), (0.3, False)]:
        result = fit(herd, prior=(centre, 2), method="gibbs", draws=20, warmup=50)
        assert any("second mode" in note for note in result.summary["notes"]) == is_doubted
