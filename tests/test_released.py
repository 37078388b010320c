"""What each release documented still works, and what it stored still opens whole."""

import csv
import importlib
import inspect
import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from mixwell.batch import read_results, read_variables
from support.command import EXAMPLES, run

ROOT = Path(__file__).parents[1]
RELEASES = sorted((ROOT / "tests" / "released").iterdir())
# These lines showed a faulty fit that passed, and must now see it fail. The changelog says so.
FALSE_PASSES = {"docs/methods/joint.md": "assert mixwell.diagnose(x).ok"}


def entries(file):
    return [
        pytest.param(name, value, id=f"{release.name}-{name}")
        for release in RELEASES
        for name, value in json.loads((release / file).read_text("utf-8")).items()
    ]


@pytest.mark.parametrize(("name", "arguments"), entries("names.json"))
def test_a_documented_name_imports_with_its_arguments_in_order(name, arguments):
    module, _, attribute = name.rpartition(".")
    found = getattr(importlib.import_module(module), attribute)
    if arguments:
        parameters = inspect.signature(found).parameters
        assert set(arguments) <= set(parameters)
        by_place = [p.name for p in parameters.values() if p.kind is p.POSITIONAL_OR_KEYWORD]
        assert by_place[: len(arguments)] == arguments[: len(by_place)]


@pytest.mark.slow
@pytest.mark.parametrize(("page", "lines"), entries("examples.json"))
def test_the_examples_of_a_released_manual_run_unchanged(page, lines, tmp_path, monkeypatch):
    # The examples name sample files by their places in that release's checkout.
    folders = {"examples": EXAMPLES, "tests": ROOT / "tests", "corpus": ROOT / "bench" / "predict"}
    for name, folder in folders.items():
        (tmp_path / name).symlink_to(folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    if page in FALSE_PASSES:
        assertion = FALSE_PASSES[page]
        lines = [*lines]
        lines[lines.index(assertion)] = assertion.replace("assert", "assert not")
    exec(compile("\n".join(lines), page, "exec"), {"__name__": "__main__"})


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])
@pytest.mark.parametrize(("stem", "read"), [("fits", read_results), ("variables", read_variables)])
def test_a_released_result_file_opens_whole(release, suffix, stem, read):
    path = release / f"{stem}{suffix}"
    stored = {".jsonl": json_rows, ".csv": csv_rows, ".parquet": parquet_rows}[suffix](path)
    rows = list(read(path))
    assert len(rows) == len(stored) > 0
    for row, cells in zip(rows, stored, strict=True):
        assert {name: plain(getattr(row, name)) for name in cells} == {
            name: plain(cell) for name, cell in cells.items()
        }


def json_rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def parquet_rows(path):
    return pq.read_table(path).to_pylist()


def csv_rows(path):
    def value(cell):
        try:
            return json.loads(cell)
        except ValueError:
            return cell

    with path.open(newline="", encoding="utf-8") as file:
        return [{name: value(cell) for name, cell in row.items()} for row in csv.DictReader(file)]


def plain(value):
    """Formats differ in how they spell a list and a missing value."""
    if isinstance(value, tuple):
        return list(value)
    return None if value == "" or value != value else value


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_json_only_gains_keys(release):
    then = json.loads((release / "check.json").read_text("utf-8"))
    now = run("check", EXAMPLES / "eight_schools_centered", "--format", "json").json()
    assert now["schema"] == then["schema"]
    assert key_paths(then) <= key_paths(now)


def key_paths(value, path=()):
    if isinstance(value, list):
        return {found for item in value for found in key_paths(item, path)}
    if isinstance(value, dict):
        return {path}.union(*(key_paths(item, (*path, key)) for key, item in value.items()))
    return {path}
