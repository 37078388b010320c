# Recomputes core_expected.json and nested_rhat.json from their inputs, and compares.
#   Rscript tests/reference/recipe.R [new_core_expected.json]
# It needs posterior, coda and jsonlite.
suppressPackageStartupMessages({
  library(posterior)
  library(coda)
})
folder <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))
stored <- function(name) jsonlite::read_json(file.path(folder, name))

# A float64 .npy of (chain, draw, ...) as R's (draw, chain, variable).
read_npy <- function(path) {
  file <- file(path, "rb")
  on.exit(close(file))
  readBin(file, "raw", 8)
  header <- readChar(file, readBin(file, "integer", size = 2, endian = "little"))
  shape <- as.integer(strsplit(sub(".*\\((.*)\\).*", "\\1", header), ", *")[[1]])
  values <- readBin(file, "double", prod(shape), endian = "little")
  shape <- c(shape, 1)[1:3]
  if (grepl("'fortran_order': True", header)) {
    return(aperm(array(values, shape), c(2, 1, 3)))
  }
  aperm(array(values, rev(shape)), c(2, 3, 1))
}

# An error counts as an undefined value.
try_na <- function(value) tryCatch(suppressWarnings(unname(value)), error = function(e) NA)

from_posterior <- function(x) {
  same_name <- c(
    "rhat", "rhat_basic", "ess_bulk", "ess_tail", "ess_mean", "ess_sd", "ess_median", "ess_basic",
    "mcse_mean", "mcse_sd", "mcse_median", "pareto_khat"
  )
  values <- sapply(same_name, function(name) try_na(get(name)(x)), simplify = FALSE)
  ranked_rhat <- function(x) posterior:::.rhat(z_scale(posterior:::.split_chains(x)))
  at <- function(prob) quantile(x, prob)
  values <- c(values, list(
    rhat_basic_nosplit = try_na(rhat_basic(x, split = FALSE)),
    ess_basic_nosplit = try_na(ess_basic(x, split = FALSE)),
    rhat_bulk = try_na(ranked_rhat(x)),
    rhat_folded = try_na(ranked_rhat(abs(x - median(x)))),
    ess_interval_0.2_0.3 = try_na(ess_basic((x > at(0.2) & x <= at(0.3)) * 1)),
    pareto_khat_left = try_na(pareto_khat(x, tail = "left")),
    pareto_khat_right = try_na(pareto_khat(x, tail = "right")),
    autocovariance = try_na(head(autocovariance(x[, 1]), 6))
  ))
  for (prob in c(0.05, 0.25, 0.95)) {
    values[[paste0("quantile_", prob)]] <- try_na(at(prob))
    values[[paste0("ess_quantile_", prob)]] <- try_na(ess_quantile(x, prob))
    values[[paste0("mcse_quantile_", prob)]] <- try_na(mcse_quantile(x, prob))
  }
  values
}

as_mcmc_list <- function(x) mcmc.list(lapply(asplit(x, 2), function(chain) mcmc(drop(chain))))

from_coda <- function(x, with_plot) {
  chains <- as_mcmc_list(x)
  each <- function(f) lapply(seq_len(ncol(x)), function(chain) try_na(c(f(mcmc(x[, chain])))))
  psrf <- function(...) try_na(c(gelman.diag(chains, ...)$psrf))
  run_length <- function(r) each(function(chain) raftery.diag(chain, r = r)$resmatrix[1:3])
  values <- list(
    gelman.diag = psrf(autoburnin = FALSE),
    gelman.diag_autoburnin = psrf(),
    effectiveSize = try_na(effectiveSize(chains)),
    spectrum0.ar = each(function(chain) spectrum0.ar(chain)$spec),
    spectrum0.ar_order = each(function(chain) spectrum0.ar(chain)$order),
    geweke.diag = each(function(chain) geweke.diag(chain)$z),
    heidel.diag = each(heidel.diag)
  )
  if (isTRUE(all(x > 0))) values$gelman.diag_transform <- psrf(autoburnin = FALSE, transform = TRUE)
  if (nrow(x) >= 600) values$raftery.diag_r0.0125 <- run_length(0.0125)
  if (nrow(x) >= 3746) values$raftery.diag <- run_length(0.005)
  if (with_plot) {
    pdf(NULL)
    curve <- gelman.plot(chains, ask = FALSE)
    dev.off()
    values$gelman.plot <- asplit(unname(cbind(curve$last.iter, curve$shrink[, 1, ])), 1)
  }
  values
}

answers <- function(name, x) {
  by_variable <- lapply(asplit(x, 3), function(one) {
    has_coda <- nrow(one) >= 50 && ncol(one) <= 8
    with_plot <- name %in% c("ar1_0.9", "odd_4x101", "transient")
    c(from_posterior(one), if (has_coda) from_coda(one, with_plot))
  })
  if (length(by_variable) == 1) {
    return(by_variable[[1]])
  }
  keys <- names(by_variable[[1]])
  values <- sapply(keys, function(key) lapply(by_variable, `[[`, key), simplify = FALSE)
  mpsrf <- try_na(gelman.diag(as_mcmc_list(x), autoburnin = FALSE)$mpsrf)
  # coda has 1 + 1 / variables where Brooks and Gelman have 1 + 1 / chains.
  rest <- 1 - 1 / nrow(x)
  paper <- sqrt(rest + (mpsrf^2 - rest) * (1 + 1 / ncol(x)) / (1 + 1 / dim(x)[3]))
  c(values, list(mpsrf = mpsrf, mpsrf_paper = paper))
}

flat <- function(value) {
  if (is.null(value)) NA else if (is.list(value)) unlist(lapply(value, flat)) else c(value)
}

agree <- function(new, old) {
  new <- flat(new)
  old <- flat(old)
  if (all(is.na(old))) {
    return(all(is.na(new)))
  }
  close <- (is.na(new) & is.na(old)) | new == old | abs(new - old) <= 1e-10 * abs(old) + 1e-15
  length(new) == length(old) && isTRUE(all(close))
}

expected <- stored("core_expected.json")
inputs <- unzip(file.path(folder, "core_cases.npz"), exdir = tempdir())
names(inputs) <- tools::file_path_sans_ext(basename(inputs))
core <- Map(answers, names(inputs), lapply(inputs, read_npy))
agrees <- logical()
for (name in names(expected)) {
  for (key in names(expected[[name]])) {
    is_there <- key %in% names(core[[name]])
    agrees[paste(name, key)] <- is_there && agree(core[[name]][[key]], expected[[name]][[key]])
  }
}

nested <- stored("nested_rhat.json")
for (name in names(nested)) {
  case <- nested[[name]]
  x <- matrix(unlist(case$draws), ncol = length(case$draws))
  agrees[name] <- agree(rhat_nested(x, unlist(case$superchain_ids) + 1), case$rhat_nested)
}

for (path in commandArgs(trailingOnly = TRUE)) {
  jsonlite::write_json(core, path, digits = I(17), auto_unbox = TRUE, na = "null")
}
cat(sum(agrees), "of", length(agrees), "stored entries agree\n")
writeLines(names(which(!agrees)))
quit(status = !all(agrees))
