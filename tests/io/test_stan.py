import gzip
import threading

import numpy as np
import pytest

import mixwell
from mixwell.io import _limits
from support import stan_files as stan
from support.reading import assert_holds, normal, refusal, written
from support.systems import make_pipe

VALUES = normal(2, 30, 3)
CHAIN = stan.chain(VALUES[0])


def parameters(draws):
    return draws.select(exclude="lp__")


def test_values_names_and_statistics(tmp_path):
    draws = mixwell.read(stan.write_fit(tmp_path, VALUES, names=["chain", "m.2.1", "ta.1:2.1"]))
    assert_holds(parameters(draws), VALUES, ["chain", "m[2,1]", "ta[1]:2[1]"])
    assert draws.names[0] == "lp__"
    assert (draws.stats["tree_depth"] == 3).all()
    assert draws.stats["divergent"].dtype == bool
    assert draws.provenance == mixwell.Provenance(
        "Stan CSV",
        (str(tmp_path / "chain_1.csv"), str(tmp_path / "chain_2.csv")),
        chain_lengths=(30, 30),
        max_tree_depth=10,
        sampler="stan",
        is_hamiltonian=True,
        warmup_length=1000,
        chain_seconds=(2, 2),
        parameters=("chain",),
        data_file="d.json",
    )


@pytest.mark.parametrize("marker", [stan.ADAPTATION, ""])
@pytest.mark.parametrize(("spelling", "dropped"), [("true", 84), ("1", 84), ("false", 0), ("0", 0)])
def test_saved_warmup_is_in_neither_values_nor_divergences(tmp_path, spelling, dropped, marker):
    header = stan.header("abc", 88, warmup=250, thin=3, save_warmup=spelling)
    warmup = stan.rows(normal(84, 3, seed=5), divergent=range(84)) if dropped else ""
    text = "# unknown = setting\n" + header + warmup + marker + stan.rows(VALUES[0], divergent=[4])
    draws = mixwell.read(written(tmp_path / "a.csv", text + stan.TIMING))
    assert_holds(parameters(draws), VALUES[:1])
    assert draws.stats["divergent"].sum() == 1
    assert (draws.provenance.warmup_dropped, draws.provenance.incomplete) == (dropped, ())


@pytest.mark.parametrize("memory", [None, 1000])
def test_rows_before_the_adaptation_comment_are_warmup_whatever_the_settings(tmp_path, memory):
    text = CHAIN.replace(stan.ADAPTATION, stan.rows(normal(50, 3, seed=5)) + stan.ADAPTATION)
    draws = mixwell.read(written(tmp_path / "a.csv", text), memory=memory)
    assert_holds(parameters(draws), VALUES[:1])


def test_more_rows_than_promised_may_be_warmup(tmp_path):
    text = stan.header("abc", 10) + stan.rows(VALUES[0]) + stan.TIMING
    draws = mixwell.read(written(tmp_path / "a.csv", text))
    assert_holds(parameters(draws), VALUES[:1])
    assert draws.provenance.warmup_unmarked
    assert "holds 30 draws, but its settings call for 10" in draws.provenance.notes[0]


@pytest.mark.slow
def test_a_file_cut_anywhere_is_refused_or_incomplete(tmp_path):
    values = np.round(VALUES[0, :3], 3)
    text = stan.chain(values)
    first_row = text.index(stan.ADAPTATION) + len(stan.ADAPTATION)
    for size in range(text.index("Elapsed Time")):
        path = written(tmp_path / "a.csv", text[:size])
        if whole := min(text[first_row:size].count("\n"), 3):
            draws = mixwell.read(path)
            assert_holds(parameters(draws), values[np.newaxis, :whole])
            assert draws.provenance.incomplete
        else:
            assert refusal(path).path == str(path)


def test_deleted_rows_make_a_finished_file_incomplete(tmp_path):
    text = stan.header("abc", 32) + stan.ADAPTATION + stan.rows(VALUES[0]) + stan.TIMING
    assert mixwell.read(written(tmp_path / "a.csv", text)).provenance.incomplete


