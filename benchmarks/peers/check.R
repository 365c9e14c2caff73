# R/qtl's checks at their fastest. The error LODs are the "old" ones, which come from genotype
# probabilities as ours do. The search for swapped and misplaced markers (est.rf, checkAlleles)
# is left out, to R's advantage: it adds minutes.
library(qtl)
cross <- read.cross("csv", file = commandArgs(TRUE)[1], estimate.map = FALSE)
missing <- list(nmissing(cross), nmissing(cross, "mar"))
segregation <- geno.table(cross)
likeness <- comparegeno(cross)
crossovers <- countXO(cross)
map <- est.map(cross)
cross <- calc.errorlod(calc.genoprob(cross), error.prob = 0.0001, version = "old")
print(head(top.errorlod(cross, msg = FALSE)))
