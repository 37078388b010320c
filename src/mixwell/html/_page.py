"""What every page shares: its table, its template and how it is written."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mixwell._base.errors import InputError, WriteError
from mixwell._base.extras import require
from mixwell._base.files import PathLike, as_path, replacing
from mixwell._base.text import printable
from mixwell._base.version import version

MAX_ROWS = 50_000
_TEMPLATES = Path(__file__).with_name("templates")
_SUFFIXES = (".html", ".htm")


class Column(NamedTuple):
    name: str
    meaning: str
    is_text: bool = False


class Row(NamedTuple):
    status: str
    cells: Sequence[str]
    flagged: Sequence[int] = ()
    """The cells that are beyond a limit."""
    details: Sequence[tuple[str, str]] = ()
    """Labelled lines that unfold under the first cell."""


class Table(NamedTuple):
    noun: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    total: int
    """How many rows there were, before all but the worst `MAX_ROWS` were left out."""


def check_output(path: PathLike, inputs: Iterable[PathLike]) -> None:
    """Refuse, before any slow work, a path that cannot or must not be written."""
    require("jinja2", "plot", "the HTML report")
    name = as_path(path, "path")
    target = Path(name).resolve()
    # With the name forgotten, `-o fit/*.csv` would otherwise replace the first chain.
    if target.suffix.lower() not in _SUFFIXES:
        linked = f", a link to {target.name}" if Path(path).is_symlink() else ""
        raise InputError(f"the output is {name}{linked}; give a name that ends in .html")
    if not target.parent.is_dir():
        raise WriteError(f"{name}: cannot write: its folder does not exist")
    if target.exists() and any(Path(each).exists() and target.samefile(each) for each in inputs):
        raise InputError(f"the output {name} is one of the inputs; give another name")


def write_page(path: PathLike, template: str, **content: Any) -> None:
    jinja2 = require("jinja2", "plot", "the HTML report")
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["thousands"] = "{:,}".format
    script = (_TEMPLATES / "table.js").read_text(encoding="utf-8")
    page = environment.get_template(template).render(
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=version(),
        **content,
    )
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8")
