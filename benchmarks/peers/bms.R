# Every subset under the g-prior with g = n and a uniform model prior. The last line printed is the
# CPU time of the enumeration alone.
library(BMS)
table <- read.csv(commandArgs(TRUE)[1])
table <- table[c("y", setdiff(names(table), "y"))]
time <- system.time(
  fit <- bms(table, mcmc = "enumerate", g = "UIP", mprior = "uniform", nmodel = 20, user.int = FALSE)
)
print(coef(fit))
cat(time[["user.self"]] + time[["sys.self"]], "\n")
