"""Catches the slips in an op's declaration when its class is made, where they would otherwise do nothing unseen."""

from functools import cached_property
from types import FunctionType
from typing import Annotated, Any, ClassVar

from irtool.errors import did_you_mean
from irtool.ir import caching

FieldNames = Annotated[str, "the names of an op's fields and results, with spaces between"]
_NAME_LIST = ClassVar[FieldNames]
_METHODS = FunctionType, property, cached_property, caching.cached_property, classmethod, staticmethod
_settings = {"op_name"}
"""The names that some op class annotates."""
_name_lists: dict[str, type] = {}
"""Each setting of the type `FieldNames`, with the class that brought it in."""


def check_traits(cls: type) -> None:
    """A setting that no base knows, but that nearly spells one of theirs, is a slip."""
    annotations = vars(cls).get("__annotations__", {})
    _name_lists.update((name, cls) for name, each in annotations.items() if each == _NAME_LIST)
    _settings.update(annotations)
    for name in vars(cls).keys() - _settings:
        if name[0] != "_" and not isinstance(vars(cls)[name], _METHODS) and not hasattr(super(cls, cls), name):
            from difflib import get_close_matches

            known = {each for base in cls.__mro__[1:] for each in (*vars(base), *vars(base).get("__annotations__", ()))}
            if meant := get_close_matches(name, known - {name}, n=1, cutoff=0.8):
                raise TypeError(f"{cls.__name__} sets '{name}', which no op has; did you mean '{meant[0]}'?")


def check_field_names(cls: Any) -> None:
    """Each name in the class's own settings of the type `FieldNames` must be one of its fields or results."""
    for setting in _name_lists.keys() & vars(cls).keys():
        fields = (*cls.signature.fields.values(), *cls.signature.results)
        known = {name for each in fields for name in (each.name, each.spelling)}
        for name in getattr(cls, setting).split() if issubclass(cls, _name_lists[setting]) else ():
            if name not in known:
                raise TypeError(f"{cls.__name__}.{setting} names '{name}', which it lacks{did_you_mean(name, known)}")
