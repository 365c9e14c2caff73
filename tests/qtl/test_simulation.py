import numpy as np
import pytest

import gamete
from gamete.genetics.designs import AB, MISSING


def test_effects_recombination_and_missing_calls_are_as_asked():
    options = {"design": "bc", "individuals": 20_000, "chromosomes": 2, "missing": 0.2}
    cross = gamete.simulate_cross(qtl="1:30:0.5,2:0:-1", pairs="1:2:2", **options).cross
    calls = np.array([cross.chromosomes[0].calls[3], *cross.chromosomes[1].calls[[0, 2]]])
    assert (calls == MISSING).mean() == pytest.approx(0.2, abs=0.01)
    typed = (calls != MISSING).all(axis=0)
    first, second, linked = (calls[:, typed] == AB) - 0.5
    assert (second != linked).mean() == pytest.approx((1 - np.exp(-0.4)) / 2, abs=0.015)
    design = np.column_stack([np.ones_like(first), first, second, first * second])
    fitted = np.linalg.lstsq(design, cross.phenotypes["trait"][typed])[0]
    np.testing.assert_allclose(fitted, [10, 0.5, -1, 2], atol=0.12)


def test_selective_typing_keeps_both_extremes():
    cross = gamete.simulate_cross(individuals=100, typed=0.2).cross
    typed = cross.chromosomes[0].calls.any(axis=0)[np.argsort(cross.phenotypes["trait"].to_numpy())]
    assert typed.tolist() == [True] * 10 + [False] * 80 + [True] * 10


@pytest.mark.parametrize("design", ["bc", "f2", "ril-self", "ril-sib", "dh"])
def test_a_saved_simulation_opens_with_its_cross_and_truth(tmp_path, design):
    saved = gamete.simulate_cross(design=design, x_chromosome=True, out=tmp_path)
    loaded = gamete.load(tmp_path)
    assert loaded.truth.equals(saved.truth) and len(saved.truth) == 3
    for before, after in zip(saved.cross.chromosomes, loaded.cross.chromosomes, strict=True):
        assert (before.calls != after.calls).mean() == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"qtl": "1:30"}, "Write each one like"),
        ({"qtl": "1:x:1"}, "Write each one like"),
        ({"qtl": "99:30:1"}, "off the map"),
        ({"qtl": "1:30:1:1", "design": "bc"}, "no dominance"),
        ({"pairs": "1:9:1"}, "two different QTL"),
        ({"markers": 10**12}, "--markers"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(gamete.InputError, match=message):
        gamete.simulate_cross(**options)