def test_unequal_chains_are_cut_to_the_shortest(tmp_path):
    paths = [written(tmp_path / f"{n}.csv", stan.chain(VALUES[n, : 30 - 10 * n])) for n in (0, 1)]
    draws = mixwell.read(paths)
    assert_holds(parameters(draws), VALUES[:, :20])
    assert (draws.provenance.chain_lengths, draws.provenance.incomplete) == ((30, 20), ())


def test_columns_are_matched_by_name(tmp_path):
    first = written(tmp_path / "1.csv", stan.chain(VALUES[0], "abc"))
    second = written(tmp_path / "2.csv", stan.chain(VALUES[1][:, [2, 0, 1]], "cab"))
    assert_holds(parameters(mixwell.read([first, second])), VALUES, "abc")


def test_divergences_survive_a_chain_that_records_none(tmp_path):
    first = stan.header("abc", 30) + stan.rows(VALUES[0], divergent=[1]) + stan.TIMING
    second = stan.chain(VALUES[1], "abc").replace("divergent__", "int_time__")
    draws = mixwell.read([written(tmp_path / "1.csv", first), written(tmp_path / "2.csv", second)])
    assert draws.stats["divergent"].sum() == 1


def test_each_chain_is_held_to_its_own_depth_limit(tmp_path):
    written(tmp_path / "c1.csv", CHAIN)
    written(tmp_path / "c2.csv", CHAIN.replace("max_depth = 10", "max_depth = 3"))
    assert mixwell.read(tmp_path).stats["reached_max_tree_depth"].sum(axis=1).tolist() == [0, 30]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: gzip.compress(text[:900].encode()) + gzip.compress(text[900:].encode()),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("\n", ",,\n"),
        lambda text: text.replace("lp__", "A title\n\nlp__"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: "".join(line for line in text.splitlines(True) if line[0] != "#"),
    ],
)
def test_a_resaved_file_reads_the_same(tmp_path, change):
    draws = mixwell.read(written(tmp_path / "chain", change(stan.chain(VALUES[0], "abc"))))
    assert_holds(parameters(draws), VALUES[:1], "abc")
    assert not draws.provenance.incomplete
    assert "divergent" in draws.stats


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,1,1,1,1,0,1,1,1", "has 9 values, but the header has 10"),
        ("1,1,1,1,1,0,1,1,1,1,1", "too many values"),
        ("1,1,1,1,1,0,1,1,oops\x1b,1", r"the value of x.2 is 'oops\x1b'"),
        ("1,1,1,1,1,0,1,1,,1", "the value of x.2 is missing"),
        (stan.SAMPLER_COLUMNS + ",x.1,x.2,x.3", "the header row comes again"),
        ("#NUM!,1,1,1,1,0,1,1,1,1", "'#NUM!' is not a number"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(tmp_path, row, cause):
    lines = CHAIN.splitlines()
    lines[39] = row
    error = refusal(written(tmp_path / "a.csv", "\n".join(lines)))
    assert (error.path, error.line) == (str(tmp_path / "a.csv"), 40)
    assert cause in error.cause


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (bytes(range(256)), "binary"),
        (CHAIN.encode("utf-16"), "UTF-16"),
        (CHAIN.replace("\n", "\r"), "carriage return"),
        (gzip.compress(CHAIN.encode())[:-200], "damaged or cut short"),
        (CHAIN.replace("x.2", "x.1"), "'x.1' occurs more than once"),
        (CHAIN.replace("thin = 1", "thin = -1"), "thin is '-1'"),
        (CHAIN.replace("lp__", "log"), "header row"),
        (CHAIN.replace("= sample", "= generate_quantities"), "generate_quantities"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, content, cause):
    assert cause in refusal(written(tmp_path / "a.csv", content)).cause


@pytest.mark.parametrize("space", ["\f", "\xa0"])
@pytest.mark.parametrize("above", ["# stan_version_major = 2\n", ""])
def test_a_line_of_unusual_white_space_is_no_header(tmp_path, above, space):
    assert refusal(written(tmp_path / "a.csv", f"{above}{space}\n{space}\n")).path.endswith("a.csv")


def test_a_missing_file_is_refused(tmp_path):
    assert refusal(tmp_path / "absent.csv").cause == "no such file or directory"


def test_a_pipe_is_refused(tmp_path):
    make_pipe(tmp_path / "pipe.csv")
    assert "not a regular file" in refusal(tmp_path / "pipe.csv").cause


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (stan.chain(VALUES[1], model="other"), "its model is other_model"),
        (stan.chain(VALUES[1][:, :2]), "it lacks x[3]"),
        ("a,b\n1,2\n", "its format is table"),
    ],
    ids=range(3),
)
def test_files_of_different_fits_are_refused(tmp_path, other, cause):
    error = refusal([written(tmp_path / "a.csv", CHAIN), written(tmp_path / "b.csv", other)])
    assert error.path.endswith("b.csv")
    assert cause in error.cause


