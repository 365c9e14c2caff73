"""Loci and pairs as rows of the report's tables."""

from collections.abc import Iterator
from typing import Any

from gamete.qtl.posterior.loci import effects_of
from gamete.qtl.posterior.summary import label
from gamete.qtl.report.words import estimate

_SEVERAL_SHOWN = 0.2


def locus(found: dict[str, Any]) -> dict[str, Any]:
    main = ("maternal", "paternal") if "maternal" in found else ("additive",)
    return {
        "Chr": found["chr"],
        "cM": found["pos"],
        "95% interval": f"{found['lo']:.1f} to {found['hi']:.1f}",
        "Mb": found.get("pos_mb"),
        "Probability": found["probability"],
        "2 ln BF": f"{'> ' * found['two_ln_bf_is_lower_bound']}{found['two_ln_bf']:.1f}",
        **{name.capitalize(): estimate(found.get(name)) for name in (*main, "dominance")},
        "Variance": found["share"]["mean"],
    }


def detail(found: dict[str, Any]) -> dict[str, Any]:
    share, several = found["share"], found["probability_of_several"]
    megabases = f"{found['lo_mb']:.1f} to {found['hi_mb']:.1f}" if "lo_mb" in found else None
    return {
        "Locus": label(found),
        "Evidence": found["evidence"],
        "Flanking markers": f"{found['left_marker']}, {found['right_marker']}",
        "Nearest": found["nearest_marker"],
        "Mb, 95%": megabases,
        "Variance, 95%": f"{share['q2.5']:.1%} to {share['q97.5']:.1%}",
        "Region, cM": "{:.0f} to {:.0f}".format(*found["region"]),
        "P(2 or more)": f"{several:.2f}" if several >= _SEVERAL_SHOWN else None,
        "Male - female": estimate(found.get("sex_difference")),
    }


def _clearest(effects: dict[str, Any]) -> dict[str, Any]:
    name = max(effects, key=lambda name: abs(effects[name]["mean"]) / (effects[name]["sd"] or 1))
    return {"Clearest effect": name, "Size": estimate(effects[name])}


def pair(found: dict[str, Any]) -> dict[str, Any]:
    row = {"Pair": label(found), "Probability": found["probability"]}
    return row | _clearest(found["effects"]) | {"Variance": found["share"]["mean"]}


def model(found: dict[str, Any]) -> dict[str, Any]:
    return {
        "Markers": ", ".join(found["markers"]) or "none",
        "BIC-delta": found["bic"],
        "Model probability": found["probability"],
    }


def interactions(found: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for interaction in found["interactions"]:
        ending = f" x {interaction['covariate']}"
        effects = {name: x for name, x in effects_of(found).items() if name.endswith(ending)}
        row = {"Locus": label(found), "Covariate": interaction["covariate"]}
        yield row | {"Probability": interaction["probability"]} | _clearest(effects)
