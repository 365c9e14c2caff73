import numpy as np
import pytest

from gamete.core.result import Provenance
from gamete.core.storage import read
from gamete.inference.assessment import assess_fit
from gamete.report.assessment import assessment_sections, with_error
from gamete.report.document import Report
from gamete.report.reported import ReportedResult

EVIDENCE = {
    "log_marginal_likelihood": -301.4351,
    "se": 0.012,
    "method": "bridge",
    "flat": ["mu"],
    "estimates": {"bridge": {"value": -301.4, "se": 0.012}, "laplace": {"value": -303, "se": None}},
    "disagreements": ["Laplace is 1.6 away."],
    "skipped": {"chib": "It needs conditionals."},
}


class Assessed(ReportedResult):
    kind = "assessed"

    def report(self):
        return Report("Fit", "", assessment_sections(self))


def prose(summary):
    return " ".join(str(Assessed(summary, {}, Provenance({}))).split())


def test_a_fit_with_every_doubt_reports_the_same_once_loaded(tmp_path):
    rng = np.random.default_rng(0)
    pointwise = -rng.chisquare(1, (2, 200, 3)) * [0.1, 0, 1e5]
    summary, tables = assess_fit(
        np.array([0, 1, 40]),
        pointwise.sum(axis=2),
        at_mean=-1e9,
        at_maximum=0.0,
        parameters=2,
        pointwise=pointwise,
        replicates=rng.poisson(1, (200, 3)),
        statistics={"<i>range": np.ptp},
    )
    result = Assessed(summary | {"evidence": EVIDENCE}, tables, Provenance({}))
    loaded = read(result.save(tmp_path), {"assessed": Assessed})
    assert str(loaded) == str(result)
    assert loaded.plots == ["predictive-checks", "predictions", "leave-one-out"]
    for expected in (
        "-301.435 ± 0.012 (bridge)",
        "Warning: Laplace is 1.6 away.",
        "Skipped chib: It needs conditionals.",
        "flat on mu",
        "pD is negative",
        "LOO is unreliable",
        "<i>range (p = 0.000)",
    ):
        assert expected in " ".join(str(loaded).split())
    assert "<i>range" not in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_any_part_may_be_absent():
    assert prose({}) == prose({"evidence": None, "criteria": {}, "predictive": None}) == "Fit"
    assert "BIC 12.0" in prose({"criteria": {"bic": 12.0}})
    nothing = {"log_marginal_likelihood": None, "se": None, "method": None, "estimates": {}}
    assert "could not be estimated" in prose({"evidence": EVIDENCE | nothing})
    assert "unknown error" in prose({"evidence": EVIDENCE | {"se": None}})


@pytest.mark.parametrize(
    ("error", "text"),
    [(None, "-1.235"), (0.0, "-1.235"), (0.25, "-1.23 ± 0.25"), (1e-9, "-1.2346 ± 0.0001")],
)
def test_digits_follow_the_error(error, text):
    assert with_error(-1.23456, error) == text
