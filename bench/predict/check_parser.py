"""Compare mixwell's Stan parser with stanc, on damaged programs and on operator precedence."""

import argparse
import random
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from bench.predict import cmdstan
from mixwell._base.errors import ReadError
from mixwell.predict._syntax import Node, parse

_TOKEN = re.compile(r'//.*|/\*[\s\S]*?\*/|"[^"]*"|[\w.]+|[-+*/<>=!|&%]+|\S')
_OPERATORS = "+ - * / % %/% \\ .* ./ ^ .^ < <= > >= == != && ||".split()  # noqa: SIM905


def _stanc(text: str, *options: str) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "p.stan").write_text(text, encoding="utf-8")
        command = [cmdstan.home() / "bin" / "stanc", *options, "p.stan"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def compare_syntax(text: str) -> str:
    theirs = re.search(r"Syntax error in .*?line (\d+)", _stanc(text, "--auto-format").stderr)
    try:
        parse(text)
    except ReadError as error:
        if not theirs:
            return "only mixwell rejects"
        return "both reject, " + ("same line" if error.line == int(theirs[1]) else "other line")
    return "only stanc rejects" if theirs else "both accept"


def damage(text: str, rng: random.Random) -> str:
    """Delete a token, double it, or replace it with another from the same program."""
    tokens = list(_TOKEN.finditer(text))
    token = rng.choice(tokens)
    new = rng.choice(["", f"{token[0]} {token[0]}", rng.choice(tokens)[0]])
    return f"{text[: token.start()]} {new} {text[token.end() :]}"


def _shape(node: Node) -> object:
    """Nested lists of operands, with a chain of operators grouped from the left as Stan does."""
    if node.kind == "number":
        return node.words[0]
    parts = [_shape(child) for child in node.children]
    while len(parts) > 2 and node.kind != "conditional":
        parts[:2] = [parts[:2]]
    return parts


def _bracketed(shape: object) -> str:
    return f"({' '.join(map(_bracketed, shape))})" if isinstance(shape, list) else str(shape)


def compare_precedence(rng: random.Random) -> str:
    operands = [rng.choice(["", "", "-", "!"]) + str(index) for index in range(6)]
    joints = [rng.choice([*_OPERATORS, "? 9 :"]) for _ in operands[1:]]
    expression = operands[0] + "".join(
        f" {j} {o}" for j, o in zip(joints, operands[1:], strict=True)
    )
    text = f"model {{ target += {expression}; }}"
    ours = _bracketed(_shape(parse(text).children[0].children[0].children[0]))
    return "same grouping" if ours == _stanc_grouping(text) else "other grouping"


def _stanc_grouping(text: str) -> str:
    """Reduce stanc's S-expression to its operators' brackets and the numbers inside them."""
    dump = _stanc(text, "--debug-ast").stdout
    out, marks = "", []
    for opening, number, closing in re.findall(r"(\(\s*[A-Za-z]*)|(\b\d\b)|(\))", dump):
        if opening:
            marks.append(opening.endswith(("BinOp", "PrefixOp", "TernaryIf")))
            out += " (" * marks[-1]
        out += f" {number}" if number else ")" * bool(closing and marks.pop())
    return out.replace("( ", "(").strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", type=Path, help="valid Stan programs")
    parser.add_argument("--trials", type=int, default=1000)
    args = parser.parse_args()
    rng = random.Random(0)
    texts = [path.read_text(encoding="utf-8") for path in args.programs]
    damaged = [damage(text, rng) for text in rng.choices(texts, [*map(len, texts)], k=args.trials)]
    results = {
        "programs": Counter(map(compare_syntax, texts)),
        "damaged programs": Counter(map(compare_syntax, damaged)),
        "expressions": Counter(compare_precedence(rng) for _ in range(args.trials // 2)),
    }
    for name, counts in results.items():
        print(f"{name}: {dict(counts)}")


if __name__ == "__main__":
    main()
