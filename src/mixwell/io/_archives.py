"""Telling apart the formats that are zip files."""

import zipfile
from pathlib import Path

from mixwell._base.errors import ReadError
from mixwell.io._formats import JSON, NPZ, ZARR
from mixwell.io._limits import check_expansion
from mixwell.io._streams import NotDrawsError, library_errors

# Each chunk takes zarr a third of a millisecond, however little it holds.
MAX_SMALL_CHUNKS = 500_000
_SMALL_CHUNK_BYTES = 4096


def check_chunks(path: str, count: int, unpacked: int) -> None:
    if count > max(MAX_SMALL_CHUNKS, unpacked // _SMALL_CHUNK_BYTES):
        raise ReadError(
            path,
            f"it has at least {count:,} chunks that average under 4 KiB; the limit is "
            f"{MAX_SMALL_CHUNKS:,}. Save it with larger chunks (in PyMC, draws_per_chunk)",
        )


def members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """List the files, without those that macOS adds."""
    return [
        member
        for member in archive.infolist()
        if not member.is_dir() and not member.filename.startswith("__MACOSX/")
    ]


def zip_format(path: str) -> str:
    with library_errors(path, "a zip file"), zipfile.ZipFile(path) as archive:
        files = members(archive)
    unpacked = sum(member.file_size for member in files)
    check_expansion(path, Path(path).stat().st_size, unpacked)
    names = [member.filename.rpartition("/")[2] for member in files]
    if {"zarr.json", ".zgroup"} & set(names):
        check_chunks(path, len(files), unpacked)
        return ZARR
    if names and all(name.endswith(".npy") for name in names):
        return NPZ
    if len(names) == 1 and names[0].endswith(".json"):
        return JSON
    if "[Content_Types].xml" in names or "content.xml" in names:
        raise NotDrawsError(path, "it is a spreadsheet or document; save the draws as CSV")
    raise NotDrawsError(path, "it is a zip file, but not of Zarr, NumPy or JSON draws; unpack it")
