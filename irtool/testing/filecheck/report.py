"""The two texts of a check, and messages that point into them."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

import click

from irtool.errors import Error, excerpt

_LINES_TO_COMPARE = 200
_WIDTH_TO_COMPARE = 400
_COLORS = {"error": "red", "note": "cyan", "remark": "green"}


class CheckError(Error):
    """The checks are malformed, or the input does not satisfy them."""

    def render(self, file: str) -> str:
        return str(self)


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def decoded(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


class Text:
    def __init__(self, name: str, text: str, color: bool = False) -> None:
        self.name = name
        self.color = color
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

    def dump(self, marks: Sequence["Mark"], kind: str, context: int) -> str:
        """The numbered lines with their marks below: those within `context` of the lines that the filter picks."""
        below: dict[int, list[Mark]] = {}
        wanted = set[int]()
        for mark in marks:
            below.setdefault(mark.line, []).append(mark)
            if mark.is_error or kind != "error":
                last = mark.last_line if kind == "annotation-full" else mark.line
                wanted.update(range(max(mark.line - context, 1), min(last + context, len(self.lines)) + 1))
        count = len(self.lines) - (self.lines[-1] == "" and len(self.lines) not in below)
        shown, rows = 0, [f"The input, {self.name}:"]
        for number, line in enumerate(self.lines[:count], start=1):
            if kind == "all" or number in wanted:
                rows += ["       ..."] * (number > shown + 1)
                rows.append(f"{number:6}: {line[:_WIDTH_TO_COMPARE]}{'...' * (len(line) > _WIDTH_TO_COMPARE)}")
                for mark in below.get(number, ()):
                    rows.append(self.styled(f"        ^ {mark.text}", "error" if mark.is_error else "remark"))
                shown = number
        return "\n".join(rows + ["       ..."] * (shown < count))

    def styled(self, text: str, severity: str) -> str:
        return click.style(text, fg=_COLORS[severity], bold=True) if self.color else text


class Mark(NamedTuple):
    """A note on some lines of the input."""

    line: int
    last_line: int
    text: str
    is_error: bool


@dataclass(frozen=True)
class Place:
    text: Text
    line: int
    column: int

    def say(self, severity: str, message: str) -> str:
        line, label = self.text.lines[self.line - 1], self.text.styled(f"{severity}:", severity)
        return f"{self.text.name}:{self.line}:{self.column + 1}: {label} {message}\n{excerpt(line, self.column)}"
