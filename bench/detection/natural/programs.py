"""The prediction corpus's programs as users would write them, and their non-centred forms."""

import re
import zlib
from functools import cache
from itertools import pairwise
from pathlib import Path

from bench.predict.corpus import PROGRAMS

FOLDERS = ("textbook", "applied", "fresh")
_NON_CENTRED = Path(__file__).with_name("non_centred")
_PARAMETERS = re.compile(r"(?<!transformed )parameters\s*\{([^}]*)\}")


def is_held_out(name: str) -> bool:
    return zlib.crc32(name.encode()) % 2 == 1


def non_centred(name: str) -> str | None:
    """The name of a program's non-centred form, if it has one."""
    return f"{name}_non_centred" if (_NON_CENTRED / f"{name}.stan").exists() else None


@cache
def texts(held_out: bool) -> dict[str, str]:
    """Half of the programs, by name."""
    found = {}
    for path in (path for folder in FOLDERS for path in sorted(PROGRAMS.glob(f"{folder}/*.stan"))):
        if is_held_out(path.stem) != held_out:
            continue
        text = re.sub(r"//.*", "", path.read_text(encoding="utf-8"))
        found[path.stem] = with_generated_quantities(text)
        if other := non_centred(path.stem):
            data = text[: _PARAMETERS.search(text).start()]
            rest = (_NON_CENTRED / path.name).read_text(encoding="utf-8")
            found[other] = with_generated_quantities(data + rest)
    return found


def with_generated_quantities(text: str) -> str:
    """Add the kinds that users save: predictions, shares of variance, comparisons and noise."""
    declarations = _PARAMETERS.search(text)[1].split(";")[:-1]
    firsts = [_first_element(declaration) for declaration in declarations]
    positive = [x for x, line in zip(firsts, declarations, strict=True) if "<lower=0>" in line]
    lines = [f"real sum_{k} = {a} + 0.1 * {b};" for k, (a, b) in enumerate(pairwise(firsts))]
    lines += [f"real log_{k} = log({x});" for k, x in enumerate(positive)]
    lines += [
        f"real share_{k} = square({a}) / (square({a}) + square({b}));"
        for k, (a, b) in enumerate(pairwise(positive))
    ]
    lines += [
        f"int is_greater = {firsts[0]} > {firsts[-1]};",
        f"array[3] real y_rep = normal_rng(rep_vector({firsts[0]}, 3), 1);",
        f"real log_lik = -0.5 * square({firsts[0]} - 1);",
    ]
    return text + "generated quantities {\n" + "\n".join(lines) + "\n}\n"


def is_added(name: str) -> bool:
    """Tell those quantities by name. They differ between the forms of a program."""
    return re.fullmatch(r"(sum|log|share)_\d+|is_greater|y_rep\[\d\]|log_lik", name) is not None


def _first_element(declaration: str) -> str:
    plain = re.sub(r"<.*>", "", declaration)
    sizes = sum(group.count(",") + 1 for group in re.findall(r"\[(.*?)\]", plain))
    sizes += "cholesky_factor" in plain
    return plain.split()[-1] + (f"[{', '.join('1' * sizes)}]" if sizes else "")
