"""LOD against the stored results of R/qtl and R/qtl2."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gamete

HK = {"method": "hk"}
TWO_PART = {"trait": "censored", "transform": "log"}
FILES = {"hyper": "hyper.csv", "listeria": "listeria.csv", "iron": "iron.zip"}
CASES = [
    *((name, "lod_hk", HK, 1e-6) for name in ("hyper", "listeria")),
    *((name, "lod_em", {}, 1e-5) for name in ("hyper", "listeria")),
    *((name, "lod_np", {"trait": "rank"}, 1e-6) for name in ("hyper", "listeria")),
    ("listeria", "lod_binary_em", {}, 1e-5),
    ("listeria", "lod_binary_hk", HK, 1e-6),
    *(("listeria", f"lod_2part_{part}", TWO_PART, 1e-5) for part in ("p_mu", "p", "mu")),
    *(
        ("iron", f"{trait}_{column}", {"pheno": trait} | options, tolerance)
        for trait in ("liver", "spleen")
        for column, options, tolerance in [
            ("hk", HK, 1e-6),
            ("hk_addsex", HK | {"covar": "sex"}, 1e-6),
            ("hk_intsex", HK | {"interact": "sex"}, 1e-6),
            ("binary", HK, 1e-6),
            ("loco", {"kinship": True, "covar": "sex"}, 1e-5),
        ]
    ),
]


@pytest.fixture(scope="module")
def crosses(reference_data):
    return {name: gamete.read_cross(reference_data / "crosses" / x) for name, x in FILES.items()}


@pytest.mark.parametrize(("name", "column", "options", "tolerance"), CASES)
def test_lod(reference_data, crosses, name, column, options, tolerance):
    cross = crosses[name]
    if "binary" in column:
        table = cross.phenotypes.select_dtypes("number")
        higher = table == 264 if name == "listeria" else table > table.median()
        cross = replace(cross, phenotypes=higher.astype(float).where(table.notna()))
    (summary,) = gamete.scan_genome(cross, **options).to_dict()["traits"].values()
    found = pd.DataFrame(summary["scan"])
    expected = pd.read_csv(reference_data / "crosses" / f"{name}_scan.csv")
    ours = {"lod_2part_p": "lod_spike", "lod_2part_mu": "lod_rest"}.get(column, "lod")
    assert found["chr"].tolist() == expected["chr"].tolist()
    markers = expected["locus"].mask(expected["locus"].str.contains(".loc"), "")
    assert found["marker"].fillna("").tolist() == markers.tolist()
    np.testing.assert_allclose(found["pos"], expected["pos"], rtol=0, atol=1e-9)
    np.testing.assert_allclose(found[ours], expected[column], rtol=0, atol=tolerance)


def test_heritability_and_megabases(reference_data, crosses):
    result = gamete.scan_genome(crosses["iron"], kinship=True, covar="sex")
    expected = pd.read_csv(reference_data / "crosses" / "iron_loco_hsq.csv", index_col=0)
    for name, summary in result.traits.items():
        assert summary["heritability"] == pytest.approx(expected[name].to_dict(), abs=1e-5)
    peaks = result.peaks
    assert len(peaks) and (peaks["lo_mb"] <= peaks["pos_mb"]).all()
    assert (peaks["pos_mb"] <= peaks["hi_mb"]).all() and (peaks["pos_mb"] != peaks["pos"]).all()


def test_hyper_is_stratified(crosses):
    result = gamete.scan_genome(crosses["hyper"], permutations=200)
    summary = result.traits["bp"]
    assert result.summary["typing_strata"] == [158, 92] and result.summary["selective_typing"]
    assert summary["thresholds"]["0.05"] == pytest.approx(2.75, abs=0.35)
    assert summary["thresholds_x"] != summary["thresholds"]
    assert [peak["chr"] for peak in summary["peaks"]] == ["1", "4"]
    assert "overstates" in str(gamete.scan_genome(crosses["hyper"], **HK))


def test_listeria_is_told_of_its_spike(crosses):
    text = str(gamete.scan_genome(crosses["listeria"], **HK))
    assert "35 of 116" in text and "two-part" in text and "overstates" not in text
