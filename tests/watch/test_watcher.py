"""The watcher on files that the test writes piece by piece, with a clock of its own."""

import gzip
import json
import os
import shutil
from functools import partial

import numpy as np
import pytest

import mixwell
from mixwell import InputError, ReadError, stopping, watch
from mixwell.io._text.follow import Follower
from mixwell.watch._display import screen
from support.reading import DATA
from support.stan_files import ADAPTATION, TIMING, chain, header, rows, write_fit
from support.systems import ESCAPE, make_pipe

NAMES = ["a", "b"]
X = np.random.default_rng(11).normal(size=(2, 1000, 2))
# Most of these runs have two chains.
Watcher = partial(watch.Watcher, chains=2)


def start(index, draws, **options):
    return header(NAMES, 1000) + ADAPTATION + rows(X[index, :draws], seed=index, **options)


def trace_log(values, first=0):
    body = "".join(f"{10 * step}\t{a}\t{b}\n" for step, (a, b) in enumerate(values, first))
    return body if first else f"# BEAST\nstate\ta\tb\n{body}"


def append(path, text):
    with path.open("a", newline="") as file:
        file.write(text)


def write_both(paths, draws, **options):
    for index, path in enumerate(paths):
        path.write_text(start(index, draws, **options), newline="")


@pytest.fixture
def paths(tmp_path):
    return [tmp_path / "fit_1.csv", tmp_path / "fit_2.csv"]


def test_a_run_is_held_to_its_gradients_once_it_has_ended(tmp_path):
    folder, texts = DATA / "stan/with_side_files", {}
    for number in (1, 2):
        shutil.copy(folder / f"latent_{number}.csv", tmp_path)
        packed = (folder / f"fit_{number}.csv.gz").read_bytes()
        texts[tmp_path / f"fit_{number}.csv"] = gzip.decompress(packed).decode()
    watcher = Watcher(list(texts), ess=10_000)
    for path, text in texts.items():
        path.write_text(text[:-3000])
    assert watcher.poll(0).check.report.bias is None
    for path, text in texts.items():
        append(path, text[-3000:])
    expected = mixwell.diagnose(list(texts)).bias.sd_ratio
    np.testing.assert_array_equal(watcher.poll(1).check.report.bias.sd_ratio, expected)


def test_it_goes_through_every_phase_on_bytes_cut_anywhere_and_parses_each_once(paths, monkeypatch):
    sizes, feed = [], Follower.feed
    monkeypatch.setattr(Follower, "feed", lambda f, data: sizes.append(len(data)) or feed(f, data))
    texts = [
        header(NAMES, 1000, warmup=50, save_warmup="true")
        + rows(100 + X[index, :50])
        + ADAPTATION
        + rows(X[index], seed=index)
        for index in range(2)
    ]
    watcher, states, written = Watcher(paths, ess=600), [], 0
    while not (status := watcher.poll(len(states))).is_final:
        states.append(status.state)
        for path, text in zip(paths, texts, strict=True):
            append(path, text[written : written + 331])
        written += 331
    assert [*dict.fromkeys(states), status.state] == ["waiting", "warmup", "sampling", "met"]
    assert sum(sizes) == 2 * written
    report = status.check.report
    assert 300 <= report.draws < 1000
    assert report.summary.row("a") == mixwell.summary({"a": X[:, : report.draws, 0]}).row("a")
    assert min(report.summary["ess_bulk"].min(), report.summary["ess_tail"].min()) >= 600


@pytest.mark.parametrize("place", ["out", "out/fit_*.csv"])
def test_a_folder_or_pattern_may_not_exist_yet(tmp_path, place):
    folder, watcher = tmp_path / "out", Watcher(tmp_path / place)
    assert watcher.poll(0).state == "waiting"
    folder.mkdir()
    (folder / "fit_config.json").write_text('{"a": 1}')
    (folder / "sampler.log").write_text("Iteration: 1 / 2000\n")
    (folder / "fit_2.csv").write_text("")
    assert watcher.poll(1).state == "waiting"
    (folder / "fit_1.csv").write_text(start(0, 1000))
    assert watcher.poll(2).state == "waiting"
    append(folder / "fit_2.csv", start(1, 1000))
    status = watcher.poll(3)
    assert (status.state, status.check.report.chains) == ("met", 2)


