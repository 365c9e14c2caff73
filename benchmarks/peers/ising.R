# All pairwise terms by glm on a table of counts, or by loglin on that or on rows of 0 and 1. Prints
# the CPU seconds of the fit, then the couplings.
# loglin's tolerance on the margins is set to give about seven decimals in them.
arguments <- commandArgs(TRUE)
cells <- read.csv(arguments[1])
d <- sum(names(cells) != "count")
pairs <- combn(d, 2, simplify = FALSE)
counts <- cells$count
if (is.null(counts)) counts <- tabulate(1 + as.matrix(cells) %*% 2^(seq_len(d) - 1), 2^d)
counts <- array(counts, rep(2, d))
seconds <- system.time(
  fit <- if (arguments[2] == "glm") {
    glm(count ~ .^2, poisson, cells)
  } else {
    loglin(counts, pairs, eps = 1e-3, iter = 1000, fit = TRUE, print = FALSE)
  }
)
couplings <- if (arguments[2] == "glm") {
  coef(fit)[-seq_len(d + 1)]
} else {
  sapply(pairs, function(pair) {
    step <- 2^(pair - 1)
    sum(log(fit$fit[1 + c(0, step, sum(step))]) * c(1, -1, -1, 1))
  })
}
cat(format(c(sum(seconds[1:2]), couplings), digits = 12), "\n")
