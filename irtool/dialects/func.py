"""Functions and calls."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Any, Self

from irtool import semantics
from irtool.ir import (
    Block,
    BlockArgument,
    Constant,
    FunctionType,
    Isolated,
    Op,
    Region,
    Symbol,
    SymbolRef,
    Type,
    Value,
    place,
    resolve,
)
from irtool.ir.kinds import array_of, instance_of
from irtool.ir.types import spell_types
from irtool.syntax import CustomSyntax, NamesResult, ParsedArgument, ParsedOp, ParsedRegion, Printer, Returns, Token

Attributes = dict[str, Any]
Dictionaries = Annotated[tuple[Attributes, ...], array_of(instance_of(dict))]
_IN_HEADER = ("sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs")


class FunctionLike(CustomSyntax, Symbol, Isolated):
    """An op with a function's syntax and signature. Without blocks it only declares one."""

    function_type: FunctionType
    body: Region
    _: KW_ONLY
    arg_attrs: Dictionaries | None = None
    res_attrs: Dictionaries | None = None

    @property
    def arguments(self) -> list[BlockArgument]:
        return self.body.entry.arguments

    @property
    def returned(self) -> Sequence[Value]:
        """The operands of the last block's terminator."""
        return self.body.blocks[-1].terminator.operands

    def argument_attributes(self, position: int) -> Attributes:
        return self.arg_attrs[position] if self.arg_attrs else {}

    def result_attributes(self, position: int) -> Attributes:
        return self.res_attrs[position] if self.res_attrs else {}

    def update_type(self) -> None:
        """Make the signature say what the body takes and returns."""
        self.function_type = FunctionType(self.body.entry.argument_types, tuple(each.type for each in self.returned))

    @classmethod
    def parse(cls, op: ParsedOp, header: list[Any], body: ParsedRegion | None) -> None:
        visibility, name, parameters, results, attributes = header
        results = [(results, None)] if isinstance(results, Type) else results or []
        named = [ParsedArgument(token, type, location) for token, type, _, location in parameters if token]
        if named and len(named) != len(parameters):
            raise ValueError(f"{name} must name all its arguments or none")
        if body == []:
            raise ValueError(f"the body of {name} is empty; it needs at least a return")
        op.add_attributes(
            attributes,
            sym_name=name.name,
            sym_visibility=visibility and visibility.text,
            function_type=FunctionType(tuple(each[1] for each in parameters), tuple(each[0] for each in results)),
            arg_attrs=dictionaries([each[2] for each in parameters]),
            res_attrs=dictionaries([each[1] for each in results]),
        )
        op.add_region(body, named if body else ())

    def print(self, printer: Printer) -> str:
        def suffix(attributes: Attributes) -> str:
            return f" {printer.dictionary(attributes)}" if attributes else ""

        inputs, outputs = self.function_type.inputs, self.function_type.results
        suffixes = [suffix(self.argument_attributes(position)) for position in range(len(inputs))]
        if self.body.blocks:
            parameters = list(map(printer.argument, self.arguments, suffixes))
        else:
            parameters = list(map("{}{}".format, inputs, suffixes))
        results = ", ".join(f"{type}{suffix(self.result_attributes(i))}" for i, type in enumerate(outputs))
        if len(outputs) > 1 or (outputs and (self.result_attributes(0) or isinstance(outputs[0], FunctionType))):
            results = f"({results})"
        return (
            f"{f' {self.sym_visibility}' if self.sym_visibility else ''} {self.reference}({', '.join(parameters)})"
            f"{results and f' -> {results}'}{printer.attributes(self, _IN_HEADER, 'attributes')}"
            f"{f' {printer.region(self.body, show_arguments=False)}' if self.body.blocks else ''}"
        )

    def verify(self) -> None:
        type = self.function_type
        for what, given, types in (("argument", self.arg_attrs, type.inputs), ("result", self.res_attrs, type.results)):
            if given is not None and len(given) != len(types):
                raise self.error(f"needs attributes for {len(types)} {what}s, but has them for {len(given)}")
            for name in (name for attributes in given or () for name in attributes if "." not in name):
                raise self.error(f"takes only {what} attributes with a dialect's prefix, not '{name}'")
        if self.body.blocks and self.body.entry.argument_types != type.inputs:
            raise self.error(f"takes ({spell_types(type.inputs)}), but its first block has other arguments")


