"""What a table's header says: which columns lay out its rows, and what the others are called."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from mixwell._base.errors import InputError
from mixwell._base.text import shorten, some_of
from mixwell._draws.names import repeated
from mixwell._draws.roles import DRAW_NAMES, ROW_NAMES, STEP_NAMES, folded
from mixwell._draws.sampler_stats import USED, candidate_statistics, standard_name
from mixwell.io._warmup_rows import is_nonmem

_NUMBER_WORDS = ("id", "no", "no.", "num", "number", "idx", "index", "#")
_WALKER_NAMES = ("walker", "walkers", "walker_id")
# Earlier names win.
_CHAIN_NAMES = (
    *(".chain", "chain__", "chain", "chains", *_WALKER_NAMES, "chainid", "replicate_id", "_chain"),
    *(f"chain{gap}{word}" for gap in "_." for word in _NUMBER_WORDS),
)
_LONG_NAMES = {
    "variable": (".variable", "variable", "parameter", "param", "name", "term"),
    "value": (".value", "value"),
}
# pandas writes an index without a name to Parquet as the last columns.
_PANDAS_INDEX_NAMES = tuple(f"__index_level_{level}__" for level in range(3))
# The seconds that a cycle took, the share of them spent on the topology, and the trees tried.
_PHYLOBAYES_STATISTICS = ("time", "topo", "#treegen")

_INDICES = re.compile(r"\.(\d+(?:\.\d+)*)(?=$|[.:])")


class Fields(NamedTuple):
    """Positions of the columns that are read. They are stored in the order of these fields.

    The `variables` of a table are only candidates, until `assign_roles` has seen their values.
    """

    variables: Sequence[int]
    stats: dict[str, int]
    """Those that the format declares, by the column's own name."""
    keys: dict[str, int]
    """Any of `chain` and `draw`, and for a long table `variable` and `value`."""
    notes: tuple[str, ...] = ()
    text: Sequence[int] = ()
    """The columns that are left out, which is safe only while they hold no number."""
    has_walkers: bool = False
    is_nonmem: bool = False
    names_rows: bool = False
    """Its rows have names and its columns have none, so each row may be a variable."""

    @property
    def order(self) -> list[int]:
        return [*self.variables, *self.stats.values(), *self.keys.values()]


class NoNumbersError(InputError):
    """A sound table of something other than draws."""


def variable_names(columns: Sequence[str], positions: Sequence[int]) -> tuple[str, ...]:
    """Name the variables. Dots are indices only in Stan's output, which `lp__` gives away."""
    names = tuple(columns[at] or (f"var_{at}" if at else "Unnamed: 0") for at in positions)
    return stan_names(names) if "lp__" in names or "LP__" in names else names


def stan_names(names: Sequence[str]) -> tuple[str, ...]:
    bracketed = tuple(map(bracket_name, names))
    return bracketed if len(set(bracketed)) == len(names) else tuple(names)


def bracket_name(column: str) -> str:
    """Turn `m.2.1` into `m[2,1]`, and `ta.1:2.1` into `ta[1]:2[1]`."""
    name, dot, indices = column.partition(".")
    if not dot:
        return column
    if indices.replace(".", "").isdecimal():
        return f"{name}[{indices.replace('.', ',')}]"
    return _INDICES.sub(lambda match: f"[{match[1].replace('.', ',')}]", column)


def unnamed(count: int) -> list[str]:
    """Name the variables of a source that has no names."""
    return [f"var_{index}" for index in range(count)]


def stan_fields(columns: Sequence[str]) -> Fields:
    """Split the columns of a Stan file, in which any name without `__` is the model's own."""
    _check_distinct(columns)
    stats = {
        column: position
        for position, column in enumerate(columns)
        if column.endswith("__") and column.lower() != "lp__"
    }
    taken = set(stats.values())
    return Fields(
        [position for position in range(len(columns)) if position not in taken], stats, {}
    )


def has_chain_name(columns: Sequence[str]) -> bool:
    return not set(map(folded, columns)).isdisjoint(_CHAIN_NAMES)


def is_phylobayes(words: Collection[str]) -> bool:
    """Recognise a trace by its `folded` column names."""
    signs = (("topo", "iter", "time", "loglik"), ("#treegen", "cycle", "time"))
    return any(all(word in words for word in sign) for sign in signs)


def table_fields(columns: Sequence[str], text: Collection[int]) -> Fields:
    """Sort out the columns of a table. Those at the positions in `text` hold no numbers."""
    if not columns:
        raise InputError("the table has no columns")
    _check_distinct([column for column in columns if column])
    words = list(map(folded, columns))
    keys, unread = _find_keys(words, text)
    stats = {}
    if is_phylobayes(words):
        keys.setdefault("draw", words.index("iter" if "iter" in words else "cycle"))
        stats = {word: words.index(word) for word in _PHYLOBAYES_STATISTICS if word in words}
    taken = unread.union(keys.values(), stats.values())
    variables = [at for at in range(len(columns)) if at not in taken and at not in text]
    left_out = sorted(set(text) - taken)
    recorded = dict(candidate_statistics(dict(enumerate(words))))
    for position in left_out:
        if position in recorded and (key := standard_name(words[position])) in USED:
            name, form = (
                shorten(columns[position], 40),
                "0 and 1" if key == "divergent" else "numbers",
            )
            raise InputError(f"the column {name} holds text; write it as {form}")

    def is_no_draw(position: int) -> bool:
        return (position in recorded and recorded[position] is None) or not (position or words[0])

    if "value" in keys and (others := [columns[at] for at in variables if at not in recorded]):
        raise InputError(
            f"it is a long table, but also has the columns {some_of(others)}; "
            "keep only chain, draw, variable and value"
        )
    if "value" not in keys and all(map(is_no_draw, variables)):
        raise NoNumbersError(f"no column holds draws; there are {some_of(columns, 5)}")
    named = [columns[position] for position in left_out if columns[position]]
    notes = (f"Columns without numbers were left out: {some_of(named)}.",) if named else ()
    has_walkers = "chain" in keys and words[keys["chain"]] in _WALKER_NAMES
    return Fields(variables, stats, keys, notes, left_out, has_walkers, is_nonmem(columns))


def _find_keys(words: Sequence[str], text: Collection[int]) -> tuple[dict[str, int], set[int]]:
    """Return the key columns, and those that only number the rows whatever they hold."""
    place = {word: position for position, word in enumerate(words)}
    # Where posterior's or CmdStanPy's reserved names are in use, plain ones are parameters.
    reserved = ".chain" in place or "chain__" in place

    def find(names: Sequence[str]) -> list[int]:
        return [
            place[name] for name in names if name in place and not (reserved and name.isalpha())
        ]

    draws = find(DRAW_NAMES) + ([0] if words[0] in STEP_NAMES and not reserved else [])
    found = {"chain": find(_CHAIN_NAMES), "draw": [each for each in draws if each not in text]}
    keys = {role: positions[0] for role, positions in found.items() if positions}
    long = {
        role: next((place[name] for name in names if name in place), -1)
        for role, names in _LONG_NAMES.items()
    }
    if is_long := long["variable"] in text and long["value"] >= 0:
        keys |= long
    unread = {each for each in draws if is_long or not words[each].isalpha()}
    unread.update(find(_PANDAS_INDEX_NAMES))
    if words[0] in ROW_NAMES and (is_long or 0 in text):
        unread.add(0)
    return keys, unread


def _check_distinct(columns: Sequence[str]) -> None:
    if len(set(columns)) < len(columns):
        raise InputError(f"the column '{shorten(repeated(columns)[0], 40)}' occurs more than once")
