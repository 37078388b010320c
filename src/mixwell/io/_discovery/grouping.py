"""Grouping the files of one folder into fits, by what they say and then by their names."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mixwell._base.text import some_of
from mixwell.io._discovery.entries import Group, Traits, all_differ, split_by
from mixwell.io._discovery.found import Found, Kind, examine, first_chain_label
from mixwell.io._discovery.lone import is_temporary, settled
from mixwell.io._discovery.names import Name, parse_name, relative_names, suffix_of
from mixwell.io._discovery.pattern import Pattern
from mixwell.io._formats import CODA, PACKED_SUFFIX
from mixwell.io._header.stan import GENERATED
from mixwell.io._source import coda_stem, side_files

_CONSOLE_IN_NAME = re.compile(r"stdout|stderr|console|slurm|nohup|error|(?:^|[-_.])err", re.I)


class File(NamedTuple):
    found: Found
    name: Name

    @property
    def kind(self) -> Kind:
        return self.found.kind


class Sorted(NamedTuple):
    groups: list[Group]
    rest: list[File]
    """The files that are in no group."""
    copies: list[str]
    """Compressed files whose plain twins were taken, as `gzip --keep` leaves them."""
    found: dict[str, Found]


def group_files(paths: Sequence[str], *, assume_draws: bool = False) -> list[list[Found]]:
    """Group one folder's files into fits. `assume_draws` falls back on plain numbers."""
    groups, _, _, found = sort_files(paths, None, assume_draws=assume_draws)
    return [[found[path] for path in group.files] for group in groups]


def sort_files(paths: Sequence[str], pattern: Pattern | None, *, assume_draws: bool) -> Sorted:
    order = {path: place for place, path in enumerate(paths)}
    copies = {p: None for p in paths if (plain := PACKED_SUFFIX.sub("", p)) != p and plain in order}
    pairs = zip(paths, relative_names(paths), strict=True)
    files = [_file(path, name) for path, name in pairs if path not in copies]
    wanted = [file for file in files if file.kind is not Kind.OURS]
    groups = list(_by_pattern(wanted, pattern)) if pattern else _by_content(wanted, assume_draws)
    groups = [group._replace(place=order[group.files[0]]) for group in groups]
    groups = settled(sorted(groups, key=lambda group: group.place))
    groups = _with_generated(groups, files) or _not_mcmc(files, pattern)
    taken = {path for group in groups for path in group.files}
    rest = [file for file in files if file.found.path not in taken]
    return Sorted(groups, rest, list(copies), {file.found.path: file.found for file in files})


def _file(path: str, relative_name: str) -> File:
    found = examine(path, relative_name)
    if found.source and found.source.format == CODA:
        relative_name = f"{coda_stem(relative_name)}chain0.txt"
    return File(found, parse_name(relative_name))


def _by_pattern(files: Sequence[File], pattern: Pattern) -> Iterator[Group]:
    matches = [(fit, file) for file in files if (fit := pattern.fit_of(file.found.path))]
    for part in split_by(matches, lambda match: match[0]):
        chains = [file for _, file in part]
        paths = tuple(file.found.path for file in chains)
        yield Group(paths, stem=part[0][0][1], side_files=_side_files(chains))


def _by_content(files: Sequence[File], assume_draws: bool) -> list[Group]:
    families = [
        each for part in split_by(files, lambda f: f.name.shape) for each in _namesakes(part)
    ]
    groups = [group for family, chain in families for group in _fits_among(family, chain)]
    if groups:
        return groups + list(_lost_runs(families, groups))
    groups = [_group([file], None) for file in files if file.kind is Kind.OBJECT]
    if groups or not assume_draws:
        return groups
    plain = (Kind.NUMBERS, Kind.WORDS)
    parts = (([file for file in family if file.kind in plain], chain) for family, chain in families)
    return [_group(part, chain) for part, chain in parts if part]


def _namesakes(files: Sequence[File]) -> Iterator[tuple[list[File], int | None]]:
    """Split files of one shape into those that differ only in the chain, and give its field."""
    count = len(files[0].name.fields)
    chain = next((file.name.chain for file in files if file.name.chain is not None), None)
    if chain is None and count > 1:
        chain = _field_of_ids(files)
    if chain is None:
        last = count - 1 if count else None
        yield from ((part, last) for part in split_by(files, lambda f: f.name.without(count - 1)))
        return
    parts = split_by(files, lambda file: file.name.without(chain))
    yield from ((part, chain) for part in parts if len(part) > 1)
    # A number that is new in every file, such as that of a job, does not tell fits apart.
    alone = [part[0] for part in parts if len(part) == 1]
    unique = [f for f in range(count) if all_differ(file.name.fields[f] for file in alone)]
    for part in split_by(alone, lambda file: file.name.without(chain, *unique)):
        is_one_fit = all_differ(file.name.fields[chain] for file in part)
        yield from [(part, chain)] if is_one_fit else (([file], chain) for file in part)


def _field_of_ids(files: Sequence[File]) -> int | None:
    """Find the number in the names that is Stan's id, if going by it mixes no data."""
    runs = [(file.name, run) for file in files if (run := file.found.run)]
    if len({run.id for _, run in runs}) < 2 or any(run.num_chains > 1 for _, run in runs):
        return None
    for field in reversed(range(len(runs[0][0].fields))):
        if all(name.fields[field].lstrip("0") == str(run.id).lstrip("0") for name, run in runs):
            fits = {(name.without(field), run.data) for name, run in runs}
            return field if len(fits) == len(dict(fits)) else None
    return None


