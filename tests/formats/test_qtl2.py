import numpy as np
import pandas as pd

from gamete.formats.crosses import read_cross
from gamete.qtl.probabilities import genotype_probabilities


def test_iron_gives_the_reference_probabilities(reference_data):
    cross = read_cross(reference_data / "crosses" / "iron.zip")
    assert (cross.design.name, cross.alleles, len(cross)) == ("f2", ("S", "B"), 284)
    assert list(cross.phenotypes) == ["liver", "spleen"]
    assert cross.chromosomes[0].megabases[0] == 52.418656
    found = genotype_probabilities(cross)
    path = reference_data / "crosses" / "iron_genoprob.csv"
    expected = pd.read_csv(path, dtype={"id": str, "chr": str})
    for (mouse, name, genotype), rows in expected.groupby(["id", "chr", "genotype"]):
        ours = {"BS": "SB rev", "BB": "BB rev"}.get(genotype, genotype) if name == "X" else genotype
        curve = found[name].sel(id=mouse, genotype=ours)
        curve = curve.sel(pos=rows["pos"].to_numpy(), method="nearest", tolerance=1e-6)
        np.testing.assert_allclose(curve, rows["prob"], atol=1e-8)
