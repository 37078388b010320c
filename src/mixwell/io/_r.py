"""R's .rds and .RData files that hold posterior's draws or coda's chains. No R code is run."""

import bz2
import gzip
import lzma
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from mixwell._base.errors import InputError, ReadError
from mixwell._base.extras import require
from mixwell._base.text import some_of
from mixwell._base.types import FloatArray
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Provenance
from mixwell.io._columns import unnamed
from mixwell.io._combine import combine
from mixwell.io._formats import GZIP_START
from mixwell.io._limits import check_columns, check_expansion
from mixwell.io._options import Options
from mixwell.io._source import Source
from mixwell.io._streams import NotDrawsError, library_errors
from mixwell.io._tables import blaming, from_columns

_OPENERS: dict[bytes, Callable[..., Any]] = {
    GZIP_START: gzip.open,
    b"BZ": bz2.open,
    b"\xfd7": lzma.open,
}
_NUMERIC = ("LGL", "INT", "REAL")

_STAN_EXPORT = (
    "posterior::bind_draws(posterior::as_draws_array(as.array({0})), posterior::as_draws_array("
    "aperm(simplify2array(rstan::get_sampler_params({0}, inc_warmup = FALSE)), c(1, 3, 2))))"
)
# By class, the R expression that gives a fit's draws together with its divergences.
# A class that wraps another comes before it.
_EXPORTS = {
    "brmsfit": _STAN_EXPORT.format("fit$fit"),
    "stanreg": _STAN_EXPORT.format("fit$stanfit"),
    "stanfit": _STAN_EXPORT.format("fit"),
    "CmdStanMCMC": "posterior::bind_draws(fit$draws(), fit$sampler_diagnostics())",
    "runjags": "fit$mcmc",
    "jagsUI": "fit$samples",
    "rjags": "coda::as.mcmc(fit)",
}
_ANY_EXPORT = "posterior::as_draws_array(fit)"


class _Object:
    """A view of what the rdata package parsed, which converts only the parts that are asked for."""

    def __init__(self, parsed: Any) -> None:
        self._parsed = parsed.referenced_object or parsed
        self.type: str = self._parsed.info.type.name

    @cached_property
    def attributes(self) -> dict[str, "_Object"]:
        return dict(_tagged(self._parsed.attributes))

    @property
    def classes(self) -> list[str]:
        return self.attribute_text("class")

    def attribute_text(self, name: str) -> list[str]:
        return self.attributes[name].text() if name in self.attributes else []

    def items(self) -> list["_Object"]:
        return [*map(_Object, self._parsed.value)] if self.type == "VEC" else []

    def text(self) -> list[str]:
        if self.type in ("SYM", "STR"):
            cells = [self._parsed.value] if self.type == "SYM" else self._parsed.value
            return [(cell.value or b"").decode(errors="backslashreplace") for cell in cells]
        return []

    def numbers(self) -> FloatArray:
        """Return a vector, or an array in its own shape, with NaN for NA."""
        if self.type not in _NUMERIC:
            raise InputError("its draws are not numbers")
        values: FloatArray = np.ma.filled(self._parsed.value.astype(float, copy=False), np.nan)
        if "dim" not in self.attributes:
            return values
        return values.reshape(self.attributes["dim"].numbers().astype(int), order="F")

    def variable_names(self, count: int) -> list[str]:
        """Name the positions of an array's last dimension."""
        labels = self.attributes["dimnames"].items() if "dimnames" in self.attributes else []
        return (labels[-1].text() if labels else []) or unnamed(count)


def _tagged(pairs: Any) -> Iterator[tuple[str, _Object]]:
    while pairs is not None and pairs.info.type.name == "LIST":
        tag, (value, pairs) = pairs.tag, pairs.value
        yield "" if tag is None else _Object(tag).text()[0], _Object(value)


@dataclass
class _Table:
    names: list[str]
    columns: list[Any]
    text: set[int] = field(default_factory=set)


def read(sources: Sequence[Source], options: Options) -> Draws:
    parts = [part for source in sources for part in _read_file(source, options)]
    draws = combine(parts, options)
    paths = tuple(source.path for source in sources)
    return draws.replace(provenance=replace(draws.provenance, paths=paths))


def _read_file(source: Source, options: Options) -> list[Draws]:
    parser = require("rdata.parser", "io", "reading R's files")
    with library_errors(source.path, source.format):
        content = _unpacked(source)
        is_workspace = content.startswith(b"RD")
        try:
            parsed = parser.parse_data(content, extension=".rda" if is_workspace else ".rds").object
        except (NotImplementedError, ValueError, RecursionError) as error:
            # rdata cannot parse compiled models, so seek the class name after its length.
            classes = [
                name for name in _EXPORTS if len(name).to_bytes(4) + name.encode() in content
            ]
            if classes or isinstance(error, NotImplementedError):
                raise _export_advice(source.path, classes, ReadError) from None
            raise
        del content
        objects = dict(_tagged(parsed)) if is_workspace else {"": _Object(parsed)}
        fit = _only_fit(source.path, objects)
        with blaming(source.path):
            tables = _READERS[_kind(fit)](fit)
    for table in tables:
        check_columns(source.path, len(table.names))
    return [_to_draws(table, source, options) for table in tables]