def test_it_waits_for_the_chains_that_were_promised(tmp_path):
    write_fit(tmp_path, X[:1])
    watcher = Watcher(tmp_path, chains=2)
    assert watcher.poll(0).reason == "the verdict fails: chain_count"
    write_fit(tmp_path, X)
    assert watcher.poll(1).ok


def test_the_target_is_not_enough_without_the_verdict(paths):
    write_both(paths, 1000, divergent=range(50))
    status = Watcher(paths, ess=100).poll(0)
    assert (status.state, status.check.draws_needed) == ("sampling", np.inf)
    assert Watcher(paths, fail_fast=True).poll(0).state == "hopeless"


def test_the_verdict_is_not_enough_without_the_target(paths):
    write_both(paths, 1000)
    assert Watcher(paths).poll(0).ok
    assert Watcher(paths, rule=partial(stopping.relative_sd, epsilon=0.2)).poll(0).ok
    assert not Watcher(paths, rule=lambda draws: False).poll(0).ok
    fit = mixwell.read(paths)
    table = mixwell.summary(fit)
    for_ess = 1000 * (4000 / min(*table["ess_bulk"], *table["ess_tail"]) - 1)
    for_rule = stopping.relative_sd(fit).draws_needed
    for target, needed in (({"ess": 4000}, for_ess), ({"rule": stopping.relative_sd}, for_rule)):
        status = Watcher(paths, **target).poll(0)
        assert not status.is_final
        assert status.check.draws_needed == np.ceil(needed)


def test_a_run_that_ends_is_judged_once_more_and_in_full(paths):
    write_both(paths, 990)
    watcher = Watcher(paths, ess=1e5)
    watcher.poll(0)
    for index, path in enumerate(paths):
        append(path, rows(X[index, 990:], seed=index) + TIMING)
    status = watcher.poll(1)
    assert (status.state, status.ok, status.check.report.draws) == ("finished", False, 1000)
    paths[1].write_text(chain(X[1, :800], NAMES, seed=1))
    assert "unequal_chains" in Watcher(paths).poll(0).reason


def test_a_small_memory_budget_changes_no_figure(paths):
    write_both(paths, 1000)
    small, large = (Watcher(paths, memory=size).poll(0).to_json() for size in ("20kB", "1GB"))
    assert small == large


def test_stall_and_timeout(paths):
    assert Watcher(paths, stall=10).poll(10).state == "stalled"
    write_both(paths, 50)
    watcher = Watcher(paths, stall=10, timeout=100)
    assert [watcher.poll(now).state for now in (5, 14, 15)] == ["sampling", "sampling", "stalled"]
    assert watcher.poll(100).state == "timeout"


def test_one_dead_chain_is_a_stall_but_one_that_waits_its_turn_is_not(paths):
    paths[0].write_text(start(0, 50))
    watcher = Watcher(paths, stall=10)
    for now in (0, 8, 16, 24):
        append(paths[0], rows(X[0, 50 + now : 58 + now]))
        assert watcher.poll(now).state == "waiting"
    paths[1].write_text(start(1, 20))
    watcher.poll(30)
    append(paths[0], rows(X[0, 100:110]))
    assert "fit_2.csv has not grown for 10 s" in watcher.poll(40).reason


@pytest.mark.parametrize("draws", [20, 60, 1000])
@pytest.mark.parametrize("is_removed", [False, True])
def test_a_restart_discards_the_old_draws_whatever_the_new_length(paths, draws, is_removed):
    write_both(paths, 60, divergent=[3])
    watcher = Watcher(paths)
    watcher.poll(0)
    if is_removed:
        paths[0].unlink()
        assert watcher.poll(1).check is None
    write_both(paths, draws)
    status = watcher.poll(2)
    assert [(chain.draws, chain.restarts) for chain in status.chains] == [(draws, 1)] * 2
    assert status.check.report.hmc.divergences.sum() == 0


def test_a_restart_with_other_variables_waits_for_every_chain(paths):
    write_both(paths, 60)
    watcher = Watcher(paths)
    watcher.poll(0)
    paths[0].write_text(chain(X[0], ["c", "d"]))
    assert "variables differ" in watcher.poll(1).reason
    paths[1].write_text(chain(X[1], ["c", "d"], seed=1))
    assert watcher.poll(2).ok