def _fits_among(family: Sequence[File], chain: int | None) -> Iterator[Group]:
    """Split files whose names differ only in the chain number."""
    whole = [file for file in family if file.kind is Kind.FIT]
    chains = [file for file in family if file.kind is Kind.CHAINS]
    if len(whole) > 1 and all_differ(first_chain_label(file.found) for file in whole):
        whole, chains = [], [file for file in family if file.kind in (Kind.FIT, Kind.CHAINS)]
    is_named_chains = any(file.name.chain is not None for file in chains)
    parts = [chains] if is_named_chains else list(_runs(chains))
    if len(parts) == 1 and not whole:
        # A namesake that does not look like a chain is most likely a damaged one.
        yield _group(family, chain)._replace(doubt=_conflict(chains))
        return
    yield from (_group(part, chain) for part in parts)
    yield from (_group([file], None) for file in whole)
    damaged = [file for file in family if file.kind in (Kind.BROKEN, Kind.UNCLEAR)]
    if parts or whole:
        yield from (_group([file], None) for file in damaged)
    elif any(file.kind is Kind.BROKEN for file in family):
        yield _group(damaged, chain)


def _runs(chains: Sequence[File]) -> Iterator[list[File]]:
    """Split chains by format, model and data, and then into runs that each count from one id."""

    def posterior(file: File) -> object:
        source, run = file.found.source, file.found.run
        return source and source.format, run and (run.model, run.data)

    for part in split_by(chains, posterior):
        seeds = split_by(part, lambda file: file.found.run and file.found.run.seed)
        ids = [{file.found.run and file.found.run.id for file in seed} for seed in seeds]
        is_counted_again = sum(map(len, ids)) > len(set().union(*ids))
        yield from seeds if is_counted_again and all(map(_is_whole_run, seeds)) else [part]


def _is_whole_run(files: Sequence[File]) -> bool:
    runs = [run for file in files if (run := file.found.run)]
    return all_differ(run.id for run in runs) or 1 < len(runs) == runs[0].num_chains


def _conflict(chains: Sequence[File]) -> str:
    data = list(dict.fromkeys(run.data for file in chains if (run := file.found.run)))
    if len(data) < 2 or all(map(is_temporary, data)):
        return ""
    return f"its files are named like the chains of one fit, but their data differ: {some_of(data)}"


def _group(files: Sequence[File], chain: int | None) -> Group:
    paths = tuple(file.found.path for file in files)
    first = next((file for file in files if file.found.source), files[0])
    stem = first.name.stem(chain if len(files) > 1 else first.name.chain)
    if not (source := first.found.source):
        return Group(paths, stem)
    columns = hash(tuple(source.header.layout.columns)) if source.header else 0
    is_one_chain = bool(source.header and "chain" not in source.header.layout.roles.keys)
    traits = Traits(source.format, columns, first.found.run, is_one_chain, _ids(files))
    # A CODA chain comes with an index.
    is_alone = len(files) <= 1 + (source.format == CODA)
    return Group(paths, stem, traits=traits, is_alone=is_alone, side_files=_side_files(files))


def _ids(files: Sequence[File]) -> frozenset[int]:
    runs = [run for file in files if (run := file.found.run) and run.id is not None]
    # All the files of one process carry the id of its first chain.
    starts = {(run.id or 0, min(run.num_chains, len(files))) for run in runs}
    ids = frozenset(first + step for first, count in starts for step in range(count))
    return ids if len(ids) == len(files) else frozenset()


def _side_files(files: Sequence[File]) -> tuple[str, ...]:
    source = files[0].found.source
    return tuple(side_files(source)) if source else ()


def _lost_runs(
    families: Sequence[tuple[list[File], int | None]], groups: Sequence[Group]
) -> Iterator[Group]:
    """Take illegible files for a fit where other fits have their suffix."""
    taken = {path for group in groups for path in group.files}
    suffixes = set(map(suffix_of, taken))
    for family, chain in families:
        lost = [
            file
            for file in family
            if file.kind is Kind.UNCLEAR
            and (path := file.found.path) not in taken
            and suffix_of(path) in suffixes
            and not _CONSOLE_IN_NAME.search(path.rpartition("/")[2])
        ]
        if lost:
            yield _group(lost, chain)


def _with_generated(groups: list[Group], files: Sequence[File]) -> list[Group]:
    """Add Stan's standalone generated quantities to the chains that they were made from."""
    made = [(f.found.path, r) for f in files if (r := f.found.run) and r.method == GENERATED]
    if not made:
        return groups
    runs = {file.found.path: file.found.run for file in files}
    owners: dict[str, set[int]] = {}
    for place, group in enumerate(groups):
        for path in group.files:
            for name in (path, run.output if (run := runs[path]) else path):
                owners.setdefault(_bare_name(name), set()).add(place)
    taken = {path for group in groups for path in group.files}
    for path, run in made:
        if (
            path not in taken
            and len(places := owners.get(_bare_name(run.fitted_params), set())) == 1
        ):
            [place] = places
            groups[place] = groups[place]._replace(files=(*groups[place].files, path))
    return groups


def _bare_name(path: str) -> str:
    return PACKED_SUFFIX.sub("", path.replace("\\", "/").rpartition("/")[2])


def _not_mcmc(files: Sequence[File], pattern: Pattern | None) -> list[Group]:
    paths = tuple(file.found.path for file in files if file.kind is Kind.NOT_MCMC)
    return [Group(paths)] if paths and not pattern else []
