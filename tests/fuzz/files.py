"""Atheris harness for everything between a text file's bytes and its draws.

A file gives draws or a `ReadError`, the same whatever the memory budget and however it is fed.
"""

import gzip
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import atheris
import numpy as np

import mixwell

# Load the readers afresh, with coverage.
for module in [name for name in sys.modules if name.startswith("mixwell.io")]:
    del sys.modules[module]
with atheris.instrument_imports(include=["mixwell"]):
    from mixwell.io import _limits, find_fits, read
    from mixwell.io._formats import binary_format
    from mixwell.io._text.follow import Follower, draws_so_far

# A few bytes can ask for this many draws, and each input should be quick.
_limits.MAX_REPEATED_DRAWS = 2000
warnings.simplefilter("error", RuntimeWarning)
FOLDER = tempfile.TemporaryDirectory()
STAN = b"""# stan_version_major = 2
# model = m
# method = sample
#   num_samples = 3
#   num_warmup = 1
#   save_warmup = true
#   thin = 1
#   max_depth = 10
lp__,stepsize__,treedepth__,divergent__,energy__,a.1,t:2.1.real
1,1,1,0,1,1,1
# Adaptation terminated
-1.5,0.5,3,0,2.25,0.123,nan
-2.5,0.5,3,1,3.25,1e-05,-inf
-3.5,0.5,3,0,4.25,7,8
#  Elapsed Time: 1
"""
# A form feed separates the files of one fit, and a vertical tab starts their .paramnames.
SEEDS = {
    "stan": STAN,
    "chains": STAN + b"\f" + STAN[:-30],
    "gzip": gzip.compress(STAN),
    "log": b"[ID: 1]\nGen\tLnL\tr(A<->C)\t\n0\t-1.1e+03\t0.1\t\n10\t-2\t0.2\t\n10\t-3\t0.3\t\n",
    "wide": b'\xef\xbb\xbfTitle;;\r\n"";Chain;draw;"Z[1,2]";note\r\n1;a;1;0,5;x\r\n2;b;1;NA;y\r\n',
    "long": b"chain,iter,variable,value\n1,1,a,0.5\n1,1,divergent__,0\n2,1,a,1\n2,1,divergent__,1",
    "bare": b"# a b\n1 2.5\n3 4.5\n\f# b a\n1 2.5\n3 4.5\n",
    "coda": b"1 0.5\n2 0.6\n1 7\n2 NA\n\f1 0.5\n2 0.6\n1 7\n2 8\n\fa 1 2\nb[1,2] 3 4\n",
    "counts": b"# weight minuslogpost a\n2 .5 1.5\n1 .2 2\n\f# weight minuslogpost a\n.5 1 2\n1 2",
    "getdist": b"2  0.5\t1.5\t\n1  0.25\t2.5\t\n\f3  1\t2\t\n\va* \\alpha\n",
    "generated": STAN
    + b"\f"
    + STAN[:37]
    + b"# method = generate_quantities\na.1,b\n1,2\n3,4\n5,6\n",
    "prose": b"Options:\nSeed:\t7\nIteration\t\tLh\tTree\n0\t.5\ta\n1\t.6\tb\n2\t.7\tc\n4\t.8\td",
    "phylobayes": b"#iter\ttime\ttopo\tloglik\n0\t3.5\t2\t-1.5\n1\t3.25\t1\t-2.5\n",
    "clock": b"k,walker,time,draw,weights\n"
    + b"".join(b"%d,1,%d.5,.1,1\n" % (n, n) for n in range(14)),
    "warmup": b"chain,iter,warmup,a\n1,1,True,.5\n1,2,False,.6\n2,1,True,1\n2,1,False,2\n2,2,0,3\n",
    "nonmem": b"TABLE NO. 1\n ITERATION A MCMCOBJ\n -1 1 2\n 1 3 4\n 2 5 6\n -1000000000 0 0\n",
    "rounded": b"state\ta\n1e+07\t1\n1e+07\t2\n1.00001e+07\t3\n1.00001e+07\t4\n",
    "tempered": b"# weight minuslogpost minuslogprior chi2\n2 1 2 4\n"
    b"# After 1 accepted steps: update proposal\n1 2 4 8\n1 3 4 16\n",
    "json": b'[{"a": [1, 2.5], "b": [3, null]}, {"b": [1, 2], "a": [3, 4]}]',
}


def values_of(paths, memory=None):
    with suppress(mixwell.ReadError):
        draws = read(paths, memory=memory)
        assert len(set(draws.names)) == draws.n_variables
        parts = (draws, *draws.surplus.values())
        assert sum(part.n_chains * part.n_draws for part in parts) == sum(
            draws.provenance.chain_lengths
        )
        return np.concatenate([part.to_numpy().ravel() for part in parts])
    return None


def follow(data, step):
    follower = Follower("fed")
    with suppress(mixwell.ReadError):
        for start in range(0, len(data), step):
            follower.feed(data[start : start + step])
        if follower.header and follower.header.run:
            return draws_so_far([follower]).to_numpy().ravel()
    return None


def test_one_input(data):
    # Other libraries parse these, and loading them can outlast the time limit for one input.
    if any(binary_format("", content) for content in data.split(b"\f", 2)):
        return
    paths, names_file = [], Path(FOLDER.name, "chain.paramnames")
    data, has_names, names = data.partition(b"\v")
    if has_names:
        names_file.write_bytes(names)
    for number, content in enumerate(data.split(b"\f", 2)):
        paths.append(Path(FOLDER.name, f"chain_{number}.{'txt' if has_names else 'csv'}"))
        paths[-1].write_bytes(content)
    values = values_of(paths)
    if values is not None:
        np.testing.assert_array_equal(values_of(paths, memory=1000), values)
    followed = follow(data, 1 + len(data) // 5)
    if followed is not None and values is not None and len(paths) == 1:
        np.testing.assert_array_equal(followed, values)
    list(find_fits(FOLDER.name))
    for path in (*paths, names_file):
        path.unlink(missing_ok=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write-seeds"]:
        for name, seed in SEEDS.items():
            Path(sys.argv[2], name).write_bytes(seed)
    else:
        atheris.Setup(sys.argv, test_one_input)
        atheris.Fuzz()
