"""Catches the slips in an op's declaration when its class is made, where they would otherwise do nothing unseen."""

import inspect
from functools import cache, cached_property
from types import FunctionType
from typing import Annotated, Any, ClassVar

from irtool.errors import did_you_mean

FieldNames = Annotated[str, "the names of an op's fields and results, with spaces between"]


def check_traits(cls: type) -> None:
    """A setting that no base knows, but that nearly spells one of theirs, is a slip."""
    known = _settings(cls.__mro__[1:])
    for name, value in vars(cls).items():
        if name in known or name.startswith("_") or name in inspect.get_annotations(cls):
            continue
        if isinstance(value, FunctionType | property | cached_property | classmethod):
            continue
        from difflib import get_close_matches

        if meant := get_close_matches(name, known, n=1, cutoff=0.8):
            raise TypeError(f"{cls.__name__} sets '{name}', which no op has; did you mean '{meant[0]}'?")


def check_field_names(cls: Any) -> None:
    """Each name in the class's own settings of the type `FieldNames` must be one of its fields or results."""
    known = {
        name for each in (*cls.signature.fields.values(), *cls.signature.results) for name in (each.name, each.spelling)
    }
    for setting in _lists_of_names(cls.__mro__[1:]).intersection(vars(cls)):
        for name in getattr(cls, setting).split():
            if name not in known:
                raise TypeError(f"{cls.__name__}.{setting} names '{name}', which it lacks{did_you_mean(name, known)}")


@cache
def _settings(bases: tuple[type, ...]) -> frozenset[str]:
    return frozenset(name for base in bases for name in (*vars(base), *vars(base).get("__annotations__", ())))


@cache
def _lists_of_names(bases: tuple[type, ...]) -> frozenset[str]:
    annotations = (each for base in bases for each in vars(base).get("__annotations__", {}).items())
    return frozenset(name for name, each in annotations if each in (ClassVar[FieldNames], "ClassVar[FieldNames]"))
