import json
from pathlib import Path

import numpy as np
import pytest

from gamete.core.errors import InputError
from gamete.core.result import Draws, Provenance, Result
from gamete.core.sources import Source
from gamete.core.version import __version__


class Toy(Result):
    kind = "toy"


def test_json_is_strict_and_flat():
    summary = {"k": {np.int64(1): np.float32(0.5)}, "x": np.array([np.nan, -np.inf]), "é": np.True_}
    provenance = Provenance({"file": Path("a.csv")}, np.int64(7), (Source("a.csv", "ab"),))
    text = Toy(summary, {}, provenance).to_json()
    assert text.isascii()
    assert json.loads(text, parse_constant=pytest.fail) == {
        "format_version": 1,
        "kind": "toy",
        "gamete_version": __version__,
        "seed": 7,
        "settings": {"file": "a.csv"},
        "inputs": [{"name": "a.csv", "sha256": "ab"}],
        "k": {"1": 0.5},
        "x": [None, None],
        "é": True,
    }


def test_a_summary_cannot_hide_the_provenance():
    with pytest.raises(ValueError, match="seed"):
        Toy({"seed": 1}, {}, Provenance({})).to_json()


def test_converged_unless_the_summary_says_otherwise():
    assert Toy({}, {}, Provenance({})).converged
    assert not Toy({"converged": False}, {}, Provenance({})).converged


def test_the_posterior_has_arviz_layout():
    values = np.random.default_rng(1).normal(size=(4, 100, 2))
    variables = {
        "b": (("chain", "draw", "term"), values),
        "mg/dl": (("chain", "draw"), values[..., 0] > 0),
    }
    draws = Draws(variables, {"term": ["x", "y"]})
    tree = Toy({}, {}, Provenance({"fast": True}), draws).posterior
    group = tree["posterior"]
    assert group["b"].sel(chain=3, draw=99, term="y") == values[3, 99, 1]
    assert group["mg\N{DIVISION SLASH}dl"].dtype == np.int8
    assert json.loads(group.attrs["settings"]) == {"fast": True}


def test_no_draws_no_posterior():
    with pytest.raises(InputError, match="no posterior draws"):
        _ = Toy({}, {}, Provenance({})).posterior
