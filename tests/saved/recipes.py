"""A small result of each kind from simulated data, in which every name is an awkward one.

`python -m tests.saved.recipes` saves the kinds that have no folder here yet. The folders stand for
users' results from earlier versions, so replace one only along with the format version.
"""

import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import gamete
from gamete.core.storage import save

SAVED = Path(__file__).parent
SHORT = {"chains": 2, "draws": 20, "warmup": 30}
TAG = "<i>"


def awkward(name):
    """A formula to a spreadsheet, a tag to a browser, and broken mathematics to matplotlib."""
    return f"{'=+-@'[sum(name.encode()) % 4]}{name}{TAG}$^{{$"


def renamed(frame, columns=(), cells=()):
    """With awkward names for `columns`, and awkward values in the columns `cells`."""

    def cell(value):
        return value if value == "0" or pd.isna(value) else awkward(str(value))

    frame = frame.assign(**{column: frame[column].map(cell) for column in cells})
    return frame.rename(columns={column: awkward(column) for column in columns})


def simulated_cross():
    return gamete.simulate_cross(individuals=40, chromosomes=2, markers=4, length=30, qtl="1:10:2")


def awkward_cross():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cross.csv")
        gamete.write_cross(simulated_cross().cross, path)
        names = r"trait|D\dM\d|(?<=\n)\w+"
        path.write_text(re.sub(names, lambda name: awkward(name[0]), path.read_text()))
        return gamete.read_cross(path)


def simulated_families():
    return gamete.simulate_families(families=12, markers=2, effects="1.5", error_rate=0.1)


def awkward_families():
    data = simulated_families().data
    return renamed(data, ["y", "x", "g1", "g2"], ["family", "id", "father", "mother"])


def family(**options):
    return gamete.fit_family(awkward_families(), pheno=awkward("y"), covar=awkward("x"), **options)


def simulated_herd():
    return gamete.simulate_herd(animals=40, generations=2, herds=2, markers=12, qtl=2)


def awkward_genotypes():
    calls = simulated_herd().genotypes
    return renamed(calls, calls.columns[1:], ["id"])


def mixed():
    return gamete.fit_mixed(
        renamed(simulated_herd().records, ["y", "herd"], ["id", "herd"]),
        formula=f"'{awkward('y')}' ~ '{awkward('herd')}'",
        genotypes=awkward_genotypes(),
        marker_model="bayes-c",
        **SHORT,
    )


def risk():
    people = [("a", "0", "0", "male", 0), ("b", "0", "0", "female", 0)]
    people += [("c", "a", "b", "male", 1), ("d", "a", "b", "female", 0)]
    pedigree = pd.DataFrame(people, columns=["id", "father", "mother", "sex", "affected"])
    pedigree = renamed(pedigree, cells=["id", "father", "mother"])
    return gamete.carrier_risk(
        pedigree, inheritance="recessive", frequency=0.01, person=awkward("d")
    )


def table():
    x, noise = np.random.default_rng(1).normal(size=(2, 30))
    group = np.arange(30) % 2
    frame = pd.DataFrame({"y": 5 * group + x + noise, "x": x, "group": group})
    return renamed(frame, frame.columns, ["group"])


def changepoint():
    times = np.random.default_rng(1).exponential(np.repeat([1, 0.1], 15)).cumsum()
    return gamete.find_changepoints(pd.DataFrame({awkward("time"): times}), max_changes=3, **SHORT)


def ising():
    flips = np.random.default_rng(1).random((80, 3)) < [0.5, 0.2, 0.2]
    frame = pd.DataFrame(flips.cumsum(axis=1) % 2, columns=list("abc"))
    return gamete.fit_ising(renamed(frame, "abc"))


def coda():
    draws = np.random.default_rng(1).normal(size=(2, 2, 100))
    return gamete.diagnose({awkward("a"): draws[0], awkward("b"): draws[1]})


def bugs():
    text = "model { for (i in 1:4) { y[i] ~ dnorm(mu, 1) } \n mu ~ dnorm(0, 0.1) }"
    return gamete.run_bugs(text, data={"y": [0.5, 1.5, -0.2, 1.1]}, **SHORT)


def normal_model(width=1.0):
    y = np.array([0.5, 1.5, -0.2, 1.1])
    return gamete.Model(
        lambda theta: -((y - theta[0]) ** 2 + np.log(2 * np.pi)) / 2,
        lambda theta: -np.log(2 * width),
        {awkward("mean"): (-width, width)},
        data=y,
    )


def model(width=1.0):
    return gamete.sample(normal_model(width), **SHORT | {"draws": 100})


RECIPES = {
    "bugs": bugs,
    "changepoint": changepoint,
    "check": lambda: gamete.check(awkward_cross()),
    "coda": coda,
    "compare": lambda: gamete.compare({awkward("narrow"): model(), awkward("wide"): model(9.0)}),
    "family": lambda: family(**SHORT),
    "family-scan": lambda: family(scan=True),
    "ising": ising,
    "mixed": mixed,
    "mixture": lambda: gamete.fit_mixture(table(), column=awkward("y"), max_components=3, **SHORT),
    "model": model,
    "modes": lambda: gamete.anneal(normal_model(), runs=2, sweeps=100),
    "pedigree-check": lambda: gamete.check(awkward_families()),
    "predict": lambda: mixed().predict(awkward_genotypes()),
    "qtl": lambda: gamete.map_qtl(awkward_cross(), step=5, max_qtl=4, **SHORT),
    "risk": risk,
    "scan": lambda: gamete.scan_genome(awkward_cross(), step=5, permutations=20, pairs=True),
    "select": lambda: gamete.select_model(table(), formula=f"'{awkward('y')}' ~ .", **SHORT),
    "simulated-cross": simulated_cross,
    "simulated-families": simulated_families,
    "simulated-herd": simulated_herd,
}


def save_without_report(result, folder):
    return save(result, folder, result.extra_files())


if __name__ == "__main__":
    for kind, recipe in RECIPES.items():
        if not (SAVED / kind).exists():
            print(save_without_report(recipe(), SAVED / kind))
