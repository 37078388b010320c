"""No guess about a column or an axis may turn a failure into a pass."""

from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import mixwell
from mixwell._draws import roles, sampler_stats
from mixwell.io import _columns
from support import stan_files as stan
from support.command import run
from support.containers import CONTAINERS, DECLARING, FIELDS, dataset, tree
from support.reading import assert_holds, normal

pytestmark = pytest.mark.filterwarnings("ignore:::zarr")

SHAPE = (4, 250)
MU, CALM = normal(*SHAPE, seed=5), np.zeros(SHAPE, bool)
APART = normal(*SHAPE) + np.array([[0], [0], [0], [3]])
FAULTS = {
    "apart": APART,
    "positive": np.exp(APART),
    "a share": 1 / (1 + np.exp(2 - APART / 2)),
    "drifting": np.cumsum(normal(*SHAPE), axis=1),
    "not finite": np.where(APART > 5, np.nan, normal(*SHAPE, seed=2)),
}
STUCK = np.where(np.indices(SHAPE)[0] == 1, 2, np.random.default_rng(0).integers(1, 4, SHAPE))
KNOWN_NAMES = sorted(
    name
    for name in {
        *sampler_stats.PLAIN_WORDS,
        *(
            *roles._WEIGHT_NAMES,
            *roles._COUNTER_NAMES,
            *roles.ROW_NAMES,
            "time",
            "elapsed",
            "var_0",
        ),
        *(*_columns._CHAIN_NAMES, *_columns._PHYLOBAYES_STATISTICS),
        *(name for names in _columns._LONG_NAMES.values() for name in names),
    }
    - {"", "chain"}
    if not (name.endswith("__") or name[:1] == "." != name[1:2])
)


def passes(x, **options):
    """A refusal is no pass."""
    try:
        return mixwell.diagnose(x, **options).ok
    except (mixwell.InputError, mixwell.ReadError):
        return False


def with_company(name):
    """Give a sign of the sampler that records this name, which is when it is most at risk."""
    sampler = next((s for s in sampler_stats._SAMPLERS if name in s.words and s.name), None)
    signs = {"diverging", *sorted(sampler.signs if sampler else ())[:1]} - {name}
    return dict.fromkeys(signs, CALM)


def held(container, name, values, is_first, folder):
    variables = {name: values, "a": MU} if is_first else {"a": MU, name: values}
    return CONTAINERS[container](variables, with_company(name), folder)


@pytest.mark.slow
@pytest.mark.parametrize("container", CONTAINERS)
def test_no_name_hides_a_fault_in_any_container_or_place(container, tmp_path):
    assert passes(held(container, "b", normal(*SHAPE, seed=6), True, tmp_path))
    rng = np.random.default_rng(list(CONTAINERS).index(container))
    # Every name meets every container, and the quickest container meets every combination.
    cases = [(name, rng.choice(list(FAULTS)), rng.random() < 0.5) for name in KNOWN_NAMES]
    if container in ("dict", "pandas"):
        cases = [(n, fault, at) for n in KNOWN_NAMES for fault in FAULTS for at in (True, False)]
    elif container in DECLARING:
        cases = cases[::6]
    for number, (name, fault, is_first) in enumerate(cases):
        is_axis = name == "draw" and container in (*DECLARING, "Dataset", "coordinates", "Dask")
        if is_axis or (container in FIELDS and not (name.isidentifier() and name[0] != "_")):
            continue
        (folder := tmp_path / str(number)).mkdir()
        x = held(container, name, FAULTS[fault], is_first, folder)
        assert not passes(x), (name, fault, is_first)


@pytest.mark.parametrize("container", ["dict", "pandas", "CSV"])
@pytest.mark.parametrize("name", ["weight", "index", "...1", "state", "draw", "n", "n_steps"])
def test_a_discrete_parameter_is_no_count_or_row_name(container, name, tmp_path):
    assert not passes(CONTAINERS[container]({name: STUCK, "a": MU}, {}, tmp_path))


@pytest.mark.parametrize(("offset", "is_statistic"), [(0, True), (0.05, False)])
def test_a_step_size_may_be_jittered_around_its_tuned_value(offset, is_statistic):
    tuned = np.repeat([[0.4], [0.5], [0.45], [0.6]], SHAPE[1], axis=1)
    sizes = tuned * np.random.default_rng(1).uniform(0.9, 1.1, SHAPE) + offset
    assert passes({"a": MU, "step_size": sizes, "step_size_bar": tuned}) == is_statistic


@pytest.mark.parametrize("name", ["energy", "step_size", "acceptance_rate", "index", "time"])
def test_a_misnamed_fault_has_one_report_in_every_container(name, tmp_path):
    reports = []
    for container in CONTAINERS:
        (folder := tmp_path / container).mkdir()
        report = mixwell.diagnose(held(container, name, APART, False, folder))
        findings = [(each.code, each.message, each.variables) for each in report.findings]
        reports.append((findings, report.summary.row(name), report.next_step))
    assert reports[0][0][0][2] == (name,)
    assert reports == reports[:1] * len(reports)


