import pytest

from tests.bugs.classics import MOST_ERRORS, MOST_SD_CHANGE, find_classics

CLASSICS = find_classics()
pytestmark = [
    pytest.mark.thorough,
    pytest.mark.skipif(not CLASSICS, reason="Set GAMETE_CLASSIC_BUGS to r-nimble's classic-bugs."),
]


def test_every_example_is_found():
    assert len(CLASSICS) == 54
    assert sum(len(classic.reference) for classic in CLASSICS.values()) == 360


@pytest.mark.parametrize("name", CLASSICS)
def test_posterior_agrees_with_jags(name):
    classic = CLASSICS[name]
    # Enough that most of the combined error is the reference's.
    draws = int(min(max(5 * classic.least_ess, 2000), 25_000))
    parameters = classic.run(draws=draws, seed=1).parameters
    # In a short run, one excursion into a heavy tail can decide a standard deviation. The second
    # run goes on until it has converged, as one slow chain can outlast any fixed length.
    change = max(abs(ratio - 1) for _, ratio in classic.disagreement(parameters).values())
    if min(parameters[key]["ess"] for key in classic.reference) < 200 or change >= MOST_SD_CHANGE:
        parameters = classic.run(thin=10, seed=1).parameters
    gaps = classic.disagreement(parameters)
    assert not {
        key: (errors, ratio)
        for key, (errors, ratio) in gaps.items()
        if not (abs(errors) < MOST_ERRORS and abs(ratio - 1) < MOST_SD_CHANGE)
    }
    # Otherwise a chain that hardly moves could pass by its large error.
    assert min(parameters[key]["ess"] for key in gaps) > 100
