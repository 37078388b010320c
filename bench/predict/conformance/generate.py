"""Make snippets, with data and points, for each entry of our tables in the forms stanc lists."""

import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bench.predict import cmdstan
from bench.predict.conformance.snippet import Snippet, element_of, weighed
from bench.predict.corpus import Data
from mixwell.predict._constraints import TYPES
from mixwell.predict._functions import BUILT_IN
from mixwell.predict._tails import LOG_TAILS
from mixwell.predict._values import OPERATORS


class Signature(NamedTuple):
    arguments: tuple[str, ...]
    result: str


class Trial(NamedTuple):
    snippet: Snippet
    runs: list[tuple[Data, np.ndarray]]  # the data, and the points to try with them


# Under which stanc lists the types that each operator takes. Three take just those of `%`.
_STANCS_NAMES = {
    "+": "add",
    "-": "subtract",
    "*": "multiply",
    "/": "divide",
    "\\": "mdivide_left",
    "%": "modulus",
    "%/%": "modulus",
    ".*": "elt_multiply",
    "./": "elt_divide",
    "^": "pow",
    "<": "logical_lt",
    "<=": "logical_lte",
    ">": "logical_gt",
    ">=": "logical_gte",
    "==": "logical_eq",
    "!=": "logical_neq",
    "&&": "modulus",
    "||": "modulus",
}

# Each type of argument: its declaration, how much of `p` it may take, and its value from there.
_ARGUMENTS = {
    "real": ("real {x}", 1, "{x} = p[{at} + 1];"),
    "vector": ("vector[n] {x}", 3, "for (i in 1:n) {x}[i] = p[{at} + i];"),
    "row_vector": ("row_vector[m] {x}", 3, "for (i in 1:m) {x}[i] = p[{at} + i];"),
    "array[] real": ("array[n] real {x}", 3, "for (i in 1:n) {x}[i] = p[{at} + i];"),
} | {
    kind: (declared, 9, "for (i in 1:n) for (j in 1:m) {x}[i, j] = p[{at} + 3 * i + j - 3];")
    for kind, declared in {
        "matrix": "matrix[n, m] {x}",
        "array[] vector": "array[n] vector[m] {x}",
        "array[] row_vector": "array[n] row_vector[m] {x}",
        "array[,] real": "array[n, m] real {x}",
    }.items()
}
_INTEGER_ARRAYS = ("{k[1], 1, k[3]}", "{k[2], 2, 5}")

# What makes a valid argument of free numbers. Each is also tried without, which Stan may reject.
_SIMPLEX, _CUTS = "exp({x}) / sum(exp({x}))", "cumulative_sum(abs({x})) - 1"
_COVARIANCE = "add_diag(tcrossprod({x}), 1)"
_FACTOR = f"cholesky_decompose({_COVARIANCE})"
_CORRELATION = f"quad_form_diag({_COVARIANCE}, inv_sqrt(diagonal({_COVARIANCE})))"
_VALID = {
    r"(categorical|multinomial)_lpmf": {1: _SIMPLEX},
    r"dirichlet_lpdf|log_mix": {0: _SIMPLEX},
    r"ordered_.*": {-1: _CUTS},
    r"multi_normal(_prec)?_lpdf|mdivide_right_spd": {-1: _COVARIANCE},
    r"multi_normal_cholesky_lpdf|chol2inv": {-1: _FACTOR},
    r"lkj_corr_lpdf": {0: _CORRELATION},
    r"lkj_corr_cholesky_lpdf": {0: f"cholesky_decompose({_CORRELATION})"},
    r"(inv_)?wishart_lpdf": {0: _COVARIANCE, 1: "{x} + 3", 2: _COVARIANCE},
    r".*_(spd|sym)|cholesky_decompose": {0: _COVARIANCE},
}
_TAKES_DATA = re.compile(r"linspaced_.*|to_int")

