"""Helpers for tests that fit simulated crosses."""

from dataclasses import replace

import gamete


def simulate(**options):
    return gamete.simulate_cross(**{"chromosomes": 5} | options).cross


def fit(cross, **options):
    (summary,) = gamete.map_qtl(cross, max_time=60, **options).traits.values()
    return summary


def sure_loci(summary):
    loci = [locus for locus in summary["loci"] if locus["probability"] > 0.9]
    return sorted(loci, key=lambda locus: (locus["chr"], locus["pos"]))


def assert_found(locus, chromosome, position, **effects):
    assert locus["chr"] == chromosome and locus["lo"] - 2 <= position <= locus["hi"] + 2
    for name, value in effects.items():
        assert abs(locus[name]["mean"] - value) < 3 * locus[name]["sd"]


def with_columns(cross, **columns):
    return replace(cross, phenotypes=cross.phenotypes.assign(**columns))
