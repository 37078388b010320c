"""One file that a sampler is writing, may not have created yet, or may start again."""

import os
import stat
from pathlib import Path

from mixwell._base.errors import ReadError
from mixwell._base.system import is_missing, open_unobtrusively, read_at
from mixwell.io._streams import system_error
from mixwell.io._text.follow import Follower
from mixwell.watch._status import Chain

_CHUNK_BYTES = 1 << 20
_LANDMARK_BYTES = 4096


class GrowingFile:
    """A file last written before the time `since` is left unread until it changes."""

    def __init__(self, path: str, resident_bytes: float, since: float) -> None:
        self.path, self._resident_bytes, self._since = path, resident_bytes, since
        self._first_seen: tuple[int, float] | None = None
        self.is_left_over = False
        self.restarts = 0
        self._forget()

    def _forget(self) -> None:
        self.follower = Follower(self.path, self._resident_bytes)
        self.offset = 0
        # The first and last bytes parsed. A file that was written anew, even to a greater length
        # and under the same inode, no longer has them.
        self._head = self._tail = b""

    def poll(self) -> bool:
        """Parse the bytes that are new, and tell whether anything changed."""
        before = (self.restarts, self.offset)
        try:
            status = Path(self.path).stat()
            # Opening a pipe would block, and reading it would take the draws from its real reader.
            if not stat.S_ISREG(status.st_mode):
                raise ReadError(self.path, "it is not a regular file, so it cannot be followed")
            # Any change is a sign of life, since a file server's clock may be behind ours.
            seen = status.st_size, status.st_mtime
            self._first_seen = self._first_seen or seen
            self.is_left_over = seen == self._first_seen and status.st_mtime < self._since
            if self.is_left_over:
                return False
            with open_unobtrusively(self.path) as file:
                self._catch_up(file.fileno())
        except OSError as error:
            if not is_missing(error):
                raise system_error(self.path, error) from None
            self.is_left_over = False
            self._restart()
        return (self.restarts, self.offset) != before

    def progress(self) -> Chain:
        follower = self.follower
        run = follower.header.run if follower.header else None
        if follower.finished:
            phase = "finished"
        elif follower.n_draws:
            phase = "sampling"
        else:
            phase = "warmup" if follower.header else "waiting"
        planned = run.draws if run else None
        return Chain(self.path, phase, follower.n_warmup, follower.n_draws, planned, self.restarts)

    def _restart(self) -> None:
        self.restarts += self.offset > 0
        self._forget()

    def _catch_up(self, descriptor: int) -> None:
        size = os.fstat(descriptor).st_size
        while True:
            data = read_at(descriptor, min(max(size - self.offset, 0), _CHUNK_BYTES), self.offset)
            # Checking after the read also catches a restart between two chunks.
            if not self._continues(descriptor):
                self._restart()
                continue
            # A network file system can show zeros where the writer's bytes have yet to arrive.
            if self.follower.header:
                data = data.partition(b"\0")[0]
            if not data:
                return
            self.follower.feed(data)
            self.offset += len(data)
            self._head += data[: _LANDMARK_BYTES - len(self._head)]
            self._tail = (self._tail + data[-_LANDMARK_BYTES:])[-_LANDMARK_BYTES:]

    def _continues(self, descriptor: int) -> bool:
        landmarks = ((self._head, 0), (self._tail, self.offset - len(self._tail)))
        return all(read_at(descriptor, len(text), start) == text for text, start in landmarks)
