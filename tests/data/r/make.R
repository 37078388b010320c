# Writes the files in this folder. Value k of the (20 draws, 2 chains, 3 variables) array is k / 8.
library(posterior)
values <- array((1:120) / 8, c(20, 2, 3), list(NULL, NULL, c("mu", "b[1]", "b[2]")))
flags <- array(0, c(20, 2, 1), list(NULL, NULL, "divergent__"))
flags[c(3, 7), 2, 1] <- 1
draws <- bind_draws(as_draws_array(values), as_draws_array(flags))

saveRDS(draws, "array.rds")
saveRDS(as_draws_matrix(draws), "matrix.rds", compress = "bzip2")
saveRDS(as_draws_df(draws), "df.rds", compress = "xz")
saveRDS(as_draws_list(draws), "list.rds", compress = FALSE, version = 2)
plain <- unclass(draws)
names(dimnames(plain)) <- c("iterations", "chains", "parameters")
saveRDS(plain, "rstan_array.rds")
frame <- data.frame(chain = factor(rep(c("a", "b"), each = 20)), matrix(plain, 40))
names(frame)[-1] <- variables(draws)
frame$divergent__ <- frame$divergent__ == 1
saveRDS(frame, "frame.rds")

chains <- coda::mcmc.list(lapply(1:2, function(chain) coda::mcmc(plain[, chain, ])))
observed <- data.frame(y = 1:3)
model <- function(x) x + 1
save(observed, model, chains, file = "workspace.RData")
save(draws, chains, file = "two_fits.RData")

saveRDS(weight_draws(as_draws_df(draws), (1:40) / 40), "weighted.rds")
saveRDS(as_draws_rvars(draws), "rvars.rds")
# Like a real fit, it holds raw bytes, which the rdata package cannot parse.
saveRDS(structure(list(fit = as.raw(1)), class = "brmsfit"), "brmsfit_shell.rds")