def test_zeros_that_stand_for_bytes_still_on_their_way_are_read_again(paths):
    write_both(paths, 50)
    watcher = Watcher(paths)
    watcher.poll(0)
    append(paths[0], "\0" * 500 + "\n")
    assert watcher.poll(1).chains[0].draws == 50
    write_both(paths, 1000)
    status = watcher.poll(2)
    assert (status.ok, status.chains[0].restarts) == (True, 0)


def test_trace_logs_with_burnin_and_a_resumed_run(tmp_path):
    logs = [tmp_path / "run1.log", tmp_path / "run2.log"]
    watcher = Watcher(tmp_path, burnin=200, ess=1000)
    for log, values in zip(logs, X, strict=True):
        log.write_text(trace_log(values[:150] + 50))
    assert watcher.poll(0).reason == "too few draws to judge"
    for log, values in zip(logs, X, strict=True):
        append(log, trace_log(values[140:], first=140) + "10000\t0.")
    status = watcher.poll(1)
    assert (status.ok, status.check.report.draws) == (True, 800)


def test_what_cannot_be_followed_is_refused(paths, tmp_path):
    write_both(paths, 20)
    append(paths[1], "1,2,three\n")
    with pytest.raises(ReadError, match=r"fit_2\.csv, line 46"):
        Watcher(paths).poll(0)
    write_fit(tmp_path, X, stem="other_")
    with pytest.raises(ReadError, match="2 fits"):
        Watcher(tmp_path).poll(0)
    with pytest.raises(InputError, match="burnin is 'half'"):
        Watcher("absent.csv", burnin="half")


def test_a_pipe_is_refused(tmp_path):
    make_pipe(tmp_path / "pipe")
    with pytest.raises(ReadError, match="not a regular file"):
        Watcher(tmp_path / "pipe").poll(0)


def test_a_mistyped_variable_is_refused_before_warmup_ends(paths):
    paths[0].write_text(header(NAMES, 1000))
    with pytest.raises(InputError, match="no variable matches 'c'"):
        Watcher(paths, variables="c").poll(0)


def test_odd_figures_and_names_stay_strict_json_and_plain_text(tmp_path):
    path = tmp_path / f"fit{ESCAPE}[2J.csv"
    body = rows(np.where(X[0] > 3, np.inf, X[0]), divergent=range(50))
    path.write_text(header(["a\x1b[2J", "b"], 1000) + body + TIMING)
    status = watch.Watcher(path).poll(0)
    line = json.loads(status.to_json(), parse_constant=pytest.fail)
    assert (line["check"]["rhat"], line["check"]["draws_needed"]) == (None, "Infinity")
    page = screen(status, 80, 24)
    assert not {"\x1b", ESCAPE} & set(page)
    assert len(page.splitlines()) <= 24


@pytest.mark.parametrize("bad", ["", 3, "a\0b", [None]])
def test_what_is_no_path_is_refused_at_once(bad):
    with pytest.raises(InputError, match="give a path"):
        Watcher(bad)


def test_a_selection_given_as_an_iterator_holds_for_every_check(paths):
    write_both(paths, 1000)
    assert Watcher(paths, exclude=iter(["a"])).poll(0).check.report.summary.names == ("lp__", "b")


def test_chains_too_short_for_a_bulk_ess_must_reach_the_target_by_the_nested_one(tmp_path):
    write_fit(tmp_path, np.random.default_rng(0).normal(size=(128, 8, 2)))
    # Independent draws are worth about their number, 1,024.
    assert watch.Watcher(tmp_path, ess=500, superchains=8).poll(0).state == "met"
    status = watch.Watcher(tmp_path, ess=5000, superchains=8).poll(0)
    assert (status.state, status.check.report.ok) == ("finished", True)
    assert status.reason.endswith("of 5,000")


def test_a_chain_without_its_comments_is_not_passed_over(paths):
    write_both(paths, 1000)
    lines = paths[1].read_text().splitlines(keepends=True)
    paths[1].write_text("".join(line for line in lines if not line.startswith("#")))
    with pytest.raises(ReadError, match="2 fits"):
        Watcher(paths[0].parent).poll(0)


def test_a_binary_format_is_sent_to_check(tmp_path):
    np.save(tmp_path / "draws.npy", X)
    with pytest.raises(ReadError, match="use mixwell check"):
        Watcher(tmp_path / "draws.npy").poll(0)


