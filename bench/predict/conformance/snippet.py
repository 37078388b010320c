"""A few lines of Stan that use one entry of our tables, and the program that runs them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

STORED = Path(__file__).parents[3] / "tests" / "predict" / "programs" / "tables.json.gz"
# `which` picks a snippet. The others are its sizes, its integers, and the length of `p`.
DATA = "int which, n, m, width, is_raw; array[4] int k;"

_WEIGH = """real weigh_{name}({kind} x) {{
  real total = {start};
  for (i in 1:{count}) total = total * 0.75 + {item};
  return total;
}}"""


@dataclass(frozen=True)
class Snippet:
    entry: str
    model: str
    parameters: str = ""  # beside the vector `p`: an array of COUNT elements
    is_exact: bool = True  # else Stan leaves out a constant


def weighed(expression: str, kind: str) -> str:
    """A real number that changes with each element, their order, and the sizes."""
    if kind in ("int", "real"):
        return f"({expression})"
    return f"weigh_{_name(kind)}({expression})"


def element_of(kind: str) -> str:
    if kind.startswith("array"):
        return kind.replace("[,", "[") if "[," in kind else kind.removeprefix("array[] ")
    return "row_vector" if kind == "matrix" else "real"


def _name(kind: str) -> str:
    return kind.replace("[] ", "1_").replace("[,] ", "2_")


def _weighers(kind: str) -> list[str]:
    if kind in ("int", "real"):
        return []
    is_array = kind.startswith("array")
    function = _WEIGH.format(
        name=_name(kind),
        kind=kind,
        start="size(x)" if is_array else "rows(x) - 0.5 * cols(x)",
        count="rows(x)" if kind == "matrix" else "size(x)",
        item=weighed("x[i]", element_of(kind)),
    )
    return [*_weighers(element_of(kind)), function]


def program(snippets: Sequence[Snippet], *, p_is_data: bool = False) -> str:
    """One program for all `snippets`, since each program costs the C++ compiler dearly."""
    model = "\n".join(f"if (which == {i}) {{ {each.model} }}" for i, each in enumerate(snippets))
    names = re.findall(r"weigh_(\w+)", model)
    kinds = [name.replace("1_", "[] ").replace("2_", "[,] ") for name in names]
    functions = dict.fromkeys(function for kind in kinds for function in _weighers(kind))
    # An array of no elements has no parameters.
    own = "\n".join(
        each.parameters.replace("COUNT", f"2 * (which == {i})")
        for i, each in enumerate(snippets)
        if each.parameters
    )
    return "\n".join(
        [
            "functions {",
            *functions,
            "}",
            f"data {{ {DATA} {'vector[width] p;' * p_is_data} }}",
            f"parameters {{ {'real unused;' if p_is_data else 'vector[width] p;'} {own} }}",
            f"model {{ {model} }}",
        ]
    )
