import csv
import json
import math
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixwell import ReadError
from mixwell.batch import FitRow, VariableRow, read_results, read_variables
from mixwell.batch._tables import is_result_file, write_rows

ROWS = [
    FitRow("runs/é, 1", "pass", chains=4, max_rhat=1 + 2**-50, files=("a;b", 'c"d')),
    FitRow("=runs", "fail", "Stuck.", ("stuck",), max_rhat=math.inf, worst_variable="-x"),
    FitRow("runs/3", "unreadable", "It is empty."),
]
VARIABLE = VariableRow("runs/1", "@a[1,2]", -1.5, *[None] * 7, math.inf, 1.0, *[None] * 3, "ab")
every_format = pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])


def written(path, rows=ROWS, row_type=FitRow):
    write_rows(path, row_type, rows)
    return path


@every_format
def test_rows_come_back_as_written(tmp_path, suffix):
    assert list(read_results(written(tmp_path / f"fits{suffix}"))) == ROWS
    assert list(read_results(written(tmp_path / f"none{suffix}", []))) == []
    variables = written(tmp_path / f"variables{suffix}", [VARIABLE], VariableRow)
    assert list(read_variables(variables)) == [VARIABLE]
    assert is_result_file(variables)
    assert is_result_file(tmp_path / f"fits{suffix}")
    with pytest.raises(ReadError, match="lacks the columns verdict"):
        list(read_results(variables))


@pytest.mark.slow
@every_format
@given(st.floats(allow_nan=False), st.lists(st.text()))
def test_any_figure_and_any_file_names_survive(tmp_path_factory, suffix, figure, files):
    row = FitRow("p", "pass", max_rhat=figure, files=tuple(files))
    path = written(tmp_path_factory.getbasetemp() / f"any{suffix}", [row])
    assert list(read_results(path)) == [row]


def test_parquet_of_several_row_groups_comes_back_whole(tmp_path):
    rows = [FitRow(str(index), "fail", "x" * 5000) for index in range(1700)]
    path = written(tmp_path / "r.parquet", rows)
    assert pq.ParquetFile(path).num_row_groups == 2
    assert list(read_results(path)) == rows


def test_json_is_strict_and_tells_infinite_from_missing(tmp_path):
    lines = written(tmp_path / "r.jsonl").read_text().splitlines()
    rows = [json.loads(line, parse_constant=pytest.fail) for line in lines]
    assert [row["max_rhat"] for row in rows[1:]] == ["Infinity", None]


def test_csv_keeps_formulas_and_control_characters_as_text(tmp_path):
    row = FitRow("=cmd()", "fail", "a\x1b[2J\nb", worst_variable="+x", files=("\x1b",))
    path = written(tmp_path / "r.csv", [row])
    [cells] = csv.DictReader(path.read_text().splitlines())
    assert (cells["path"], cells["worst_variable"]) == ("'=cmd()", "'+x")
    assert cells["reason"] == r"a\x1b[2J\nb"
    assert "\x1b" not in path.read_text()


def test_a_csv_saved_again_with_a_mark_crlf_and_blank_rows_reads_the_same(tmp_path):
    path = written(tmp_path / "r.csv")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n,,,\r\n"))
    assert list(read_results(path)) == ROWS


@every_format
def test_another_schema_is_refused(tmp_path, suffix):
    path = written(tmp_path / f"r{suffix}", [replace(ROWS[0], schema=2)])
    with pytest.raises(ReadError, match=r"its schema is '?2'?, but this version"):
        list(read_results(path))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", b'{"path": "x"}\n'),
        ("a.jsonl", b"[" * 100_000),
        ("a.jsonl", b"\xff\xfe"),
        ("a.csv", b"mu,tau\n1,2\n"),
        ("a.csv", b"only a header\n"),
        ("a.parquet", b"PAR1 and no more"),
        ("a.txt", b"text"),
    ],
    ids=range(7),
)
def test_other_files_are_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert not is_result_file(tmp_path / name)
    with pytest.raises(ReadError, match=name):
        list(read_results(tmp_path / name))


def test_a_parquet_table_with_no_rows_is_not_taken_for_results(tmp_path):
    pq.write_table(pa.table({"mu": pa.array([], "double")}), tmp_path / "a.parquet")
    with pytest.raises(ReadError, match="not a result file"):
        list(read_results(tmp_path / "a.parquet"))


def test_a_bad_cell_is_named_with_its_line(tmp_path):
    path = written(tmp_path / "r.csv")
    path.write_text(path.read_text().replace(",fail,", ",fine,"))
    with pytest.raises(ReadError, match="line 3: its verdict cannot be 'fine'"):
        list(read_results(path))
