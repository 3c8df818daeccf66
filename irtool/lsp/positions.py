"""Between an editor's lines and columns, and offsets into a text whose lines end with a plain newline."""

import re
from bisect import bisect_right
from functools import cached_property

from lsprotocol.types import Position, Range

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Positions:
    """pygls's own conversion also ends a line at a form feed or U+2028, which no editor does."""

    def __init__(self, text: str, encoding: str) -> None:
        self.text = text
        self.codec, self.unit = _CODECS[encoding]

    @cached_property
    def starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    def position(self, offset: int) -> Position:
        line = bisect_right(self.starts, offset) - 1
        before = self.text[self.starts[line] : offset]
        return Position(line, len(before.encode(self.codec, "surrogatepass")) // self.unit)

    def range(self, start: int, end: int) -> Range:
        return Range(self.position(start), self.position(end))

    def offset(self, position: Position) -> int:
        """A position past the end of its line, or of the text, means that end."""
        if position.line >= len(self.starts):
            return len(self.text)
        start = self.starts[position.line]
        before = self.text[start : start + position.character].partition("\n")[0]
        units = before.encode(self.codec, "replace")[: position.character * self.unit]
        return start + len(units.decode(self.codec, "ignore"))
