"""From parsed text files to `Draws`."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

import numpy as np

from mixwell._base.errors import ReadError
from mixwell._base.text import counted, shorten, some_of
from mixwell._base.types import FloatArray
from mixwell._draws.draws import Draws
from mixwell._draws.gradients import Gradients
from mixwell._draws.provenance import Provenance
from mixwell._draws.unequal import cut_to_shortest
from mixwell.io._combine import check_same_variables, combine
from mixwell.io._file_names import parse_name
from mixwell.io._formats import GETDIST, TRACE_LOG
from mixwell.io._header.stan import Run, planned_chains
from mixwell.io._options import Options
from mixwell.io._source import Source, is_generated
from mixwell.io._stores import column_arrays
from mixwell.io._text import generated, getdist
from mixwell.io._text.body import Body
from mixwell.io._text.load import load
from mixwell.io._text.rows import padded_store


def read(sources: Sequence[Source], options: Options) -> Draws:
    """Read Stan CSV files with any generated quantities, or other text files of rows."""
    chains = [source for source in sources if not is_generated(source)]
    for source in chains[1:]:
        _check_same_model(chains[0], source)
    if len(chains) < len(sources):
        draws = _with_generated(chains, list(filter(is_generated, sources)), options)
    else:
        draws = _whole(chains, options)
    runs = [(source.path, source.text_header.run) for source in chains]
    return with_diagnostic_files(draws, runs, options)


def with_diagnostic_files(
    draws: Draws, chains: Sequence[tuple[str, Run | None]], options: Options
) -> Draws:
    """Let the verdict load the gradients that Stan wrote beside the files of `chains`, if any."""
    if not ((run := chains[0][1]) and run.diagnostic_file):
        return draws
    quiet = options._replace(progress=None)
    return draws.replace(load_gradients=partial(_gradients, chains, draws, quiet))


def _whole(chains: Sequence[Source], options: Options) -> Draws:
    array = _array_for(chains, options)
    return to_draws(load(chains, options, array), options, array)


def _gradients(
    chains: Sequence[tuple[str, Run | None]], fit: Draws, options: Options
) -> Gradients | None:
    from mixwell.io._text.stan_gradients import files_beside, gradients_in

    files = files_beside(chains)
    return gradients_in(_whole(files, options), fit) if files else None


def _with_generated(chains: Sequence[Source], others: Sequence[Source], options: Options) -> Draws:
    sets, notes = generated.sets_for(chains, others)
    loaded = load([*chains, *(source for each in sets for source in each)], options)
    bodies, *companions = (
        loaded[at : at + len(chains)] for at in range(0, len(loaded), len(chains))
    )
    draws = to_draws(bodies, options).with_notes(*notes)
    for files in companions:
        draws = generated.joined(draws, bodies, files, options)
    return draws


def _check_same_model(first: Source, other: Source) -> None:
    ours, theirs = first.text_header, other.text_header
    if ours.run and theirs.run and ours.run.model != theirs.run.model:
        raise ReadError(
            other.path,
            f"its model is {shorten(theirs.run.model, 40)}, but that of {first.path} is "
            f"{shorten(ours.run.model, 40)}; give the chains of one fit",
        )
    if ours.layout is not theirs.layout:
        check_same_variables(
            first.path, ours.layout.names, other.path, theirs.layout.names, theirs.lines
        )


def _array_for(sources: Sequence[Source], options: Options) -> FloatArray | None:
    """Allocate one array for all chains, if Stan's settings give its size and that is in budget."""
    headers = [source.text_header for source in sources]
    layout = headers[0].layout
    if not all(header.run and header.layout.columns == layout.columns for header in headers):
        return None
    rows = max((header.run.draws or 0) for header in headers if header.run)
    if not 0 < 8 * len(sources) * rows * layout.width <= options.resident_bytes:
        return None
    return np.empty((len(sources), rows, layout.width))


def to_draws(bodies: Sequence[Body], options: Options, array: FloatArray | None = None) -> Draws:
    """Join parsed files into one fit. `array` is the one that they were loaded into, if any."""
    for body in bodies:
        if body.rows.count == 0:
            raise ReadError(body.path, _why_empty(body), body.lines + body.ends_mid_row)
    if not bodies[0].header.run:
        return combine([_from_table(body, options) for body in bodies], options)
    has_one_limit = len(set(map(_depth_limit, bodies))) == 1
    if all(body.header.layout.columns == bodies[0].header.layout.columns for body in bodies):
        return _from_stan(bodies, options, array, has_one_limit)
    return combine([_from_stan([body], options, None, has_one_limit) for body in bodies], options)


def _why_empty(body: Body) -> str:
    run = body.header.run
    if body.warmup_is_marked and not run:
        return "there are no draws after the last update of the proposal"
    if not run:
        return "there are no whole rows below the header"
    if body.has_timing:
        return "there are no draws after warmup"
    done = f" ({body.warmup_rows:,} of {run.warmup_rows:,} warmup rows)" if run.warmup_rows else ""
    return f"there are no draws after warmup: the run was stopped or is still going{done}"