class TestAnEnergyKnownOnlyByItsName:
    def fit(self, energy):
        return {"a": MU, "diverging": CALM, "energy": energy}

    def test_it_is_a_statistic_while_it_would_pass(self):
        report = mixwell.diagnose(self.fit(normal(*SHAPE)))
        assert (report.ok, report.summary.names, len(report.hmc.ebfmi)) == (True, ("a",), 4)

    def test_it_can_be_left_out_like_a_variable(self):
        assert not passes(self.fit(APART), burnin=10)
        assert passes(self.fit(APART), exclude="energy")
        assert passes(self.fit(APART), variables="a")

    def test_stacked_fits_get_their_own_verdicts(self):
        fits = [self.fit(energy) for energy in (normal(*SHAPE), APART, normal(*SHAPE))]
        stacked = {name: np.stack([fit[name] for fit in fits]) for name in fits[0]}
        assert mixwell.diagnose_many(stacked).ok.tolist() == [True, False, True]


def test_a_name_may_be_a_statistic_in_only_some_stacked_fits():
    sizes = np.stack([np.indices(SHAPE)[0] + 0.5, APART])
    stacked = {"a": np.stack([MU, MU]), "diverging": np.stack([CALM, CALM]), "step_size": sizes}
    assert mixwell.diagnose_many(stacked).ok.tolist() == [True, False]


def test_what_a_format_declares_is_a_variable():
    variables = {"log_weight": MU, "weight": STUCK, "energy": APART, "diverging": MU > 3}
    State = namedtuple("State", "position logdensity")
    for x in (tree(variables, {}), tree(variables, {})["posterior"], State(variables, MU)):
        draws = mixwell.read(x)
        assert (draws.names[:4], draws.log_weights) == (tuple(variables), None)
        np.testing.assert_array_equal(draws.stats["divergent"], MU > 3)


def test_what_is_set_aside_is_named_wherever_figures_are_shown(tmp_path):
    weights = np.exp(MU) / np.exp(MU).sum()
    stats = {"diverging": CALM, "step_size": np.full(SHAPE, 0.3), "weights": weights}
    path = CONTAINERS["CSV"]({"a": MU}, stats, tmp_path)
    table, written = mixwell.summary(path), run("summary", path, "--format", "csv")
    notes = " ".join(mixwell.diagnose(path).notes)
    for text in (notes, repr(table), table._repr_html_(), run("summary", path).out, written.err):
        assert "chain (the chain); diverging, step_size (from the sampler); weights (imp" in text
        assert "honour the importance weights" in text


@pytest.mark.parametrize("container", sorted(set(CONTAINERS) - set(DECLARING)))
class TestTwoReadings:
    def test_log_weights(self, container, tmp_path):
        x = CONTAINERS[container]({"a": MU, "log_weight": APART}, {}, tmp_path)
        with pytest.raises(mixwell.MixwellError, match="--log-weights none or --log-weights log_w"):
            mixwell.summary(x)
        assert mixwell.read(x, log_weights="none").names == ("a", "log_weight")
        draws = mixwell.read(x, log_weights="log_weight")
        assert_holds(draws, MU, ["a"])
        np.testing.assert_array_equal(draws.log_weights, APART)

    def test_counts(self, container, tmp_path):
        x = CONTAINERS[container]({"a": MU, "weight": STUCK}, {}, tmp_path)
        with pytest.raises(mixwell.MixwellError, match="--counts none or --counts weight"):
            mixwell.summary(x)
        assert mixwell.read(x, counts="none").names == ("a", "weight")
        draws = mixwell.read(x, counts="weight")
        assert draws.provenance.chain_lengths == tuple(STUCK.sum(axis=1))
        assert_holds(
            draws, [np.repeat(*each)[: draws.n_draws] for each in zip(MU, STUCK, strict=True)]
        )


def test_an_option_outranks_what_a_format_declares(tmp_path):
    weighted = tree({"a": MU, "lw": APART}, {"log_weight": MU})
    assert mixwell.read(weighted, log_weights="none").log_weights is None
    np.testing.assert_array_equal(mixwell.read(weighted, log_weights="lw").log_weights, APART)
    stan.write_fit(tmp_path, np.dstack([MU, APART]))
    np.testing.assert_array_equal(mixwell.read(tmp_path, log_weights="x[2]").log_weights, APART)
    cobaya = pd.DataFrame({"weight": STUCK[0], "minuslogpost": MU[0]})
    assert mixwell.read(cobaya).n_draws == STUCK[0].sum()
    assert mixwell.read(cobaya, counts="none").shape == (1, SHAPE[1], 2)


def test_fractional_counts_are_importance_weights():
    draws = mixwell.read({"a": MU, "w": np.exp(APART)}, counts="w")
    np.testing.assert_allclose(draws.log_weights, APART, atol=1e-12)


