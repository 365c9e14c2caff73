# R/qtl's checks at their fastest. The error LODs are the "old" ones, which come from genotype
# probabilities as ours do. The default ones, ripple and droponemarker take far longer.
library(qtl)
cross <- read.cross("csv", file = commandArgs(TRUE)[1], estimate.map = FALSE)
missing <- list(nmissing(cross), nmissing(cross, "mar"))
segregation <- geno.table(cross)
likeness <- comparegeno(cross)
crossovers <- countXO(cross)
cross <- est.rf(cross)
checkAlleles(cross, verbose = FALSE)
map <- est.map(cross)
cross <- calc.errorlod(calc.genoprob(cross), error.prob = 0.0001, version = "old")
print(head(top.errorlod(cross, msg = FALSE)))