@pytest.mark.parametrize("paths", [[], None, 3, b"a.csv", ["a.csv", 3], "a\0"])
def test_bad_paths_are_a_bad_call(paths):
    with pytest.raises(mixwell.InputError, match="paths is"):
        mixwell.read(paths)


@pytest.mark.slow
def test_a_hundred_thousand_columns_in_lines_longer_than_the_buffer(tmp_path):
    values = normal(1, 3, 100_000)
    draws = mixwell.read(stan.write_fit(tmp_path, values))
    assert_holds(draws.select([f"x[{n}]" for n in range(1, 100_001, 2)]), values[:, :, ::2])


def test_a_promise_of_endless_draws_allocates_nothing(tmp_path):
    text = CHAIN.replace("num_samples = 30", f"num_samples = {10**17}")
    assert mixwell.read(written(tmp_path / "a.csv", text)).n_draws == 30


@pytest.mark.parametrize(
    ("limit", "content", "cause"),
    [
        ("MAX_LINE_BYTES", CHAIN + "1" * 20_000, "line is longer"),
        ("MAX_LINE_BYTES", "1" * 20_000, "line is longer"),
        ("MAX_PREAMBLE_BYTES", "#\n" * 20_000 + CHAIN, "comments or blank lines"),
        ("MAX_COLUMNS", stan.chain(normal(1, 2000)), "the limit is 1,000"),
        (
            "UNCHECKED_EXPANSION_BYTES",
            gzip.compress(CHAIN.encode() + b"\n" * 20_000_000),
            "unpacks",
        ),
    ],
    ids=range(5),
)
def test_limits(tmp_path, monkeypatch, limit, content, cause):
    monkeypatch.setattr(_limits, limit, 1000)
    assert cause in refusal(written(tmp_path / "a.csv", content)).cause


class TestLongReads:
    values = normal(3, 500, 250)

    @pytest.fixture(scope="class")
    @classmethod
    def paths(cls, tmp_path_factory):
        return stan.write_fit(tmp_path_factory.mktemp("long"), cls.values)

    @pytest.mark.parametrize("memory", [None, "1MB"])
    @pytest.mark.parametrize("threads", [1, 2, 8])
    def test_threads_and_budget_change_nothing(self, paths, threads, memory):
        assert_holds(parameters(mixwell.read(paths, threads=threads, memory=memory)), self.values)

    def test_progress_rises_to_the_total_on_the_calling_thread(self, paths):
        calls = []
        mixwell.read(
            paths, threads=2, progress=lambda *call: calls.append((*call, threading.get_ident()))
        )
        done, totals, threads = zip(*calls, strict=True)
        assert list(done) == sorted(done)
        assert {*totals, done[-1]} == {sum(path.stat().st_size for path in paths)}
        assert set(threads) == {threading.get_ident()}

    def test_an_interrupt_ends_the_read_and_its_threads(self, paths):
        def interrupt(done, total):
            raise KeyboardInterrupt

        before = threading.active_count()
        with pytest.raises(KeyboardInterrupt):
            mixwell.read(paths, threads=3, progress=interrupt)
        assert threading.active_count() == before

    def test_the_first_bad_file_is_the_one_reported(self, paths, tmp_path):
        late = written(tmp_path / "late.csv", paths[0].read_text() + "x\n")
        early = written(
            tmp_path / "early.csv", paths[1].read_text().replace(stan.ADAPTATION, "x\n")
        )
        assert refusal([late, early], threads=2).path == str(late)
