"""A progress bar that appears only on a terminal, and only once the work turns out to be slow."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_PATIENCE_SECONDS = 0.4


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yield `update(done, total)`, which any thread may call. The bar goes to standard error."""
    shown_from = time.monotonic() + _PATIENCE_SECONDS
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    lock = threading.Lock()
    draw: Callable[[int, int], None] | None = None

    with ExitStack() as cleanup:

        def update(done: int, total: int) -> None:
            nonlocal draw
            if on_terminal and time.monotonic() >= shown_from:
                with lock:
                    draw = draw or _start_bar(description, cleanup)
                    draw(done, total)

        yield update


def _start_bar(description: str, cleanup: ExitStack) -> Callable[[int, int], None]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = cleanup.enter_context(bar).add_task(escape(description), total=None)
    return lambda done, total: bar.update(task, completed=done, total=total)
