"""From a Stan program and its data to a `Prediction`."""

import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from textwrap import fill

import numpy as np
from numpy.typing import ArrayLike

from mixwell._base.arguments import positive
from mixwell._base.errors import InputError
from mixwell._base.progress import progress_bar
from mixwell._base.strict_json import dumps
from mixwell._base.text import printable, shorten
from mixwell.predict._budget import DEFAULT_SECONDS, OverBudgetError, foresee, limited_to
from mixwell.predict._causes import Cause, Explanation, undefined
from mixwell.predict._data import read_data, read_text
from mixwell.predict._density import Density, read_density
from mixwell.predict._model import MOST_RISK, Model, Scores, shipped
from mixwell.predict._probes import LEAST_MOVES, PROBES, NoStartError, survey
from mixwell.predict._symptoms import symptoms
from mixwell.predict._syntax import parse
from mixwell.predict._tape import NotUnderstoodError

MAX_PROGRAM_LENGTH = 200_000
_LINES_BLAMED = 3
_NOTICEABLE = 0.1
_SIZE_MARGIN = 3  # times the most parameters in training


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
        From 0 to 1.
    reason, cure : str or None
        What is wrong and what to change. None if the line adds under 0.1.
    cause : str or None
        The finding that `mixwell check` is expected to give: `ridge`, `runaway`, `funnel`,
        `label_switching`, `separate_modes`, `divergences` or `low_ess`; or `incomplete` if the
        sampler will not start.
    """

    line: int
    source: str
    contribution: float
    reason: str | None
    cure: str | None = None
    cause: str | None = None


@dataclass(frozen=True)
class Prediction:
    """A guess at whether default NUTS will converge. It says nothing about any draws.

    Attributes
    ----------
    program : str
        The program's path.
    probability_converged : float
        That CmdStan's four chains of 1,000 draws pass `mixwell check`. If the program was not
        `understood`, this is only the share of training cases that pass.
    blame : tuple of Blame
        The three lines that add most to the risk, the worst first. Empty if not `understood`.
    contributions : dict of str to float
        The parts of the probability of failing: the `base` risk of a program in which nothing is
        found, and what all `lines` add.
    unlike_corpus : tuple of str
        Why the guess deserves less trust than `scores` suggest, such as a line that was not
        understood. Usually empty.
    scores : Scores
        The model's accuracy on programs that it had not seen.
    understood : bool
        Whether the program's log density could be evaluated, and probed within the budget.
    """

    program: str
    probability_converged: float
    blame: tuple[Blame, ...]
    contributions: dict[str, float]
    unlike_corpus: tuple[str, ...]
    scores: Scores
    understood: bool = True

    def to_json(self) -> str:
        """Return the prediction as strict JSON, with a schema number."""
        return dumps({"schema": 1, **asdict(self)})

    def __str__(self) -> str:
        chance = f"{self.probability_converged:.0%} probability of converging"
        out = [f"{printable(self.program)}: {chance if self.understood else 'no prediction'}"]
        out += [f"  {printable(doubt)}" for doubt in self.unlike_corpus]
        if blamed := [blame for blame in self.blame if blame.reason]:
            out += ["", "Lines to blame, with the points that each adds to the risk of failing:"]
        for blame in blamed:
            source = shorten(blame.source.replace("\t", " "), 80)
            out.append(f"  line {blame.line:<4}{100 * blame.contribution:+4.0f}  {source}")
            for text in (f"Cause: {blame.reason}.", f"Cure: {blame.cure}."):
                out.append(fill(text, 100, initial_indent=" " * 17, subsequent_indent=" " * 19))
        out.append("")
        if self.understood:
            accuracy = f"{self.scores.balanced_accuracy:.0%} balanced accuracy"
            out.append(f"This is a guess, with {accuracy} on programs that it had not seen.")
        return "\n".join(
            [*out, "Only the draws can show convergence: run `mixwell check` on them."]
        )


def predict(
    program: str | os.PathLike[str],
    *,
    data: str | os.PathLike[str] | Mapping[str, ArrayLike | Mapping[str, ArrayLike]] | None = None,
    budget: float = DEFAULT_SECONDS,
) -> Prediction:
    """Guess whether a Stan program will converge, and name the line, the cause and the cure.

    It evaluates the program's log density and probes it for ridges, funnels, separate modes and
    unbounded parameters. Nothing is compiled, and Stan need not be installed. A small model takes
    about a second.

    Parameters
    ----------
    program : path
        A Stan program of at most 200,000 characters.
    data : path or mapping, optional
        A JSON file in CmdStan's format, or numbers and arrays by name. Needed if the program
        declares data.
    budget : float
        About how many seconds it may work. Past that there is no prediction. Operations are
        counted, and no clock is read, so a faster machine gives the same answer sooner.

    Returns
    -------
    Prediction
        Check `understood` before you use its probability.

    Raises
    ------
    ReadError
        If a file cannot be read, the program has a syntax error or an `#include`, the data do not
        match their declarations, or an index is out of range.

    References
    ----------
    The aim is that of Dutta, Huang and Misailovic (2022), SixthSense: debugging convergence
    problems in probabilistic programs via program representation learning, FASE. The method is
    mixwell's own.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from mixwell.predict import predict
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "sum.stan")
    ...     _ = path.write_text(
    ...         "data { vector[3] y; } parameters { real a, b; } model { y ~ normal(a + b, 1); }"
    ...     )
    ...     guess = predict(path, data={"y": [0.1, 1.2, 0.7]})
    >>> guess.probability_converged < 0.1, guess.blame[0].cause
    (True, 'ridge')
    """
    if not isinstance(program, str | os.PathLike) or "\n" in os.fspath(program):
        given = shorten(repr(program), 40)
        raise InputError(f"program is {given}; save the program and pass the path of its file")
    path, seconds = os.fspath(program), positive(budget, "budget")
    text = read_text(path, MAX_PROGRAM_LENGTH)
    model, scores = shipped()
    tree, named_data = parse(text, path), _named_data(data)

    def no_prediction(reason: str) -> Prediction:
        parts = {"base": model.failure_rate, "lines": 0.0}
        return Prediction(path, 1 - model.failure_rate, (), parts, (reason,), scores, False)

    try:
        with progress_bar("Probing") as show, limited_to(seconds, show), np.errstate(all="ignore"):
            density = read_density(tree, path, *named_data)
            risks = _risks(density, model)
    except NotUnderstoodError as error:
        return no_prediction(f"line {error.line} was not understood: {error.cause}")
    except OverBudgetError:
        return no_prediction(
            f"the work is over the budget of about {seconds:g} seconds; raise it with --budget "
            "(in Python, budget=)"
        )
    parts = {"base": model.base_risk, "lines": sum(risks.values())}
    doubts = []
    if (size := density.tape.inputs) > _SIZE_MARGIN * model.most_parameters:
        most = model.most_parameters
        doubts.append(
            f"give that little weight: it has {size:,} parameters, and training had {most}"
        )
    blame = _blame(risks, density, text.split("\n"))
    return Prediction(path, 1 - sum(parts.values()), blame, parts, tuple(doubts), scores)


def _named_data(data: object) -> tuple[Mapping[str, object], str | None]:
    if data is None:
        return {}, None
    if isinstance(data, Mapping):
        return data, "data"
    if isinstance(data, str | os.PathLike):
        return read_data(os.fspath(data)), os.fspath(data)
    raise InputError(f"data is a {type(data).__name__}; pass the path of a JSON file, or a dict")


def _risks(density: Density, model: Model) -> dict[Cause, float]:
    foresee(LEAST_MOVES * density.cost(PROBES))
    try:
        found = survey(density, density.tape.inputs)
    except NoStartError as error:
        return {undefined("incomplete", density, error.points): MOST_RISK - model.base_risk}
    explanation = Explanation(density, found)
    risks: dict[Cause, float] = defaultdict(float)
    for symptom, risk in model.added_risk(symptoms(found)).items():
        if risk:
            risks[explanation.cause_of(symptom)] += risk
    return risks


def _blame(risks: Mapping[Cause, float], density: Density, source: list[str]) -> tuple[Blame, ...]:
    found = []
    for line in sorted({*density.line_outputs, *(cause.line for cause in risks)}):
        own = {cause: risk for cause, risk in risks.items() if cause.line == line}
        place = line, source[line - 1].strip(), sum(own.values(), 0.0)
        if place[2] < _NOTICEABLE:
            found.append(Blame(*place, None))
        else:
            cause = max(own, key=own.__getitem__)
            found.append(Blame(*place, cause.reason, cause.cure, cause.code))
    return tuple(sorted(found, key=lambda blame: -blame.contribution)[:_LINES_BLAMED])
