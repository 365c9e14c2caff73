"""Homework 4, problem 2 of Kevin Murphy's Stat 521A (2009), answered on its five data sets.

    python examples/family_source.py FOLDER [--error-model adjacent] [--figures FOLDER]

FOLDER holds familyTreeData1 to familyTreeData5, as .mat or .csv files. The table is Markdown.
"""

import argparse
from pathlib import Path

import pandas as pd

import gamete

SOURCE = {"pheno": "y", "covar": "x", "prior": "source", "frequency": 0.5}
FEW_FAMILIES = 10
EM_STEPS = (
    "1. E step: peel each family for the mean and covariance of its true genotypes. M step: a "
    "ridge regression on those moments, and error rates from the expected miscalls. "
    "docs/family-method.md has the formulas.\n2. The code is `gamete family --method em`.\n"
)


def first_families(families, count):
    """As a table, in which members 1 and 2 of a family are the parents of the others."""
    table = pd.DataFrame({"family": families.family_labels})
    table["member"] = table.groupby("family").cumcount() + 1
    table = table.assign(**{name: families.numbers(name) for name in families.names})
    return table[pd.factorize(table["family"])[0] < count]


def best(result, key="probability"):
    """The likeliest subset, and its probability."""
    row = result.models.loc[result.models[key].idxmax()]
    return f"{row['terms']} ({row[key]:.2f})"


def answer(path, error_model, figures=None):
    """One data set's column of the table."""
    families = gamete.read_pedigree(path)
    by_em = {**SOURCE, "method": "em", "error_model": error_model}
    fit = gamete.fit_family(families, **by_em)
    unrelated = gamete.fit_family(families, **by_em, ignore_pedigree=True)
    as_true = gamete.fit_family(families, **SOURCE, calls_as_true=True)
    few = gamete.fit_family(first_families(families, FEW_FAMILIES), **SOURCE, calls_as_true=True)
    if figures is not None:
        fit.plot("families").savefig(figures / f"{path.stem}.png", dpi=120)

    def effects(result):
        is_signed = result.summary["sign_identified"] | {"x": True}
        values = {name: result.map[f"beta[{name}]"] for name in is_signed}
        return ", ".join(
            f"{x:.2f}" if is_signed[name] else f"±{abs(x):.2f}" for name, x in values.items()
        )

    return {
        "3. MAP effects of o1, o2, x": effects(fit),
        "3. Intercept, variance": f"{fit.map['intercept']:.2f}, {fit.map['sigma2']:.2f}",
        "3. nu1, nu2": ", ".join(f"{fit.map[x]:.3f}" for x in ("nu1", "nu2")),
        "4. Best subset by BIC": best(fit),
        "5. No pedigree: effects": effects(unrelated),
        "5. No pedigree: BIC": best(unrelated),
        "6. Calls as true: effects": effects(as_true),
        "6. Calls as true: BIC": best(as_true, "bic_probability"),
        "6. Calls as true: exact": best(as_true),
        f"6. {FEW_FAMILIES} families: BIC": best(few, "bic_probability"),
        f"6. {FEW_FAMILIES} families: exact": best(few),
    }


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--error-model",
        choices=["homozygote-blind", "adjacent"],
        default="homozygote-blind",
        help="the table as printed (the default), or as its author later corrected it",
    )
    parser.add_argument("--figures", type=Path, help="a folder for the figures of part 3")
    options = parser.parse_args(arguments)
    found = (sorted(options.folder.glob(f"familyTreeData*.{kind}")) for kind in ("mat", "csv"))
    if not (paths := next(filter(None, found), None)):
        parser.error(f"{options.folder} has no familyTreeData files.")
    if options.figures:
        options.figures.mkdir(parents=True, exist_ok=True)
    columns = [answer(path, options.error_model, options.figures) for path in paths]
    rows = [["Part", *(f"Data set {path.stem.removeprefix('familyTreeData')}" for path in paths)]]
    rows.append(["---"] * len(rows[0]))
    rows += [[part, *(column[part] for column in columns)] for part in columns[0]]
    print(EM_STEPS, *(f"| {' | '.join(row)} |" for row in rows), sep="\n")


if __name__ == "__main__":
    main()
