"""What each column of a table of draws is for, going by its name."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from mixwell._base.errors import InputError
from mixwell._base.text import shorten, some_of
from mixwell._draws.names import repeated
from mixwell._draws.sampler_stats import USED, find_statistics

_NUMBER_WORDS = ("id", "no", "no.", "num", "number", "idx", "index", "#")
_WALKER_NAMES = ("walker", "walkers", "walker_id")
# Earlier names win: posterior's `.draw` counts across chains, and its `.iteration` within them.
_CHAIN_NAMES = (
    *(".chain", "chain__", "chain", "chains", *_WALKER_NAMES, "chainid", "replicate_id"),
    *(f"chain{gap}{word}" for gap in "_." for word in _NUMBER_WORDS),
)
DRAW_NAMES = (".iteration", "iter__", "iteration", "iter", "draw", ".draw", "draw__")
_LONG_NAMES = {
    "variable": (".variable", "variable", "parameter", "param", "name", "term"),
    "value": (".value", "value"),
}
# In the first column these number the rows. Elsewhere they could be parameters.
STEP_NAMES = ("state", "sample", "gen", "generation", "iteration", "step")
_ROW_NAMES = ("", "unnamed:_0", "...1")
# pandas writes an index without a name to Parquet as the last columns.
_PANDAS_INDEX_NAMES = tuple(f"__index_level_{level}__" for level in range(3))
# The seconds that a cycle took, the share of them spent on the topology, and the trees tried.
_PHYLOBAYES_STATISTICS = ("time", "topo", "#treegen")

_INDICES = re.compile(r"\.(\d+(?:\.\d+)*)(?=$|[.:])")
# `chain2`, or what R makes of a (draw, chain, variable) array: `2.mu`, `X2.mu`, `chain:2.mu`.
_OF_ONE_CHAIN = re.compile(r"(?i:chain[-_.: ]?(\d+)(\..+)?)|X?(\d+)(\.[^\W\d].*)")


class Roles(NamedTuple):
    """Positions of the columns that are read. They are stored in the order of these fields.

    Their values may yet show that a variable is a counter, or that a key is a variable.
    """

    variables: Sequence[int]
    stats: dict[str, int]
    """By the column's own name."""
    keys: dict[str, int]
    """Any of `chain` and `draw`, and for a long table `variable` and `value`."""
    notes: tuple[str, ...] = ()
    text: Sequence[int] = ()
    """The columns that are left out, which is safe only while they hold no number."""
    has_walkers: bool = False

    @property
    def order(self) -> list[int]:
        return [*self.variables, *self.stats.values(), *self.keys.values()]


class NoNumbersError(InputError):
    """A sound table of something other than draws."""


def folded(column: str) -> str:
    return column.lower().replace(" ", "_")


def variable_names(columns: Sequence[str], positions: Sequence[int]) -> tuple[str, ...]:
    """Name the variables. Dots are indices only in Stan's output, which `lp__` gives away."""
    names = tuple(columns[position] or f"var_{position}" for position in positions)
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


def stan_roles(columns: Sequence[str]) -> Roles:
    """Split the columns of a Stan file, in which any name without `__` is the model's own."""
    _check_distinct(columns)
    stats = {
        column: position
        for position, column in enumerate(columns)
        if column.endswith("__") and column.lower() != "lp__"
    }
    taken = set(stats.values())
    return Roles([position for position in range(len(columns)) if position not in taken], stats, {})


def is_phylobayes(words: Collection[str]) -> bool:
    """Recognise a trace by its `folded` column names."""
    signs = (("topo", "iter", "time", "loglik"), ("#treegen", "cycle", "time"))
    return any(all(word in words for word in sign) for sign in signs)


def table_roles(columns: Sequence[str], text: Collection[int]) -> Roles:
    """Assign the columns of a table. Those at the positions in `text` hold no numbers."""
    if not columns:
        raise InputError("the table has no columns")
    _check_distinct([column for column in columns if column])
    words = list(map(folded, columns))
    keys, unread = _find_keys(words, text)
    # A name such as `Step size` is known too, but ArviZ's pairs have a space of their own.
    spellings = [each if each[:1] == "(" else each.replace(" ", "_") for each in columns]
    statistics = find_statistics(spellings)
    if is_phylobayes(words):
        keys.setdefault("draw", words.index("iter" if "iter" in words else "cycle"))
        statistics |= {words.index(word): word for word in _PHYLOBAYES_STATISTICS if word in words}
    taken = unread.union(keys.values())
    variables, stats, left_out = [], {}, []
    for position, column in enumerate(columns):
        if position in taken:
            continue
        if position in text and statistics.get(position) in USED:
            form = "0 and 1" if statistics[position] == "divergent" else "numbers"
            raise InputError(f"the column {shorten(column, 40)} holds text; write it as {form}")
        if position in text:
            left_out.append(position)
        elif position in statistics and spellings[position] not in stats:
            stats[spellings[position]] = position
        else:
            variables.append(position)
    _check_variables([columns[position] for position in variables], columns, "value" in keys)
    named = [columns[position] for position in left_out if columns[position]]
    notes = (f"Columns without numbers were left out: {some_of(named)}.",) if named else ()
    has_walkers = "chain" in keys and words[keys["chain"]] in _WALKER_NAMES
    return Roles(variables, stats, keys, notes, left_out, has_walkers)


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
    if words[0] in _ROW_NAMES or (words[0] == "index" and (is_long or 0 in text)):
        unread.add(0)
    return keys, unread


def _check_variables(names: Sequence[str], columns: Sequence[str], is_long: bool) -> None:
    if is_long and names:
        raise InputError(
            f"it is a long table, but also has the columns {some_of(names)}; "
            "keep only chain, draw, variable and value"
        )
    if not is_long and not names:
        raise NoNumbersError(f"no column holds draws; there are {some_of(columns, 5)}")
    if len(names) > 1 and all(map(_OF_ONE_CHAIN.fullmatch, names)):
        parts = [match for name in names if (match := _OF_ONE_CHAIN.fullmatch(name))]
        chains = {part[1] or part[3] for part in parts}
        if len(chains) > 1 and len(chains) * len({part[2] or part[4] for part in parts}) == len(
            names
        ):
            raise InputError(
                "each column seems to hold one chain; stack the chains, and number them in a "
                "column named chain (in R: posterior::as_draws_df)"
            )


def _check_distinct(columns: Sequence[str]) -> None:
    if len(set(columns)) < len(columns):
        raise InputError(f"the column '{shorten(repeated(columns)[0], 40)}' occurs more than once")
