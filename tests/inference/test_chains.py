import _thread

import numpy as np
import pytest

from gamete import InputError
from gamete.inference import runner, teams
from gamete.inference.chains import RunSettings, run_chains


class Counter:
    """A chain whose state is its sweep count and a random walk."""

    interrupt_at = None

    def __init__(self, rng):
        self.rng, self.sweep, self.walk, self.adapted_at = rng, 0, 0.0, []

    def sample(self, draws, thin):
        rows = []
        for _ in range(draws):
            for _ in range(thin):
                self.sweep += 1
                self.walk += self.rng.normal()
                if self.sweep == self.interrupt_at and Counter.armed:
                    Counter.armed = False
                    _thread.interrupt_main()
            rows.append((self.sweep, self.walk))
        return dict(zip(("sweep", "walk"), np.reshape(rows, (-1, 2)).T, strict=True))

    def adapt(self, progress):
        self.walk += self.sweep * progress


def run(shortfall=None, **settings):
    return run_chains(Counter, shortfall, RunSettings(**settings))


def test_keeps_every_thinned_sweep_after_warm_up():
    result = run(draws=7, thin=3, warmup=25, chains=2)
    assert result.samples["sweep"].tolist() == [list(range(28, 47, 3))] * 2
    assert result.stop == "draws"


@pytest.mark.parametrize(("jobs", "slice_seconds"), [(1, 0.1), (3, 0.1), (2, 0)])
def test_threads_and_the_clock_change_no_draw(jobs, slice_seconds, monkeypatch):
    expected = run(draws=30, thin=19, warmup=33, jobs=4).samples["walk"]
    monkeypatch.setattr(teams, "_SLICE_SECONDS", slice_seconds)
    assert np.array_equal(run(draws=30, thin=19, warmup=33, jobs=jobs).samples["walk"], expected)
    assert len(np.unique(expected[:, 0])) == 4


def test_another_seed_gives_other_draws():
    assert run(draws=1, seed=1).samples["walk"][0] != run(draws=1, seed=2).samples["walk"][0]


def test_runs_until_converged_and_thins_to_bound_memory(monkeypatch):
    monkeypatch.setattr(runner, "_KEPT_DRAWS", 4000)
    result = run(lambda samples: 15_000 / samples["sweep"].max(), warmup=0, chains=2)
    sweeps = result.samples["sweep"]
    assert result.stop == "converged" and result.thin > 1
    assert sweeps.size <= 4000 and 15_000 <= sweeps.max() < 25_000
    assert np.all(np.diff(sweeps, prepend=0) == result.thin)


def test_out_of_time_still_gives_a_few_draws():
    result = run(lambda samples: np.inf, max_time=0, warmup=10**9)
    assert result.stop == "time" and result.samples["sweep"].shape == (4, 10)


def test_ctrl_c_keeps_the_draws_so_far(monkeypatch):
    monkeypatch.setattr(Counter, "interrupt_at", 3000)
    Counter.armed = True
    result = run(lambda samples: np.inf, warmup=0)
    sweeps = result.samples["sweep"]
    assert result.stop == "interrupted" and sweeps.shape[1] >= 1500
    assert np.all(np.diff(sweeps, prepend=0) == result.thin)


def test_ctrl_c_before_any_draw_propagates(monkeypatch):
    monkeypatch.setattr(Counter, "interrupt_at", 5)
    Counter.armed = True
    with pytest.raises(KeyboardInterrupt):
        run(warmup=10**8)


@pytest.mark.parametrize("option", ["chains", "draws", "thin", "jobs", "seed", "warmup"])
def test_a_negative_setting_is_refused_by_name(option):
    with pytest.raises(InputError, match=f"--{option}"):
        RunSettings(**{option: -1})
