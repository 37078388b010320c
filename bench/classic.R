# Times coda on the draws that bench/classic.py saved, one variable at a time.
# Arguments: the file of float64 values, then its chains, draws and variables.
suppressMessages(library(coda))
arguments <- commandArgs(trailingOnly = TRUE)
size <- as.integer(arguments[2:4])
values <- array(readBin(arguments[1], "double", prod(size)), rev(size))
fits <- lapply(seq_len(size[3]), function(variable) {
  mcmc.list(lapply(seq_len(size[1]), function(chain) mcmc(values[variable, , chain])))
})

# Each returns one figure of the first chain or of all, which the caller compares with its own.
methods <- list(
  gelman_rubin = function(x) gelman.diag(x, autoburnin = FALSE)$psrf[1, 2],
  effective_size = function(x) effectiveSize(x),
  geweke = function(x) geweke.diag(x)[[1]]$z,
  heidelberger_welch = function(x) heidel.diag(x)[[1]][1, "pvalue"],
  raftery_lewis = function(x) raftery.diag(x, r = 0.0125)[[1]]$resmatrix[1, "N"]
)
for (name in names(methods)) {
  methods[[name]](fits[[1]])
  time <- system.time(figures <- vapply(fits, methods[[name]], numeric(1)))
  cat(name, sum(time[1:2]), sprintf("%.17g", figures), "\n")
}
