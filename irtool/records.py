"""Frozen dataclasses that are quick to define. Python compiles six methods for each of its own, and that took a fifth
of a short run."""

from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

Class = TypeVar("Class", bound=type)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: Class) -> Class:
    """As `@dataclass(frozen=True)`, for fields that may be given by position and that all count in comparisons."""
    names = add_constructor(cls)

    def values(self: Any) -> tuple[Any, ...]:
        return tuple(map(self.__dict__.__getitem__, names))

    def refuse(self: Any, name: str, *value: Any) -> None:
        raise FrozenInstanceError(f"cannot change the field '{name}'")

    methods = {
        "__eq__": lambda self, other: values(self) == values(other) if type(other) is type(self) else NotImplemented,
        "__hash__": lambda self: hash(values(self)),
        "__repr__": lambda self: f"{type(self).__qualname__}({', '.join(map('{}={!r}'.format, names, values(self)))})",
        "__setattr__": refuse,
        "__delattr__": refuse,
    }
    for name, method in methods.items():
        if vars(cls).get(name) is None:
            setattr(cls, name, method)
    return cls


def add_constructor(cls: Any) -> tuple[str, ...]:
    """Make `cls` a dataclass with only an `__init__`, which sets the fields in their order. Gives their names."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` would work one out
    members: Any = fields(dataclass(cls, init=False, repr=False, eq=False))
    names, finish = tuple(each.name for each in members), getattr(cls, "__post_init__", None)

    def __init__(self: Any, *arguments: Any, **keywords: Any) -> None:
        held = self.__dict__
        held.update(zip(names, arguments))  # noqa: B905
        for each in members[len(arguments) :]:
            if (value := keywords.pop(each.name, each.default)) is MISSING:
                if each.default_factory is MISSING:
                    raise TypeError(f"{cls.__name__} needs its field '{each.name}'")
                value = each.default_factory()
            held[each.name] = value
        if keywords or len(arguments) > len(names):
            raise TypeError(f"{cls.__name__} takes the fields {', '.join(names)}")
        if finish:
            finish(self)

    if "__init__" not in vars(cls):
        cls.__init__ = __init__
    return names
