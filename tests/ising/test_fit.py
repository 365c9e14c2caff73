import json

import numpy as np
import pandas as pd
import pytest

import gamete
from gamete.cli.main import run
from gamete.ising.exact.newton import describe_top
from gamete.ising.example import INDIRECT_PAIR, TRUE_COUPLINGS, example_table
from tests.ising.twins import Listed, random_model, random_rows

EXACT = ["irls", "gradient", "junction-tree"]


def frame_of(rows):
    return pd.DataFrame(np.where(rows < 0, np.nan, rows)).add_prefix("v")


def pairs_of(graph):
    return [(f"v{a}", f"v{b}") for a, b in graph.edges]


def both(result, column):
    return np.concatenate([result.fields[column], result.couplings[column]])


def poisson_regression(design, counts):
    design = np.column_stack([np.ones(len(design)), design])
    beta = np.linalg.lstsq(design, np.log(counts + 0.5))[0]
    for _ in range(30):
        means = np.exp(design @ beta)
        covariance = np.linalg.inv((design.T * means) @ design)
        beta += covariance @ design.T @ (counts - means)
    deviance = 2 * counts @ np.log(np.maximum(counts, 1e-300) / means)
    return beta, np.sqrt(np.diag(covariance))[1:], deviance


@pytest.mark.parametrize("method", EXACT)
def test_reinis(reference_data, method, capsys):
    folder = reference_data / "classics"
    arguments = [str(folder / "reinis.csv"), "--count", "count", "--method", method, "--json"]
    assert run(["ising", *arguments]) == 0
    found = json.loads(capsys.readouterr().out)
    terms = found["fields"] | {":".join(each["pair"]): each for each in found["couplings"]}
    ours = {key: found[key] for key in ("log_partition", "log_likelihood", "deviance")}
    for name, term in terms.items():
        ours |= {f"theta({name})": term["estimate"], f"se({name})": term["se"]}
    table = pd.read_csv(folder / "reference.csv").query("dataset == 'reinis'")
    known = dict(zip(table.iloc[:, 2], table.iloc[:, 3], strict=True))
    shared = ours.keys() & known.keys()
    assert len(shared) >= 44 and found["mle_exists"] is True and found["method"] == method
    assert {key: ours[key] for key in shared} == pytest.approx(
        {key: known[key] for key in shared}, abs=1e-6
    )


@pytest.mark.parametrize("coding", ["0/1", "spin"])
@pytest.mark.parametrize("method", [*EXACT, "pseudo"])
def test_every_route_agrees_with_a_dense_poisson_regression(method, coding):
    rng = np.random.default_rng(3)
    graph, theta = random_model(rng, 6, density=0.6)
    rows, cells = random_rows(rng, graph, theta, 3000), Listed(graph).cells
    counts = (rows[:, None] == cells).all(axis=2).sum(axis=0)
    values = cells if coding == "0/1" else 2 * cells - 1
    design = np.column_stack([values, graph.statistics(values)[:, 6:]])
    beta, errors, deviance = poisson_regression(design, counts)
    result = gamete.fit_ising(frame_of(rows), edges=pairs_of(graph), method=method, coding=coding)
    tolerance = 0.5 if method == "pseudo" else 1e-6
    assert both(result, "estimate") / errors == pytest.approx(beta[1:] / errors, abs=tolerance)
    assert both(result, "se") == pytest.approx(errors, rel=tolerance / 8)
    if method != "pseudo":
        assert result.log_partition == pytest.approx(np.log(3000) - beta[0])
        assert result.summary["deviance"] == pytest.approx(deviance)
        assert result.summary["degrees_of_freedom"] == 64 - len(beta)


def test_the_poisson_form_matches_the_moments_and_becomes_the_multinomial():
    result = gamete.fit_ising(example=True, poisson=True)
    table = result.tables["poisson"]
    cells = table.iloc[:, :-3].to_numpy(float)
    fitted, seen = ((cells.T * table[key].to_numpy()) @ cells for key in ("mean", "observed"))
    assert fitted == pytest.approx(seen, rel=1e-8)
    assert (table["mean"] / table["mean"].sum()).tolist() == pytest.approx(table["probability"])
    assert result.summary["poisson_intercept"]["estimate"] == pytest.approx(
        np.log(table["mean"][0])
    )


