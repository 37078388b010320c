"""Compare the row parser with Python's `float`, bit for bit, in every build that can run here."""

import argparse
import sys

import numpy as np

from mixwell import _core

FORMATS = ["%r", "%.18e", "%.17g", "%.16g", "%.15g", "%.8g", "%.6e", "%.19G", "%.12f"]
AT_ONCE, COLUMNS = 50_000, 50


def printed(spec, values):
    return ((spec + " ") * len(values) % tuple(values.tolist())).split()


def draws(rng, count):
    """Numbers as samplers write them."""
    scales = 10.0 ** rng.integers(-7, 9, count)
    parts = np.array_split(rng.normal(size=count) * scales, len(FORMATS))
    return [cell for spec, part in zip(FORMATS, parts, strict=True) for cell in printed(spec, part)]


def any_bits(rng, count):
    """Doubles of every size, with the subnormal ones."""
    values = rng.integers(0, 0x7FF << 52, count).view(float) * rng.choice([-1, 1], count)
    return printed("%.16e", values)


def any_digits(rng, count):
    """From 1 to 26 random digits, with the mark anywhere and each spelling of an exponent."""
    pool = (rng.integers(0, 10, count + 26, np.uint8) + ord("0")).tobytes().decode()
    lengths = rng.integers(1, 27, count)
    marks = rng.integers(0, lengths + 1)
    powers = [spec % power for spec in ("e%d", "e%+03d", "E%d") for power in range(-160, 140)]
    endings = rng.choice(powers + [""] * len(powers), count).tolist()
    signs, points = (rng.choice(each, count).tolist() for each in (["", "-"], [".", ".", ""]))
    parts = zip(signs, marks.tolist(), points, lengths.tolist(), endings, strict=True)
    return [
        f"{sign}{pool[at : at + mark]}{point}{pool[at + mark : at + length]}{ending}"
        for at, (sign, mark, point, length, ending) in enumerate(parts)
    ]


def halfway(rng, count, twos, lengths):
    """Points halfway between two doubles, cut to `lengths` digits, and their two neighbours."""
    size = count // 3 + 1
    # A third lie next to a power of two, where the spacing of doubles changes.
    odd = 2 * rng.integers(1 << 52, 1 << 53, size) + 1
    odd[::3] = rng.choice([(1 << 53) + 1, (1 << 54) - 1], len(odd[::3]))
    choices = (odd, rng.integers(*twos, size), rng.integers(*lengths, size))
    cells = []
    for numerator, two, length in zip(*(each.tolist() for each in choices), strict=True):
        exact = str(numerator << two if two >= 0 else numerator * 5**-two)
        kept = exact[:length]
        ending, digits = f"e{min(two, 0) + len(exact) - len(kept)}", int(kept)
        cells += [f"{digits - 1}{ending}", kept + ending, f"{digits + 1}{ending}"]
    return cells[:count]


def near_ties(rng, count):
    return halfway(rng, count, twos=(-480, 400), lengths=(16, 22))


def exact_ties(rng, count):
    """Ties that are short enough to be written out, and so must round to even."""
    return halfway(rng, count, twos=(-6, 14), lengths=(22, 23))


FAMILIES = [draws, any_bits, any_digits, near_ties, exact_ties]


def mismatches(cells, builds, separator=",", mark="."):
    """List (build, cell) for each cell that a build reads otherwise than `float`."""
    expected = np.fromiter(map(float, cells), float, len(cells))
    rows = (separator.join(cells[at : at + COLUMNS]) for at in range(0, len(cells), COLUMNS))
    text = ("\n".join(rows) + "\n").replace(".", mark).encode()
    parser, wrong = _core.RowParser(range(COLUMNS), separator, mark, False), []
    for build in builds:
        _core.use_instruction_set(build)
        found = np.full(len(cells), np.nan)
        parser.parse(text, found.reshape(-1, COLUMNS), 1)
        wrong += [
            (build, cells[at]) for at in np.flatnonzero(found.view("u8") != expected.view("u8"))
        ]
    return wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=float, default=100)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng, builds = np.random.default_rng(args.seed), _core.instruction_sets()
    dialects = [(",", "."), (" ", "."), (";", ",")]
    turns = round(args.millions * 1e6 / AT_ONCE)
    for turn in range(turns):
        cells = FAMILIES[turn % len(FAMILIES)](rng, AT_ONCE)
        if wrong := mismatches(cells, builds, *dialects[turn % len(dialects)]):
            sys.exit(f"{len(wrong):,} values differ from float's, such as {wrong[:5]}")
    print(f"All {turns * AT_ONCE:,} values equal float's, in these builds: {', '.join(builds)}.")


if __name__ == "__main__":
    main()
