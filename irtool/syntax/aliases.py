"""The aliases that a file defines. Faults are raised as ValueError."""

from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any

from irtool.ir import Location
from irtool.limits import MAX_ALIAS_SIZE, MAX_BRACKETS
from irtool.records import record


@record
class LaterLocation(Location):
    """An alias that the file has yet to define."""

    alias: str
    offset: int

    def body(self, nested: Callable[[Location], str]) -> str:
        return self.alias


class Aliases(dict[str, Any]):
    def __init__(self) -> None:
        self._measures: dict[int, tuple[int, int]] = {}
        """By the identity of an alias's value, its size and depth when written out."""

    def define(self, name: str, value: Any) -> None:
        if name in self:
            raise ValueError("is defined twice")
        if "." in name:
            raise ValueError("has a '.', which only a dialect's names may")
        size, depth = self._measures[id(value)] = self._measure(value)
        if size > MAX_ALIAS_SIZE:
            raise ValueError(f"stands for more than the limit of {MAX_ALIAS_SIZE} characters")
        if depth > MAX_BRACKETS:
            raise ValueError(f"nests deeper than the limit of {MAX_BRACKETS}")
        self[name] = value

    def _measure(self, value: Any) -> tuple[int, int]:
        if isinstance(value, str):
            return len(value) + 1, 0
        if isinstance(value, LaterLocation):
            raise ValueError(f"uses {value.alias} before that is defined")
        if known := self._measures.get(id(value)):
            return known
        size, depth = 1, 0
        for part in _parts(value):
            own_size, own_depth = self._measure(part)
            size, depth = size + own_size, max(depth, own_depth)
        return size, depth + 1


def _parts(value: Any) -> Iterable[Any]:
    if names := _field_names(type(value)):  # type: ignore[arg-type]
        return [getattr(value, name) for name in names]
    return value.values() if isinstance(value, dict) else value if isinstance(value, tuple) else ()


@cache
def _field_names(cls: type) -> list[str]:
    return [field.name for field in fields(cls)] if is_dataclass(cls) else []
