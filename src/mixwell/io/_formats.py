"""The one table of file formats: how each is recognised, and which module reads it."""

import re
from typing import NamedTuple

STAN, TRACE_LOG, GETDIST, TABLE, CODA = "Stan CSV", "trace log", "GetDist chain", "table", "CODA"
HDF5, ZARR, PARQUET, NPY, NPZ, JSON, R = "HDF5", "Zarr", "Parquet", "npy", "npz", "JSON", "R data"


class Format(NamedTuple):
    reader: str
    """The module of `mixwell.io` whose `read(sources, options)` reads it."""
    suffixes: tuple[str, ...] = ()
    """A file with one of these is expected to be readable."""
    shared_suffixes: tuple[str, ...] = ()
    """These are also put to other uses."""
    signatures: tuple[bytes, ...] = ()
    """How a binary file starts."""
    unpacks_itself: bool = False
    """Compression is part of the format."""
    can_follow: bool = False
    """A sampler writes it row by row."""


FORMATS = {
    STAN: Format("_text.chains", ("csv",), can_follow=True),
    TRACE_LOG: Format("_text.chains", ("p",), ("log", "txt", "trace"), can_follow=True),
    GETDIST: Format("_text.chains", (), ("txt",), can_follow=True),
    TABLE: Format("_text.chains", ("csv", "tsv"), ("txt", "dat")),
    CODA: Format("_coda", (), ("txt", "out", "ind")),
    HDF5: Format("_hdf5", ("nc", "nc4", "netcdf", "h5", "hdf5"), ("hdf",), (b"\x89HDF\r\n\x1a\n",)),
    ZARR: Format("_zarr", ("zarr", "zarr.zip"), ("zip",)),
    PARQUET: Format("_arrow", ("parquet",), ("pq",), (b"PAR1",)),
    NPY: Format("_numpy", ("npy",), (), (b"\x93NUMPY",)),
    NPZ: Format("_numpy", ("npz",)),
    JSON: Format("_posteriordb", ("json.zip",), ("json", "zip")),
    R: Format(
        "_r",
        ("rds", "rdata", "rda"),
        signatures=(b"X\n\0\0\0", b"RDX2\n", b"RDX3\n"),
        unpacks_itself=True,
    ),
}

GZIP_START, ZIP_START = b"\x1f\x8b", b"PK\x03\x04"
# bzip2, xz and Zstandard. A chain packed so must be refused, and not passed over.
OTHER_PACKINGS = (*(b"BZh%d1AY&SY" % level for level in range(1, 10)), b"\xfd7zXZ", b"(\xb5/\xfd")
PACKED_SUFFIX = re.compile(r"\.(?:gz|bz2|xz|zst)$", re.IGNORECASE)

# R can also write its objects as text, which starts much as a table may.
_HIDING_STARTS = (*OTHER_PACKINGS, b"A\n", b"RDA")
_BINARY_STARTS = (*_HIDING_STARTS, *(each for row in FORMATS.values() for each in row.signatures))
_EXPECTED = tuple(f".{suffix}" for row in FORMATS.values() for suffix in row.suffixes)
_SHARED = tuple(f".{suffix}" for row in FORMATS.values() for suffix in row.shared_suffixes)


def is_expected_name(name: str) -> bool:
    """Tell whether a file's suffix promises a format that mixwell reads."""
    return _bare(name).endswith(_EXPECTED)


def may_hold_draws(name: str) -> bool:
    """Tell whether any format goes by a file's suffix."""
    return _bare(name).endswith(_EXPECTED + _SHARED)


def binary_format(path: str, head: bytes) -> str | None:
    """Name the format whose signature starts `head`, or else is hidden by its own compression."""
    if not head.startswith(_BINARY_STARTS):
        return None
    for name, row in FORMATS.items():
        is_hidden = row.unpacks_itself and head.startswith(_HIDING_STARTS)
        if head.startswith(row.signatures) or (
            is_hidden and path.lower().rpartition(".")[2] in row.suffixes
        ):
            return name
    return None


def _bare(name: str) -> str:
    return PACKED_SUFFIX.sub("", name).lower()