class TestAxes:
    x = normal(1000, 3)

    @pytest.mark.parametrize("contain", [np.asarray, lambda x: {"b": x}])
    def test_far_more_chains_than_draws_need_a_word(self, contain):
        with pytest.raises(mixwell.InputError, match=r"\(1000, 3\).*--axes draw,variable"):
            mixwell.diagnose(contain(self.x))
        assert mixwell.diagnose(contain(self.x), superchains=10).chains == 1000
        assert mixwell.diagnose(mixwell.read(contain(self.x), axes="chain,draw")).chains == 1000
        assert mixwell.diagnose(contain(self.x), chain_axis=1, draw_axis=0).chains == 3

    def test_stacked_fits_need_it_too(self):
        with pytest.raises(mixwell.InputError, match="--axes"):
            mixwell.diagnose_many(np.stack([self.x] * 3))

    @pytest.mark.parametrize("suffix", ["npy", "npz", "txt"])
    @pytest.mark.parametrize(
        ("axes", "expected"),
        [("draw,variable", x[None]), ("Draws, Chains", x.T), ("variable,draw", x.T[None])],
    )
    def test_a_file_is_read_as_told(self, tmp_path, suffix, axes, expected):
        save = {"npy": np.save, "npz": np.savez, "txt": np.savetxt}[suffix]
        save(path := tmp_path / f"a.{suffix}", self.x)
        assert_holds(mixwell.read(path, axes=axes), expected)

    def test_a_dask_array_may_be_one_chain(self):
        lazy = xr.DataArray(self.x).chunk().data
        assert_holds(mixwell.read(lazy, axes="draw,variable"), self.x[None])


class TestSplit:
    flat = pd.DataFrame({"a": APART.ravel(), "diverging": APART.ravel() > 5})
    steps = np.tile(np.arange(SHAPE[1]), SHAPE[0])

    @pytest.mark.parametrize("counter", [None, "draw", "index"])
    @pytest.mark.parametrize("kind", [pd.DataFrame, lambda x: dict(x.items())])
    def test_chains_laid_end_to_end(self, kind, counter):
        x = self.flat.assign(step_size=np.repeat([0.1, 0.2, 0.3, 0.4], SHAPE[1]))
        if counter and kind is pd.DataFrame:
            x.insert(0, counter, self.steps)
            with pytest.raises(mixwell.InputError, match="--split"):
                mixwell.read(x)
        draws = mixwell.read(kind(x), split=4)
        assert_holds(draws, APART, ["a"])
        np.testing.assert_array_equal(draws.stats["divergent"], APART > 5)

    def test_the_log_likelihood_is_split_too(self):
        one = {"posterior": {"a": MU.reshape(1, -1)}, "log_likelihood": {"y": APART.reshape(1, -1)}}
        x = xr.DataTree.from_dict({group: dataset(arrays) for group, arrays in one.items()})
        assert_holds(mixwell.read(x, split=4).log_likelihood(), APART)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"axes": "draw,draw"}, "axes is 'draw,draw'"),
        ({"axes": "rows"}, "axes is 'rows'"),
        ({"axes": "draw,chain", "chain_axis": 1}, "leave out one"),
        ({"split": 0}, "split is 0"),
        ({"split": 3}, "4 chains of 250 draws, which --split cannot cut into 3"),
        ({"counts": "n"}, "there is no column n; there are a, b"),
        ({"counts": "b"}, "some are negative"),
        ({"log_weights": MU}, "give a column's name"),
        ({"counts": "b", "log_weights": "b"}, "give one of them"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(mixwell.InputError, match=message):
        mixwell.read({"a": MU, "b": APART}, **options)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["check", "summary", "report", "batch", "loo"])
def test_every_command_takes_the_options(command, tmp_path):
    path = tmp_path / "fit" / "draws.npz"
    path.parent.mkdir()
    np.savez(path, log_lik=normal(2000, 3) / 10, weight=np.tile([1, 3], 1000))
    out = {"report": ["-o", tmp_path / "a.html"], "batch": ["-o", tmp_path / "a.csv"]}
    given = [path.parent, "--axes", "draw,variable", "--split", 4, *out.get(command, ())]
    refused, result = run(command, *given), run(command, *given, "--counts", "weight")
    assert (refused.status, "--counts" in refused.out + refused.err) == (2, True)
    assert result.status == 0, result
    if command == "check":
        assert "4 chains of 1,000 draws, 3 variables" in result.out


def test_watch_takes_the_options_that_suit_a_growing_file(tmp_path):
    rows = "".join(f"{step}\t{step % 2 + 1}\t{value}\n" for step, value in enumerate(MU.ravel()))
    (tmp_path / "run.log").write_text("state\tweight\ta\n" + rows)
    watcher = mixwell.watch.Watcher(tmp_path, counts="weight", existing=True)
    assert watcher.poll(0).check.report.draws == 1500
    assert "a growing file holds one chain" in run("watch", tmp_path, "--split", 2).err
