"""Following a Stan CSV file or trace log while its sampler writes it."""

import math
from collections.abc import Sequence

from mixwell._base.errors import ReadError
from mixwell._draws.draws import Draws
from mixwell.io._formats import GZIP_START, ZIP_START, binary_format
from mixwell.io._header.layout import Header
from mixwell.io._header.parse import parse_header
from mixwell.io._limits import check_line
from mixwell.io._options import Options
from mixwell.io._settling import settled
from mixwell.io._source import check_is_text, why_not_a_chain
from mixwell.io._text.body import Body
from mixwell.io._text.chains import to_draws, with_diagnostic_files
from mixwell.io._text.rows import Rows

_DEFAULTS = Options()


class Follower:
    """Parses a growing file from its bytes, which may be cut anywhere.

    Rows beyond the first `resident_bytes` go to a scratch file.

    Attributes
    ----------
    header : Header or None
        None until it has arrived. `header.layout.names` are the variables, and `header.run`
        holds Stan's settings.
    """

    def __init__(self, path: str, resident_bytes: float = math.inf) -> None:
        self.path, self._resident_bytes = path, resident_bytes
        self.header: Header | None = None
        self.body: Body | None = None
        self._held = b""

    def feed(self, data: bytes) -> int:
        """Take the next bytes, and return the number of whole draws that they add."""
        before = self.n_draws
        self._held += data
        if self.body is None:
            if self._held.startswith((GZIP_START, ZIP_START)) or binary_format("", self._held):
                raise ReadError(
                    self.path, "only plain text can be followed; use mixwell check on this file"
                )
            check_is_text(self.path, self._held)
            if not (header := parse_header(self.path, self._held)):
                return 0
            if cause := why_not_a_chain(header):
                raise ReadError(self.path, cause)
            self.header, self._held = header, self._held[header.offset :]
            self.body = Body(self.path, header, Rows(header.layout.width, self._resident_bytes))
        self._held = self._held[self.body.consume(memoryview(self._held)) :]
        check_line(self.path, len(self._held), self.body.lines + 1)
        return max(self.n_draws - before, 0)

    @property
    def n_draws(self) -> int:
        """Whole draws so far, without the warm-up that the file marks."""
        return self.body.rows.count if self.body else 0

    @property
    def n_warmup(self) -> int:
        """Warm-up rows passed over so far."""
        return self.body.warmup_rows if self.body else 0

    @property
    def finished(self) -> bool:
        """Whether Stan's closing comment has come. A trace log has none."""
        return self.body is not None and self.body.has_timing


def draws_so_far(followers: Sequence[Follower], options: Options = _DEFAULTS) -> Draws:
    """Return the chains as `read` would, cut to the shortest. Later feeds do not change them.

    Raises `ReadError` if a file has no draws yet, or if the files' variables differ.
    """
    for follower in followers:
        if follower.body is None:
            raise ReadError(follower.path, "it ends before the header row")
    bodies = [follower.body for follower in followers if follower.body]
    draws = to_draws(bodies, options)
    # While a run goes on, its diagnostic files do not keep step with its chains.
    if not draws.provenance.incomplete:
        draws = with_diagnostic_files(draws, [(b.path, b.header.run) for b in bodies], options)
    return settled(draws, options)