def dictionaries(given: Sequence[Attributes | None]) -> tuple[Attributes, ...] | None:
    """The value of `arg_attrs` or `res_attrs`, which is left out where all are empty."""
    return tuple(each or {} for each in given) if any(given) else None


class Func(FunctionLike, name="func.func"):
    default_dialect = "func"

    @classmethod
    def declare(cls, name: str, argument_types: Sequence[Type], *, private: bool = False) -> Self:
        """A function with arguments but no ops yet. Build ops on `arguments`, and pass the last to `returns`."""
        type, body = FunctionType(tuple(argument_types), ()), Region(Block(argument_types))
        return cls(name, type, body, sym_visibility="private" if private else None).typed()

    def returns(self, *values: Value) -> Self:
        """End the body with `values`, after the pending ops that they need."""
        place([Return(values)], self.body.entry, location=self.location)
        self.update_type()
        return self

    def verify(self) -> None:
        if not self.body.blocks and self.is_public:
            raise self.error(f"{self.reference} has no body, so it must be private")


class Return(Returns, name="func.return"):
    values: Sequence[Value]

    parents = ("func.func",)

    def verify(self) -> None:
        function = self.parent_op
        assert isinstance(function, Func)
        if self.operand_types != (declared := function.function_type.results):
            given = spell_types(self.operand_types)
            raise self.error(f"returns ({given}), but {function.reference} declares ({spell_types(declared)})")


def callee_of(op: Op, reference: SymbolRef) -> Func:
    """The function that `op` names, or an error at `op`."""
    if not isinstance(found := resolve(reference, op), Func):
        raise op.error(f"refers to {reference}, which is no function of this module")
    return found


class Call(CustomSyntax, semantics.Call, name="func.call", results="*results"):
    callee: SymbolRef
    inputs: Sequence[Value]

    def target(self) -> Region:
        return callee_of(self, self.callee).body

    @classmethod
    def parse(
        cls, op: ParsedOp, callee: SymbolRef, inputs: list[Token], attributes: Attributes | None, type: FunctionType
    ) -> None:
        op.set_signature(inputs, type)
        op.add_attributes(attributes, callee=callee)

    def print(self, printer: Printer) -> str:
        attributes = printer.attributes(self, ["callee"])
        return f" {self.callee}({printer.values(self.inputs)}){attributes} : {printer.signature(self)}"

    def verify(self) -> None:
        called, declared = (
            FunctionType(self.operand_types, self.result_types),
            callee_of(self, self.callee).function_type,
        )
        if called is not declared:
            raise self.error(f"calls {self.callee} as {called}, but its type is {declared}")


class CallIndirect(CustomSyntax, name="func.call_indirect", results="*results"):
    callee: Value
    inputs: Sequence[Value]

    @classmethod
    def parse(
        cls, op: ParsedOp, callee: Token, inputs: list[Token], attributes: Attributes | None, type: FunctionType
    ) -> None:
        op.add_operands([callee], type)
        op.set_signature(inputs, type)
        op.add_attributes(attributes)

    def print(self, printer: Printer) -> str:
        call = f"{printer.value(self.callee)}({printer.values(self.inputs)})"
        return f" {call}{printer.attributes(self)} : {self.callee.type}"

    def verify(self) -> None:
        if (called := FunctionType(self.operand_types[1:], self.result_types)) is not self.callee.type:
            raise self.error(f"calls a value of type {self.callee.type} as {called}")


class FunctionConstant(CustomSyntax, NamesResult, Constant, name="func.constant"):
    value: SymbolRef

    def result_name(self) -> str:
        return "f"

    @classmethod
    def parse(cls, op: ParsedOp, attributes: Attributes | None, value: SymbolRef, type: Type) -> None:
        op.add_attributes(attributes, value=value)
        op.result_types = [type]

    def print(self, printer: Printer) -> str:
        return f"{printer.attributes(self, ['value'])} {self.value} : {self.type}"

    def verify(self) -> None:
        if (declared := callee_of(self, self.value).function_type) is not self.type:
            raise self.error(f"has the type {self.type}, but {self.value} has the type {declared}")
