"""Telling apart the formats that are zip files."""

import zipfile
from pathlib import Path

from mixwell.io._formats import JSON, NPZ, ZARR
from mixwell.io._limits import check_expansion
from mixwell.io._streams import NotDrawsError, library_errors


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
    check_expansion(path, Path(path).stat().st_size, sum(member.file_size for member in files))
    names = [member.filename.rpartition("/")[2] for member in files]
    if {"zarr.json", ".zgroup"} & set(names):
        return ZARR
    if names and all(name.endswith(".npy") for name in names):
        return NPZ
    if len(names) == 1 and names[0].endswith(".json"):
        return JSON
    if "[Content_Types].xml" in names or "content.xml" in names:
        raise NotDrawsError(path, "it is a spreadsheet or document; save the draws as CSV")
    raise NotDrawsError(path, "it is a zip file, but not of Zarr, NumPy or JSON draws; unpack it")
