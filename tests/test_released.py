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
from support.systems import show_folder

ROOT = Path(__file__).parents[1]
RELEASES = sorted((ROOT / "tests" / "released").iterdir())
RESULTS = [
    path
    for release in RELEASES
    for suffix in ("jsonl", "csv", "parquet")
    for path in sorted(release.glob(f"*.{suffix}"))
]
# What an example needs since its release, since it relied on a false pass or on a cause that
# now has a name. The changelog says so.
UPGRADES = {
    "docs/concepts.md": ("report.findings[0]", "report.findings[1]"),
    "docs/methods/joint.md": ("assert mixwell.diagnose(x).ok", "assert not mixwell.diagnose(x).ok"),
    "docs/watch.md": ("timeout=60)", "timeout=60, existing=True)"),
}
# Arguments that had no effect, and that the changelog says to leave out.
REMOVED = {"mixwell.local_rhat": "seed", "mixwell.rhat_inf_test": "seed"}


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
        arguments = [each for each in arguments if each != REMOVED.get(name)]
        parameters = inspect.signature(found).parameters
        assert set(arguments) <= set(parameters)
        by_place = [p.name for p in parameters.values() if p.kind is p.POSITIONAL_OR_KEYWORD]
        assert by_place[: len(arguments)] == arguments[: len(by_place)]


@pytest.mark.slow
@pytest.mark.parametrize(("page", "lines"), entries("examples.json"))
def test_the_examples_of_a_released_manual_run_unchanged(page, lines, tmp_path, monkeypatch):
    # The examples name sample files by their places in that release's checkout.
    folders = {"examples": EXAMPLES, "tests": ROOT / "tests", "corpus": ROOT / "bench" / "predict"}
    for name, folder in (folders | {"bench": ROOT / "bench"}).items():
        show_folder(tmp_path / name, folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    code = "\n".join(lines).replace(*UPGRADES.get(page, ("", "")))
    exec(compile(code, page, "exec"), {"__name__": "__main__"})


@pytest.mark.parametrize("path", RESULTS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_released_result_file_opens_whole(path):
    stored = {".jsonl": json_rows, ".csv": csv_rows, ".parquet": parquet_rows}[path.suffix](path)
    rows = list((read_variables if path.stem == "variables" else read_results)(path))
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


def test_the_json_of_loo_only_gains_keys():
    then = json.loads((ROOT / "tests/released/0.2.0/loo.json").read_text("utf-8"))
    files = sorted(ROOT.glob("tests/data/stan/log_lik/student_*"))
    now = run("loo", *files, "--format", "json").json()
    assert now["schema"] == then["schema"]
    assert key_paths(then) <= key_paths(now)


def key_paths(value, path=()):
    if isinstance(value, list):
        return {found for item in value for found in key_paths(item, path)}
    if isinstance(value, dict):
        return {path}.union(*(key_paths(item, (*path, key)) for key, item in value.items()))
    return {path}
