"""What a running program remembers between ops, such as its variables."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from irtool.symbolic import NotKnown

_state: ContextVar[dict[Hashable, Any] | None] = ContextVar("state", default=None)


@contextmanager
def fresh_state() -> Iterator[None]:
    token = _state.set({})
    try:
        yield
    finally:
        _state.reset(token)


def run_state() -> dict[Hashable, Any]:
    """The memory of the current run. Outside one, as in shape inference, nothing is known of it."""
    if (state := _state.get()) is None:
        raise NotKnown("it depends on the program's state")
    return state


def is_running() -> bool:
    return _state.get() is not None