def _depth_limit(body: Body) -> int | None:
    return body.header.run.max_tree_depth if body.header.run else None


def _from_stan(
    bodies: Sequence[Body], options: Options, array: FloatArray | None, has_one_limit: bool
) -> Draws:
    layout = bodies[0].header.layout
    store = padded_store([body.rows for body in bodies], options.block_bytes, array)
    count = len(layout.fields.variables)
    stats = dict(zip(layout.fields.stats, column_arrays(store, count, layout.width), strict=True))
    lengths = [body.rows.count for body in bodies]
    # The padding is unwritten memory, and `Draws` checks statistics before it is cut off.
    for chain in np.flatnonzero(np.less(lengths, max(lengths))):
        for stat in stats.values():
            stat[chain, lengths[chain] :] = stat[chain, 0]
    if not has_one_limit and "treedepth__" in stats:
        limits = np.array([[_depth_limit(body) or np.inf] for body in bodies])
        stats["reached_max_tree_depth"] = (stats["treedepth__"] >= limits).astype(float)
    padded = Draws(
        store.subset(np.arange(count), slice(None)),
        layout.names,
        stats=stats,
        provenance=_stan_provenance(bodies, _depth_limit(bodies[0]) if has_one_limit else None),
    )
    return padded if len(set(lengths)) == 1 else cut_to_shortest(padded, lengths)


def _stan_provenance(bodies: Sequence[Body], max_tree_depth: int | None) -> Provenance:
    runs = [(body, body.header.run) for body in bodies if body.header.run]
    notes, is_unmarked = [], False
    for body, run in runs:
        if run.draws is not None and body.rows.count > run.draws:
            notes.append(
                f"{body.path} holds {counted(body.rows.count, 'draw')}, "
                f"but its settings call for {run.draws:,}."
            )
            is_unmarked |= not body.warmup_is_marked or body.warmup_rows != run.warmup_rows
    if len(data := sorted({run.data for _, run in runs})) > 1:
        notes.append(f"The chains name different data files: {some_of(data)}.")
    warmups = [run.warmup_length for _, run in runs if run.warmup_length is not None]
    radii = [run.init_radius for _, run in runs if run.init_radius is not None]
    seconds = tuple(body.seconds for body in bodies if body.seconds is not None)
    # No name in a Stan program may end in two underscores.
    declared = (name for name in bodies[0].header.layout.names if not name.endswith("__"))
    return Provenance(
        format=bodies[0].header.format,
        paths=tuple(body.path for body in bodies),
        chain_lengths=tuple(body.rows.count for body in bodies),
        chain_labels=tuple(filter(None, (_chain_id(body.path, run) for body, run in runs))),
        incomplete=tuple(filter(None, (body.shortfall() for body in bodies))),
        stopped_short=tuple(filter(None, (body.small_loss() for body in bodies))),
        warmup_dropped=max(body.warmup_rows for body in bodies),
        warmup_unmarked=is_unmarked,
        max_tree_depth=max_tree_depth,
        notes=tuple(notes),
        sampler="stan",
        is_hamiltonian="stepsize__" in bodies[0].header.layout.columns,
        target_accept=min(filter(None, (run.target_accept for _, run in runs)), default=None),
        warmup_length=min(warmups, default=None),
        thin=max(run.thin for _, run in runs),
        is_adaptation_off=any(run.is_adaptation_off for _, run in runs),
        init_radius=max(radii, default=None),
        parameters=tuple(islice(declared, bodies[0].dimensions or 0)),
        planned_chains=planned_chains([run for _, run in runs]),
        chain_seconds=seconds if len(seconds) == len(bodies) else (),
        data_file=data[0],
    )


def _chain_id(path: str, run: Run) -> str:
    """Give a chain's id, or "" if it is unknown. A process of several puts it in the file name."""
    if run.id is None or run.num_chains == 1:
        return "" if run.id is None else str(run.id)
    number = parse_name(path).number
    return number if number and 0 <= int(number) - run.id < run.num_chains else ""


def _from_table(body: Body, options: Options) -> Draws:
    from mixwell.io._tables import Table, table_to_draws

    header, shortfall, loss = body.header, body.shortfall(), body.small_loss()
    labels = {role: list(codes) for role, codes in body.labels.items()}
    store = padded_store([body.rows], options.block_bytes)
    provenance = Provenance(
        header.format,
        (body.path,),
        incomplete=(shortfall,) if shortfall else (),
        stopped_short=(loss,) if loss else (),
        warmup_dropped=body.warmup_rows,
    )
    table = Table(store, header.layout.columns, header.layout.fields, labels)
    draws = table_to_draws(table, provenance, options, may_resume=header.format == TRACE_LOG)
    return getdist.as_declared(draws, body.path, options) if header.format == GETDIST else draws
