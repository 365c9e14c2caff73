"""A missed piece of state would change a result without a sign, so whole results are compared."""

import pytest

from gamete.inference.resuming.store import FOLDER
from tests.harness import slow
from tests.inference.resuming.fits import FITS, assert_same, with_kills

# Slices between kills, and sweeps in a slice, where the fit is long.
_SPACING = {"family restarted": (5, 400), "mixed folds": (9, 400), "qtl one chain": (5, 400)}
_SPACING |= {name: (17, 97) for name in FITS if name.startswith(("sample", "choose"))}
_SPACING |= {"sample": (9, 97), "sample hidden state": (4, 37), "qtl traits": (11, 37)}


def fits(*quick):
    return [x if x in quick else slow(x) for x in FITS]


@pytest.mark.parametrize("name", fits("select", "changepoint", "sample hidden state"))
def test_kills_change_nothing(name, tmp_path, capsys):
    fit = FITS[name]()
    result, kills = with_kills(fit, tmp_path, *_SPACING.get(name, (4, 37)))
    assert_same(result, fit())
    assert kills >= 2 and not (tmp_path / FOLDER).exists()
    assert "Warning" not in capsys.readouterr().err
    if name == "bugs reserve":
        assert result.samplers[0]["chains_also_sliced"]
    if name == "family restarted":
        assert result.summary["pinned"]


@pytest.mark.parametrize("name", fits("changepoint"))
def test_a_cluster_changes_nothing(name, scheduler):
    fit = FITS[name]()
    assert_same(fit(scheduler=scheduler.address), fit())
