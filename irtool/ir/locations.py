"""Where an op came from: the locations that MLIR writes, and places in the text that irtool read."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from irtool.ir.attributes import Attr, Attribute, Speller, hash_key, quote


@dataclass(eq=False)
class Source:
    """A text that was parsed. A chunk of a split file starts at a later line."""

    name: str
    text: str
    first_line: int = 1

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    def position(self, offset: int) -> FileLocation:
        line = bisect_right(self._line_starts, offset) - 1
        return FileLocation(self.name, self.first_line + line, offset - self._line_starts[line] + 1)

    def line_at(self, offset: int) -> str:
        end = self.text.find("\n", offset)
        return self.text[self.text.rfind("\n", 0, offset) + 1 : end if end >= 0 else None]


class Location(Attr):
    def body(self, nested: Callable[[Location], str]) -> str:
        """What stands inside `loc(...)`, with `nested` spelling the locations within."""
        raise NotImplementedError

    def inline(self) -> str:
        return self.body(Location.inline)

    def spell(self, speller: Speller) -> str:
        return f"loc({self.inline()})"

    @property
    def written(self) -> Location:
        """The location as MLIR has it."""
        return self

    @property
    def label(self) -> str | None:
        """The name of the node or tensor that this came from."""
        return None


@dataclass(frozen=True)
class UnknownLocation(Location):
    def body(self, nested: Callable[[Location], str]) -> str:
        return "unknown"


UNKNOWN = UnknownLocation()


@dataclass(frozen=True)
class FileLocation(Location):
    file: str
    line: int
    column: int = 0
    end: str = ""  # " to 3:4", for a range

    def body(self, nested: Callable[[Location], str]) -> str:
        return f"{quote(self.file)}:{self.line}:{self.column}{self.end}"


@dataclass(frozen=True)
class NameLocation(Location):
    name: str
    child: Location = UNKNOWN

    def body(self, nested: Callable[[Location], str]) -> str:
        return quote(self.name) if self.child == UNKNOWN else f"{quote(self.name)}({nested(self.child)})"

    @property
    def label(self) -> str:
        return self.name


@dataclass(frozen=True)
class CallSiteLocation(Location):
    callee: Location
    caller: Location

    def body(self, nested: Callable[[Location], str]) -> str:
        return f"callsite({nested(self.callee)} at {nested(self.caller)})"

    @property
    def label(self) -> str | None:
        return self.callee.label


@dataclass(frozen=True)
class FusedLocation(Location):
    parts: tuple[Location, ...]
    metadata: Attribute | None = None

    def body(self, nested: Callable[[Location], str]) -> str:
        metadata = "" if self.metadata is None else f"<{Speller().attribute(self.metadata)}>"
        return f"fused{metadata}[{', '.join(map(nested, self.parts))}]"

    @property
    def label(self) -> str | None:
        return next((part.label for part in reversed(self.parts) if part.label), None)

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.parts, hash_key(self.metadata)))


class Place(Location):
    """A place in parsed text. Errors point here even if the text gave the op a `loc(...)`."""

    __slots__ = ("given", "offset", "source")

    def __init__(self, source: Source, offset: int, given: Location | None = None) -> None:
        self.source = source
        self.offset = offset
        self.given = given

    @property
    def position(self) -> FileLocation:
        return self.source.position(self.offset)

    @property
    def written(self) -> Location:
        return self.given or self.position

    @property
    def label(self) -> str | None:
        return self.given.label if self.given else None

    def body(self, nested: Callable[[Location], str]) -> str:
        return self.written.body(nested)
