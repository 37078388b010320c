"""Everything that is done one way on Windows and another way on POSIX systems."""

import errno
import io
import mmap
import os
import stat
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes import wintypes

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateFileW.restype = wintypes.HANDLE
    _security = ctypes.WinDLL("advapi32")
    _READ, _READ_ATTRIBUTES, _SHARE_ALL, _OPEN_EXISTING = 0x80000000, 0x80, 7, 3
    _FILE_BASIC_INFO, _ACCESS_LIST, _NEW_PROCESS_GROUP, _INVALID_NAME = 0, 4, 0x200, 123
    # A lock keeps readers out of the bytes that it covers, so it covers one far beyond the end.
    _LOCKED_BYTE = 1 << 40
    _SECONDS_TO_RETRY = 2
    _seeking = threading.Lock()

    def _handle(path: str, access: int) -> wintypes.HANDLE:
        rights = wintypes.DWORD(access)
        handle = _kernel.CreateFileW(path, rights, _SHARE_ALL, None, _OPEN_EXISTING, 0, None)
        if handle == wintypes.HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error())
        return wintypes.HANDLE(handle)

    SCRATCH_VARIABLE = "TMP"
    DEAF_TO_CTRL_C: dict[str, Any] = {"creationflags": _NEW_PROCESS_GROUP}
else:
    import fcntl

    SCRATCH_VARIABLE = "TMPDIR"
    DEAF_TO_CTRL_C: dict[str, Any] = {"process_group": 0}


def with_slashes(path: str) -> str:
    """Spell a path as `PurePath.as_posix` does, without the cost of parsing it."""
    return path.replace(os.sep, "/")


def is_link(path: str | os.DirEntry[str]) -> bool:
    """Tell a symbolic link, or one of the junctions that link folders on Windows."""
    with suppress(OSError):
        if sys.platform == "win32":
            status = os.lstat(path) if isinstance(path, str) else path.stat(follow_symlinks=False)
            links = stat.IO_REPARSE_TAG_SYMLINK, stat.IO_REPARSE_TAG_MOUNT_POINT
            return status.st_reparse_tag in links
        return stat.S_ISLNK(os.lstat(path).st_mode) if isinstance(path, str) else path.is_symlink()
    return False


def is_missing(error: OSError) -> bool:
    """Windows calls a name such as `chain_*.csv` invalid, where others find no such file."""
    if sys.platform == "win32" and error.errno == errno.EINVAL and error.filename:
        return error.winerror in (None, _INVALID_NAME)
    return error.errno == errno.ENOENT


def is_closed_pipe(error: Exception) -> bool:
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def change_time(path: str, status: os.stat_result) -> int:
    """Give a number that moves with any change to a file, even if `st_mtime` is set back."""
    if sys.platform == "win32":
        # There `st_ctime` is the time of creation.
        with suppress(OSError):
            handle, times = _handle(path, _READ_ATTRIBUTES), (ctypes.c_int64 * 5)()
            size = ctypes.sizeof(times)
            _kernel.GetFileInformationByHandleEx(handle, _FILE_BASIC_INFO, times, size)
            _kernel.CloseHandle(handle)
            _created, _accessed, _written, changed, _attributes = times
            return int(changed)
    return status.st_ctime_ns


def open_unobtrusively(path: str) -> io.FileIO:
    """Open a file to read, and leave its writer free to delete or rename it meanwhile."""
    if sys.platform == "win32":
        handle = _handle(path, _READ).value or 0
        return io.FileIO(msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT))
    return io.FileIO(path)


def read_at(descriptor: int, size: int, offset: int) -> bytes:
    if sys.platform == "win32":
        with _seeking:
            os.lseek(descriptor, offset, os.SEEK_SET)
            return os.read(descriptor, size)
    return os.pread(descriptor, size, offset)


def write_at(descriptor: int, data: memoryview, offset: int) -> int:
    if sys.platform == "win32":
        with _seeking:
            os.lseek(descriptor, offset, os.SEEK_SET)
            return os.write(descriptor, data)
    return os.pwrite(descriptor, data, offset)


def release_pages(mapping: mmap.mmap) -> None:
    """Stop the pages of a mapped file from counting as the job's memory. On Windows none do."""
    if sys.platform != "win32":
        mapping.madvise(mmap.MADV_DONTNEED)


def lock(file: io.FileIO) -> bool:
    """Lock a file until it is closed or the process dies. False means that another holds it."""
    try:
        if sys.platform == "win32":
            file.seek(_LOCKED_BYTE)
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        # Some cluster file systems have no locks at all.
        return error.errno not in (errno.EAGAIN, errno.EACCES)
    return True


def delete_locked(file: io.FileIO, path: Path) -> None:
    """Delete a locked file, and never one that another process has locked since."""
    if sys.platform == "win32":
        # Windows deletes no open file, neither ours nor that of a process which was quicker.
        file.close()
        with suppress(PermissionError):
            path.unlink(missing_ok=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def created_like(source: Path, target: Path) -> Iterator[None]:
    """Create `target`, never more open than `source`, and with its permissions after the block."""
    status = source.stat() if source.exists() else None
    target.touch(0o600 if status else 0o666, exist_ok=False)
    if sys.platform == "win32":
        rules, size = ctypes.create_string_buffer(1 << 17), ctypes.byref(wintypes.DWORD())
        if _security.GetFileSecurityW(str(source), _ACCESS_LIST, rules, len(rules), size):
            _security.SetFileSecurityW(str(target), _ACCESS_LIST, rules)
    yield
    if sys.platform == "win32" or status is None:
        return
    mode = stat.S_IMODE(status.st_mode)
    if target.stat().st_gid != status.st_gid:
        try:
            os.chown(target, -1, status.st_gid)
        except OSError:
            # What one group could do must not pass to another.
            mode &= ~stat.S_IRWXG
    # Some file systems keep no permissions.
    with suppress(OSError):
        target.chmod(mode)


def replace(source: Path, target: Path) -> None:
    """Rename atomically. Windows refuses while either is open, as in a virus scanner."""
    if sys.platform == "win32":
        deadline = time.monotonic() + _SECONDS_TO_RETRY
        while time.monotonic() < deadline:
            with suppress(PermissionError):
                source.replace(target)
                return
            time.sleep(0.05)
        raise PermissionError(errno.EACCES, "it is read-only, or open in another program")
    source.replace(target)


def scratch_folder() -> str:
    if chosen := os.environ.get(SCRATCH_VARIABLE):
        return chosen
    # Many systems keep /tmp in memory.
    if sys.platform != "win32" and os.access("/var/tmp", os.W_OK):
        return "/var/tmp"
    import tempfile

    return tempfile.gettempdir()


def cause_of_death(status: int) -> str | None:
    """Say how a child ended. None means by force, as when memory runs out."""
    if sys.platform == "win32":
        # Crashes have codes such as 0xc0000005.
        return f"exit status {status:#x}" if status >> 31 else f"exit status {status}"
    import signal

    if status == -signal.SIGKILL:
        return None
    return signal.strsignal(-status) if status < 0 else f"exit status {status}"


def write_plain_text(stream: TextIO | None) -> None:
    """Have a pipe or a file get UTF-8 and plain line ends, where Windows would use a code page."""
    if sys.platform == "win32" and isinstance(stream, io.TextIOWrapper) and not stream.isatty():
        encoding = stream.encoding if os.environ.get("PYTHONIOENCODING") else "utf-8"
        stream.reconfigure(encoding=encoding, errors=stream.errors, newline="\n")
