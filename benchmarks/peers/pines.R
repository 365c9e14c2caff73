# Carlin and Chib's product space in JAGS, given pseudo-priors and weights that are already tuned.
# Prints the log Bayes factor, its standard error, and the CPU seconds of the sampling.
suppressMessages(library(rjags))
arguments <- commandArgs(TRUE)
pines <- read.csv(arguments[1])
x <- scale(pines[c("density", "adjusted_density")], scale = FALSE)
fits <- lapply(1:2, function(k) summary(lm(pines$strength ~ x[, k])))
of_fits <- function(row, column) sapply(fits, function(fit) coef(fit)[row, column])
rates <- 180000 + sapply(fits, function(fit) sum(fit$residuals^2)) / 2

model <- "model {
  m ~ dcat(weights)
  for (k in 1:2) {
    on[k] <- equals(m, k)
    a[k] ~ dnorm(ifelse(on[k], 3000, a0[k]), ifelse(on[k], 1e-6, 1 / sa[k]^2))
    b[k] ~ dnorm(ifelse(on[k], 185, b0[k]), ifelse(on[k], 1e-4, 1 / sb[k]^2))
    tau[k] ~ dgamma(ifelse(on[k], 3, 23), ifelse(on[k], 180000, rates[k]))
  }
  for (i in 1:length(y)) { y[i] ~ dnorm(a[m] + b[m] * x[i, m], tau[m]) }
}"
data <- list(
  y = pines$strength, x = x, weights = c(4862, 1), rates = rates,
  a0 = of_fits(1, 1), b0 = of_fits(2, 1), sa = of_fits(1, 2), sb = of_fits(2, 2)
)
inits <- list(.RNG.name = "base::Mersenne-Twister", .RNG.seed = 1)
sampler <- jags.model(textConnection(model), data, inits, n.adapt = 500, quiet = TRUE)
seconds <- system.time(
  m <- coda.samples(sampler, "m", as.integer(arguments[2]), progress.bar = "none")
)
second <- as.numeric(m[[1]]) - 1
p <- mean(second)
cat(log(4862 * p / (1 - p)), 1 / sqrt(effectiveSize(second) * p * (1 - p)), sum(seconds[1:2]), "\n")
