import pytest

import mixwell
from support.reading import assert_holds, refusal, whole_chain, written

INDEX = "sd.theta 1 3\nratio[2,1] 4 6\n"


def chain(number):
    return "".join(f"{1001 + 2 * (row % 3)}  {number}.{row}\n" for row in range(6))


def expected(numbers):
    return [[[float(f"{n}.{row}"), float(f"{n}.{row + 3}")] for row in range(3)] for n in numbers]


@pytest.fixture
def folder(tmp_path):
    written(tmp_path / "CODAindex.txt", INDEX)
    for number in range(1, 12):
        written(tmp_path / f"CODAchain{number}.txt", chain(number))
    return tmp_path


@pytest.mark.parametrize("name", ["", "CODAindex.txt"])
def test_the_folder_or_the_index_gives_all_chains_in_order(folder, name):
    assert_holds(mixwell.read(folder / name), expected(range(1, 12)), ["sd.theta", "ratio[2,1]"])


def test_chains_find_their_index(folder):
    assert_holds(
        mixwell.read([folder / "CODAchain2.txt", folder / "CODAchain5.txt"]), expected([2, 5])
    )


def test_openbugs_names_tabs_and_windows_text(tmp_path):
    for name, text in {
        "codaIndex.txt": INDEX,
        "coda1.txt": chain(1),
        "coda2.txt": chain(2),
    }.items():
        written(tmp_path / name, "\ufeff" + text.replace(" ", "\t").replace("\n", "\r\n"))
    assert_holds(mixwell.read(tmp_path), expected([1, 2]))


def test_any_names_work_when_the_index_is_given(tmp_path):
    paths = [written(tmp_path / "first", chain(1)), written(tmp_path / "list", INDEX)]
    assert_holds(mixwell.read(paths), expected([1]))


def test_a_chain_without_its_index_is_not_taken_for_a_table(tmp_path):
    assert "no index" in refusal(written(tmp_path / "CODAchain1.txt", chain(1))).cause


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("CODAchain2.txt", chain(2)[:40], "ends after 4 rows"),
        ("CODAchain2.txt", "", "empty"),
        ("CODAchain2.txt", "999 0\n" + chain(2), "do not increase"),
        ("CODAchain2.txt", chain(2) + "1007 x\n", "not a number"),
        ("CODAindex.txt", "a 1 4\nb 5 6\n", "b has 2 draws per chain, but a has 4"),
        ("CODAindex.txt", "a 1 3\nb 3 5\n", "overlap"),
        ("CODAindex.txt", "a 1 3\na 4 6\n", "more than once"),
    ],
    ids=range(7),
)
def test_damage_is_refused(folder, name, text, cause):
    written(folder / name, text)
    error = refusal(folder)
    assert error.path.endswith(name)
    assert cause in error.cause


def test_a_last_number_that_may_be_cut_is_not_used(folder):
    path = written(folder / "CODAchain2.txt", chain(2)[:-2])
    draws = mixwell.read(folder)
    assert_holds(draws, [rows[:2] for rows in expected(range(1, 12))])
    assert whole_chain(draws, 0).tolist() == expected([1])[0]
    assert draws.provenance.stopped_short[0].startswith(f"{path.as_posix()} has no line break")


@pytest.mark.parametrize("name", ["", "m1.ind", "m2.ind"])
def test_an_index_saved_with_each_chain(tmp_path, name):
    for number in (1, 2):
        written(tmp_path / f"m{number}.ind", INDEX)
        written(tmp_path / f"m{number}.out", chain(number))
    assert_holds(mixwell.read(tmp_path / name), expected([1, 2]))
    written(tmp_path / "m2.ind", INDEX.replace("ratio", "other"))
    assert "differs from" in refusal(tmp_path).cause


@pytest.mark.parametrize("name", ["", "CODAindex.txt"])
def test_a_monitor_pooled_over_chains_is_no_chain(folder, name):
    pooled = written(folder / "CODAindex0.txt", "pD 1 6\n")
    written(folder / "CODAchain0.txt", "".join(f"{row}  {row}.5\n" for row in range(6)))
    draws = mixwell.read(folder / name)
    assert_holds(draws, expected(range(1, 12)))
    assert "CODAchain0.txt" in draws.provenance.notes[0]
    assert mixwell.read(pooled).shape == (1, 6, 1)


def test_chains_may_be_numbered_from_zero(folder):
    written(folder / "CODAchain0.txt", chain(0))
    assert_holds(mixwell.read(folder), expected(range(12)))
