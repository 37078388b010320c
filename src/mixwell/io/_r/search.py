"""Finding the one fit among the objects of an R file."""

from collections import deque
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from typing import NamedTuple

from mixwell._base.errors import InputError, ReadError
from mixwell._base.text import shorten, some_of
from mixwell.io._columns import has_chain_name
from mixwell.io._r.chains import from_array
from mixwell.io._r.classes import SAVE_THE_FIT, Fit, Reader, list_of_chains, mcmc, reader_of, table
from mixwell.io._r.limits import MAX_CHAINS, MAX_SEARCHED
from mixwell.io._r.objects import RObject, Type
from mixwell.io._streams import NotDrawsError

_MAX_LEVELS = 3
_ONE_CHAIN = frozenset({"mcmc", "MCMCglmm"})


class Found(NamedTuple):
    name: str
    """An R expression for it, or "" if it is all that an .rds file holds."""
    object: RObject
    read: Reader
    is_declared: bool = True
    """Its class or form says that it is draws. A plain table may be anything."""
    unknown_class: str = ""
    """The class of an object that it is part of, and whose other parts may be draws too."""


def only_fit(path: str, objects: Mapping[str, RObject]) -> Found:
    """Pick the object that declares itself to be draws, or else a plain table that is alone."""
    fits = list(_declared_fits(objects))
    fits = [fit for fit in fits if not fit.unknown_class] or fits
    if fits and fits[0].unknown_class:
        raise ReadError(
            path,
            f"mixwell does not know the R class {shorten(fits[0].unknown_class, 40)}; "
            f"save the draws in it with saveRDS ({some_of([fit.name for fit in fits])})",
        )
    plain = [] if fits else [_plain(name, each) for name, each in objects.items()]
    # Beside other objects a table is more likely the data, unless it numbers chains.
    fits += [each for each in plain if each and (each.is_declared or len(objects) == 1)]
    if len(fits) > 1:
        names = some_of([fit.name for fit in fits])
        raise ReadError(path, f"it holds {len(fits):,} fits ({names}); save one with saveRDS")
    if fits:
        return fits[0]
    if any(map(_is_shuffled, objects.values())):
        raise ReadError(
            path,
            "its draws are shuffled, as rstan::extract and JAGS's sims.list leave them, "
            f"so they would pass however the chains mixed; {SAVE_THE_FIT}",
        )
    if len(objects) == 1 and all(map(_has_named_rows, objects.values())):
        raise NotDrawsError(
            path, f"its rows have names, as in a table of summaries; {SAVE_THE_FIT}"
        )
    classes = list(dict.fromkeys(name for each in objects.values() for name in each.classes[:1]))
    held = f", only objects of class {some_of(classes)}" if classes else ""
    raise NotDrawsError(path, f"it holds no fit or draws that mixwell knows{held}")


def _declared_fits(objects: Mapping[str, RObject]) -> Iterator[Found]:
    """Search level by level, since users save a fit in a list with its data and settings."""
    queue = deque((name, each, 0, "") for name, each in objects.items())
    room, has_found, seen = MAX_SEARCHED, False, set()
    while queue:
        name, candidate, level, unknown_class = queue.popleft()
        # An environment, such as CmdStanR's fit, is stored once however many names it has.
        if candidate.position in seen:
            continue
        seen.add(candidate.position)
        if read := reader_of(candidate) or _reader_of_chains(candidate):
            has_found = True
            yield Found(name, candidate, read, unknown_class=unknown_class)
        elif level < _MAX_LEVELS and "data.frame" not in candidate.classes:
            outer = unknown_class or next(
                (each for each in candidate.classes if each != "list"), ""
            )
            for suffix, part in islice(_parts(candidate), max(room, 0)):
                queue.append((f"{name or 'x'}{suffix}", part, level + 1, outer))
                room -= 1
    if room <= 0 and not has_found:
        raise InputError(f"no fit is among its first {MAX_SEARCHED:,} objects; {SAVE_THE_FIT}")


def _parts(whole: RObject) -> Iterator[tuple[str, RObject]]:
    if whole.type == Type.S4:
        yield from ((f"@{name}", slot) for name, slot in whole.fields.items())
    names = whole.names if whole.is_list else []
    for place, item in enumerate(whole.items()):
        yield f"${names[place]}" if any(names[place : place + 1]) else f"[[{place + 1}]]", item


def _reader_of_chains(chains: RObject) -> Reader | None:
    """Recognise a list of single runs. Names would rather mean different models or parameters."""
    if chains.classes or not chains.is_list or any(chains.names):
        return None
    read = reader_of(first := chains.item(0)) if _ONE_CHAIN & set(chains.item(0).classes) else None
    if read and all(each.classes == first.classes for each in islice(chains.items(), MAX_CHAINS)):
        return partial(list_of_chains, read_chain=read)
    return None


def _plain(name: str, candidate: RObject) -> Found | None:
    """Recognise an object without a class of draws, but whose variables have names."""
    if "data.frame" in candidate.classes:
        return Found(name, candidate, table, is_declared=has_chain_name(candidate.names))
    read: Reader | None = None
    if _is_matrix(candidate):
        read = table
    elif _is_matrix(candidate.item(0)) and all(map(_is_matrix, candidate.items())):
        read = partial(list_of_chains, read_chain=mcmc)
    elif len(shape := candidate.shape) == 3 and shape[0] > shape[1] and candidate.labels(2):
        read = _array
    return Found(name, candidate, read, is_declared=False) if read else None


def _is_matrix(candidate: RObject) -> bool:
    """Tell whether a matrix has names for its columns, and at most numbers for its rows."""
    if not candidate.is_numbers or len(candidate.shape) != 2 or not candidate.labels(1):
        return False
    return not _has_named_rows(candidate)


def _has_named_rows(matrix: RObject) -> bool:
    return len(matrix.shape) == 2 and not all(map(str.isdecimal, matrix.labels(0)))


def _array(array: RObject) -> Fit:
    return Fit(from_array(array))


def _is_shuffled(candidate: RObject) -> bool:
    """rstan::extract names the first axis alone. JAGS's wrappers always record the deviance."""
    for array in (candidate, candidate.item(0)):
        axes = array.attribute("dimnames").names
        if axes[:1] == ["iterations"] and not any(axes[1:]):
            return True
    return not candidate.classes and candidate["deviance"].length > 1
