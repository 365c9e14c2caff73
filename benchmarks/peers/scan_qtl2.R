# From the files to one job's answer. Prints the CPU seconds of the probabilities, then of the job.
library(qtl2)
arguments <- commandArgs(TRUE)
cpu <- function(work) sum(system.time(work)[c("user.self", "sys.self")])
cross <- read_cross2(arguments[1], quiet = TRUE)
map <- insert_pseudomarkers(cross$gmap, step = 1)
cat(cpu(probs <- calc_genoprob(cross, map, error_prob = 1e-4)), "")
cat(cpu(switch(arguments[2],
  permutations = scan1perm(probs, cross$pheno, n_perm = as.integer(arguments[3])),
  traits = scan1(probs, cross$pheno),
  kinship = scan1(probs, cross$pheno, calc_kinship(probs, "loco"))
)), "\n")
