"""Turns a bug of irtool's, or of a plug-in's, into an error that says where it struck."""

from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_tb

from irtool.errors import Error
from irtool.ir.diagnostics import IRError
from irtool.ir.op import Op


@contextmanager
def naming_crashes(during: str) -> Iterator[None]:
    try:
        yield
    except (Error, MemoryError):
        raise
    except Exception as error:
        raise internal_error(error, during) from error


def internal_error(error: Exception, during: str) -> IRError:
    frames = list(walk_tb(error.__traceback__))
    ops = [each for frame, _ in frames for name in ("self", "op") if isinstance(each := frame.f_locals.get(name), Op)]
    op = next((each for each in reversed(ops) if each.parent), None)
    frame, line = frames[-1]
    cause = f"{type(error).__name__}: {error} ({frame.f_globals.get('__name__')}, line {line})"
    if op is None:
        return IRError(f"internal error in {during}: {cause}")
    return IRError(f"internal error in {during}, at '{op.op_name}': {cause}", op.location)
