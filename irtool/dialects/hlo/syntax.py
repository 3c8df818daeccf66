"""The custom form that most ops share: operands, clauses such as `dims = [0, 1]`, attributes and types."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

from irtool.dialects.hlo.base import HloOp
from irtool.errors import did_you_mean
from irtool.ir import FunctionType, Op, Type, quote
from irtool.ir.signature import REQUIRED
from irtool.syntax import CustomSyntax, ParsedOp, Printer, Token

Attributes = dict[str, Any] | None
Parts = Sequence[Sequence[Any]]
"""Pairs of an operand and the brackets after it, or of a keyword and its setting."""


def number(setting: Any) -> int:
    if type(setting) is not int or setting.bit_length() > 63:
        raise ValueError("expected a 64-bit integer")
    return setting


def flag(setting: Any) -> bool:
    if setting not in (True, False):
        raise ValueError("expected true or false")
    return bool(setting)


def text(setting: Any) -> str:
    if not isinstance(setting, str):
        raise ValueError("expected a string")
    return setting


def list_of(read: Callable[[Any], Any], length: int | None = None) -> Callable[[Any], tuple[Any, ...]]:
    def read_list(setting: Any) -> tuple[Any, ...]:
        if not isinstance(setting, list) or length not in (None, len(setting)):
            raise ValueError("expected a list" + (f" of {length}" if length else ""))
        return tuple(map(read, setting))

    return read_list


numbers = list_of(number)


class Clause(NamedTuple):
    """`keyword = setting`, which stands for an attribute field."""

    keyword: str
    field: str
    read: Callable[[Any], Any] = numbers


def set_fields(cls: type[Op], op: ParsedOp, **values: Any) -> None:
    """Add the attributes that hold the plain `values`."""
    fields = cls.signature.fields
    op.add_attributes({fields[name].spelling: fields[name].kind.wrap(value) for name, value in values.items()})


def read_clauses(op: ParsedOp, clauses: Iterable[Clause], parts: Parts) -> dict[str, Any]:
    """The value of each field that `parts` set."""
    known, values = {clause.keyword: clause for clause in clauses}, {}
    for head, setting in parts:
        if (clause := known.get(head)) is None or clause.field in values:
            word = head.text if isinstance(head, Token) else head
            raise ValueError(
                f"'{op.name}' takes no {'second ' if clause else ''}'{word}' here{did_you_mean(word, known)}"
            )
        try:
            values[clause.field] = clause.read(setting)
        except ValueError as error:
            raise ValueError(f"in '{head}' of '{op.name}': {error}") from None
    return values


def spell_clauses(op: Op, clauses: Iterable[Clause]) -> list[str]:
    settings = ((clause.keyword, getattr(op, clause.field)) for clause in clauses)
    return [f"{keyword} = {spell_setting(value)}" for keyword, value in settings if value is not None]


def spell_setting(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(spell_setting, value))}]"
    return str(value).lower() if isinstance(value, bool) else quote(value) if type(value) is str else str(value)


def spell_rest(op: Op, printer: Printer, shown: Iterable[str], types: str | None = None) -> str:
    """The attributes that are neither `shown` nor at their default, then the types."""
    idle = (
        f.spelling
        for f in op.signature.attributes.values()
        if f.default is not REQUIRED and getattr(op, f.name) == f.default
    )
    return f"{printer.attributes(op, {*shown, *idle})} : {types or printer.signature(op)}"


class Listed(CustomSyntax, HloOp):
    """An op that is written by the rule `HLO_OP`."""

    clauses: ClassVar[Sequence[Clause]] = ()
    one_type: ClassVar[bool] = False
    """A single type may stand for those of all operands and the result."""
    generic_in_mhlo: ClassVar[bool] = False
    takes_any_signature = True

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if "generic_in_mhlo" not in vars(cls) and vars(cls).get("clauses"):
            cls.generic_in_mhlo = True

    @classmethod
    def parse(cls, op: ParsedOp, parts: Parts | None, attributes: Attributes, types: FunctionType | list[Type]) -> None:
        values = [head for head, _ in parts or () if isinstance(head, Token)]
        op.add_attributes(attributes)
        set_fields(
            cls,
            op,
            **cls.read_parts(op, [part for part in parts or () if part[0] not in values or part[1] is not None]),
        )
        if isinstance(types, list):
            types = (
                types[0]
                if len(types) == 1 and isinstance(types[0], FunctionType)
                else cls.read_types(types, len(values))
            )
        op.set_signature(values, types)

    @classmethod
    def read_parts(cls, op: ParsedOp, parts: Parts) -> dict[str, Any]:
        """The fields that are set by the parts which are no plain operands."""
        return read_clauses(op, cls.clauses, parts)

    @classmethod
    def read_types(cls, types: list[Type], operands: int) -> FunctionType:
        """What a short list of types stands for."""
        if len(types) != 1 or not cls.one_type:
            raise ValueError(f"'{cls.op_name}' needs its types as (operands) -> results")
        return FunctionType((types[0],) * operands, (types[0],))

    def print(self, printer: Printer) -> str | None:
        if self.is_mhlo and self.generic_in_mhlo:
            return None
        parts = ", ".join(self.spell_parts([printer.value(operand) for operand in self.operands]))
        return (parts and f" {parts}") + spell_rest(self, printer, self.fields_in_parts(), self.short_types())

    def spell_parts(self, operands: list[str]) -> list[str]:
        return operands + spell_clauses(self, self.clauses)

    def fields_in_parts(self) -> Iterable[str]:
        return [clause.field for clause in self.clauses] or self.signature.attributes

    def short_types(self) -> str | None:
        return str(self.type) if self.one_type and {*self.operand_types} <= {self.type} else None
