"""Errors, warnings and remarks, each at a location."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

from irtool.errors import Error, excerpt
from irtool.ir.locations import UNKNOWN, FileLocation, Location, Place
from irtool.records import record


@record
class Diagnostic:
    severity: Literal["error", "warning", "remark", "note"]
    message: str
    location: Location = UNKNOWN

    @property
    def position(self) -> FileLocation | None:
        if isinstance(self.location, Place):
            return self.location.position
        return self.location if isinstance(self.location, FileLocation) else None

    def render(self, file: str = "irtool") -> str:
        """`FILE:LINE:COLUMN: error: ...` and the line. `file` stands in where the location has none."""
        if (at := self.position) is None:
            label = self.location.label
            return f"{file}: {self.severity}: {self.message}" + (f" (at '{label}')" if label else "")
        headline = f"{at.file}:{at.line}:{at.column}: {self.severity}: {self.message}"
        if not isinstance(self.location, Place):
            return headline
        return f"{headline}\n{excerpt(self.location.source.line_at(self.location.offset), at.column - 1)}"


class IRError(Error):
    """One or more faults in a program."""

    op: object = None
    """The op that has the first, if one does."""

    def __init__(self, message: str, location: Location = UNKNOWN) -> None:
        super().__init__(message)
        self.diagnostics = [Diagnostic("error", message, location)]

    def __str__(self) -> str:
        return self.render("irtool")

    def render(self, file: str) -> str:
        return "\n".join(diagnostic.render(file) for diagnostic in self.diagnostics)

    @staticmethod
    def of_all(errors: list[IRError]) -> IRError:
        errors[0].diagnostics = [diagnostic for error in errors for diagnostic in error.diagnostics]
        return errors[0]


_collected: ContextVar[list[Diagnostic] | None] = ContextVar("collected", default=None)


def report(diagnostic: Diagnostic) -> None:
    """Hand over a diagnostic that does not stop the work."""
    if (collected := _collected.get()) is None:
        print(diagnostic.render(), file=sys.stderr)
    else:
        collected.append(diagnostic)


@contextmanager
def collect_diagnostics() -> Iterator[list[Diagnostic]]:
    """Gather what is reported, instead of printing it."""
    collected: list[Diagnostic] = []
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)
