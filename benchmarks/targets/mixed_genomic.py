"""Genomic prediction beside BGLR, with a fifth of the individuals held out.

GBLUP takes BGLR's prior. The marker models keep their own, which BGLR cannot express.
"""

from functools import cache, partial

import numpy as np
import pandas as pd

import gamete
from benchmarks.peers.r import RSCRIPT_QTL2, r_script
from benchmarks.peers.samplers import (
    bglr,
    heritabilities,
    write_for_bglr,
)
from benchmarks.targets.mixed import (
    WARMUP,
    beside,
    mixed_command,
    prior_option,
    rate,
    warm_fit,
)
from benchmarks.targets.rows import row, usage
from gamete.formats.simulated_files import plink_files, to_bed_rows

# BGLR has no BayesR, so its BayesC stands in.
PEER_MODELS = {"gblup": "RKHS", "bayes-b": "BayesB", "bayes-c": "BayesC", "bayes-r": "BayesC"}
DRAWS = {"wheat": 20_000, "mice": 3000, "herd": 5000}  # which take the peer up to half a minute
PEER_DEGREES, PEER_SHARE = 5, 0.5  # BGLR's defaults


@cache
def prepare(name, folder):
    """Write both programs' files. Gives the records, and by ID what predictions should match."""
    folder.mkdir()
    if name == "herd":
        herd = gamete.simulate_herd(markers=5000, qtl=20, herd_share=0)
        calls, truth = write_for_bglr(herd, folder), herd.truth["value"].to_numpy()
        y = herd.records["y"] - herd.records.groupby("sex")["y"].transform("mean")
    else:
        r_script("bglr_data.R", folder, name, rscript=RSCRIPT_QTL2)
        truth = y = np.loadtxt(folder / "y.txt")
        calls = np.fromfile(folder / "calls.bin", np.int8).reshape(-1, len(y))
    ids = np.array([f"i{number}" for number in range(len(y))])
    held = np.random.default_rng(1).permutation(len(y)) % 5 == 0
    records = pd.DataFrame({"id": ids, "y": np.where(held, np.nan, y)})
    records.to_csv(folder / "records.csv", index=False)
    people = records.assign(family="f", father=0, mother=0, sex="female", y=-9)
    places = np.arange(1, len(calls) + 1)
    markers = pd.DataFrame({"chr": 1, "name": [f"m{x}" for x in places], "cm": 0, "bp": places})
    markers["bp"] *= 100_000
    for file, content in plink_files("calls", people, markers, to_bed_rows(calls)).items():
        (folder / file).write_bytes(content.encode() if isinstance(content, str) else content)
    return records[~held], pd.Series(truth[held], ids[held])


def with_accuracy(measured, predicted, truth):
    return measured[0], f"{measured[1]}; {np.corrcoef(predicted, truth)[0, 1]:.3f}"


@cache
def bglr_rate(name, model, folder):
    truth = prepare(name, folder)[1]
    run = bglr(folder, model, WARMUP, DRAWS[name])
    return run and with_accuracy(rate(run.sampling, run.summaries), run.predicted, truth)


def predict(name, model, folder):
    job = f"{name.capitalize()}, {model}: ESS/s of h2; correlation with held-out "
    job += "true values" if name == "herd" else "records"
    if name != "herd" and not RSCRIPT_QTL2:
        yield row(job, "", "BGLR, which has the data, is not installed")
        return
    records, truth = prepare(name, folder / name)
    centre = records["y"].var() * PEER_SHARE * (PEER_DEGREES + 2) / PEER_DEGREES
    seconds, result = warm_fit(
        records,
        id="id",
        formula="y ~ 1",
        genotypes=folder / name / "calls.bed",
        marker_model=model,
        prior=prior_option(centre, PEER_DEGREES) if model == "gblup" else None,
        draws=DRAWS[name],
    )
    predicted = result.tables["breeding_values"].set_index("id")["mean"][truth.index]
    ours = with_accuracy(rate(seconds, heritabilities(result.parameters)), predicted, truth)
    theirs = bglr_rate(name, PEER_MODELS[model], folder / name)
    yield beside(job, ours, f"BGLR {PEER_MODELS[model]}", theirs, 20 if model == "gblup" else 4)


def memory(model, arguments, folder):
    folder /= "large-herd"
    if not folder.exists():
        gamete.simulate_herd(animals=10_000, markers=50_000, herd_share=0, out=folder)
    files = [folder / "records.csv", "--genotypes", folder / "genotypes.bed", "--id", "id"]
    cost, _ = mixed_command(*files, "--formula", "y ~ sex", "--marker-model", model, *arguments)
    job = f"10,000 by 50,000 markers, {' '.join([model, *arguments])}"
    yield row(job, usage(cost), target="2 GB")


JOBS = {
    **{f"{name}-{model}": partial(predict, name, model) for name in DRAWS for model in PEER_MODELS},
    "large-gblup": partial(memory, "gblup", []),
    "large-bayes-r": partial(memory, "bayes-r", ["--warmup", "100", "--draws", "100"]),
}
