from pathlib import Path

import pytest

from mixwell._base.errors import ReadError
from mixwell.predict._syntax import MAX_DEPTH, parse

LANGUAGE = (Path(__file__).parent / "programs" / "language.stan").read_text()


def bracketed(node):
    if not node.children:
        return node.words[0]
    return f"({' '.join(map(bracketed, node.children))})"


def test_a_program_with_every_construct_parses_into_its_blocks():
    blocks = {block.kind: block.line for block in parse(LANGUAGE).children}
    headers = [(n, text) for n, text in enumerate(LANGUAGE.split("\n"), 1) if text[:1].isalpha()]
    assert blocks == {text[:-2].replace(" ", "_"): n for n, text in headers}
    assert len(blocks) == 7


# The groupings are those of `stanc --debug-ast`.
@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("a + b * c", "(a (b c))"),
        ("-a ^ b", "((a b))"),
        ("a ^ b ^ c", "(a (b c))"),
        ("a * b \\ c", "(a (b c))"),
        ("a / b %/% c", "(a (b c))"),
        ("a || b && c == d < e", "(a (b (c (d e))))"),
        ("a ? b : c ? d : e", "(a b (c d e))"),
        ("2./a", "(2. a)"),
        ("a .* b'", "(a (b))"),
    ],
)
def test_operators_group_as_in_stanc(expression, expected):
    (statement,) = parse(f"model {{ target += {expression}; }}").children[0].children
    assert bracketed(statement.children[0]) == expected


@pytest.mark.parametrize(
    "body", ["tuple(real,) t = (1,);", "real x = 1e1_0;", "if (1) real x; else int y = 2;"]
)
def test_rare_forms_that_stanc_accepts_parse(body):
    assert len(parse(f"model {{ {body} }}").children[0].children) == 1


def test_nodes_know_where_they_start():
    text = "model {\n/* a\n b */  y\n  ~ normal(0,\n\t1);\n}"
    (statement,) = parse(text).children[0].children
    last = statement.children[1].children[1]
    assert [(node.line, node.column) for node in (statement, last)] == [(3, 8), (5, 2)]


@pytest.mark.parametrize(
    ("body", "line", "cause"),
    [
        ("real x\nreal y;", 3, "`;` missing"),
        ("real y[3];", 2, "array[N] real y"),
        ("vector<lower=0>[2] y[3];", 2, "array[N] real y"),
        ("\n\nx <- 1;", 4, "assign with ="),
        ("# a comment", 2, "comments start with //"),
        ('#include "priors.stan"', 2, "#include is not supported"),
        ("real lower;", 2, "reserved word"),
        ("x = vector;", 2, "reserved word"),
        ("x ~ normal(0, 1;", 2, "column 16"),
        ("x ~ normal(0, 1); {", 3, "ends too early"),
        ("real \x1b[31m;", 2, r"\x1b"),
    ],
)
def test_an_error_gives_the_file_the_line_and_the_cause(body, line, cause):
    with pytest.raises(ReadError) as caught:
        parse(f"model {{\n{body}\n}}", "m.stan")
    assert str(caught.value).startswith(f"m.stan, line {line}: ")
    assert cause in caught.value.cause


def test_deep_nesting_is_refused_but_a_long_sum_is_not():
    with pytest.raises(ReadError, match=f"line 1: nested more than {MAX_DEPTH}"):
        parse(f"model {{ target += {'exp(' * 3000}x{')' * 3000}; }}")
    tree = parse(f"model {{ target += {' + '.join(['x'] * 1000)}; }}")
    assert len(tree.children[0].children[0].children[0].children) == 1000
