"""The numbers and the lists that bytecode is made of. Faults are raised as ValueError."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


class Cursor:
    """A position in a part of the file."""

    def __init__(self, data: memoryview, start: int, end: int) -> None:
        self.data, self.at, self.end = data, start, end

    @property
    def is_done(self) -> bool:
        return self.at >= self.end

    def damaged(self, what: str) -> ValueError:
        return ValueError(f"it is damaged near byte {self.at}, where {what}")

    def part(self, size: int) -> Cursor:
        start = self.at
        if size > self.end - start:
            if self.end == len(self.data):
                raise ValueError(
                    f"it is cut short or damaged: at byte {start} it needs {size} more, of {self.end} in all"
                )
            raise self.damaged("an entry runs past its end")
        self.at += size
        return Cursor(self.data, start, self.at)

    def take(self, size: int) -> memoryview:
        return self.data[self.part(size).at : self.at]

    def align(self, alignment: int) -> None:
        if alignment.bit_count() != 1:
            raise self.damaged(f"{alignment} is no alignment")
        self.part(-self.at % alignment)

    def byte(self) -> int:
        if self.at >= self.end:
            self.part(1)
        self.at += 1
        return self.data[self.at - 1]

    def number(self) -> int:
        """The trailing zeros of the first byte count the bytes that follow it."""
        if (first := self.byte()) & 1:
            return first >> 1
        if not first:
            return int.from_bytes(self.take(8), "little")
        length = (first & -first).bit_length()
        return (int.from_bytes(self.take(length - 1), "little") << 8 | first) >> length

    def flagged(self) -> tuple[int, bool]:
        number = self.number()
        return number >> 1, bool(number & 1)

    def signed(self) -> int:
        magnitude, is_negative = self.flagged()
        return ~magnitude if is_negative else magnitude

    def blob(self) -> memoryview:
        return self.take(self.number())

    def many(self, read: Callable[[], T], count: int | None = None) -> tuple[T, ...]:
        """`count` things, or as many as the next number says."""
        count = self.number() if count is None else count
        if count > self.end - self.at:
            raise self.damaged(f"a list of {count} has no room")
        return tuple([read() for _ in range(count)])

    def pick(self, table: Sequence[T], what: str, index: int | None = None) -> T:
        """The entry at `index`, or at the next number."""
        index = self.number() if index is None else index
        if index >= len(table):
            raise self.damaged(f"it names {what} {index} of {len(table)}")
        return table[index]
