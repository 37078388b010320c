"""What a read may use: memory, threads, a progress callback and the user's choices."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from mixwell._base.memory import DEFAULT_MEMORY
from mixwell._draws.choices import NO_CHOICES, Choices

Progress: TypeAlias = Callable[[int, int], object]

_MAX_BLOCK_BYTES = 64 << 20


class Options(NamedTuple):
    memory: int = DEFAULT_MEMORY
    threads: int = 1
    progress: Progress | None = None
    choices: Choices = NO_CHOICES

    def share(self, files: int) -> "Options":
        """Divide the budget between files."""
        return self._replace(memory=self.memory // files)

    @property
    def resident_bytes(self) -> int:
        """The share of the budget for values that stay in memory."""
        return self.memory * 3 // 4

    @property
    def block_bytes(self) -> int:
        """The size of one block of variables. A few are alive at once."""
        return min(self.memory // 12, _MAX_BLOCK_BYTES)
