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
saveRDS(draws, "ascii.rds", ascii = TRUE)

# Every kind of object that lies beside draws, and that the reader must pass over.
lazy <- (function(given, unused) environment())(stop("never run"))
shared <- quote(f(x))
code <- compiler::cmpfun(eval(call("function", NULL, call("{", shared, shared, quote(function(a) a ~ b)))))
dots <- (function(...) environment())(1, two = 2)
looped <- new.env()
looped$self <- looped
clutter <- list(
  lazy, code, dots, looped, sum, `if`, as.raw(1:3), 1i, y ~ x, expression(1), quote(name), NA_character_,
  new("externalptr"), asNamespace("stats"), .BaseNamespaceEnv, baseenv(), emptyenv(), globalenv(),
  setClass("Point", list(x = "numeric"))(x = 1), pairlist(a = 1, 2), as.character(1:3), sort(c(2, 1))
)
huge <- 1:3e9
save(clutter, huge, draws, looped, file = "clutter.RData")

latin <- iconv("\u00b5", "UTF-8", "latin1")
typed <- data.frame(
  .chain = 1L, whole = c(5L, NA, -2L), flag = c(TRUE, FALSE, NA), steps = 3:1, sorted = sort(c(3, 1, 2)),
  big = bit64::as.integer64(c("-7", NA, "4000000000000")), spelled = as.character(c(4L, 6L, 5L))
)
typed[[latin]] <- c(0.5, NaN, Inf)
saveRDS(typed, "types.rds")
