"""An op's signature, read from the annotations of its class."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum, StrEnum, auto
from functools import cache, cached_property
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, TypeVar, Union, get_args, get_origin

from irtool.errors import counted
from irtool.ir import kinds
from irtool.ir.constraints import Constraint
from irtool.ir.kinds import Kind

T = TypeVar("T")
REQUIRED: Any = object()


class Role(Enum):
    OPERAND = auto()
    RESULT = auto()
    ATTRIBUTE = auto()
    REGION = auto()
    SUCCESSOR = auto()


class Arity(Enum):
    ONE = auto()
    OPTIONAL = auto()
    VARIADIC = auto()


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class _Always:
    default: Any


def always(default: T) -> T:
    """A default that is printed even where the input left it out, as upstream does for some attributes."""
    return _Always(default)  # type: ignore[return-value]


@dataclass
class Signature:
    fields: dict[str, Field]
    results: tuple[Field, ...]
    equal_groups: bool = False  # several variadic groups share the values evenly, with no attribute to size them
    operands: tuple[Field, ...] = field(init=False)
    regions: tuple[Field, ...] = field(init=False)
    successors: tuple[Field, ...] = field(init=False)
    attributes: dict[str, Field] = field(init=False)  # by spelling

    def __post_init__(self) -> None:
        self.operands, self.regions, self.successors, attributes = [
            tuple([each for each in self.fields.values() if each.role is role])
            for role in (Role.OPERAND, Role.REGION, Role.SUCCESSOR, Role.ATTRIBUTE)
        ]
        self.attributes = {each.spelling: each for each in attributes}
        self.positional = tuple(name for name, each in self.fields.items() if not each.keyword_only)
        self.required = tuple(name for name, each in self.fields.items() if each.default is REQUIRED)
        self.operand_names = tuple(each.name for each in self.operands)
        self.attribute_names = tuple(each.name for each in attributes)
        self.fixed_operands = all(each.arity is Arity.ONE for each in self.operands)
        self.fixed_results = all(each.arity is Arity.ONE for each in self.results)
        self.is_plain = self.fixed_results and len(self.results) == 1 and not (self.regions or self.successors)
        self.constrains_operands = any(each.constraint for each in self.operands)
        self.constrains_results = any(each.constraint for each in self.results)
        self.sized_operands = _flexible_count(self.operands) > 1 and not self.equal_groups


def _flexible_count(fields: Sequence[Field]) -> int:
    return sum(each.arity is not Arity.ONE for each in fields)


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
