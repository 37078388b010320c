"""One Stan program that becomes any mutant of a base, according to its data.

Compiling costs far more than sampling. So each line that edits can change becomes a choice among
its forms, with its constants read as data. Each form of a parameter's declaration becomes an
array of length one or zero. The unconstrained parameters and the density stay exactly those of the
mutant's own text, which `python -m bench.predict.verify` checks.
"""

from functools import cache
from itertools import count

from bench.predict.bases import (
    DATA,
    PARAMETERS,
    TRANSFORMED,
    Base,
    Place,
    declaration,
    render,
    unconstrained,
)
from bench.predict.edits import CONSTANT, TILDE, edits
from bench.predict.mutants import Mutant
from bench.predict.simulate import Data

_MOST_CONSTANTS = 3


def _tag(place: Place) -> str:
    return f"{place.block}_{place.line}"


def _lift(place: Place, text: str) -> tuple[str, list[float]]:
    """Replace a distribution's constants with data. Return the form and the constants."""
    if not TILDE.fullmatch(text):
        return text, []
    index = count(1)
    form = CONSTANT.sub(lambda _: f"constants_{_tag(place)}[{next(index)}]", text)
    return form, [float(constant) for constant in CONSTANT.findall(text)]


@cache
def _forms(base: Base) -> dict[Place, list[str]]:
    forms: dict[Place, list[str]] = {}
    for edit in edits(base).values():
        for place, text in edit.lines.items():
            known = forms.setdefault(place, [_lift(place, base.lines.get(place, ""))[0]])
            if (form := _lift(place, text)[0]) not in known:
                known.append(form)
    return dict(sorted(forms.items()))


def program(base: Base) -> str:
    lines = dict(base.lines)
    switches, copies, hoisted = [], [], {}
    for place, forms in _forms(base).items():
        tag = _tag(place)
        switches.append(f"int form_{tag}; array[{_MOST_CONSTANTS}] real constants_{tag};")
        parts = []
        for index, form in enumerate(forms):
            chosen, match = f"form_{tag} == {index}", declaration(form)
            if not match:
                parts += [f"if ({chosen}) {form}"] if form else []
                continue
            kind, name, value = match["type"], match["name"], match["value"]
            if place.block == PARAMETERS:
                parts.append(f"array[{chosen}] {kind} slot_{tag}_{index};")
                copies.append(f"if ({chosen}) {name} = slot_{tag}_{index}[1];")
            else:
                parts.append(f"if ({chosen}) {name} = {value};")
            if place.block <= TRANSFORMED:
                hoisted[name] = f"{unconstrained(kind)} {name};"
            elif index == 0:
                parts.insert(0, f"{kind} {name};")
        lines[place] = "\n  ".join(parts)
    lines[Place(DATA, 1000)] = "\n  ".join(switches)
    lines[Place(TRANSFORMED, -1)] = "\n  ".join([*hoisted.values(), *copies])
    return render(lines)[0]


def settings(mutant: Mutant) -> Data:
    """The data that makes `program(mutant.base)` act as `mutant`."""
    data, lines = mutant.data(), mutant.lines
    for place, forms in _forms(mutant.base).items():
        form, constants = _lift(place, lines.get(place, ""))
        data[f"form_{_tag(place)}"] = forms.index(form)
        data[f"constants_{_tag(place)}"] = constants + [0.0] * (_MOST_CONSTANTS - len(constants))
    return data


def outputs(mutant: Mutant) -> set[str]:
    """The variables that the mutant's own text would write."""
    blocks = (PARAMETERS, TRANSFORMED)
    texts = (text for place, text in mutant.lines.items() if place.block in blocks)
    return {match["name"] for match in map(declaration, texts) if match}
