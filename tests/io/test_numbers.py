"""The compiled parser rounds as Python's float does, on every path."""

import locale

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzz.decimals import FAMILIES, mismatches
from mixwell import _core

EDGES = [
    *("0", "-0", "-0.0", "5.", ".5", "-.5", "+1.5", "007", "0.1", "0.3", "1e5", "1E+05", "1e-05"),
    *("9007199254740993", "9999999999999999", "999999999999999.9", ".000000000000001"),
    *("1e+22", "1e+23", "8.5e-22", "1e-23", "123456789012345e+22", "-0e+00", "5.e-03"),
    *(
        "2.2250738585072011e-308",
        "4.9e-324",
        "2e-324",
        "1e-400",
        "-1e400",
        "1.7976931348623159e308",
    ),
    *("nan", "-nan", "NaN", "inf", "+inf", "-Inf", "Infinity", "0." + "0" * 400 + "1"),
    *("1e5", "1.5E-5", "1e100", "1e+100", "1e-140", "1e-141", "1e115", "1e116", "1e0005", "0e0"),
    *("18446744073709551616", "327679999999999999999", "0.0000000000000000000001", "1" * 2000),
]
NOT_NUMBERS = [
    *("", "-", ".", "-.", "--1", "+-1", "1-", "1.2.3", "1..2", "..", "1e", "1e+", "e+05", ".e+05"),
    *(
        "1e+0x",
        "0x10",
        "0x1p3",
        "1_000",
        "1 2",
        "nan(1)",
        "infin",
        "-NA",
        "1d5",
        "1/2",
        "1:2",
        "\0",
    ),
    *("1e5e5", "1ee5", "1e5e", "1e+-5", "1e5.0", "1e5-", "e5", "-e5", "1.2345678901.234567e-05"),
]


def parse_row(cells, separator=",", mark="."):
    parser = _core.RowParser(range(len(cells)), separator, mark, False)
    out = np.empty((1, len(cells)))
    stop, _, _, rows, field = parser.parse(separator.join(cells).encode() + b"\n", out, 1)
    return out[0] if rows else (stop, field[0])


def assert_same_bits(found, expected):
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(np.signbit(found), np.signbit(expected))


@pytest.mark.parametrize(
    "spec", ["%.1g", "%.6g", "%.8g", "%.15g", "%.16g", "%.17g", "%.6e", "%.9f"]
)
def test_random_numbers_are_correctly_rounded(spec, instruction_set):
    rng = np.random.default_rng(1)
    scales = np.concatenate([rng.integers(-4, 8, 15_000), rng.integers(-30, 30, 5000)])
    cells = [spec % value for value in rng.normal(size=len(scales)) * 10.0**scales]
    expected = list(map(float, cells))
    assert_same_bits(parse_row(cells), expected)
    assert_same_bits(parse_row([cell.replace(".", ",") for cell in cells], ";", ","), expected)


@pytest.mark.parametrize("other", ["1.25", "1.250000000000000000e+00"])
@pytest.mark.parametrize("lane", range(8))
def test_edge_cases_in_each_vector_lane(lane, other, instruction_set):
    for text in EDGES:
        cells = [other] * (8 + lane) + [text] + ["-2.5"] * 4
        assert_same_bits(parse_row(cells), list(map(float, cells)))
    for text in NOT_NUMBERS:
        cells = [other] * (8 + lane) + [text] + ["-2.5"] * 4
        assert parse_row(cells) == ("not a number", 8 + lane), text


def test_any_short_run_of_number_symbols_is_read_as_float_reads_it(instruction_set):
    rng = np.random.default_rng(2)
    symbols, shares = list("0123456789.-e+"), [0.085] * 10 + [0.06, 0.03, 0.05, 0.01]
    for size in rng.integers(1, 34, 3000):
        text, place = "".join(rng.choice(symbols, size, p=shares)), rng.integers(22)
        cells = ["-1.25"] * place + [text] + ["7"] * rng.integers(3)
        try:
            expected = list(map(float, cells))
        except ValueError:
            assert parse_row(cells) == ("not a number", place), text
        else:
            assert_same_bits(parse_row(cells), expected)


