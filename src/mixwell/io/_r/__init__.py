"""R's .rds and .RData files. R is not needed, and none of their code is run."""

from collections.abc import Sequence
from dataclasses import replace

from mixwell._base.text import shorten
from mixwell._draws.draws import Draws
from mixwell.io._combine import combine
from mixwell.io._options import Options
from mixwell.io._r.content import Content
from mixwell.io._r.objects import saved_objects
from mixwell.io._r.search import only_fit
from mixwell.io._r.to_draws import to_draws
from mixwell.io._source import Source
from mixwell.io._tables import blaming


def read(sources: Sequence[Source], options: Options) -> Draws:
    draws = combine([_read_file(each, options.share(len(sources))) for each in sources], options)
    paths = tuple(source.path for source in sources)
    return draws.replace(provenance=replace(draws.provenance, paths=paths))


def _read_file(source: Source, options: Options) -> Draws:
    content = Content(source, options)
    with blaming(source.path):
        objects = saved_objects(content)
        found = only_fit(source.path, objects)
        fit = found.read(found.object)
        notes = fit.provenance.notes
        if found.name not in objects or len(objects) > 1:
            notes += (f"The fit was taken from {shorten(found.name, 60)}.",)
        provenance = replace(
            fit.provenance, format=source.format, paths=(source.path,), notes=notes
        )
        return to_draws(fit._replace(provenance=provenance), content, options)


def declares_draws(source: Source) -> bool:
    """Tell a fit from a plain table, which may be anything. Other content is refused."""
    with blaming(source.path):
        return only_fit(source.path, saved_objects(Content(source, Options()))).is_declared