# Rows, columns and integers: usual, oblong, single, empty, and beyond their ranges.
_SIZES = [(3, 3), (3, 2), (1, 1), (0, 0)]
_INTEGERS = [(1, 2, 2, 1), (2, 3, 0, 1), (2, 1, 1, 2), (3, 1, 8, 1), (1, 1, 1, 1), (0, 1, 1, 1)]
_INTEGERS += [(5, 1, 2, 1), (-1, 2, 1, 1), (3, 1, 1, 1)]
_COUNTS = (700, 1000, 1, 1)
_ORDINARY = [(0.6, 0.3, 0.9, 0.7), (2.5, 1.5, 4, 3)]
_FAR = [-1e8, -700, -40, -9, -1, -1e-12, 0, 1e-12, 1 - 1e-12, 1, 9, 40, 700, 1e8]
_NOT_FINITE = [-np.inf, np.inf, np.nan]


def _signatures() -> dict[str, list[Signature]]:
    command = [cmdstan.home() / "bin" / "stanc", "--dump-stan-math-signatures"]
    found = defaultdict(list)
    for name, listed, result in re.findall(
        r"(\w+)\((.*)\) => (.*)", subprocess.check_output(command, text=True)
    ):
        arguments = tuple(filter(None, listed.split(", ")))
        rare = () if name.startswith("to_") else ("array[,] real", "array[] row_vector")
        usable = {*_ARGUMENTS, "int", "array[] int"} - {*rare}
        if {*arguments} <= usable and "[,," not in result:
            found[name].append(Signature(arguments, result))
    return found


