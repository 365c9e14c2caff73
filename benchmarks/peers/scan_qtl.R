# Arguments: file, job, method, step, size. Prints the CPU seconds of the job alone.
library(qtl)
arguments <- commandArgs(TRUE)
codes <- if (grepl("hyper", arguments[1])) c("BB", "BA", "AA") else c("A", "H", "B")
invisible(capture.output(
  cross <- read.cross("csv", file = arguments[1], genotypes = codes, estimate.map = FALSE)
))
cross <- calc.genoprob(cross, step = as.numeric(arguments[4]), error.prob = 1e-4)
trait <- intersect(c("bp", "trait"), phenames(cross))
method <- arguments[3]
size <- as.integer(arguments[5])
spent <- system.time(switch(arguments[2],
  permutations = scanone(cross, pheno.col = trait, method = method, n.perm = size, verbose = FALSE),
  pairs = scantwo(cross, head(chrnames(cross), size), trait, method = method, verbose = FALSE)
))
cat(sum(spent[c("user.self", "sys.self")]), "\n")
