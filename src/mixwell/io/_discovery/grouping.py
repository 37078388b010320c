"""Grouping files into fits: by Stan's header, and then by the chain's number in their names.

What those leave open is a doubt, for the user to settle with a pattern.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from mixwell._base.text import some_of
from mixwell.io._discovery.found import Content, Found, Kind, examine, first_chain_label
from mixwell.io._discovery.pattern import Pattern
from mixwell.io._file_names import common_folder, shape_of, suffix_of
from mixwell.io._formats import CODA, PACKED_SUFFIX
from mixwell.io._header.stan import GENERATED, Run, have_own_ids

Item = TypeVar("Item")
# CmdStanPy and CmdStanR write data that they are given in memory to a file with a random name.
_TEMPORARY = re.compile(r"(?:^|/)(?:R?tmp\w+/)(?:\w{8}|standata-\w+)\.json$|(?:^|/)tmp\w+\.json$")
_USUAL_CHAINS = 4


class Group(NamedTuple):
    """The files of one fit."""

    members: tuple[Found, ...]
    stem: str = ""
    """What their names share, without the suffix."""
    doubt: str = ""
    """Why they may not be one fit."""
    neighbour: str = ""
    """If it holds one chain, a file that may hold another chain of the same fit."""
    name: str = ""
    """Its folder if it has one to itself, or else its first file."""
    place: int = 0
    """Its rank in the order of the roots and names."""

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(file.path for file in self.members)

    @property
    def runs(self) -> list[Run]:
        return [file.run for file in self.members if file.run and file.kind is Kind.DECLARED]

    @property
    def is_open(self) -> bool:
        """Whether more of its chains could lie elsewhere."""
        if len(runs := self.runs) > 1:
            return len(runs) < _USUAL_CHAINS and have_own_ids(runs)
        # A CODA chain comes with an index.
        return bool(runs) or len(self.members) <= 1 + (self.members[0].format == CODA)


def split_by(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    """Put items with equal keys together, in the order of first sight."""
    parts: dict[Hashable, list[Item]] = defaultdict(list)
    for item in items:
        parts[key(item)].append(item)
    return list(parts.values())


def group_files(
    paths: Sequence[str],
    pattern: Pattern | None = None,
    ahead: Iterator[Content | None] | None = None,
) -> tuple[list[Group], dict[str, Kind | None]]:
    """Group one folder's files. Also give the kind of each other file, or None for a copy.

    `ahead` gives the content of each file in turn, where that is known without opening it here.
    """
    known = dict(zip(paths, ahead or (), strict=False))
    order, top = {path: at for at, path in enumerate(paths)}, paths and common_folder(paths)
    # `gzip --keep` leaves a copy beside each file.
    copies = {path for path in paths if path != PACKED_SUFFIX.sub("", path) in order}
    r_fits: set[str] = set()
    files = [
        examine(p, p.removeprefix(f"{top}/"), r_fits, known.get(p))
        for p in paths
        if p not in copies
    ]
    wanted = [file for file in files if file.kind is not Kind.OURS]
    if pattern:
        matches = [(fit, file) for file in wanted if (fit := pattern.fit_of(file.path))]
        parts = split_by(matches, lambda match: match[0])
        groups = [Group(tuple(file for _, file in part), part[0][0][1]) for part in parts]
    else:
        groups = settled(_completed(list(_fits(wanted)), wanted))
    kinds = dict.fromkeys(paths) | {file.path: file.kind for file in files}
    for group in groups:
        for path in group.files:
            del kinds[path]
    return sorted(groups, key=lambda group: order[group.members[0].path]), kinds


def _fits(files: Sequence[Found]) -> Iterator[Group]:
    """Plain numbers are a fit too, unless they lie beside one that declares itself."""
    has_fit = any(file.kind is Kind.DECLARED for file in files)
    draws = [
        file
        for file in files
        if file.kind is Kind.DECLARED
        or (file.kind is Kind.PLAIN and (file.name.is_chain or not has_fit))
    ]
    for part in split_by(draws, lambda file: file.name.is_chain or _posterior(file)):
        joined = not part[0].name.is_chain and _by_header([_group([file]) for file in part])
        yield from joined or map(_group, _by_number(part))


def _posterior(file: Found) -> tuple[Hashable, ...]:
    run = file.run
    return (run.model, _data_of(run), file.columns) if run else (None, None, file.format)


def _data_of(run: Run) -> str | None:
    return None if _TEMPORARY.search(run.data.replace("\\", "/")) else run.data or None


def _by_header(groups: Sequence[Group]) -> list[Group] | None:
    """Join the chains of one model and data file that have different ids, or else of one seed."""

    def counted(part: Sequence[Group]) -> bool:
        runs = [run for group in part for run in group.runs]
        return len(runs) > 1 and have_own_ids(runs)

    if not counted(groups) or not _data_of(groups[0].runs[0]):
        parts = split_by(groups, lambda group: (group.runs and group.runs[0].seed) or None)
    else:
        parts = [list(groups)]
    if not all(map(counted, parts)):
        return None
    return [
        _group([file for group in part for file in group.members])._replace(place=part[0].place)
        if len(part) > 1
        else part[0]
        for part in parts
    ]


def _by_number(files: Sequence[Found]) -> Iterator[list[Found]]:
    """Join the files whose names differ only in the chain's number."""
    alone = []
    for family in split_by(files, lambda file: file.name.family):
        whole = [file for file in family if file.is_whole]
        if len(whole) > 1 and _all_differ(map(first_chain_label, whole)):
            whole = []
        yield from ([file] for file in whole)
        if len(chains := [file for file in family if not (whole and file.is_whole)]) > 1:
            yield chains
        else:
            alone += chains
    # Beside a chain's number, one that is new in every file, such as a job's, tells nothing.
    for part in split_by(alone, lambda file: file.name.is_chain and shape_of(file.path)):
        is_one_fit = part[0].name.is_chain and _all_differ(file.name.number for file in part)
        yield from [part] if is_one_fit else ([file] for file in part)


