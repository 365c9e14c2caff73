"""Animal models on pedigrees. Beside a peer, both run one chain of the same length and prior."""

import json
from functools import partial

import gamete
from benchmarks.measure import cpu_seconds, gamete_command
from benchmarks.peers.samplers import (
    heritabilities,
    mcmcglmm,
    write_for_mcmcglmm,
)
from benchmarks.targets.rows import REFERENCE, row, usage

TITS = [REFERENCE / "pedigrees" / name for name in ("BTdata.csv", "BTped.csv")]
WARMUP = 500


def mixed_command(*arguments):
    """The cost of a whole process, and its summary."""
    cost = gamete_command("mixed", *arguments, "--json")
    return cost, json.loads(cost.output)


def warm_fit(*arguments, draws, **options):
    """The CPU seconds of a whole call, once a short one has compiled, and its result."""
    fit = partial(gamete.fit_mixed, *arguments, chains=1, jobs=1, **options)
    fit(warmup=10, draws=20)
    return cpu_seconds(partial(fit, warmup=WARMUP, draws=draws))


def rate(seconds, summaries):
    """The effective draws a second of the worst heritability, and the same in words."""
    fewest = min(x["ess"] for x in summaries)
    means = ", ".join(f"{x['mean']:.3f}" for x in summaries)
    digits = ",.0f" if fewest > 100 * seconds else ".3g"
    words = f"{fewest / seconds:{digits}} ({fewest:,.0f} in {seconds:.2f} s; h2 {means})"
    return fewest / seconds, words


def beside(job, ours, peer_name, theirs, target):
    if theirs is None:
        return row(job, ours[1], f"{peer_name} is not installed", None, target)
    return row(job, ours[1], f"{peer_name} {theirs[1]}", ours[0] / theirs[0], target)


def prior_option(centre, belief):
    """For every component, in MCMCglmm's notation."""
    return f"V={centre},nu={belief}"


def mcmcglmm_rate(*arguments):
    run = mcmcglmm(*arguments)
    return run and rate(run.sampling, run.summaries)


def tits(traits, random, prior, draws, target, folder):
    terms = ["animal", *random]
    seconds, result = warm_fit(
        TITS[0],
        pedigree=TITS[1],
        id="animal",
        formula=[f"{trait} ~ sex" for trait in traits],
        random=",".join(random) or None,
        prior=prior_option(*prior),
        draws=draws,
    )
    job = f"Blue tits, {' and '.join(traits)} by {' and '.join(terms)}: ESS/s of h2"
    theirs = mcmcglmm_rate(TITS, traits, terms, prior, WARMUP, draws)
    yield beside(job, rate(seconds, heritabilities(result.parameters)), "MCMCglmm", theirs, target)


def save_herd(folder, **options):
    """The herd, and the arguments that fit it."""
    herd = gamete.simulate_herd(out=folder, **options)
    return herd, [folder / "records.csv", "--pedigree", folder / "pedigree.csv", "--id", "id"]


def ten_thousand(folder):
    prior = (0.5, 1)
    herd, files = save_herd(folder / "stock", animals=10_000, herd_share=0)
    option = prior_option(*prior)
    for _ in range(2):  # the first compiles
        cost, summary = mixed_command(*files, "--formula", "y ~ sex", "--prior", option)
    for_r = write_for_mcmcglmm(herd, folder)
    theirs = mcmcglmm_rate(for_r, ["y"], ["animal"], prior, 200, 1800)
    job = "10,000 animals: ESS/s of h2; our whole process until converged, the peer's sampling"
    yield beside(job, rate(cost.cpu, heritabilities(summary["parameters"])), "MCMCglmm", theirs, 50)


def large(animals, sires, arguments, target, folder):
    _, files = save_herd(folder / "stock", animals=animals, generations=10, sires=sires, herds=200)
    model = ["--formula", "y ~ sex", "--random", "herd", *arguments]
    cost, _ = mixed_command(*files, *model, "--out", folder / "fit")
    task = "BLUP" if "--variances" in arguments else "until converged"
    job = f"{animals:,} animals, {sires:,} sires a generation, {task}"
    yield row(job, usage(cost), target=target)


KNOWN = ["--variances", "animal=0.3,herd=0.1,residual=0.6"]
JOBS = {
    "tits": partial(tits, ["tarsus"], [], (1, 0.002), 25_000, 30),
    "nests": partial(tits, ["tarsus"], ["fosternest"], (1 / 3, 2), 25_000, 30),
    "two-traits": partial(tits, ["tarsus", "back"], ["fosternest"], (1 / 3, 3), 12_000, 10),
    "ten-thousand": ten_thousand,
    "little-fill": partial(large, 100_000, 20, [], "2 min"),
    "heavy-fill": partial(large, 100_000, 2000, [], "2 min"),
    "million": partial(large, 1_000_000, 1000, KNOWN, "1 min, 4 GB"),
}
