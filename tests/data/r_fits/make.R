# Writes the fits in this folder, and in expected.json what R says of them. It needs CmdStan too.
# Each fit is cut down to its data: compiled models, the packages' functions and paths are removed.
library(posterior)
set.seed(1)
line <- data.frame(x = rnorm(20), g = factor(rep(1:4, 5)))
line$y <- 1 + line$x + rnorm(20)
schools <- list(y = c(28, 8, -3), s = c(15, 10, 16))
program <- "
data { vector[3] y; vector[3] s; }
parameters { real mu; real<lower=0> tau; vector[3] theta; }
model { mu ~ normal(0, 5); tau ~ cauchy(0, 5); theta ~ normal(mu, tau); y ~ normal(theta, s); }
generated quantities {
  vector[3] log_lik;
  for (i in 1:3) log_lik[i] = normal_lpdf(y[i] | theta[i], s[i]);
  real energy = normal_rng(0, 1);
}"

expected <- list()
keep <- function(name, fit, draws, sampler = NULL) {
  saveRDS(fit, paste0(name, ".rds"))
  table <- summarise_draws(draws, "mean", "sd", "rhat", "ess_bulk", "ess_tail", "mcse_mean")
  figures <- lapply(split(table[-1], factor(table$variable, table$variable)), as.list)
  size <- list(chains = nchains(draws), draws = niterations(draws))
  expected[[name]] <<- c(size, sampler, list(variables = figures))
}
only <- function(fit, parts) structure(unclass(fit)[parts], class = class(fit))
bare <- function(fit) {
  attr(fit, "stanmodel") <- attr(fit, ".MISC") <- attr(fit, "prior.info") <- NULL
  fit@stan_args <- lapply(fit@stan_args, function(given) given[names(given) != "sample_file"])
  fit
}
keep_stan <- function(name, fit, stanfit) {
  keep(name, fit, as_draws_array(as.array(stanfit)), list(
    divergences = rstan::get_num_divergent(stanfit),
    max_treedepth_hits = rstan::get_num_max_treedepth(stanfit)
  ))
}

model <- rstan::stan_model(model_code = program)
fit <- rstan::sampling(
  model, schools, iter = 251, warmup = 100, thin = 3, seed = 1,
  control = list(adapt_delta = 0.7, max_treedepth = 4)
)
keep_stan("stanfit", bare(fit), fit)
saveRDS(rstan::extract(fit, c("mu", "theta")), "extract.rds")
saveRDS(as.data.frame(rstan::extract(fit, c("mu", "lp__"))), "extract_frame.rds")
saveRDS(as.matrix(fit, "mu"), "stan_matrix.rds")
saveRDS(rstan::summary(fit)$summary, "stan_summary.rds")
approximation <- bare(rstan::vb(model, schools, output_samples = 20, seed = 1))
approximation@sim$diagnostics <- NULL
saveRDS(approximation, "stanfit_vb.rds")
rm(approximation)  # RStan would look in it for a compiled model.

fit <- brms::brm(
  y ~ x + (1 | g), line, chains = 2, iter = 300, thin = 2, seed = 1,
  control = list(adapt_delta = 0.6)
)
small <- only(fit, c("fit", "algorithm", "backend"))
small$fit <- bare(fit$fit)
keep_stan("brmsfit", small, fit$fit)

fit <- rstanarm::stan_glmer(
  y ~ x + (1 | g), line, chains = 2, iter = 300, thin = 2, seed = 1, adapt_delta = 0.6
)
small <- only(fit, c("stanfit", "algorithm"))
small$stanfit <- bare(fit$stanfit)
keep_stan("stanreg", small, fit$stanfit)

fit <- cmdstanr::cmdstan_model(cmdstanr::write_stan_file(program))$sample(
  schools, chains = 2, iter_warmup = 100, iter_sampling = 151, thin = 3, save_warmup = TRUE,
  seed = 1, adapt_delta = 0.7, max_treedepth = 4
)
bare_r6 <- function(fit) {
  holding <- function(...) list2env(list(...), parent = emptyenv())
  parts <- c("draws_", "sampler_diagnostics_", "metadata_", "inv_metric_")
  own <- mget(parts, fit$.__enclos_env__$private)
  own$metadata_ <- own$metadata_[!grepl("file|stancflags", names(own$metadata_))]
  runset <- holding(args = holding(proc_ids = fit$runset$args$proc_ids))
  inner <- holding(private = do.call(holding, own))
  structure(holding(.__enclos_env__ = inner, runset = runset), class = class(fit))
}
invisible(fit$draws("mu"))
saveRDS(bare_r6(fit), "cmdstanr_unread.rds")
fit$save_object(tempfile())
counts <- fit$diagnostic_summary()
keep("cmdstanr", bare_r6(fit), fit$draws(), list(
  divergences = sum(counts$num_divergent), max_treedepth_hits = sum(counts$num_max_treedepth)
))

bugs <- tempfile()
writeLines("model {
  for (i in 1:20) { y[i] ~ dnorm(m[1, 1] + m[2, 1] * x[i], tau) }
  for (j in 1:2) { for (k in 1:2) { m[j, k] ~ dnorm(10 * (k - 1) * j, 1) } }
  tau ~ dgamma(1, 1)
}", bugs)
data <- as.list(line[c("x", "y")])
fit <- R2jags::jags(data, NULL, c("m", "tau"), bugs, n.iter = 300, n.burnin = 100, n.thin = 4)
small <- only(fit, "BUGSoutput")
small$BUGSoutput$model.file <- NULL
keep("r2jags", small, as_draws_array(fit$BUGSoutput$sims.array))
saveRDS(fit$BUGSoutput$sims.list[c("deviance", "tau")], "sims_list.rds")
saveRDS(fit$BUGSoutput$sims.matrix[, c("deviance", "tau")], "sims_matrix.rds")

fit <- rjags::jags.samples(rjags::jags.model(bugs, data, n.chains = 2), c("m", "tau"), 100, thin = 2)
nodes <- lapply(unname(fit), function(node) as_draws_array(coda::as.mcmc.list(node)))
keep("jags_samples", fit, do.call(bind_draws, nodes))

fits <- lapply(1:2, function(chain) {
  fit <- MCMCglmm::MCMCglmm(y ~ x, ~g, data = line, nitt = 600, burnin = 100, verbose = FALSE)
  only(fit, c("Sol", "Lambda", "VCV", "CP", "Liab", "Deviance", "DIC"))
})
chains <- lapply(fits, function(fit) coda::mcmc(cbind(fit$Sol, fit$VCV, Deviance = fit$Deviance)))
keep("mcmcglmm", fits[[1]], as_draws_array(chains[[1]]))
keep("mcmcglmm_chains", fits, as_draws_array(coda::mcmc.list(chains)))

library(nimble)
code <- nimbleCode({
  for (i in 1:20) y[i] ~ dnorm(b[1] + b[2] * x[i], tau)
  for (j in 1:2) b[j] ~ dnorm(0, 0.01)
  tau ~ dgamma(1, 1)
})
fit <- nimbleMCMC(
  code, data["x"], data["y"], list(b = c(0, 0), tau = 1),
  niter = 400, nburnin = 100, thin = 3, nchains = 2, summary = TRUE
)
keep("nimble", fit, as_draws_array(coda::mcmc.list(lapply(fit$samples, coda::mcmc))))

jsonlite::write_json(expected, "expected.json", digits = I(15), auto_unbox = TRUE, na = "null")
