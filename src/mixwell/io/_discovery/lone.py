"""Chains that their names left alone: joining those that say they belong, and doubting the rest.

One chain passes easily, so a file may not stand for a fit while another could be its sibling.
"""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from mixwell._base.errors import ReadError
from mixwell.io._discovery.entries import Group, split_by
from mixwell.io._discovery.names import shape_of
from mixwell.io._header.stan import Run
from mixwell.io._streams import open_stream

# CmdStanPy and CmdStanR write data that they are given in memory to a file with a random name.
_TEMPORARY = re.compile(r"(?:^|/)(?:R?tmp\w+/)(?:\w{8}|standata-\w+)\.json$|(?:^|/)tmp\w+\.json$")
_DATA_BYTES = 1 << 20
_USUAL_CHAINS = 4


def is_temporary(data: str) -> bool:
    """Tell whether a data path is one that differs between runs on the same data."""
    return bool(_TEMPORARY.search(data.replace("\\", "/")))


def settled(groups: Sequence[Group]) -> list[Group]:
    """Join the groups that belong together, and give each lone chain any neighbour."""
    if len(groups) < 2 or not any(group.is_alone or _is_few(group) for group in groups):
        return list(groups)
    data = {group.files[0]: _data_of(group) for group in groups}
    joined = sorted(_joined(groups, data), key=lambda group: group.place)
    marks: dict[Hashable, dict[Hashable, str]] = defaultdict(dict)
    for group in joined:
        for tie, mark in _ties(group, data[group.files[0]]):
            if len(marks[tie]) < 2:
                marks[tie].setdefault(mark, group.files[0])

    def neighbour(group: Group) -> str:
        ties = _ties(group, data[group.files[0]])
        others = (file for tie, own in ties for mark, file in marks[tie].items() if mark != own)
        return group.neighbour or next(others, "")

    return [g._replace(neighbour=neighbour(g)) if g.is_alone else g for g in joined]


def is_open(group: Group) -> bool:
    """Tell whether a file elsewhere could still change this group."""
    if not group.is_alone:
        return _is_few(group)
    return not group.neighbour and (bool(_run_of(group)) or "\0" in shape_of(group.files[0]))


def _is_few(group: Group) -> bool:
    return group.traits is not None and 0 < len(group.traits.ids) < _USUAL_CHAINS


def _run_of(group: Group) -> Run | None:
    return group.traits.run if group.traits else None


def _data_of(group: Group) -> str | bytes | None:
    """Identify a Stan run's data: by content if it lies beside the run, by path, or not at all."""
    if not (run := _run_of(group)) or not run.data or is_temporary(run.data):
        return None
    if not os.path.isabs(run.data):  # noqa: PTH117
        path = os.path.join(os.path.dirname(group.files[0]), run.data)  # noqa: PTH118, PTH120
        with suppress(ReadError, OSError, ValueError):
            status = os.stat(path)  # noqa: PTH116
            return _digest(path, status.st_size, status.st_ctime_ns)
    return run.data


@lru_cache(maxsize=1)
def _digest(path: str, size: int, _changed: int) -> bytes:
    with open_stream(path) as stream:
        return hashlib.sha256(b"%d %b" % (size, stream.read(min(size, _DATA_BYTES)))).digest()


def _joined(groups: Sequence[Group], data: dict[str, str | bytes | None]) -> Iterator[Group]:
    def posterior(group: Group) -> Hashable:
        if not (traits := group.traits) or not traits.run:
            return None
        return traits.run.model, traits.columns, data[group.files[0]]

    for alike in split_by(groups, posterior):
        if not posterior(alike[0]):
            yield from alike
        elif data[alike[0].files[0]] is not None and _count_on(alike):
            yield _as_one(alike)
        else:
            for part in split_by(alike, lambda group: (run := _run_of(group)) and run.seed):
                are_alone = all(group.is_alone for group in part)
                is_one_fit = are_alone and (_count_on(part) or _one_process(part))
                yield from [_as_one(part)] if is_one_fit else part


def _count_on(groups: Sequence[Group]) -> bool:
    """Stan numbers the chains of one fit with different ids."""
    ids = [group.traits.ids for group in groups if group.traits]
    return len(ids) > 1 and all(ids) and sum(map(len, ids)) == len(frozenset().union(*ids))


def _one_process(groups: Sequence[Group]) -> bool:
    runs = set(map(_run_of, groups))
    return len(runs) == 1 and (run := runs.pop()) is not None and 1 < len(groups) <= run.num_chains


def _as_one(groups: Sequence[Group]) -> Group:
    files = tuple(file for group in groups for file in group.files)
    ids = frozenset[int]().union(*(group.traits.ids for group in groups if group.traits))
    first, doubt = groups[0], next(filter(None, (group.doubt for group in groups)), "")
    traits = first.traits and first.traits._replace(ids=ids)
    return Group(files, first.stem, doubt, traits, place=first.place)


def _ties(group: Group, data: str | bytes | None) -> Iterator[tuple[Hashable, Hashable]]:
    """Yield pairs. Two groups may be one fit if they agree in the first and not in the second."""
    if not (traits := group.traits):
        return
    first = group.files[0]
    if not (run := traits.run):
        yield (traits.format, traits.columns, shape_of(first)), first
        return
    yield (run.model, traits.columns, data), first
    if isinstance(data, str):
        # Each node of a cluster may have had its own copy of the data.
        yield (run.model, traits.columns, "copies", data.rpartition("/")[2]), run.id
