"""Reading whole text files, several at a time."""

import threading
from collections.abc import Callable, Sequence

import numpy as np

from mixwell._base.types import FloatArray
from mixwell.io._limits import check_line
from mixwell.io._options import Options
from mixwell.io._source import Source
from mixwell.io._streams import open_stream
from mixwell.io._text.body import Body
from mixwell.io._text.rows import Rows
from mixwell.io._tiles import Scratch

# The text stays in the processor's cache between being read and being parsed.
_CHUNK_BYTES = 1 << 20
_MIN_BYTES_FOR_THREADS = 4 << 20
_POLL_SECONDS = 0.05


def load(sources: Sequence[Source], options: Options, into: FloatArray | None = None) -> list[Body]:
    """Parse each file. `into`, if given, has room for the rows that each is expected to hold."""
    total = sum(source.size for source in sources)
    threads = options.threads if total >= _MIN_BYTES_FOR_THREADS else 1
    workers = min(threads, len(sources))
    share, scratch = options.resident_bytes / len(sources), Scratch()
    bodies = []
    for index, source in enumerate(sources):
        header = source.text_header
        rows = Rows(header.layout.width, share, scratch, None if into is None else into[index])
        bodies.append(Body(source.path, header, rows, threads // workers))

    job = _Job(sources, bodies, _CHUNK_BYTES * min(threads // workers, 16))

    def report() -> None:
        if options.progress:
            options.progress(min(sum(job.done), total), total)

    if workers == 1:
        job.work(report)
    else:
        job.work_in_threads(workers, report)
    if job.errors:
        raise job.errors[min(job.errors)]
    report()
    return bodies


class _Job:
    """Hands out files in order, so that the error reported does not depend on timing."""

    def __init__(self, sources: Sequence[Source], bodies: Sequence[Body], chunk_bytes: int) -> None:
        self._sources, self._bodies, self._chunk_bytes = sources, bodies, chunk_bytes
        self._waiting = iter(range(len(sources)))
        self._wanted = len(sources)
        self._lock = threading.Lock()
        self.done = [0] * len(sources)
        self.errors: dict[int, Exception] = {}

    def work(self, report: Callable[[], None] = lambda: None) -> None:
        while (index := self._next_file()) < self._wanted:
            try:
                self._read(index, report)
            except Exception as error:
                with self._lock:
                    self.errors[index], self._wanted = error, min(index, self._wanted)

    def work_in_threads(self, count: int, report: Callable[[], None]) -> None:
        """Work alongside helpers. Only this thread reports progress and sees Ctrl-C."""
        helpers = []
        try:
            for _ in range(count - 1):
                helper = threading.Thread(target=self.work, daemon=True)
                try:
                    helper.start()
                except RuntimeError:  # The system has no more threads to give.
                    break
                helpers.append(helper)
            self.work(report)
            for helper in helpers:
                while helper.is_alive():
                    helper.join(_POLL_SECONDS)
                    report()
        finally:
            self._wanted = 0
            for helper in helpers:
                helper.join()

    def _next_file(self) -> int:
        with self._lock:
            return next(self._waiting, len(self._sources))

    def _read(self, index: int, report: Callable[[], None]) -> None:
        source, body = self._sources[index], self._bodies[index]
        size = self._chunk_bytes if source.is_gzipped else min(self._chunk_bytes, source.size + 1)
        buffer, held = np.empty(size, np.uint8).data, 0
        with open_stream(source.path) as stream:
            stream.read(body.header.offset)
            while count := stream.read_into(buffer[held:]):
                if index >= self._wanted:
                    return
                used = body.consume(buffer[: held + count])
                held += count - used
                check_line(source.path, held, body.lines + 1)
                rest = buffer[used : used + held]
                if 2 * held > len(buffer):
                    buffer = np.empty(2 * len(buffer), np.uint8).data
                buffer[:held] = rest
                self.done[index] = stream.position
                report()
        body.finish(bytes(buffer[:held]))
        self.done[index] = source.size