def _all_differ(values: Iterable[Hashable]) -> bool:
    listed = list(values)
    return len(listed) == len(set(listed) - {None})


def _group(files: Sequence[Found]) -> Group:
    name, runs = files[0].name, Group(tuple(files)).runs
    data = list(dict.fromkeys(filter(None, map(_data_of, runs))))
    stem = name.stem if len(files) > 1 or name.is_chain else _bare(files[0].path).rsplit(".", 1)[0]
    if len(data) < 2:
        return Group(tuple(files), stem)
    doubt = f"its files are named like one fit's chains, but their data differ: {some_of(data)}"
    return Group(tuple(files), stem, doubt)


def _completed(groups: list[Group], files: Sequence[Found]) -> list[Group]:
    """Give each fit its damaged namesakes and generated quantities, and lost runs a group."""
    taken = {path for group in groups for path in group.files}
    if len(taken) == len(files):
        return groups
    owners: dict[str, set[int]] = defaultdict(set)
    for at, group in enumerate(groups):
        for file in group.members:
            output = [_bare(file.run.output)] if file.run and file.run.output else []
            family = [] if file.is_whole else [file.name.family]
            for name in (_bare(file.path), *output, *family):
                owners[name].add(at)
    broken = [file.path for file in files if file.kind is Kind.BROKEN]
    suffixes, lost = set(map(suffix_of, (*taken, *broken))), []
    for file in (file for file in files if file.path not in taken):
        made_from = file.run and file.run.method == GENERATED and _bare(file.run.fitted_params)
        if len(places := owners[made_from or file.name.family]) == 1:
            [at] = places
            groups[at] = groups[at]._replace(members=(*groups[at].members, file))
        elif file.kind in (Kind.BROKEN, Kind.UNCLEAR) and suffix_of(file.path) in suffixes:
            lost.append(file)
    groups += map(_group, split_by(lost, lambda file: file.name.family))
    others = [file for file in files if file.kind is Kind.NOT_MCMC]
    return groups or ([_group(others)] if others else [])


def _bare(path: str) -> str:
    return PACKED_SUFFIX.sub("", path.replace("\\", "/").rpartition("/")[2])


def settled(groups: Sequence[Group]) -> list[Group]:
    """Join the runs of few chains that belong together, and give each lone chain any neighbour.

    One chain passes easily, so a file may not stand for a fit while another could be its sibling.
    """
    if len(groups) < 2 or not any(group.is_open for group in groups):
        return list(groups)
    few = [group for group in groups if group.is_open and group.runs]
    joined = [group for group in groups if not (group.is_open and group.runs)]
    joined += [group for part in split_by(few, _target) for group in _by_header(part) or part]
    marks: dict[Hashable, dict[Hashable, str]] = defaultdict(dict)
    for group in joined:
        for tie, mark in _ties(group):
            marks[tie].setdefault(mark, group.members[0].path)

    def neighbour(group: Group) -> str:
        others = (path for tie, own in _ties(group) for m, path in marks[tie].items() if m != own)
        return group.neighbour or next(others, "")

    return [
        g._replace(neighbour=neighbour(g)) if g.is_open and len(g.runs) < 2 else g for g in joined
    ]


def _target(group: Group) -> Hashable:
    """A data file that lies beside each run may hold other data for each."""
    first = group.members[0]
    beside = os.path.join(os.path.dirname(first.path), group.runs[0].data)  # noqa: PTH118, PTH120
    return _posterior(first), os.path.isfile(beside) and os.path.realpath(beside)  # noqa: PTH113


def _ties(group: Group) -> Iterator[tuple[Hashable, Hashable]]:
    """Yield pairs. Two groups may be one fit if they agree in the first and not in the second."""
    first = group.members[0]
    if run := first.run:
        yield _posterior(first), first.path
        # Each node of a cluster may have had its own copy of the data.
        yield (run.model, first.columns, "copies", _bare(run.data)), run.id
    elif first.format:
        yield (first.format, first.columns, shape_of(first.path)), first.path
        if first.columns and not first.is_whole:
            yield (first.columns, common_folder(group.files)), first.path
