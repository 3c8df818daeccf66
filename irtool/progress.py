"""A line on the terminal that shows how far long work has come."""

import sys
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
_QUIET_SECONDS = 1.0
_REFRESH_SECONDS = 0.2
_WIDTH = 79  # a line that wraps cannot be erased
_ERASE_LINE = "\x1b[K"
_under_way: list[Callable[[], str]] = []  # outermost first


@contextmanager
def showing(status: str | Callable[[], str]) -> Iterator[None]:
    """If the work takes a while and standard error is a terminal, show `status` there, after any outer work's."""
    if not sys.stderr.isatty():
        yield
        return
    describe, finished = status if callable(status) else lambda: status, threading.Event()
    painter = None if _under_way else threading.Thread(target=_paint, args=[finished], daemon=True)
    _under_way.append(describe)
    try:
        if painter:
            painter.start()
        yield
    finally:
        _under_way.remove(describe)
        finished.set()
        if painter:
            painter.join()


def progress(items: Collection[T], label: str) -> Iterator[T]:
    """Yield `items`, showing their count."""
    done = 0
    with showing(lambda: f"{label} {done}/{len(items)}"):
        for item in items:
            yield item
            done += 1


def _paint(finished: threading.Event) -> None:
    if finished.wait(_QUIET_SECONDS):
        return
    while not finished.wait(_REFRESH_SECONDS):
        line = ": ".join([describe() for describe in _under_way[:]])[:_WIDTH]
        # The cursor goes back, so that a message which comes meanwhile starts a line.
        print(_ERASE_LINE + line, end="\r", file=sys.stderr, flush=True)
    print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
