"""The errors that mixwell raises on purpose. The command prints them and exits with status 2."""

import os
import sys
import warnings
from types import FrameType


class MixwellError(Exception):
    """Base class of every error whose message is meant for the user."""


class InputError(MixwellError, ValueError):
    """A bad call. The message names the argument, its value and the fix."""


class ReadError(MixwellError, ValueError):
    """A file that cannot be read. The message names the file, the place and the cause."""

    def __init__(self, path: str | os.PathLike[str], cause: str, line: int | None = None) -> None:
        super().__init__(os.fspath(path), cause, line)
        self.path, self.cause, self.line = os.fspath(path), cause, line

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}, line {self.line}"
        return f"{place}: {self.cause}"


class WriteError(MixwellError, OSError):
    """An output that could not be written. What was at its path is untouched."""


class MissingExtraError(MixwellError, ImportError):
    """An optional library is not installed. The message gives the install command."""


class AxisOrderWarning(UserWarning):
    """An array has far more chains than draws, so its axes may be swapped."""


class UnequalChainsWarning(UserWarning):
    """The chains differ in length, so a function used only as many draws as the shortest has."""


def warn(message: str, category: type[Warning]) -> None:
    """Warn at the first line outside mixwell, however deep the caller is."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("mixwell."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
