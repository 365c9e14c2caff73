"""`gamete scan` as a user meets it."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gamete
from gamete.cli.main import run
from gamete.qtl.simulation import Qtl, draw_cross
from tests.qtl.scan.twins import as_binary, small_cross, with_traits


def test_json(capsys):
    assert run(["scan", "--example", "--permutations", "200", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)["traits"]["trait"]
    assert (summary["model"], summary["method"]) == ("normal", "em")
    assert set(summary["scan"][0]) == {"chr", "pos", "marker", "lod"}
    assert 3 < summary["thresholds"]["0.05"] < summary["thresholds"]["0.01"] < 5.5
    assert [peak["chr"] for peak in summary["peaks"]] == ["1", "4", "7"]
    for peak, truth in zip(summary["peaks"], (32, 68, 20), strict=True):
        assert peak["drop_lo"] <= truth <= peak["drop_hi"] and peak["p_value"] < 0.05


def test_a_saved_result_is_the_same(tmp_path):
    cross = small_cross()
    cross = replace(cross, phenotypes=cross.phenotypes.rename(columns={"trait": "=<b>$x$"}))
    options = {"pheno": "=<b>$x$", "pairs": True, "permutations": 20, "step": 10, "min_lod": 1}
    result = gamete.scan_genome(cross, out=tmp_path, **options)
    loaded = gamete.load(tmp_path)
    assert loaded.to_dict() == result.to_dict() and str(loaded) == str(result)
    for name, table in result.tables.items():
        pd.testing.assert_frame_equal(loaded.tables[name], table.reset_index(drop=True))
    assert loaded.plots == ["lod", "chromosomes", "effects", "pairs"]
    assert "<b>$x$" not in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "options", [{}, {"method": "hk"}, {"kinship": True}, {"trait": "rank"}, {"pairs": True}]
)
def test_jobs_change_nothing_and_the_seed_does(options):
    cross = small_cross(markers=5 if "pairs" in options else 30)
    options = {
        "pheno": "trait",
        "step": 20,
        "permutations": 8 if "pairs" in options else 600,
    } | options
    one, three = (gamete.scan_genome(cross, jobs=jobs, **options) for jobs in (1, 3))
    assert one.to_json() == three.to_json()
    other = gamete.scan_genome(cross, seed=5, **options)
    assert other.traits["trait"]["thresholds"] != one.traits["trait"]["thresholds"]


def test_two_words_are_a_binary_trait():
    cross = as_binary(small_cross())
    words = with_traits(cross, trait=cross.phenotypes["trait"].map({0: "no", 1: "yes"}))
    found, expected = (gamete.scan_genome(x, pheno="trait", min_lod=0) for x in (words, cross))
    assert found.traits == expected.traits and "binary (logistic) model" in str(found)
    assert found.tables["effects"]["mean"].between(0, 1).all()
    assert found.plot("effects").axes[0].get_ylim() == (0, 1)


@pytest.mark.parametrize(("trait", "model"), [("ordinal", "rank"), ("censored", "two-part")])
def test_the_kinds_of_trait_in_gamete_qtl_are_accepted(trait, model):
    cross = small_cross()
    cross = with_traits(cross, trait=cross.phenotypes["trait"].clip(upper=16))
    result = gamete.scan_genome(cross, pheno="trait", trait=trait, step=10, min_lod=1)
    assert result.traits["trait"]["model"] == model and f"A {model}" in str(result)
    assert all(result.plot(name).axes for name in result.plots)


def test_many_traits_get_an_overview_and_unusable_ones_are_named():
    cross = draw_cross(np.random.default_rng(0), traits=300, qtl=[Qtl("2", 50, 0.4)])
    table = pd.concat(
        [cross.phenotypes, pd.Series(1.0, cross.phenotypes.index, name="flat")], axis=1
    )
    result = gamete.scan_genome(replace(cross, phenotypes=table), method="hk")
    assert list(result.summary["skipped"]) == ["flat"] and len(result.traits) == 300
    assert "of 300 traits have a peak" in str(result) and "Skipped flat" in str(result)
    assert len(result.plot("peaks").axes[0].collections[-1].get_offsets()) == len(result.peaks)
    with pytest.raises(gamete.InputError, match="--curves"):
        _ = result.scan


@pytest.mark.parametrize("options", [{}, {"method": "hk"}, {"trait": "rank"}, {"pairs": True}])
@pytest.mark.parametrize("kept", [slice(0, 1), slice(2, 3), slice(0, 3)])
def test_one_marker_one_chromosome_or_no_calls(options, kept):
    cross = small_cross()
    first, second, x = cross.chromosomes
    lone = replace(second, markers=("M",), positions=np.zeros(1), calls=second.calls[:1])
    cross = replace(cross, chromosomes=(replace(first, calls=0 * first.calls), lone, x)[kept])
    result = gamete.scan_genome(cross, pheno="trait", permutations=4, step=10, **options)
    lods = result.scan.groupby("chr")["lod"].max()
    assert np.isfinite(lods).all() and lods.get("1", 0) < 0.5
    assert np.isfinite(result.traits["trait"]["thresholds"]["0.05"]) and "threshold" in str(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "imp"}, "Choose from em, hk"),
        ({"trait": "count"}, "--trait cannot be"),
        ({"trait": "binary"}, "a binary one has two"),
        ({"trait": "two-part"}, "no spike"),
        ({"trait": "rank", "covar": "age"}, "--transform rank"),
        ({"trait": "binary", "kinship": True}, "normal model"),
        ({"pairs": True, "kinship": True}, "Leave out --kinship"),
        ({"pairs": True, "step": 0.01}, "larger --step"),
        ({"permutations": -1}, "--permutations"),
        ({"min_lod": float("nan")}, "--min-lod"),
        ({"pheno": "triat"}, "Did you mean 'trait'"),
        ({"covar": "trait"}, "both --pheno and --covar"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(gamete.InputError, match=message):
        gamete.scan_genome(small_cross(), **({"pheno": "trait"} | options))


def test_a_peak_made_by_the_traits_shape_is_not_the_answer():
    rng = np.random.default_rng(0)
    cross = draw_cross(rng, chromosomes=2, markers=2, length=150)
    split = rng.normal(size=len(cross)) + 9 * (rng.random(len(cross)) < 0.25)
    result = gamete.scan_genome(with_traits(cross, trait=split), pairs=True, step=25)
    assert len(result.peaks) and result.peaks["doubtful"].all() and result.pairs["doubtful"].all()
    assert "No peak that the markers support" in str(result) and "support no pair" in str(result)
    assert "is skewed" in str(result)
    assert not gamete.scan_genome(example=True).peaks["doubtful"].any()


def test_a_mendelian_trait_between_markers_is_not_doubtful():
    cross = gamete.simulate_cross(qtl="1:34:100", chromosomes=2).cross
    classes = cross.phenotypes.sub(10).div(100).round()
    peaks = gamete.scan_genome(replace(cross, phenotypes=classes)).peaks
    assert not peaks["doubtful"][peaks["lod"].idxmax()] and peaks["lod"].max() > 100