def test_a_folder_with_only_a_fit_that_cannot_be_followed_is_not_waited_on(tmp_path):
    np.save(tmp_path / "draws.npy", X)
    with pytest.raises(ReadError, match=r"draws\.npy.*not npy; use mixwell check"):
        Watcher(tmp_path).poll(0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text"),
    [("fit_1.csv", start(0, 2)), ("a.log", trace_log(X[0, :2]))],
    ids=["Stan", "log"],
)
def test_a_file_that_has_only_begun_is_waited_on(tmp_path, name, text):
    (tmp_path / "data.csv").write_text("y,z\n1,2\n3,4\n")
    watcher = Watcher(tmp_path)
    for length in range(len(text)):
        (tmp_path / name).write_text(text[:length])
        assert not watcher.poll(0).is_final


def test_fewer_than_four_chains_pass_only_once_they_end_or_if_no_more_are_to_come(paths):
    write_both(paths, 1000)
    watcher = watch.Watcher(paths[0].parent, timeout=10, stall=5)
    status = watcher.poll(0)
    assert (status.state, status.check.met) == ("sampling", True)
    assert "give --chains 2" in status.reason
    assert [watcher.poll(now).state for now in (5, 10)] == ["stalled", "timeout"]
    for path in paths:
        append(path, TIMING)
    assert watcher.poll(11).ok


def test_two_trace_logs_end_when_they_fall_silent(tmp_path):
    for number, values in enumerate(X):
        (tmp_path / f"run{number}.log").write_text(trace_log(values))
    watcher = watch.Watcher(tmp_path, stall=5)
    assert [watcher.poll(now).state for now in (0, 4, 5)] == ["sampling", "sampling", "met"]


@pytest.mark.parametrize(
    "other", [None, "", header(NAMES, 1000), start(1, 2), start(1, 100)], ids=range(5)
)
def test_fail_fast_judges_whichever_chains_have_draws(paths, other):
    if other is not None:
        paths[1].write_text(other)
    paths[0].write_text(start(0, 500))
    watcher = watch.Watcher(paths, fail_fast=True, min_ess=100)
    assert not watcher.poll(0).is_final
    append(paths[0], rows(X[0, 500:600], divergent=range(100)))
    assert watcher.poll(1).state == "hopeless"


def test_divergences_beyond_the_shortest_chain_count(paths):
    paths[0].write_text(start(0, 1000, divergent=range(700, 1000)))
    paths[1].write_text(start(1, 600))
    status = Watcher(paths).poll(0)
    assert (status.state, status.check.draws_needed) == ("sampling", np.inf)


def test_generated_quantities_in_the_folder_are_not_followed_as_chains(tmp_path):
    for path in (DATA / "stan/generated").iterdir():
        (tmp_path / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
    assert Watcher(tmp_path).poll(0).check.report.chains == 2


def test_repeat_counts_are_heeded(tmp_path):
    for path in (DATA / "repeat_counts/cobaya").iterdir():
        (tmp_path / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
    assert Watcher(tmp_path).poll(0).check.report.draws == 1052


def age(paths, seconds):
    for path in paths:
        os.utime(path, (path.stat().st_mtime - seconds,) * 2)


@pytest.mark.parametrize("options", [{}, {"divergent": range(50)}], ids=["good", "hopeless"])
def test_an_earlier_run_is_not_judged_until_every_file_is_written_anew(paths, options):
    write_both(paths, 1000, **options)
    age(paths, 3 * 86400)
    watcher = Watcher(paths, fail_fast=True, stall=100)
    status = watcher.poll(0)
    assert (status.state, status.check, "--existing" in status.reason) == ("waiting", None, True)
    assert Watcher(paths, stall=100).poll(100).state == "stalled"
    assert Watcher(paths, fail_fast=True, existing=True).poll(0).is_final
    paths[0].write_text(start(0, 1000))
    assert "fit_2.csv was idle" in watcher.poll(1).reason
    paths[1].write_text(start(1, 1000))
    assert watcher.poll(2).ok


def test_a_run_that_has_just_ended_or_that_grows_under_a_slow_clock_is_judged(paths):
    write_both(paths, 1000)
    age(paths, 20)
    assert Watcher(paths).poll(0).ok
    write_both(paths, 10)
    age(paths, 3600)
    watcher = Watcher(paths)
    assert watcher.poll(0).state == "waiting"
    write_both(paths, 1000)
    age(paths, 3600)
    assert watcher.poll(1).ok
