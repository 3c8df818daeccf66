"""A line on the terminal that shows how far long work has come."""

import sys
import time
from collections.abc import Collection, Iterator
from typing import TypeVar

T = TypeVar("T")
_QUIET_SECONDS = 1.0
_REFRESH_SECONDS = 0.1


def progress(items: Collection[T], label: str) -> Iterator[T]:
    """Yield `items`. If that takes a while and standard error is a terminal, count them there."""
    if not sys.stderr.isatty():
        yield from items
        return
    quiet_until = due = time.monotonic() + _QUIET_SECONDS
    try:
        for done, item in enumerate(items):
            if (now := time.monotonic()) >= due:
                print(f"\r{label}: {done}/{len(items)}\x1b[K", end="", file=sys.stderr, flush=True)
                due = now + _REFRESH_SECONDS
            yield item
    finally:
        if due != quiet_until:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
