"""Writing files as CmdStan does."""

import numpy as np

SAMPLER_COLUMNS = "lp__,accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__"
ADAPTATION = (
    "# Adaptation terminated\n# Step size = 0.5\n# Diagonal elements of inverse mass matrix:\n# 1\n"
)
TIMING = (
    "# \n#  Elapsed Time: 1 seconds (Warm-up)\n#                1 seconds (Sampling)\n"
    "#                2 seconds (Total)\n# \n"
)


def header(names, draws, *, warmup=1000, save_warmup="false", thin=1, model="m", data="d.json"):
    return f"""\
# stan_version_major = 2
# stan_version_minor = 39
# stan_version_patch = 0
# model = {model}_model
# method = sample (Default)
#   sample
#     num_samples = {draws}
#     num_warmup = {warmup}
#     save_warmup = {save_warmup}
#     thin = {thin}
#     algorithm = hmc (Default)
#       hmc
#         engine = nuts (Default)
#           nuts
#             max_depth = 10 (Default)
# id = 1 (Default)
# data
#   file = {data}
# output
#   file = output.csv (Default)
{SAMPLER_COLUMNS},{",".join(names)}
"""


def rows(values, *, seed=0, divergent=(), spec="%.17g"):
    """Format (draw, variable) values behind the columns of a healthy sampler."""
    rng, template = np.random.default_rng(seed), ",".join([spec] * len(values[0]))
    return "".join(
        f"{rng.normal():.6g},0.9,0.5,3,7,{int(draw in divergent)},{rng.normal():.6g},"
        f"{template % tuple(row)}\n"
        for draw, row in enumerate(np.asarray(values).tolist())
    )


def chain(values, names=None, *, seed=0, **settings):
    """Return the text of a finished chain."""
    names = names or [f"x.{index + 1}" for index in range(len(values[0]))]
    return header(names, len(values), **settings) + ADAPTATION + rows(values, seed=seed) + TIMING


def write_fit(folder, values, stem="chain_", **settings):
    """Write (chain, draw, variable) values, and return the paths."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{stem}{number + 1}.csv" for number in range(len(values))]
    for seed, (path, draws) in enumerate(zip(paths, values, strict=True)):
        path.write_text(chain(draws, seed=seed, **settings))
    return paths