def _unpacked(source: Source) -> bytes:
    with Path(source.path).open("rb") as file:
        opener = _OPENERS.get(file.read(2), open)
    pieces = []
    with opener(source.path, "rb") as stream:
        while piece := stream.read(16 << 20):
            pieces.append(piece)
            check_expansion(source.path, source.size, sum(map(len, pieces)))
    return b"".join(pieces)


def _kind(candidate: _Object) -> str:
    """Name the reader for an object, or give "" if there is none."""
    dimensions = candidate.attributes.get("dimnames")
    axes = (
        [name.removesuffix("s") for name in dimensions.attribute_text("names")]
        if dimensions
        else []
    )
    # RStan's as.array gives no class, but names its dimensions.
    if len(axes) == 3 and axes[:2] == ["iteration", "chain"]:
        return "draws_array"
    return next((name for name in candidate.classes if name in _READERS), "")


def _only_fit(path: str, objects: dict[str, _Object]) -> _Object:
    fits = {name: each for name, each in objects.items() if _kind(each) not in ("", "data.frame")}
    # Beside other objects a plain data frame is more likely the data, unless it numbers chains.
    fits = fits or {
        name: each
        for name, each in objects.items()
        if _kind(each) and (len(objects) == 1 or ".chain" in each.attribute_text("names"))
    }
    if len(fits) > 1:
        raise ReadError(
            path, f"it holds {len(fits):,} fits ({some_of(list(fits))}); save one with saveRDS"
        )
    if fits:
        return next(iter(fits.values()))
    classes = [name for each in objects.values() for name in each.classes]
    if known := [name for name in _EXPORTS if name in classes]:
        raise _export_advice(path, known, ReadError)
    raise _export_advice(path, classes, ReadError if "draws" in classes else NotDrawsError)


def _export_advice(path: str, classes: list[str], error: type[ReadError]) -> ReadError:
    found = f"an R object of class {some_of(classes[:1])}" if classes else "an R object"
    export = _EXPORTS.get(classes[0] if classes else "", _ANY_EXPORT)
    return error(
        path,
        f"it holds {found}, which mixwell cannot read; if it is a fit, "
        f'run in R: saveRDS({export}, "draws.rds")',
    )


def _with_chains(names: list[str], matrix: FloatArray, chains: int) -> list[_Table]:
    """Tabulate a (draw, variable) matrix whose chains follow one another."""
    if chains < 1 or len(matrix) % chains:
        raise InputError(f"its {len(matrix):,} draws do not divide into {chains:,} chains")
    chain = np.repeat(np.arange(1.0, chains + 1), len(matrix) // chains)
    return [_Table([*names, ".chain"], [*matrix.T, chain])]


def _from_array(fit: _Object) -> list[_Table]:
    values = fit.numbers()
    draws, chains, count = values.shape
    matrix = values.reshape(draws * chains, count, order="F")
    return _with_chains(fit.variable_names(count), matrix, chains)


def _from_matrix(fit: _Object) -> list[_Table]:
    values = fit.numbers()
    matrix = values[:, np.newaxis] if values.ndim == 1 else values
    chains = int(fit.attributes["nchains"].numbers()[0]) if "nchains" in fit.attributes else 1
    return _with_chains(fit.variable_names(matrix.shape[1]), matrix, chains)


def _from_columns(fit: _Object) -> list[_Table]:
    table = _Table([], [])
    for name, column in zip(fit.attribute_text("names"), fit.items(), strict=True):
        if column.type == "VEC" or "dim" in column.attributes:
            raise InputError(f"its column {some_of([name])} holds lists or a matrix; spread it")
        if levels := column.attribute_text("levels"):
            cells: Any = [levels[int(code) - 1] if code > 0 else None for code in column.numbers()]
        else:
            cells = column.text() if column.type == "STR" else column.numbers()
        if isinstance(cells, list):
            table.text.add(len(table.names))
        table.names.append(name)
        table.columns.append(cells)
    if len(set(map(len, table.columns))) != 1:
        raise InputError("it has no variables, or they differ in length")
    return [table]


def _from_chains(read_chain: Callable[[_Object], list[_Table]], fit: _Object) -> list[_Table]:
    if not (chains := fit.items()):
        raise InputError("it is a list of no chains")
    return [table for chain in chains for table in read_chain(chain)]


def _to_draws(table: _Table, source: Source, options: Options) -> Draws:
    return from_columns(
        table.names,
        table.text,
        len(table.columns[0]),
        lambda positions: [table.columns[position] for position in positions],
        table.columns.__getitem__,
        Provenance(source.format, (source.path,)),
        options,
    )


_READERS: dict[str, Callable[[_Object], list[_Table]]] = {
    "draws_array": _from_array,
    "draws_matrix": _from_matrix,
    "draws_df": _from_columns,
    "draws_list": partial(_from_chains, _from_columns),
    "mcmc": _from_matrix,
    "mcmc.list": partial(_from_chains, _from_matrix),
    "data.frame": _from_columns,
}
