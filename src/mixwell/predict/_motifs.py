"""Motifs: short paths from a term up through the terms that contain it."""

from collections.abc import Iterator

from mixwell.predict._outline import Outline
from mixwell.predict._terms import Term

LONGEST = 5


def motifs(outline: Outline) -> Iterator[tuple[str, int]]:
    """Yield each occurrence of a motif, such as "lower scalar > scale > prior", with its line."""
    for parameter in outline.parameters.values():
        yield f"{parameter.label} > declared", parameter.line
    for line, root in outline.statements:
        pending: list[tuple[Term, tuple[str, ...]]] = [(root, ())]
        while pending:
            term, above = pending.pop()
            # The family sits above "prior" or "likelihood", so short paths hold for any family.
            path = (term.label, *filter(None, [term.family]), *above)[:LONGEST]
            for length in range(1, len(path) + 1):
                yield " > ".join(path[:length]), line
            roles = ["outcome"] * bool(term.family) + [role for role, _ in term.by_role()]
            for index, part in enumerate(term.parts):
                pending.append((part, (*roles[index : index + 1], *path)))
