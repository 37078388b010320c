"""What each column of a table of draws is for, going by its name."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from mixwell._base.errors import InputError
from mixwell._base.text import shorten, some_of
from mixwell._draws.names import repeated

_NUMBER_WORDS = ("id", "no", "no.", "num", "number", "idx", "index", "#")
# Earlier names win: posterior's `.draw` counts across chains, and its `.iteration` within them.
_KEY_NAMES = {
    "chain": (
        *(".chain", "chain__", "chain", "chains", "walker", "chainid"),
        *(f"chain{gap}{word}" for gap in "_." for word in _NUMBER_WORDS),
    ),
    "draw": (".iteration", "iter__", "iteration", "iter", "draw", ".draw", "draw__"),
}
_LONG_NAMES = {
    "variable": (".variable", "variable", "parameter", "param", "name", "term"),
    "value": (".value", "value"),
}
# In the first column these number the rows. Elsewhere they could be parameters.
STEP_NAMES = ("state", "sample", "gen", "generation", "iteration", "step")
_ROW_NAMES = ("", "unnamed:_0", "...1", "index", "__index_level_0__")

_INDICES = re.compile(r"\.(\d+(?:\.\d+)*)(?=$|[.:])")
_ONE_CHAIN = re.compile(r"chain[-_.: ]?\d+", re.IGNORECASE)
# How `InferenceData.to_dataframe` names a sampler's column.
_ARVIZ_STAT = re.compile(r"\('sample_stats', '(\w+)'\)")

_STAT_NAMES = {
    "divergent__": "divergent",
    "n_divergent__": "divergent",
    "diverging": "divergent",
    "divergent": "divergent",
    "treedepth__": "tree_depth",
    "stepsize__": "step_size",
    "n_leapfrog__": "n_steps",
}


@dataclass(frozen=True)
class Roles:
    """Positions of the columns that are read. They are stored in the order of these fields."""

    variables: Sequence[int]
    stats: dict[str, int]
    keys: dict[str, int]
    """Any of `chain` and `draw`, and for a long table `variable` and `value`."""
    notes: tuple[str, ...] = ()

    @property
    def order(self) -> list[int]:
        return [*self.variables, *self.stats.values(), *self.keys.values()]


class NoNumbersError(InputError):
    """A sound table of something other than draws."""


def stat_name(column: str) -> str | None:
    """Return the name under which a sampler's column goes in `Draws.stats`, or None."""
    column = column.lower()
    if match := _ARVIZ_STAT.fullmatch(column):
        return _STAT_NAMES.get(match[1], match[1])
    if column in _STAT_NAMES:
        return _STAT_NAMES[column]
    return column[:-2] if column.endswith("__") and column != "lp__" else None


def variable_names(columns: Sequence[str], roles: Roles) -> tuple[str, ...]:
    """Name the variables. Dots are indices only in Stan's output, which `lp__` gives away."""
    names = tuple(columns[position] for position in roles.variables)
    is_stan = "lp__" in names or "LP__" in names
    if is_stan and len(set(bracketed := tuple(map(bracket_name, names)))) == len(names):
        return bracketed
    return names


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
        name: position
        for position, column in enumerate(columns)
        if column.endswith("__") and (name := stat_name(column))
    }
    taken = set(stats.values())
    return Roles([position for position in range(len(columns)) if position not in taken], stats, {})


def table_roles(columns: Sequence[str], text: Collection[int]) -> Roles:
    """Assign the columns of a table. Those at the positions in `text` hold no numbers."""
    if not columns:
        raise InputError("the table has no columns")
    folded = [column.lower().replace(" ", "_") for column in columns]
    if ".log_weight" in folded:
        raise InputError("the draws are weighted (.log_weight), so they are not Markov chains")
    _check_distinct([column for column in columns if column])
    keys, counters = _find_keys(folded, text)
    variables, stats, left_out = [], {}, []
    for position, column in enumerate(columns):
        if position in counters:
            continue
        if position in text and stat_name(column) == "divergent":
            raise InputError(f"the column {column} holds text; write it as 0 and 1")
        if position in text or not column:
            left_out.append(column or f"column {position + 1}")
        elif name := stat_name(column):
            stats[name] = position
        else:
            variables.append(position)
    if "value" in keys and variables:
        others = some_of([columns[position] for position in variables])
        raise InputError(
            f"it is a long table, but also has the columns {others}; "
            "keep only chain, draw, variable and value"
        )
    _check_not_chains([columns[position] for position in variables])
    if not variables and "value" not in keys:
        raise NoNumbersError(f"no column holds draws; there are {some_of(columns, 5)}")
    notes = (f"Columns without a name or without numbers were left out: {some_of(left_out)}.",)
    return Roles(variables, stats, keys, notes if left_out else ())


def _find_keys(folded: Sequence[str], text: Collection[int]) -> tuple[dict[str, int], set[int]]:
    """Return the key columns, and every column that indexes draws rather than holds them."""
    place = {name: position for position, name in enumerate(folded)}
    # Where posterior's or CmdStanPy's reserved names are in use, plain ones are parameters.
    reserved = ".chain" in place or "chain__" in place
    keys, counters = {}, set()
    for role, names in _KEY_NAMES.items():
        found = [
            place[name] for name in names if name in place and not (reserved and name.isalpha())
        ]
        counters.update(found[:1] if role == "chain" else found)
        if found and not (role == "draw" and found[0] in text):
            keys[role] = found[0]
    long = {
        role: next((place[name] for name in names if name in place), -1)
        for role, names in _LONG_NAMES.items()
    }
    if long["variable"] in text and long["value"] >= 0:
        keys |= long
        counters.update(long.values())
    if folded[0] in STEP_NAMES and not reserved and 0 not in text and "draw" not in keys:
        keys["draw"] = 0
        counters.add(0)
    return keys, counters | ({0} if folded[0] in _ROW_NAMES else set())


def _check_not_chains(names: Sequence[str]) -> None:
    if len(names) > 1 and all(map(_ONE_CHAIN.fullmatch, names)):
        raise InputError(
            "each column seems to be a chain; stack them, and number them in a column named chain"
        )


def _check_distinct(columns: Sequence[str]) -> None:
    if len(set(columns)) < len(columns):
        raise InputError(f"the column '{shorten(repeated(columns)[0], 40)}' occurs more than once")
