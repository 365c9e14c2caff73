# Arguments: records, pedigree (animal, dam, sire), traits, random terms, V, nu, warm-up, draws.
# Prints the CPU seconds of sampling and of setting up, then the draws of each trait's heritability.
suppressMessages(library(MCMCglmm))
arguments <- commandArgs(TRUE)
records <- read.csv(arguments[1], stringsAsFactors = TRUE)
pedigree <- read.csv(arguments[2], stringsAsFactors = TRUE)
traits <- strsplit(arguments[3], ",")[[1]]
terms <- strsplit(arguments[4], ",")[[1]]
numbers <- as.numeric(arguments[5:8])
count <- length(traits)
one <- list(V = diag(count) * numbers[1], nu = numbers[2])
prior <- list(R = one, G = setNames(rep(list(one), length(terms)), paste0("G", seq_along(terms))))
if (count == 1) {
  fixed <- reformulate("sex", traits)
  random <- reformulate(terms)
  residual <- ~units
} else {
  fixed <- as.formula(sprintf("cbind(%s) ~ trait - 1 + trait:sex", arguments[3]))
  random <- reformulate(paste0("us(trait):", terms))
  residual <- ~ us(trait):units
}
run <- function(warmup, draws) {
  MCMCglmm(fixed, random, residual, rep("gaussian", count),
    data = records, pedigree = pedigree, prior = prior,
    burnin = warmup, nitt = warmup + draws, thin = 1, verbose = FALSE
  )
}
set.seed(1)
# Setting up would weigh on a short run as it does not on a real one, so it is taken off.
setting_up <- system.time(run(1, 2))
seconds <- system.time(fit <- run(numbers[3], numbers[4])) - setting_up
cat(sum(seconds[1:2]), sum(setting_up[1:2]), "\n")
heritability <- sapply(seq_len(count), function(trait) {
  variances <- fit$VCV[, (trait - 1) * (count + 1) + 1 + count^2 * (0:length(terms))]
  variances[, 1] / rowSums(variances)
})
write.table(heritability, row.names = FALSE, col.names = FALSE)
