"""Marks for the tests that a system or an emulator cannot run. Each gives the reason."""

import contextlib
import os
import shutil
import sys
from pathlib import Path

import pytest

# Set by .ci/windows.
EMULATOR = os.environ.get("MIXWELL_EMULATOR")
IS_WINDOWS = sys.platform == "win32"
# A character that starts a terminal's commands, and that a file's name may hold.
ESCAPE = "\x9b" if IS_WINDOWS else "\x1b"


def not_on_windows(reason):
    return pytest.mark.skipif(IS_WINDOWS, reason=f"Windows {reason}")


only_on_windows = pytest.mark.skipif(not IS_WINDOWS, reason="only Windows behaves so")
needs_dask_cluster = pytest.mark.skipif(
    EMULATOR == "Wine", reason="Dask waits forever for Wine's clock to be as coarse as Windows's"
)


def link(path, target):
    """Make a symbolic link, or skip the test where the system makes none."""
    with contextlib.suppress(OSError) if IS_WINDOWS else contextlib.nullcontext():
        Path(path).symlink_to(target, (Path(path).parent / target).is_dir())
    if IS_WINDOWS and not Path(path).is_symlink():
        pytest.skip("Wine makes no symbolic links, and Windows only with a privilege")


def show_folder(path, folder):
    """Put a folder's content at `path` too: by a link, or on Windows by a copy."""
    if IS_WINDOWS:
        shutil.copytree(folder, path)
    else:
        Path(path).symlink_to(folder)


def make_pipe(path):
    if IS_WINDOWS:
        pytest.skip("Windows has no pipes among its files")
    os.mkfifo(path)
