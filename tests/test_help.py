"""Every public function's help is whole by itself. tests/test_docs.py runs its examples."""

import inspect
import re

import pytest

from support.public import PUBLIC

HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)


def sections(text):
    purpose, *rest = HEADING.split(text)
    return {"Purpose": purpose} | dict(zip(rest[::2], rest[1::2], strict=True))


def described(section):
    """The names of the entries that have a description under them."""
    heads = re.findall(r"^(\S.*)\n(?= +\S)", section, re.MULTILINE)
    return {name.strip(" *") for head in heads for name in head.split(":")[0].split(",")}


def gaps(documented):
    text = inspect.cleandoc(documented.__doc__ or "") + "\n"
    parts = sections(text)
    if len(parts["Purpose"].split()) < 3:
        yield "no purpose"
    yield from (f"unexpanded {name}" for name in re.findall(r"^ *(\$\w+)", text, re.MULTILINE))
    if not inspect.isfunction(documented):
        return
    signature, listed = inspect.signature(documented), described(parts.get("Parameters", ""))
    yield from (f"{name} is not described" for name in signature.parameters if name not in listed)
    if all(each.kind is not each.VAR_KEYWORD for each in signature.parameters.values()):
        yield from (f"{name} is no parameter" for name in listed - set(signature.parameters))
    if signature.return_annotation not in (None, "None") and not {"Returns", "Yields"} & set(parts):
        yield "no Returns"
    if ">>> " not in parts.get("Examples", ""):
        yield "no example"
    if re.search(r"arguments are those of|\b[Aa]s in `[\w.]+`\.", text):
        yield "points at another function's help"


@pytest.mark.parametrize("name", [name for name, value in PUBLIC.items() if callable(value)])
def test_help_is_whole(name):
    assert list(gaps(PUBLIC[name])) == []


def test_the_gaps_of_a_poor_help_are_found():
    def poor(x, y) -> int:
        """Add.

        Parameters
        ----------
        x : int
        z : int
            As in `rhat`.
        $threads
        """

    assert list(gaps(poor)) == [
        "no purpose",
        "unexpanded $threads",
        "x is not described",
        "y is not described",
        "z is no parameter",
        "no Returns",
        "no example",
        "points at another function's help",
    ]
