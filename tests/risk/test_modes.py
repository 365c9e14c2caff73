import numpy as np
import pytest

import gamete
from gamete.genetics import peeling
from gamete.risk import modes
from gamete.risk.disease import define_disease
from tests.genetics.pedigrees import random_pedigree
from tests.risk.tables import family

MODEL = {"inheritance": "recessive", "genotype": "g", "warmup": 20, "jobs": 1}


def diallel(sires, dams):
    """Every child is a heterozygote, so one side or the other has two copies."""
    rows = (f"c{s}_{d} s{s} d{d} F . 1" for s in range(sires) for d in range(dams))
    return family(",".join(rows), "g")


def test_modes_get_their_weights(monkeypatch):
    table = diallel(8, 9)
    exact = gamete.carrier_risk(table, frequency=0.3, **MODEL).individuals["copies_2"]
    monkeypatch.setattr(peeling, "MOST_ENTRIES", 100)
    sampled = gamete.carrier_risk(table, frequency=0.3, draws=300, **MODEL)
    assert 0.7 < exact["s0"] < 0.9
    assert abs(sampled.individuals["copies_2"] - exact).max() < 0.06


@pytest.mark.thorough
def test_chains_that_cannot_jump_do_not_converge(monkeypatch):
    monkeypatch.setattr(modes.Jumper, "jump", lambda *_: None)
    sampled = gamete.carrier_risk(diallel(16, 17), frequency=0.3, draws=100, **MODEL)
    assert not sampled.summary["converged"]


def test_a_handful_of_draws_has_not_converged(monkeypatch):
    monkeypatch.setattr(peeling, "MOST_ENTRIES", 100)
    sampled = gamete.carrier_risk(diallel(6, 14), frequency=0.01, max_time=0, **MODEL)
    assert sampled.summary["run"]["draws"] == 10 and not sampled.summary["converged"]


@pytest.mark.parametrize("mode", ["recessive", "x-recessive"])
def test_jumps_alone_keep_the_posterior(mode, monkeypatch):
    monkeypatch.setattr(modes, "_WIDEST", 2)
    rng, disease = np.random.default_rng(2), define_disease(mode, 0.3, 0.01, 1, None)
    pedigree, evidence = random_pedigree(rng, 14, founders=3, unknown=0), rng.normal(size=(14, 3))
    peeler, count = peeling.Peeler(pedigree, x_linked=disease.x_linked), 1500
    many = np.broadcast_to(evidence, (count + 20, 14, 3))
    exact = peeler.peel(many, 0.3, disease.transmission, marginals=True, rng=rng)
    jumper, model = modes.Jumper(peeler), modes.Model(peeler, evidence, disease)
    drawn, found = exact.draws[:count].copy(), exact.draws[count:]
    for own in drawn:
        for _ in range(3):
            jumper.jump(rng, model, found, own)
    assert (drawn != exact.draws[:count]).any(axis=1).mean() > 0.2
    chances = exact.marginals[0]
    error = abs(np.eye(3)[drawn].mean(axis=0) - chances)
    assert (error < 4 * np.sqrt((chances * (1 - chances) + 1 / count) / count)).all()
