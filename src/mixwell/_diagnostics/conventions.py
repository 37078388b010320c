"""The limits that the field has settled on, and the sizes below which a figure is undefined."""

# Vehtari et al. (2021), for bulk and tail ESS over all chains and for rank-normalised R-hat.
MIN_ESS = 400
MAX_RHAT = 1.01
# Stan's older limit. An R-hat above it is too large to put down to chance.
GROSS_RHAT = 1.05
# Gelman and Rubin's limit, for the figures that were published with it.
TRADITIONAL_RHAT = 1.1
# With fewer effective draws a test misses gross faults, and an estimated error is itself noise.
MIN_ESS_TO_JUDGE = 100
MIN_EBFMI = 0.3
# From the first Pareto k the variance is in doubt, and from the second the mean.
MAX_PARETO_K = 0.5
GROSS_PARETO_K = 0.7

MIN_DRAWS_FOR_RHAT = 4
MIN_DRAWS_FOR_ESS = 12

# A growing run is checked each time it is this much longer. All checks together then cost about
# eleven times the last, and few can pass by luck.
GROWTH_BETWEEN_CHECKS = 1.1
