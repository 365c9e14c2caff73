"""One failing trait is reported, and the others' results are as without it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gamete
from gamete.core.errors import InputError
from gamete.qtl import spreading
from gamete.qtl.scan.engine import Engine
from tests.qtl.fitting import simulate, with_columns

SHORT = {"draws": 10, "warmup": 10, "chains": 2, "step": 10}
REASONS = {"few": "too few", "flat": "one value", "huge": "too large", "tiny": "too little"}


@pytest.fixture(scope="module")
def cross():
    return simulate(chromosomes=2, individuals=60, traits=3)


def spoil(cross):
    y = cross.phenotypes.iloc[:, 0].to_numpy()
    place = np.arange(len(y))
    huge = np.select([place == 3, place == 4], [1e308, -1e308], y)
    few = np.where(place < 3, y, np.nan)
    return with_columns(cross, few=few, flat=1.0, huge=huge, tiny=1e-200 * y, cursed=y[::-1])


def assert_skipped(result, cursed):
    reasons = REASONS | {"cursed": cursed}
    assert result.summary["skipped"].keys() == reasons.keys()
    text = " ".join(str(result).split())
    for name, reason in reasons.items():
        assert reason in result.summary["skipped"][name]
        assert f"Skipped {name}" in text


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({"method": "hk"}, "LinAlgError"),
        ({"method": "hk", "permutations": 20, "pairs": True}, "LinAlgError"),
        ({"method": "hk", "kinship": True}, "not finite"),
        ({"method": "em"}, "LinAlgError"),
    ],
)
def test_scan(cross, options, fault, monkeypatch):
    prepare = Engine.prepare

    def cursed(engine, traits, region):
        scan, design = prepare(engine, traits, region)
        if "cursed" in (names := [engine.phenotypes.names[trait] for trait in traits]):
            if fault == "LinAlgError":
                raise np.linalg.LinAlgError("Singular matrix")
            scan._residuals[names.index("cursed")] = np.nan
        return scan, design

    clean = gamete.scan_genome(cross, step=10, **options)
    monkeypatch.setattr(Engine, "prepare", cursed)
    result = gamete.scan_genome(spoil(cross), step=10, **options)
    assert_skipped(result, fault)
    assert list(result.traits) == list(clean.traits)
    for name, table in clean.tables.items():
        pd.testing.assert_frame_equal(result.tables[name], table, rtol=1e-5)
    with pytest.raises((np.linalg.LinAlgError, FloatingPointError)):
        gamete.scan_genome(spoil(cross), pheno="cursed", step=10, **options)


def test_qtl(cross, monkeypatch):
    build_model = spreading.build_model

    def cursed(sites, response, *rest):
        if response.trait.name.startswith("cursed"):
            raise ZeroDivisionError("division by zero")
        return build_model(sites, response, *rest)

    monkeypatch.setattr(spreading, "build_model", cursed)
    cross = replace(cross, phenotypes=cross.phenotypes.iloc[:, :2])
    result = gamete.map_qtl(spoil(cross), pheno="all", **SHORT)
    assert_skipped(result, "ZeroDivisionError")
    clean = gamete.map_qtl(cross, jobs=1, **SHORT)
    for name, table in clean.tables.items():
        assert table.equals(result.tables[name])
    with pytest.raises(InputError, match=r"1e\+308 for individual"):
        gamete.map_qtl(spoil(cross), pheno="huge", **SHORT)
    with pytest.raises(ZeroDivisionError):
        gamete.map_qtl(spoil(cross), pheno="cursed", **SHORT)
    with pytest.raises(InputError, match="cursed2: The fit failed"):
        twice = with_columns(spoil(cross), cursed2=cross.phenotypes.iloc[:, 0])
        gamete.map_qtl(twice, pheno="cursed,cursed2", **SHORT)


def test_check(cross):
    result = gamete.check(spoil(cross))
    assert list(result.summary["skipped"]) == ["few", "flat"]
    assert "Skipped flat" in " ".join(str(result).split())
    assert any(problem.get("trait") == "huge" for problem in result.summary["problems"])


@pytest.mark.thorough
def test_reports_are_written_despite_them(cross, tmp_path):
    gamete.check(spoil(cross), out=tmp_path / "check")
    gamete.scan_genome(spoil(cross), out=tmp_path / "scan")
    gamete.map_qtl(spoil(cross), out=tmp_path / "qtl", **SHORT)
    for folder in tmp_path.iterdir():
        assert "Skipped flat" in (folder / "report.html").read_text()


@pytest.mark.thorough
def test_many_traits_save_few_draws_each(cross, monkeypatch, tmp_path):
    monkeypatch.setattr(spreading, "_MANY_TRAITS", 2)
    monkeypatch.setattr(spreading, "_DRAWS_OF_MANY", 60)
    result = gamete.map_qtl(cross, step=10, out=tmp_path)
    assert all(trait["run"]["draws"] >= 500 for trait in result.traits.values())
    assert all(30 < values.shape[1] <= 60 for _, values in result.draws.variables.values())


def test_an_unreadable_cell_skips_only_its_trait(tmp_path):
    path = tmp_path / "cross.csv"
    gamete.write_cross(simulate(chromosomes=2, individuals=60, traits=25), path)
    table = pd.read_csv(path, dtype=str)
    clean, name = gamete.scan_genome(path, method="hk"), table.columns[5]
    table.loc[7, name] = "1.2.3"
    table.to_csv(path, index=False)
    result = gamete.scan_genome(path, method="hk")
    assert "1.2.3" in result.summary["skipped"][name]
    assert result.summary["traits"].keys() == clean.summary["traits"].keys() - {name}
    for options in ({"pheno": name}, {"covar": name}):
        with pytest.raises(InputError, match=r"1\.2\.3"):
            gamete.map_qtl(path, **options)
    with pytest.raises(InputError, match=r"1\.2\.3"):
        gamete.write_cross(gamete.read_cross(path), tmp_path / "copy.csv")
