"""Chains in GetDist's layout, as Cobaya, CosmoMC and MontePython write them.

A row holds a weight, minus the log posterior, and the parameters. The weight of an MCMC draw is
the number of steps for which the chain stayed there.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from mixwell import _core
from mixwell._base.errors import ReadError
from mixwell._base.text import counted, shorten
from mixwell.io import _limits
from mixwell.io._columns import unnamed
from mixwell.io._formats import PACKED_SUFFIX
from mixwell.io._not_draws import NESTED
from mixwell.io._streams import NotDrawsError, open_stream

NAMES_SUFFIX = ".paramnames"
_LEADING_COLUMNS = ("weight", "minuslogpost")
_CHAIN_NAME = re.compile(r"(.*?)([._]\d+)?\.txt", re.DOTALL)
_MONTEPYTHON_NAME = re.compile(r"\d{4}-\d\d-\d\d_\d+__\d+\.txt")
_OPTIMUM_SUFFIXES = (".minimum.txt", ".bestfit.txt")
# MontePython's comment in a chain, each time that it changes the proposal.
ADAPTATION_MARK = b"accepted steps: update proposal"

# GetDist's properties and Cobaya's settings. Both are written by programs, in one layout.
_SETTINGS_SUFFIXES = (".properties.ini", ".updated.yaml")
_COBAYAS_SAMPLER = re.compile(r"^sampler: *+\n((?: [^\n]*+\n)*+)", re.MULTILINE)
_TEMPERATURE = re.compile(r"^ *+temperature *+[:=] *+(\S++)", re.MULTILINE)
_IS_NESTED = re.compile(r"^ *+(?:sampler(?:_type)? *+[:=] *+nested|polychord:)", re.MULTILINE)
# data.parameters['name'] = [start, least, most, step, scale, 'kind']
_SCALE = re.compile(
    r"""^ *+data\.parameters\[['"]([^'"\n]++)['"]\][ \t]*+= *+[\[(](?:[^,\n]*+,){4}([^,\n]++),""",
    re.MULTILINE,
)


def is_chain(path: str, columns: Sequence[str]) -> bool:
    if tuple(columns[:2]) != _LEADING_COLUMNS:
        return False
    if path.endswith(_OPTIMUM_SUFFIXES):
        raise NotDrawsError(path, "it is the optimum that Cobaya's minimizer found, not a chain")
    if _IS_NESTED.search(_settings(path)):
        raise NotDrawsError(path, NESTED)
    return True


def is_montepython(path: str) -> bool:
    return bool(_MONTEPYTHON_NAME.fullmatch(PACKED_SUFFIX.sub("", Path(path).name)))


def files_beside(path: str) -> tuple[str, ...]:
    """List the files that say what a chain's rows mean."""
    found = (_beside(path, suffix) for suffix in (NAMES_SUFFIX, *_SETTINGS_SUFFIXES))
    return tuple(filter(None, (*found, _montepythons_settings(path))))


def temperature(path: str) -> float | None:
    """Give the temperature that a chain ran at, if its settings state one."""
    if not (match := _TEMPERATURE.search(_settings(path))):
        return None
    value = _core.parse_number(match[1].encode())
    if value is None or not 0 < value < float("inf"):
        raise ReadError(path, f"its settings give the temperature as '{shorten(match[1], 30)}'")
    return value


def scales(path: str) -> dict[str, float] | None:
    """Give what MontePython divides each parameter by before it writes it."""
    if not (settings := _montepythons_settings(path)):
        return None
    found = {}
    for name, text in _SCALE.findall(_text_of(settings)):
        if not (scale := _core.parse_number(text.strip().encode())):
            cause = f"the scale of {shorten(name, 40)} is '{shorten(text.strip(), 30)}'"
            raise ReadError(settings, f"{cause}; write it as a plain number")
        # These characters are left out of .paramnames.
        found[re.sub("[$*&]", "", name)] = scale
    return found


def _montepythons_settings(path: str) -> str | None:
    settings = Path(path).with_name("log.param")
    return str(settings) if is_montepython(path) and settings.exists() else None


def _settings(path: str) -> str:
    """Return the lines of settings that describe a chain's sampler."""
    properties, cobayas = (_beside(path, suffix) for suffix in _SETTINGS_SUFFIXES)
    if properties or not cobayas:
        return _text_of(properties) if properties else ""
    text = _text_of(cobayas)
    sampler = match[1] if (match := _COBAYAS_SAMPLER.search(text)) else ""
    # Cobaya's post-processing cools a chain, and leaves its first temperature in the settings.
    return _TEMPERATURE.sub("", sampler) if "\npost:" in f"\n{text}" else sampler


def _text_of(path: str) -> str:
    with open_stream(path) as stream:
        content = stream.read(_limits.MAX_PREAMBLE_BYTES)
    return content.decode("utf-8-sig", "backslashreplace").replace("\r\n", "\n")


def _beside(path: str, suffix: str) -> str | None:
    """Find a file such as `root.paramnames` beside `root_1.txt`, `root.1.txt` or `root.txt`."""
    if not (name := _CHAIN_NAME.fullmatch(PACKED_SUFFIX.sub("", path))):
        return None
    candidates = (root + suffix for root in (name[1] + (name[2] or ""), name[1]))
    return next(filter(os.path.lexists, candidates), None)


def columns_of(path: str, width: int) -> list[str] | None:
    """Name the columns of a file without a header, if its name or neighbour shows the layout."""
    if not (names_path := _beside(path, NAMES_SUFFIX)):
        is_known = is_montepython(path)
        return [*_LEADING_COLUMNS, *unnamed(width)[2:]] if is_known and width > 2 else None
    text = _text_of(names_path)
    # A star marks a derived parameter, and its LaTeX label follows the name.
    names = [line.split()[0].rstrip("*") for line in text.splitlines() if line.strip()]
    if len(names) + len(_LEADING_COLUMNS) != width:
        raise ReadError(
            path,
            f"its rows have {counted(width, 'value')}, but {names_path} calls for a weight, "
            f"a log posterior and {counted(len(names), 'parameter')}",
        )
    return [*_LEADING_COLUMNS, *names]
