# The plain model under the source's priors, with the adjacent error table.
# Arguments: families of four, with the two markers in the last columns; warm-up; draws.
suppressMessages(library(rjags))
load.module("glm", quiet = TRUE)
arguments <- commandArgs(TRUE)
table <- read.csv(arguments[1])
model <- "model {
  for (f in 1:families) {
    for (m in 1:2) {
      for (i in 1:2) { G[f, i, m] ~ dcat(founder) }
      for (i in 3:4) { G[f, i, m] ~ dcat(mendel[G[f, 1, m], G[f, 2, m], ]) }
      for (i in 1:4) { O[f, i, m] ~ dcat(calls[G[f, i, m], ]) }
    }
    for (i in 1:4) {
      y[f, i] ~ dnorm(b[1] * (G[f, i, 1] - 1) + b[2] * (G[f, i, 2] - 1) + b[3] * x[f, i] + b[4], tau)
    }
  }
  calls[1, 1:3] <- c(1 - e[2], e[2], 0)
  calls[2, 1:3] <- c(e[1] / 2, 1 - e[1], e[1] / 2)
  calls[3, 1:3] <- c(0, e[2], 1 - e[2])
  for (j in 1:2) { e[j] ~ dbeta(1, 20) }
  for (j in 1:4) { b[j] ~ dnorm(0, tau / 100) }
  tau ~ dgamma(0.01, 0.01)
  sigma2 <- 1 / tau
}"
mendel <- array(0, c(3, 3, 3))
for (f in 1:3) for (m in 1:3) {
  p <- (c(f, m) - 1) / 2
  mendel[f, m, ] <- c(prod(1 - p), p[1] + p[2] - 2 * prod(p), prod(p))
}
wide <- function(column) matrix(column, ncol = 4, byrow = TRUE)
calls <- array(sapply(table[ncol(table) - 1:0], wide) + 1, c(nrow(table) / 4, 4, 2))
data <- list(families = nrow(table) / 4, O = calls, y = wide(table$y), x = wide(table$x),
             founder = c(1, 2, 1) / 4, mendel = mendel)
# Heterozygotes fit any call. The starts are otherwise the calls, in families where those are possible.
start <- calls
for (f in 1:data$families) for (m in 1:2) {
  g <- calls[f, , m]
  if (any(mendel[g[1], g[2], g[3:4]] == 0)) start[f, 1:2, m] <- 2
}
sweeps <- as.integer(arguments[2:3])
inits <- lapply(1:4, function(seed) list(G = start, .RNG.name = "base::Mersenne-Twister", .RNG.seed = seed))
seconds <- system.time({
  fit <- jags.model(textConnection(model), data, inits, n.chains = 4, n.adapt = 0, quiet = TRUE)
  adapt(fit, sweeps[1], end.adaptation = TRUE, progress.bar = "none")
  draws <- coda.samples(fit, c("b", "e", "sigma2"), sweeps[2], progress.bar = "none")
})[["user.self"]]
cat(seconds, "\n")
write.table(do.call(rbind, draws), col.names = FALSE, row.names = FALSE)