@pytest.mark.parametrize("family", FAMILIES)
def test_long_numbers_and_those_beside_a_tie_are_read_as_float_reads_them(family, instruction_set):
    assert mismatches(family(np.random.default_rng(3), 4000), [instruction_set]) == []


@pytest.mark.parametrize(
    ("separator", "padding"), [(" ", ""), (" ", "   \t"), (",", " "), ("\t", "  ")]
)
def test_padding_changes_no_value_wherever_the_line_ends(separator, padding, instruction_set):
    for count in range(1, 70):
        cells = [str(-((-1.5) ** (cell % 23))) for cell in range(count)]
        for last in ("7", "70", "700", "7000 "):
            padded = [padding + cell for cell in (*cells, last)]
            assert_same_bits(parse_row(padded, separator), list(map(float, padded)))


@pytest.mark.parametrize("columns", [1, 3, 10, 17, 70])
def test_a_bad_line_is_found_at_each_place_among_short_lines(columns, instruction_set):
    values = np.random.default_rng(columns).normal(size=(70, columns))
    lines = [",".join(map(repr, row)) for row in values.tolist()]
    parser = _core.RowParser(range(columns), ",", ".", False)
    for bad in range(len(lines)):
        text = "\n".join([*lines[:bad], f"{lines[bad]}x", *lines[bad + 1 :], ""])
        out = np.zeros(values.shape)
        stop, _, line, rows, field = parser.parse(text.encode(), out, 1)
        assert (stop, line, rows, field[0]) == ("not a number", bad, bad, columns - 1)
        assert_same_bits(out[:bad], values[:bad])


@pytest.mark.parametrize("name", ['"1"', '""', '"a,b"', '"a"",b"', '"a" "b,c"', "a"])
def test_a_quoted_row_name_may_hold_a_separator(name, instruction_set):
    parser, out = _core.RowParser([_core.UNREAD_FIELD, 0, 1], ",", ".", False), np.zeros((30, 2))
    parser.parse(f"{name},0.5,-2\n".encode() * 30, out, 1)
    np.testing.assert_array_equal(out, [[0.5, -2]] * 30)


def test_one_number_at_a_time():
    assert_same_bits([_core.parse_number(text.encode()) for text in EDGES], list(map(float, EDGES)))
    assert {_core.parse_number(text.encode()) for text in NOT_NUMBERS} == {None}
    assert _core.parse_number(b"-1,5e3", ",") == -1500
    assert _core.parse_number(b"1.500", ",") is None


@pytest.mark.slow
@given(st.floats(allow_nan=False))
def test_any_double_is_restored(value):
    assert_same_bits(_core.parse_number(repr(value).encode()), value)


def test_a_locale_with_decimal_commas_changes_nothing():
    previous = locale.setlocale(locale.LC_NUMERIC)
    try:
        locale.setlocale(locale.LC_NUMERIC, "de_DE.UTF-8")
    except locale.Error:
        pytest.skip("the de_DE locale is not installed")
    try:
        assert _core.parse_number(b"1.5") == 1.5
    finally:
        locale.setlocale(locale.LC_NUMERIC, previous)


def test_spellings_from_r_and_spreadsheets():
    np.testing.assert_array_equal(
        parse_row(["NA", "TRUE", "False", ' "2.5" ']), [np.nan, 1, 0, 2.5]
    )


def test_threads_give_the_same_rows_and_the_earliest_error(instruction_set):
    values = np.random.default_rng(2).integers(-999, 999, size=(9000, 80))
    lines = [",".join(map(str, row)) for row in values.tolist()]
    parser, out = _core.RowParser(range(80), ",", ".", False), np.empty(values.shape)
    assert parser.parse("\n".join(lines).encode() + b"\n", out, 4)[3] == 9000
    np.testing.assert_array_equal(out, values)
    lines[5000], lines[8000] = "1,2", "x"
    stop, _, line, rows, _ = parser.parse("\n".join(lines).encode(), out, 4)
    assert (stop, line, rows) == ("too few", 5000, 5000)


def test_the_binding_refuses_an_output_of_the_wrong_width():
    with pytest.raises(ValueError, match="6 columns"):
        _core.RowParser([0, 5], ",", ".", False).parse(b"1,2\n", np.empty((1, 2)), 1)