def _chosen(name: str, forms: list[Signature]) -> list[Signature]:
    """Every form, but only a few where one formula is just repeated over all kinds of container."""
    scalars = [form for form in forms if {*form.arguments} <= {"int", "real"}]
    others = [form for form in forms if form not in scalars]
    if re.fullmatch(r".*_(lp[dm]f|l?c?cdf)", name) and "glm" not in name:
        if not scalars:
            return others[:: 1 + len(others) // 6]
        vectors = [form for form in others if {*form.arguments} <= {"array[] int", "vector"}]
        return scalars[-1:] + vectors[-1:] * (not name.endswith("cdf") or name.startswith("normal"))
    is_vectorised = any(form.result == "array[] vector" for form in others) and name != "rep_array"
    if scalars and (is_vectorised or name in ("fma", "to_int")):
        alike = [form for form in scalars if len({*form.arguments}) < 2]
        few = [("vector",)] * (name == "abs") + [("real", "vector")] * (name in ("pow", "fmax"))
        return alike + [form for form in others if form.arguments in few or form.result == "real"]
    return forms


def _made_valid(x: str, kind: str, formula: str) -> str:
    if kind == "array[] real":
        return f"{x} = to_array_1d(softmax(to_vector({x})))"
    each, x = ("for (i in 1:n) ", f"{x}[i]") if kind.startswith("array") else ("", x)
    return f"{each}{x} = {formula.format(x=x)}"


def _declared(name: str, kinds: Sequence[str]) -> tuple[str, list[str], int]:
    """Statements that make the arguments, the arguments, and how much of `p` they take."""
    valid = next((rule for pattern, rule in _VALID.items() if re.fullmatch(pattern, name)), {})
    valid = {place % len(kinds): formula for place, formula in valid.items()}
    statements, arguments, at, integers = [], [], 0, 0
    for place, kind in enumerate(kinds):
        x = f"x{place}"
        if kind.endswith("int"):
            arguments.append(
                f"k[{integers + 1}]" if kind == "int" else _INTEGER_ARRAYS[integers] + "[1:n]"
            )
            integers += 1
            continue
        if _TAKES_DATA.fullmatch(name):
            arguments.append(f"(k[{place + 1}] * 0.75 + {place})")
            continue
        declared, width, filled = _ARGUMENTS[kind]
        statements += [declared.format(x=x) + ";", filled.format(x=x, at=at)]
        if place in valid and (kind, name) != ("real", "log_mix"):
            statements.append(f"if (!is_raw) {_made_valid(x, kind, valid[place])};")
        arguments.append(x)
        at += width
    return " ".join(statements), arguments, at


def _scalar_points(width: int, unbounded: int, more: Sequence[float] = ()) -> np.ndarray:
    """Move each number in turn far into both tails. The first few also go beyond all bounds."""
    points = [[*ordinary[: width - len(more)], *more] for ordinary in _ORDINARY]
    for place in range(width):
        for far in _FAR + _NOT_FINITE * (place < unbounded):
            points.append([*points[0][:place], far, *points[0][place + 1 :]])
    return np.array(points)


def _container_points(width: int) -> np.ndarray:
    rng = np.random.RandomState(width)
    points = rng.uniform(0.1, 0.9, (5, width)) * np.c_[[1, 3, 1, 40, 40]]
    points[2::2] *= rng.choice([-1, 1], (2, width))
    return points.round(3)


def _data(n: int, m: int, k: Sequence[int] = _INTEGERS[0], *, width: int, is_raw: int = 0) -> Data:
    return {"n": n, "m": m, "k": [*k], "width": width, "is_raw": is_raw}


def _runs(snippet: Snippet, points: np.ndarray) -> list[tuple[Data, np.ndarray]]:
    """Vary what the snippet reads. Most mixes of sizes and integers need only one point."""
    model, width = snippet.model, points.shape[1]
    sizes = _SIZES if re.search(r"\b[nm]\b(?! \?)", model) else _SIZES[:1]
    integers = _INTEGERS + [_COUNTS] * ("lpmf" in model) if "k[1]" in model else _INTEGERS[:1]
    runs = []
    for n, m in sizes:
        for k in integers if n > 1 else integers[:1] + integers[4:6]:
            is_main = len(sizes) == 1 or len(integers) == 1 or (m == 3 and "lpmf" in model)
            runs.append((_data(n, m, k, width=width), points if is_main else points[:1]))
    if "is_raw" in model:
        runs.append((_data(3, 3, width=width, is_raw=1), points))
    if "== 9" in model:
        runs.append((_data(3, 3, (1, 2, 2, 9), width=width), points[:1]))
    return runs


def _call(name: str, form: Signature) -> Trial:
    setup, arguments, width = _declared(name, form.arguments)
    if name in OPERATORS:
        call = f"{arguments[0]} {name} {arguments[1]}"
    elif re.search("_(lp[dm]f|l?c?cdf)$", name):
        call = f"{name}({arguments[0]} | {', '.join(arguments[1:])})"
    else:
        call = f"{name}({', '.join(arguments)})"
    model = f"target += {weighed(call, form.result)};"
    # Whether the result holds integers shows in a division, even from a branch that is not taken.
    if form.result in ("int", "real"):
        model = (
            f"if (k[4] == 9) target += (n ? 1 : {call}) / 2 + (0 * ({call}) + 3) / 2; else {model}"
        )
    elif element_of(form.result) in ("int", "real") and form.result.startswith("array"):
        model = f"if (k[4] == 9) target += (n ? {{1}} : {call})[1] / 2; else {model}"
    snippet = Snippet(name, f"{setup} {model}".strip())
    if {*form.arguments} <= {"int", "real"} and width:
        unbounded = 0 if re.search("_lp[dm]f$", name) else 1 if name.endswith("cdf") else width
        points = _scalar_points(width, unbounded)
    else:
        points = _container_points(width) if width else np.zeros((1, 1))
    return Trial(snippet, _runs(snippet, points))


def _truncations(name: str, form: Signature) -> Iterator[Trial]:
    for low, high in (("low", ""), ("", "high"), ("low", "high")):
        setup, (y, *given), width = _declared(name, form.arguments)
        ends = f"real low = p[{width + 1}], high = p[{width + 2}];"
        model = f"{ends} {setup} {y} ~ {name}({', '.join(given)}) T[{low}, {high}];"
        snippet = Snippet(f"{name} T", model, is_exact=False)
        if {*form.arguments} == {"real"}:
            points = _scalar_points(width + 2, 0, more=(0.05, 5))
            tails = [[*points[0, 1:-2], *ends] for ends in ((7, 8), (-8, -7), (30, 31), (-31, -30))]
            tails += [[*points[0, 1:-2], *ends] for ends in ((-np.inf, 1), (0.5, np.inf), (0, 1))]
            points = np.vstack([points, [[np.clip(0.6, *row[-2:]), *row] for row in tails]])
        else:
            points = np.c_[_container_points(width), [[0.05, 5]] * 5]
        yield Trial(snippet, _runs(snippet, points))


def _types() -> Iterator[Trial]:
    low, high, lowest = (
        f"rep_array(head([{numbers}]', n), COUNT)".replace("inf", "positive_infinity()")
        for numbers in ("-inf, -1, 0.5, 1", "2, inf, 0.75, 3", "-inf, -inf, 0, 1")
    )
    bounds = ["lower=-1", "upper=2", "lower=-1, upper=2", "offset=3", "multiplier=2"]
    bounds += ["offset=3, multiplier=2", "lower=negative_infinity(), upper=2", "lower=p[1]"]
    bounds += ["lower=p[1], upper=positive_infinity()", "lower=p[1], upper=5", "multiplier=p[1]"]
    declared = [("real", f"real<{bound}>") for bound in bounds]
    bounds = [f"lower={low}", f"upper={high}", f"lower={lowest}, upper={high}"]
    bounds += [f"lower={low}, upper=p[1] + 2", f"lower=-2, upper={high}"]
    declared += [("vector", f"vector<{bound}>[n]") for bound in bounds]
    declared += [
        ("matrix", "matrix<lower=0>[n, m]"),
        ("cholesky_factor_cov", "cholesky_factor_cov[n]"),
    ]
    for name, rule in TYPES.items():
        is_square = name in ("cholesky_factor_corr", "corr_matrix", "cov_matrix")
        if rule.kind != "scalar":
            declared.append(
                (name, f"{name}[{'n' if is_square or rule.kind != 'matrix' else 'n, m'}]")
            )
    for place, (name, text) in enumerate(declared):
        kind = {"scalar": "real", "row": "row_vector"}.get(TYPES[name].kind, TYPES[name].kind)
        model = f"target += {weighed(f'z{place}', f'array[] {kind}')};"
        snippet = Snippet(name, model, f"array[COUNT] {text} z{place};", is_exact=False)
        # Each run takes as many coordinates as its sizes need.
        points = _container_points(33) * np.c_[[1, -1, 1, 0.5, 0.5]]
        points[:, 0] = [0.5, 1.5, -0.5, 0.25, 0.75]
        sizes = [(4, 4), (4, 2), (2, 2)] if "[n" in text else _SIZES[:1]
        yield Trial(snippet, [(_data(n, m, width=1), points) for n, m in sizes])


# What cannot be made from a signature.
_LANGUAGE = {
    "for": "int last = 3; for (i in 1:last) { last -= 1; target += i * p[i]; }",
    "?:": "target += p[1] * ((n ? 3 : p[2] + 1) / 2 + (n ? 3 : -k[1] * 2) / 2 + (n ? 3 : 2 ^ n) / 2"
    " + (n ? 3 : p[2] < 0) / 2 + (n ? 3 : (m ? 1 : 0.5)) / 2 + (n ? 3 : !m) / 2);",
    "csr_matrix_times_vector": "target += weigh_vector("
    "csr_matrix_times_vector(4, 3, p[1:4], {1, 3, 2, 3}, {1, 3, 3, 4, 5}, p[5:7]));",
}


def trials() -> Iterator[Trial]:
    signatures = _signatures()
    for name in sorted({*BUILT_IN, *OPERATORS} - {*_LANGUAGE}):
        forms = signatures[_STANCS_NAMES.get(name, name)]
        forms = forms + signatures["mdivide_right"] if name == "/" else forms
        yield from (_call(name, form) for form in _chosen(name, forms))
    for name in LOG_TAILS:
        yield from _truncations(name, _chosen("_lpdf", signatures[f"{name}_lpdf"])[0])
    for kinds in (
        ("vector", "real", "real"),
        ("vector", "vector", "real"),
        ("real", "vector", "real"),
    ):
        yield from _truncations("normal", Signature(kinds, "real"))
    yield from _types()
    for name, model in _LANGUAGE.items():
        yield Trial(Snippet(name, model), [(_data(3, 3, width=7), _container_points(7))])
