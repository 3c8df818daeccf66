"""Turns a bug of irtool's, or of a plug-in's, into an error that says where it struck."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from irtool.errors import Error
from irtool.ir.diagnostics import Diagnostic, IRError
from irtool.ir.locations import FileLocation
from irtool.ir.op import Op
from irtool.ir.registry import is_plugin


@contextmanager
def naming_crashes(during: str) -> Iterator[None]:
    try:
        yield
    except (Error, MemoryError):
        raise
    except Exception as error:
        raise internal_error(error, during) from error


def internal_error(error: Exception, during: str) -> IRError:
    from traceback import walk_tb

    frames = list(walk_tb(error.__traceback__))
    ops = [each for frame, _ in frames for name in ("self", "op") if isinstance(each := frame.f_locals.get(name), Op)]
    op = next((each for each in reversed(ops) if getattr(each, "parent", None)), None)
    if any(is_plugin(frame.f_globals.get("__name__", "")) for frame, _ in frames):
        return _plugin_error(error, during, frames, op)
    frame, line = frames[-1]
    cause = f"{type(error).__name__}: {error} ({frame.f_globals.get('__name__')}, line {line})"
    if op is None:
        return IRError(f"internal error in {during}: {cause}")
    return IRError(f"internal error in {during}, at '{op.op_name}': {cause}", op.location)


def _plugin_error(error: Exception, during: str, frames: list[tuple[FrameType, int]], op: Op | None) -> IRError:
    """At the plug-in's last line, with the traceback from its first."""
    from traceback import StackSummary

    own = [position for position, (frame, _) in enumerate(frames) if is_plugin(frame.f_globals.get("__name__", ""))]
    frame, line = frames[own[-1]]
    traceback = "".join(StackSummary.extract(iter(frames[own[0] :])).format()).rstrip()
    where = "" if during == "irtool" else f" in {during}"
    message = (
        f"a plug-in raised {type(error).__name__}{where}: {error}\nTraceback (most recent call last):\n{traceback}"
    )
    made = IRError(message, FileLocation(frame.f_code.co_filename, line, 1))
    if op:
        made.diagnostics.append(Diagnostic("note", f"it was working on this '{op.op_name}'", op.location))
    return made
