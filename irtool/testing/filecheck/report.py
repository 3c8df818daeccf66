"""The two texts of a check, and messages that point into them."""

from bisect import bisect_right
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate

from irtool.errors import Error, excerpt

_LINES_TO_COMPARE = 200
_WIDTH_TO_COMPARE = 400


class CheckError(Error):
    """The checks are malformed, or the input does not satisfy them."""

    def render(self, file: str) -> str:
        return str(self)


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def decoded(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


class Text:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.lines = text.split("\n")
        self.data = encoded(text)
        self._starts = [0, *accumulate(len(line) + 1 for line in self.data.split(b"\n")[:-1])]

    def place(self, offset: int) -> "Place":
        """`offset` counts bytes."""
        line = bisect_right(self._starts, offset)
        return Place(self, line, len(decoded(self.data[self._starts[line - 1] : offset])))

    def nearest_miss(self, wanted: str, start: int, end: int) -> "Place | None":
        """The line in a range that is most like `wanted`."""
        first, last = self.place(start), self.place(end)
        matcher, best, nearest = SequenceMatcher(None, "", wanted[:_WIDTH_TO_COMPARE], autojunk=False), 0.4, None
        for line in range(first.line, min(last.line, first.line + _LINES_TO_COMPARE) + 1):
            column = first.column if line == first.line else 0
            matcher.set_seq1(self.lines[line - 1][column : column + _WIDTH_TO_COMPARE])
            blocks = [block for block in matcher.get_matching_blocks() if block.size >= min(3, len(wanted) - 1) > 0]
            if (score := sum(block.size for block in blocks) / (min(len(wanted), _WIDTH_TO_COMPARE) or 1)) > best:
                best, nearest = score, Place(self, line, column + max(blocks[0].a - blocks[0].b, 0))
        return nearest

    def dump(self, marks: dict[int, list[str]], context: int | None) -> str:
        """The numbered lines with `marks` below theirs: those within `context` of a mark, or all."""
        count = len(self.lines) - (self.lines[-1] == "" and len(self.lines) not in marks)
        shown, rows = 0, [f"The input, {self.name}:"]
        for number, line in enumerate(self.lines[:count], start=1):
            if context is None or any(abs(number - marked) <= context for marked in marks):
                rows += ["       ..."] * (number > shown + 1)
                rows.append(f"{number:6}: {line[:_WIDTH_TO_COMPARE]}{'...' * (len(line) > _WIDTH_TO_COMPARE)}")
                rows += [f"        ^ {mark}" for mark in marks.get(number, ())]
                shown = number
        return "\n".join(rows + ["       ..."] * (shown < count))


@dataclass(frozen=True)
class Place:
    text: Text
    line: int
    column: int

    def say(self, severity: str, message: str) -> str:
        line = self.text.lines[self.line - 1]
        return f"{self.text.name}:{self.line}:{self.column + 1}: {severity}: {message}\n{excerpt(line, self.column)}"
