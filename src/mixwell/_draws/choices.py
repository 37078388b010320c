"""What a user may say about draws whose source leaves it open."""

from collections.abc import Collection
from typing import NamedTuple

from mixwell._base.arguments import whole_number
from mixwell._base.errors import InputError

NO_COLUMN = "none"
READING_HELP = """
axes : str, optional
    What the first axes of an array are, in order: `"draw,variable"` for one chain,
    `"draw,chain"`, and so on. Formats that name their own axes ignore it.
split : int, optional
    The draws are this many chains of one length, laid end to end.
counts, log_weights : str, optional
    The column that says how often each row counts, or that holds the logs of importance
    weights. `"none"` says that no column does."""


class Axes(NamedTuple):
    chain: int | None
    """None for an array that holds one chain."""
    draw: int


USUAL_AXES, ROWS_ARE_DRAWS = Axes(0, 1), Axes(None, 0)


class Choices(NamedTuple):
    """The options of `read`. None leaves the matter to the source."""

    axes: Axes | None = None
    split: int | None = None
    counts: str | None = None
    log_weights: str | None = None

    @classmethod
    def checked(
        cls,
        axes: str | None = None,
        split: int | None = None,
        counts: str | None = None,
        log_weights: str | None = None,
    ) -> "Choices":
        for option, column in (("counts", counts), ("log_weights", log_weights)):
            if not isinstance(column, str | None):
                raise InputError(f"{option} is {column!r:.40}; give a column's name, or 'none'")
        if counts == log_weights and counts not in (None, NO_COLUMN):
            raise InputError(f"counts and log_weights are both {counts!r:.40}; give one of them")
        chains = None if split is None else whole_number(split, "split")
        return cls(None if axes is None else _parsed_axes(axes), chains, counts, log_weights)

    @property
    def overrules_weights(self) -> bool:
        """Whether any importance weights that the source declares are to be passed over."""
        return self.log_weights is not None or self.counts not in (None, NO_COLUMN)

    def unmet_by(self, columns: Collection[str]) -> "Choices":
        """Drop the choices that name one of these columns, which already have their roles."""
        return self._replace(
            counts=None if self.counts in columns else self.counts,
            log_weights=None if self.log_weights in columns else self.log_weights,
        )

    def with_axes(self, chain_axis: int, draw_axis: int) -> "Choices":
        """Take in a function's arguments of these names, unless they are the defaults."""
        if type(chain_axis) is type(draw_axis) is int and (chain_axis, draw_axis) == USUAL_AXES:
            return self
        if self.axes:
            raise InputError("axes is given with chain_axis or draw_axis; leave out one of them")
        return self._replace(axes=Axes(chain_axis, draw_axis))


NO_CHOICES = Choices()


def _parsed_axes(text: str) -> Axes:
    words = [word.strip().lower().removesuffix("s") for word in str(text).split(",")]
    is_known = set(words) <= {"chain", "draw", "variable"}
    if not is_known or words.count("draw") != 1 or words.count("chain") > 1:
        raise InputError(
            f"axes is {text!r:.60}; give chain, draw and variable in the array's order, "
            "such as draw,variable or draw,chain,variable"
        )
    return Axes(words.index("chain") if "chain" in words else None, words.index("draw"))
