"""The limits that Linux control groups, version 1 or 2, put on this process."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MEMBERSHIP, MOUNT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def memory_limits(membership: Path = MEMBERSHIP, mount: Path = MOUNT) -> Iterator[int]:
    """Yield each group's limit in bytes."""
    for folder, version in _groups("memory", membership, mount):
        # A group without a limit has no such file, or one that says "max".
        with suppress(OSError, ValueError):
            name = "memory.limit_in_bytes" if version == 1 else "memory.max"
            yield int((folder / name).read_text())


def cpu_limits(membership: Path = MEMBERSHIP, mount: Path = MOUNT) -> Iterator[int]:
    """Yield each group's quota of CPU time, rounded up to whole CPUs."""
    for folder, version in _groups("cpu", membership, mount):
        names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if version == 1 else ("cpu.max",)
        # Without a limit the quota is "max" or -1.
        with suppress(OSError, ValueError):
            words = " ".join((folder / name).read_text() for name in names).split()
            quota, period = map(int, words)
            if quota > 0 and period > 0:
                yield -(-quota // period)


def _groups(controller: str, membership: Path, mount: Path) -> Iterator[tuple[Path, int]]:
    """Yield the folder and version of each group that holds this process, and of its parents."""
    with suppress(OSError, ValueError):
        for line in membership.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers and controller not in controllers.split(","):
                continue
            relative = Path(group.lstrip("/"))
            top = _hierarchy(controller, mount) if controllers else mount
            for folder in (relative, *relative.parents):
                yield top / folder, 1 if controllers else 2


def _hierarchy(controller: str, mount: Path) -> Path:
    """Find a folder of version 1. Its name lists its controllers, in an order of its own."""
    folders = (folder for folder in mount.iterdir() if controller in folder.name.split(","))
    return next(folders, mount / controller)
