# One chain of JAGS for about a given CPU time, in the settings "base", "glm" or "base,glm".
# For each setting, writes the draws to FOLDER/SETTING.bin and prints the setting, the CPU seconds
# of compiling and of sampling, and the names of the columns.
suppressMessages(library(rjags))
given <- as.list(commandArgs(TRUE))
names(given) <- c("model", "data", "inits", "monitor", "seconds", "folder", "settings")
seconds <- as.numeric(given$seconds)
cpu <- function() sum(proc.time()[1:2])
read_dump <- function(path) {
  values <- new.env()
  if (nzchar(path)) sys.source(path, values)
  as.list(values)
}
element_names <- function(name, draws) {
  shape <- head(dim(draws), -2)
  if (prod(shape) == 1) return(name)
  paste0(name, "[", apply(arrayInd(seq_len(prod(shape)), shape), 1, paste, collapse = ","), "]")
}

run <- function(setting) {
  inits <- c(read_dump(given$inits), .RNG.name = "base::Mersenne-Twister", .RNG.seed = 1)
  data <- read_dump(given$data)
  began <- cpu()
  sampler <- suppressWarnings(jags.model(given$model, data, inits, n.adapt = 0, quiet = TRUE))
  compiled <- cpu()
  done <- 0
  while (done < 5000 && cpu() - compiled < seconds / 2) {
    update(sampler, step <- 1 + done %/% 4, progress.bar = "none")
    done <- done + step
  }
  count <- min(1e5, ceiling(seconds * done / (cpu() - compiled)))
  capture.output(adapt(sampler, 0, end.adaptation = TRUE))
  monitor <- strsplit(given$monitor, ",")[[1]]
  warm <- cpu()
  draws <- jags.samples(sampler, monitor, count, progress.bar = "none")
  sampling <- cpu() - warm
  by_element <- lapply(draws, function(x) t(matrix(x, ncol = count)))
  writeBin(unlist(by_element, use.names = FALSE), file.path(given$folder, paste0(setting, ".bin")))
  cat(setting, compiled - began, sampling, unlist(Map(element_names, names(draws), draws)), "\n")
}

for (setting in strsplit(given$settings, ",")[[1]]) {
  if (setting == "glm") load.module("glm", quiet = TRUE)
  try(run(setting))
}
