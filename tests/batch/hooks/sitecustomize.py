"""Loaded by the processes that these tests start: plants faults, and keeps sockets on loopback."""

import os
import signal
import sys
import threading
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


def press_ctrl_c(cue):
    """On Windows, a real Ctrl-C would reach the whole console, and so the tests too."""
    while not cue.exists():
        time.sleep(0.02)
    signal.raise_signal(signal.SIGINT)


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
elif cue := os.environ.get("MIXWELL_TEST_CTRL_C"):
    # A background job starts with SIGINT ignored, and its children inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press_ctrl_c, args=[Path(cue)], daemon=True).start()
if "MIXWELL_TEST_HOSTS" in os.environ:
    sys.addaudithook(keep_to_loopback)
