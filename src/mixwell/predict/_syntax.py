"""Stan text to a tree whose nodes know their place in the text."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from mixwell._base.errors import ReadError
from mixwell._base.extras import require
from mixwell._base.text import shorten

MAX_DEPTH = 200

_RESERVED = re.compile(
    r"functions|data|transformed|parameters|model|generated|quantities|return|if|else|while|for|in"
    r"|profile|break|continue|print|reject|fatal_error|target|void|array|tuple"
    r"|lower|upper|offset|multiplier"
)

# What to say when the line of a syntax error matches a pattern.
_HINTS = (
    (
        r"^\s*#include",
        "#include is not supported; inline it with: stanc --auto-format --canonicalize=includes",
    ),
    (r"#", "comments start with //; Stan 2.33 removed #"),
    (r"^[\w\s\[\],]+<-", "assign with =; Stan 2.33 removed <-"),
    (
        r"\b(int|real|vector|matrix|simplex|ordered)\b.*?[\s>\]]\w+\s*\[[^=]*\]\s*[;=]",
        "declare an array as in `array[N] real y;`; Stan 2.33 removed `real y[N];`",
    ),
)


@dataclass(frozen=True, slots=True)
class Node:
    """A rule of `stan.lark`, with its names, numbers and operators in `words`."""

    kind: str
    words: tuple[str, ...]
    children: tuple["Node", ...]
    line: int
    column: int

    def all(self, kind: str) -> list["Node"]:
        return [child for child in self.children if child.kind == kind]


@cache
def _parser() -> Any:
    lark = require("lark", "predict", "predicting from a Stan program")
    grammar = files(__package__).joinpath("stan.lark").read_text(encoding="utf-8")
    return lark.Lark(grammar, start="program", parser="lalr", propagate_positions=True)


def parse(text: str, path: str = "program") -> Node:
    """Parse a Stan program. A `ReadError` gives `path`, the line and the cause."""
    parser = _parser()
    from lark import UnexpectedInput

    try:
        return _convert(parser.parse(text), path, line=1, depth=0)
    except UnexpectedInput as error:
        raise ReadError(path, _cause(error, text), error.line) from None


def _convert(tree: Any, path: str, line: int, depth: int) -> Node:
    line = getattr(tree.meta, "line", line)
    if depth > MAX_DEPTH:
        raise ReadError(path, f"nested more than {MAX_DEPTH} levels deep", line)
    words = tuple(str(child) for child in tree.children if isinstance(child, str))
    for child in tree.children:
        if getattr(child, "type", None) == "NAME" and _is_reserved(child):
            raise ReadError(path, f"syntax error: `{child}` is a reserved word", child.line)
    children = [_convert(c, path, line, depth + 1) for c in tree.children if not isinstance(c, str)]
    return Node(str(tree.data), words, tuple(children), line, getattr(tree.meta, "column", 1))


def _is_reserved(name: str) -> bool:
    types = (_parser().get_terminal(kind).pattern.to_regexp() for kind in ("SCALAR", "SIZED"))
    return any(re.fullmatch(pattern, name) for pattern in (_RESERVED, *types))


def _cause(error: Any, text: str) -> str:
    token = getattr(error, "token", None)
    if token is not None and token.type == "$END":
        return "syntax error: the program ends too early; is a closing brace missing?"
    found = str(token) if token is not None else error.char
    cause = f"syntax error at column {error.column}: unexpected `{shorten(found, 30)}`"
    code = text.split("\n")[error.line - 1][:300].partition("//")[0]
    for pattern, hint in _HINTS:
        if re.search(pattern, code):
            return f"{cause}: {hint}"
    if not code[: error.column - 1].strip() and "SEMICOLON" in getattr(error, "expected", ()):
        return f"{cause}; is a `;` missing on the line before?"
    return cause
