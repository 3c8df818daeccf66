"""How a dialect gives its ops, types and attributes a syntax of their own."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from irtool.ir import FunctionType, Op, Terminator, Type
from irtool.ir.registry import load_dialect
from irtool.ir.types import spell_types
from irtool.syntax.parsed import ParsedOp, Token

if TYPE_CHECKING:
    from irtool.syntax.printer import Printer

Reader = TypeVar("Reader", bound=Callable[..., Any])
_readers: dict[str, Callable[..., Any]] = {}
quick_readers: dict[str, Callable[[str], Type | None]] = {}


def reads(*names: str) -> Callable[[Reader], Reader]:
    """Register the function that makes the type (`!d.name`) or attribute (`#d.name`) of each name.

    It gets the name, then the children of its grammar rule or, without a rule, the text inside `<...>` (None if
    there is none). It raises ValueError for a fault. `!d.*` stands for the dialect's other names.
    """

    def register(reader: Reader) -> Reader:
        _readers.update(dict.fromkeys(names, reader))
        return reader

    return register


def reads_quickly(name: str) -> Callable[[Reader], Reader]:
    """Register a fast path for tensors of the type `name`, for a type of which a file may hold thousands.

    It gets the text inside `<...>`. It returns None for all but the usual spelling, and for a fault.
    """

    def register(reader: Reader) -> Reader:
        quick_readers[name] = reader
        return reader

    return register


def reader_of(name: str) -> Callable[..., Any] | None:
    prefix = name.partition(".")[0]
    load_dialect(prefix[1:])
    return _readers.get(name) or _readers.get(f"{prefix}.*")


class CustomSyntax(Op):
    """An op with a `custom` rule in grammars/."""

    default_dialect: ClassVar[str] = ""
    """The ops of this dialect drop their prefix in this op's regions."""

    takes_any_signature: ClassVar[bool] = False
    """Where its text ends in `: (operands) -> result`, `parse` only passes those types on. It is then read faster."""

    parse: ClassVar[Callable[..., None]]
    """A class method that fills a ParsedOp from the children of the rule. It raises ValueError for a fault."""

    def print(self, printer: Printer) -> str | None:
        """What follows the op's name, or None for the generic form."""
        raise NotImplementedError


class Returns(CustomSyntax, Terminator):
    """`name %a, %b : A, B`, by the rule `returned`."""

    attributes_last: ClassVar[bool] = False

    @classmethod
    def parse(cls, op: ParsedOp, returned: list[Any]) -> None:
        before, typed_values, after = returned
        op.add_operands(*(typed_values or [()]))
        op.add_attributes((before or {}) | (after or {}))

    def print(self, printer: Printer) -> str:
        values = f" {printer.values(self.operands)} : {spell_types(self.operand_types)}" if self.operands else ""
        return values + printer.attributes(self) if self.attributes_last else printer.attributes(self) + values


class Converts(CustomSyntax):
    """`name %a : A to B`, by the rule `conversion`."""

    @classmethod
    def parse(cls, op: ParsedOp, conversion: tuple[Token, dict[str, Any] | None, Type, Type]) -> None:
        value, attributes, source, target = conversion
        op.set_signature([value], FunctionType((source,), (target,)))
        op.add_attributes(attributes)

    def print(self, printer: Printer) -> str:
        return f" {printer.values(self.operands)}{printer.attributes(self)} : {self.operands[0].type} to {self.type}"
