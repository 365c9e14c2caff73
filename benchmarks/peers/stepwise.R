# File to an additive model, at R/qtl's fastest: Haley-Knott, markers only, default penalties.
library(qtl)
cross <- read.cross("csv", file = commandArgs(TRUE)[1], estimate.map = FALSE)
cross <- calc.genoprob(cross, step = 0)
print(stepwiseqtl(cross, pheno.col = "trait", method = "hk", additive.only = TRUE, verbose = FALSE))
