"""An op's signature, read from the annotations of its class."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from enum import Enum, StrEnum, auto
from functools import cache
from operator import attrgetter
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, TypeVar, Union, get_args, get_origin

from irtool.errors import counted
from irtool.ir import kinds
from irtool.ir.caching import cached_property
from irtool.ir.constraints import Constraint
from irtool.ir.kinds import Kind
from irtool.records import record

T = TypeVar("T")
REQUIRED: Any = object()
_constraint_of = attrgetter("constraint")


class Role(Enum):
    OPERAND = auto()
    RESULT = auto()
    ATTRIBUTE = auto()
    REGION = auto()
    SUCCESSOR = auto()


_FIELD_ROLES = Role.OPERAND, Role.REGION, Role.SUCCESSOR, Role.ATTRIBUTE


class Arity(Enum):
    ONE = auto()
    OPTIONAL = auto()
    VARIADIC = auto()


@record
class Field:
    name: str
    role: Role
    arity: Arity = Arity.ONE
    constraint: Constraint | None = None
    kind: Kind = kinds.ANY
    default: Any = REQUIRED
    always_written: bool = False
    keyword_only: bool = False

    @cached_property
    def spelling(self) -> str:
        """The name in the text. A trailing underscore keeps a field clear of Python's and Op's own names."""
        return self.name.removesuffix("_")


@record
class _Always:
    default: Any


def always(default: T) -> T:
    """A default that is printed even where the input left it out, as upstream does for some attributes."""
    return _Always(default)  # type: ignore[return-value]


class Signature:
    def __init__(self, fields: dict[str, Field], results: tuple[Field, ...], equal_groups: bool = False) -> None:
        """With `equal_groups`, several variadic groups share the values evenly, with no attribute to size them."""
        self.fields, self.results, self.equal_groups = fields, results, equal_groups
        self.operands, self.regions, self.successors, attributes = [
            tuple([each for each in fields.values() if each.role is role]) for role in _FIELD_ROLES
        ]
        self.attributes = {each.spelling: each for each in attributes}
        self.positional = tuple([name for name, each in fields.items() if not each.keyword_only])
        self.required = tuple([name for name, each in fields.items() if each.default is REQUIRED])
        self.operand_names = tuple([each.name for each in self.operands])
        self.attribute_names = tuple([each.name for each in attributes])
        flexible_operands = _flexible_count(self.operands)
        self.fixed_operands, self.fixed_results = not flexible_operands, not _flexible_count(results)
        self.sized_operands = flexible_operands > 1 and not equal_groups
        self.is_plain = self.fixed_results and len(results) == 1 and not (self.regions or self.successors)
        self.constrains_operands = any(map(_constraint_of, self.operands))
        self.constrains_results = any(map(_constraint_of, results))


def _flexible_count(fields: Sequence[Field]) -> int:
    return len(fields) - [each.arity for each in fields].count(Arity.ONE)


def group_sizes(fields: Sequence[Field], count: int, noun: str, given: Sequence[int] | None = None) -> Sequence[int]:
    """How many of `count` values each of `fields` takes. Raises ValueError where they do not fit."""
    flexible = _flexible_count(fields)
    spare = count - (len(fields) - flexible)
    sizes = given or [1 if each.arity is Arity.ONE else spare // flexible for each in fields]
    if len(sizes) == len(fields) and sum(sizes) == count:
        most = {Arity.ONE: 1, Arity.OPTIONAL: 1, Arity.VARIADIC: count}
        if all((f.arity is Arity.ONE) <= size <= most[f.arity] for f, size in zip(fields, sizes, strict=True)):
            return sizes
    names = ", ".join(each.spelling + {Arity.ONE: "", Arity.OPTIONAL: "?"}.get(each.arity, "...") for each in fields)
    if given:
        raise ValueError(f"has segment sizes {list(given)}, which do not divide {counted(count, noun)} into ({names})")
    wanted = f"{noun}s" if flexible else counted(len(fields), noun)
    raise ValueError(f"takes {wanted}{f' ({names})' if names else ''}, but has {count}")


def declared_fields(cls: type, roles: Mapping[type, Role]) -> dict[str, Field]:
    """The fields that `cls` itself annotates. `roles` tells which classes stand for what is no attribute."""
    fields: dict[str, Field] = {}
    keyword_only = False
    for name, annotation in inspect.get_annotations(cls, eval_str=True).items():
        if annotation is KW_ONLY:
            keyword_only = True
        elif (get_origin(annotation) or annotation) is not ClassVar:
            default = vars(cls).get(name, REQUIRED)
            if always_written := isinstance(default, _Always):
                default = default.default
            role, arity, constraint, kind = _read_annotation(annotation, roles)
            fields[name] = Field(name, role, arity, constraint, kind, default, always_written, keyword_only)
    return fields


def declared_results(results: str | Mapping[str, Constraint | None]) -> tuple[Field, ...]:
    """Read `"values indices"`, `"*outputs"` or `{"output": TensorOf(f32)}`."""
    constraints = dict.fromkeys(results.split()) if isinstance(results, str) else results
    return tuple(
        Field(name.lstrip("*"), Role.RESULT, Arity.VARIADIC if name.startswith("*") else Arity.ONE, constraint)
        for name, constraint in constraints.items()
    )


def _read_annotation(annotation: Any, roles: Mapping[type, Role]) -> tuple[Role, Arity, Constraint | None, Kind]:
    arity, constraint, kind = Arity.ONE, None, None
    while origin := get_origin(annotation):
        inner, *rest = get_args(annotation)
        if origin is Annotated:
            constraint = constraint or next((each for each in rest[::-1] if isinstance(each, Constraint)), None)
            kind = kind or next((each for each in rest[::-1] if isinstance(each, Kind)), None)
        elif origin in (Union, UnionType) and rest == [NoneType]:
            arity = Arity.OPTIONAL
        elif origin is Sequence:
            arity = Arity.VARIADIC
        else:
            inner = origin
        annotation = inner
    role = roles.get(annotation, Role.ATTRIBUTE)
    return role, arity, constraint, kind or (_kind_of(annotation) if role is Role.ATTRIBUTE else kinds.ANY)


@cache
def _kind_of(cls: type) -> Kind:
    if cls in (int, float):
        raise TypeError(f"annotate a field with I32, I64, F32 or the like: {cls.__name__} does not give its width")
    return kinds.enumeration(cls) if issubclass(cls, StrEnum) else kinds.instance_of(cls)
