import gzip

import pytest

import mixwell
from mixwell.io._text.follow import Follower, draws_so_far
from support import stan_files as stan
from support.reading import DATA, assert_holds, normal


@pytest.mark.parametrize("step", [97, 5000])
@pytest.mark.parametrize(
    "name", ["stan/warmup_thin/chain_1.csv.gz", "trace_logs/mrbayes/gtr.nex.run1.p.gz"]
)
def test_bytes_cut_anywhere_give_what_read_gives(name, step):
    data, whole = gzip.decompress((DATA / name).read_bytes()), mixwell.read(DATA / name)
    follower = Follower(name)
    added = sum(follower.feed(data[start : start + step]) for start in range(0, len(data), step))
    assert added == whole.n_draws
    assert follower.finished == name.startswith("stan")
    assert_holds(draws_so_far([follower]), whole.to_numpy(), whole.names)


def test_a_row_counts_once_its_newline_has_come():
    values, follower = normal(2, 1), Follower("a.csv")
    follower.feed(stan.header("a", 9).encode()[:-1])
    with pytest.raises(mixwell.ReadError, match="before the header row"):
        draws_so_far([follower])
    assert follower.feed(b"\n" + stan.rows(values).encode()[:-1]) == 1
    early = draws_so_far([follower])
    assert follower.feed(b"\n") == 1
    assert_holds(early.select("a"), [values[:1]])
    assert early.provenance.incomplete


def test_earlier_draws_stay_as_they_were_while_rows_go_to_disk():
    values, follower, seen = normal(60, 1), Follower("a.csv", resident_bytes=1000), []
    follower.feed(stan.header("a", 60).encode())
    for row in stan.rows(values).splitlines(keepends=True):
        follower.feed(row.encode())
        seen.append(draws_so_far([follower]))
    for count, draws in enumerate(seen, 1):
        assert_holds(draws.select("a"), [values[:count]])


def test_other_stan_output_is_refused():
    with pytest.raises(mixwell.ReadError, match="optimize"):
        Follower("a.csv").feed((DATA / "stan/not_mcmc/optimize.csv").read_bytes())
