"""From a Stan program and its data to a `Prediction`."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from mixwell._base.errors import InputError
from mixwell._base.strict_json import dumps
from mixwell._base.text import printable, shorten
from mixwell.predict._blame import apportion
from mixwell.predict._data import read_data, read_text
from mixwell.predict._features import extract
from mixwell.predict._model import Scores, shipped
from mixwell.predict._outline import Source
from mixwell.predict._syntax import parse

MAX_PROGRAM_LENGTH = 200_000
_LINES_BLAMED = 3
_NOTICEABLE = 0.005


@dataclass(frozen=True)
class Blame:
    """A line of the program, and what it adds to the probability of failing.

    Attributes
    ----------
    line : int
        Where the statement or declaration starts, counting from 1.
    source : str
        The text of that line.
    contribution : float
        Negative if the line makes failure less likely.
    reason : str or None
        The measure of the line that adds most, among those that are unusually high.
    """

    line: int
    source: str
    contribution: float
    reason: str | None


@dataclass(frozen=True)
class Prediction:
    """A learned guess at whether default NUTS will converge. It says nothing about any draws.

    Attributes
    ----------
    program : str
        The program's path.
    probability_converged : float
        That four chains of 1,000 draws give no divergence, R-hat up to 1.05 and ESS from 400.
    blame : tuple of Blame
        The three lines that add most to the risk, the worst first.
    contributions : dict of str to float
        The parts of the probability of failing: the corpus's `base` rate, all `lines`, the `sizes`,
        and the features that are `absent` from the program.
    unlike_corpus : tuple of str
        Why the guess deserves less trust than `scores` suggest. Empty for a familiar program.
    scores : Scores
        The model's accuracy on programs held out from its training.
    """

    program: str
    probability_converged: float
    blame: tuple[Blame, ...]
    contributions: dict[str, float]
    unlike_corpus: tuple[str, ...]
    scores: Scores

    def to_json(self) -> str:
        """Return the prediction as strict JSON, with a schema number."""
        return dumps({"schema": 1, **asdict(self)})

    def __str__(self) -> str:
        # A forest's unanimous vote is not certainty.
        shown = min(max(self.probability_converged, 0.01), 0.99)
        usual = f"{1 - self.contributions['base']:.0%} of training programs do"
        out = [f"{printable(self.program)}: {shown:.0%} probability of converging ({usual})", ""]
        if self.unlike_corpus:
            out.append("This program is unlike the training corpus, so give that little weight:")
            out += [*(f"  - {printable(cause)}" for cause in self.unlike_corpus), ""]
        out.append("Lines most to blame, with the points that each adds to the risk of failing:")
        for blame in self.blame:
            source = shorten(blame.source.replace("\t", " "), 80)
            out.append(f"  line {blame.line:<4}{100 * blame.contribution:+5.1f}  {source}")
            if blame.reason:
                out.append(f"{'':18}{blame.reason}")
        return "\n".join([*out, "", *self._advice()])

    def _advice(self) -> list[str]:
        scores = self.scores
        out = [
            f"This is a guess, with {scores.balanced_accuracy:.0%} balanced accuracy on held-out "
            f"programs ({scores.sizes_only_balanced_accuracy:.0%} from sizes alone)."
        ]
        if not scores.beats_sizes_only:
            out.append("It has not been shown to beat a model that sees only the sizes.")
        return [*out, "Only the draws can show convergence: run `mixwell check` on them."]


def predict(
    program: str | os.PathLike[str],
    *,
    data: str | os.PathLike[str] | Mapping[str, Any] | None = None,
) -> Prediction:
    """Guess from a Stan program's text whether it will converge, and which lines are to blame.

    Nothing is compiled or sampled, and Stan need not be installed.

    Parameters
    ----------
    program : path
        A Stan program of at most 200,000 characters.
    data : path or mapping, optional
        A JSON file in CmdStan's format, or numbers and arrays by name. Needed if the program
        declares data.

    Returns
    -------
    Prediction

    Raises
    ------
    ReadError
        If a file cannot be read, the program has a syntax error or an `#include`, or the data do
        not match their declarations.

    References
    ----------
    The idea is from Dutta, Huang and Misailovic (2022), SixthSense: debugging convergence problems
    in probabilistic programs via program representation learning, FASE. The features, corpus and
    model are mixwell's own.
    """
    if not isinstance(program, str | os.PathLike) or "\n" in os.fspath(program):
        given = shorten(repr(program), 40)
        raise InputError(f"program is {given}; save the program and pass the path of its file")
    path = os.fspath(program)
    text = read_text(path, MAX_PROGRAM_LENGTH)
    features = extract(_source(text, path, data))
    model, scores = shipped()
    risk, credit = model.risk(features)
    shares = apportion(features, credit, model.notable(features))
    source_lines = text.split("\n")
    blame = tuple(
        Blame(
            line,
            source_lines[line - 1].strip(),
            amount,
            shares.reasons.get(line) if amount >= _NOTICEABLE else None,
        )
        for line, amount in list(shares.lines.items())[:_LINES_BLAMED]
    )
    contributions = {
        "base": model.forest.base_risk,
        "lines": sum(shares.lines.values()),
        "sizes": shares.sizes,
        "absent": shares.absent,
    }
    differences = tuple(model.differences(features))
    return Prediction(path, 1 - risk, blame, contributions, differences, scores)


def _source(text: str, path: str, data: object) -> Source:
    tree = parse(text, path)
    if data is None:
        return Source(tree, {}, path, None)
    if isinstance(data, Mapping):
        return Source(tree, data, path)
    if isinstance(data, str | os.PathLike):
        return Source(tree, read_data(os.fspath(data)), path, os.fspath(data))
    raise InputError(f"data is a {type(data).__name__}; pass the path of a JSON file, or a dict")
