"""Where an op came from: the locations that MLIR writes, and places in the text that irtool read."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from irtool.ir.attributes import Attr, Attribute, Speller, hash_key, quote
from irtool.records import record


@dataclass
class Abridgement:
    """A long hex string that was decoded as its file was read. The text lacks `digits` of it, at `offset`."""

    offset: int
    digits: int
    data: memoryview | None
    """All of the string's bytes, until the parser takes them."""


@dataclass(eq=False)
class Source:
    """A text that was parsed. A chunk of a split file starts at a later line."""

    name: str
    text: str
    first_line: int = 1
    abridgements: dict[int, Abridgement] = field(default_factory=dict)
    """By the offset of the string's opening quote."""

    def take_bytes(self, quote: int) -> memoryview | None:
        """Those of the string that opens at `quote`, if it is abridged. The source lets go of them."""
        if (abridgement := self.abridgements.get(quote)) is None:
            return None
        data, abridgement.data = abridgement.data, None
        if data is None:
            raise ValueError("an abridged string can be read only once")
        return data

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    def position(self, offset: int) -> FileLocation:
        line = bisect_right(self._line_starts, offset) - 1
        start = self._line_starts[line]
        lacking = sum(each.digits for each in self._abridged_between(start, offset)) if self.abridgements else 0
        return FileLocation(self.name, self.first_line + line, offset - start + lacking + 1)

    def line_at(self, offset: int) -> str:
        """Dots stand for the digits that the text lacks."""
        start, end = self.text.rfind("\n", 0, offset) + 1, self.text.find("\n", offset)
        pieces: list[str] = []
        end = len(self.text) if end < 0 else end
        for each in self._abridged_between(start, end):
            pieces += self.text[start : each.offset], "." * each.digits
            start = each.offset
        return "".join([*pieces, self.text[start:end]])

    @cached_property
    def _quotes(self) -> list[int]:
        return list(self.abridgements)

    def _abridged_between(self, start: int, end: int) -> list[Abridgement]:
        quotes = self._quotes[bisect_left(self._quotes, start) : bisect_left(self._quotes, end)]
        return [self.abridgements[each] for each in quotes]


class Location(Attr):
    __slots__ = ()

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


@record
class UnknownLocation(Location):
    def body(self, nested: Callable[[Location], str]) -> str:
        return "unknown"


UNKNOWN = UnknownLocation()


@record
class FileLocation(Location):
    file: str
    line: int
    column: int = 0
    end: str = ""  # " to 3:4", for a range

    def body(self, nested: Callable[[Location], str]) -> str:
        return f"{quote(self.file)}:{self.line}:{self.column}{self.end}"


@record
class NameLocation(Location):
    name: str
    child: Location = UNKNOWN

    def body(self, nested: Callable[[Location], str]) -> str:
        return quote(self.name) if self.child == UNKNOWN else f"{quote(self.name)}({nested(self.child)})"

    @property
    def label(self) -> str:
        return self.name


@record
class CallSiteLocation(Location):
    callee: Location
    caller: Location

    def body(self, nested: Callable[[Location], str]) -> str:
        return f"callsite({nested(self.callee)} at {nested(self.caller)})"

    @property
    def label(self) -> str | None:
        return self.callee.label


@record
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
