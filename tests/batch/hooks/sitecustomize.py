"""Loaded by the processes that these tests start: plants faults, and keeps sockets on loopback."""

import os
import sys
import time
from pathlib import Path


def sabotage(event, args):
    """Misbehave on opening a file in a folder whose name asks for it."""
    if event != "open" or not isinstance(args[0], str | os.PathLike):
        return
    path = Path(args[0]).as_posix()
    if "crashes/" in path:
        os.kill(os.getpid(), 9)
    elif "stalls/" in path:
        note("MIXWELL_TEST_STALLS", os.getpid())
        time.sleep(60)
    elif "grows/" in path:
        os.utime(path, ns=(0, time.time_ns()))
    elif "prints/" in path:
        os.write(1, b"noise\n")


def keep_to_loopback(event, args):
    if event in ("socket.connect", "socket.bind", "socket.sendto"):
        host = args[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = args[0]
    else:
        return
    note("MIXWELL_TEST_HOSTS", host)
    if host != "127.0.0.1":
        raise PermissionError(f"{event} to {host!r}")


def note(variable, value):
    with Path(os.environ[variable]).open("a") as log:
        print(value, file=log)


if "checker.serve()" in sys.orig_argv[-1]:
    sys.addaudithook(sabotage)
if "MIXWELL_TEST_HOSTS" in os.environ:
    sys.addaudithook(keep_to_loopback)