def test_intervals_cover_with_values_missing():
    rng, covered = np.random.default_rng(1), []
    for _ in range(60):
        graph, theta = random_model(rng, 5)
        result = gamete.fit_ising(frame_of(random_rows(rng, graph, theta, 600, missing=0.15)))
        covered += list((both(result, "lo") < theta) & (theta < both(result, "hi")))
    assert np.mean(covered) == pytest.approx(0.95, abs=0.025)


def test_the_example_recovers_its_graph_and_not_the_indirect_pair():
    result = gamete.fit_ising(example=True, search=True)
    likely = {frozenset(x["pair"]) for x in result.summary["couplings"] if x["probability"] > 0.5}
    assert likely == set(map(frozenset, TRUE_COUPLINGS))
    assert abs(example_table()[list(INDIRECT_PAIR)].corr().iloc[0, 1]) > 0.1


@pytest.mark.parametrize("method", EXACT)
def test_a_maximum_lost_with_no_empty_margin_is_named(method):
    cells = Listed(random_model(np.random.default_rng(0), 4)[0]).cells
    table = frame_of(cells).assign(n=np.arange(5, 21) * (cells[:, :3].sum(axis=1) % 3 > 0))
    result = gamete.fit_ising(table, count="n", method=method)
    assert result.mle_exists is False and result.summary["responsible"] == ["v0", "v1", "v2"]
    assert result.summary["estimator"] == "weak-prior" and result.converged
    assert np.abs(both(result, "estimate")).max() < 10 and "weak prior" in str(result)


@pytest.mark.parametrize("coding", ["0/1", "spin"])
def test_a_loaded_result_gives_conditionals_and_draws(coding, tmp_path):
    table = pd.DataFrame({"=a": ["no", "yes"] * 2, "<b>": [1, 1, 2, 2], "n": [30, 10, 20, 40]})
    saved = gamete.fit_ising(table, count="n", coding=coding, given="=a=YES", out=tmp_path)
    result = gamete.load(tmp_path)
    assert str(result) == str(saved) and saved.summary["conditional"]["<b>"] == pytest.approx(0.8)
    assert result.conditional({"<b>": 1.0})["probability"].tolist() == pytest.approx([0.25])
    drawn = result.sample(4000, {"=a": "no"})
    assert set(drawn["=a"]) == {"no"} and drawn["<b>"].mean() == pytest.approx(1.4, abs=0.03)
    assert "&lt;b&gt;" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "exact"}, "would not fit in memory.*pseudo-likelihood"),
        ({"method": "irls"}, "2\\^40 cells.*pseudo-likelihood"),
        ({"poisson": True}, "up to 20 variables"),
        ({"given": "v0=2"}, "values are 0 and 1"),
        ({"given": "w0=1"}, "not a variable"),
        ({"coding": "1/2"}, "spin"),
        ({"given": ["v0"]}, "dict of names"),
        ({"sample": 2.5}, "whole number"),
    ],
)
def test_what_cannot_be_done_is_refused_before_fitting(options, message):
    with pytest.raises(gamete.InputError, match=message):
        gamete.fit_ising(frame_of(np.random.default_rng(0).integers(2, size=(99, 40))), **options)


def test_names_may_hold_commas_and_draws_keep_coded_labels():
    table = pd.DataFrame({"a,b": ["01", "02"] * 2, "c=d": [0, 0, 1, 1], "e": 1, "n": [3, 1, 2, 4]})
    result = gamete.fit_ising(table, count="n", columns="c=d, a,b", given="a,b=02, c=d=1", sample=2)
    assert result.summary["given"] == {"a,b": "02", "c=d": "1"}
    assert result.tables["sample"].to_dict("list") == {"a,b": ["02"] * 2, "c=d": [1, 1]}


def test_shares_count_only_the_values_that_are_there():
    fields = gamete.fit_ising(frame_of(np.array([[0, 1], [1, -1], [1, 0], [1, 1], [-1, 0]]))).fields
    assert fields["share_high"].tolist() == [0.75, 0.5] and fields["missing"].tolist() == [1, 1]


def test_a_fit_with_no_errors_does_not_claim_independence(monkeypatch):
    def fail(*arguments):
        estimate = describe_top(*arguments)
        return estimate._replace(variances=estimate.variances * np.nan, converged=False)

    monkeypatch.setattr("gamete.ising.solving.describe_top", fail)
    result = gamete.fit_ising(example=True)
    assert json.loads(result.to_json())["couplings"][0]["se"] is None
    assert "cannot say" in str(result) and not result.converged
