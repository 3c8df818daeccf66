"""The grammar's callbacks: each method is named for the rule or terminal whose value it makes.

They raise ValueError for a fault, and the parser adds the place.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, Protocol

from irtool.errors import did_you_mean
from irtool.ir import attributes, locations, types
from irtool.ir.diagnostics import IRError
from irtool.ir.elements import Blob, ResourceElements, VectorElements
from irtool.ir.locations import Location, Place, Source
from irtool.ir.registry import op_class
from irtool.ir.types import FunctionType, Type
from irtool.limits import MAX_RANK
from irtool.syntax import literals
from irtool.syntax.aliases import Aliases, LaterLocation
from irtool.syntax.custom import CustomSyntax, quick_readers, reader_of
from irtool.syntax.lines import Lines
from irtool.syntax.parsed import ParsedArgument, ParsedBlock, ParsedOp, ParsedRegion, Token

Children = list[Any]
_SYMBOL_PART = re.compile(r'@("(?:[^"\\]|\\.)*"|[\w$.]+)')
_PLAIN_TENSOR = re.compile(rf"tensor<((?:(?:[0-9]{{1,9}}|\?)x){{0,{MAX_RANK}}})(f16|f32|f64|bf16|u?i(?:1|8|16|32|64))>")
_DIALECT_TENSOR = re.compile(rf"tensor<((?:(?:[0-9]{{1,9}}|\?)x){{1,{MAX_RANK}}})(![\w.]+)<(.*)>>")
_QUANTIZED_SPLAT = re.compile(r"\{qtype = (tensor<[^<>]++<[^<>]++>>), value = dense<(-?\d++)> : (tensor<\w++>)\}")
_VECTOR = re.compile(r"vector<((?:[0-9]+x)*+)(\w+)>")
_ALIAS_OR_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"|[#!][\w$]++(?![.<])')


class Reentrant(Protocol):
    """What the fast paths need of the parser."""

    def parse_within(self, start: int, end: int, rule: str) -> Any: ...
    def parse_line(self, start: int, end: int) -> ParsedOp | None: ...
    @property
    def generic_start(self) -> re.Pattern[str]: ...
    @property
    def type_token(self) -> re.Pattern[str]: ...


class Reader:
    def begin(self, source: Source, parser: Reentrant) -> None:
        self.source = source
        self.parser = parser
        self.aliases = Aliases()
        self.blobs: dict[str, Blob] = {}
        self.seen: dict[str, Any] = {}
        self.types: dict[str, Type] = {}
        self.lines = Lines(self)

    def fault(self, message: str, offset: int) -> IRError:
        return IRError(message, Place(self.source, offset))

    # Fast paths: a text is parsed by the fine rules once. An alias cannot be redefined, so none goes stale.

    def generic_start(self, start: int, end: int) -> ParsedOp | None:
        """The generic op that has all but its signature in this part of the text, if it is spelled as usual."""
        if (found := self.parser.generic_start.fullmatch(self.source.text, start, end)) is None:
            return None
        head, properties, attributes = found.groups()
        op = self.GENERIC_HEAD(Token("GENERIC_HEAD", head, start))
        op.properties = self._entries(properties[1:-1], start) if properties else None
        op.attributes = self._entries(attributes, start) if attributes else None
        return op

    def _entries(self, text: str, offset: int) -> Any:
        if text not in self.seen and (found := _QUANTIZED_SPLAT.fullmatch(text)):
            value = literals.dense(found[2], self._type(found[3], offset))
            return {"qtype": self._type(found[1], offset), "value": value}
        return self._remembered(text, offset, "fine_dictionary")

    def _remembered(self, text: str, offset: int, rule: str) -> Any:
        if (found := self.seen.get(text)) is None:
            found = self.seen[text] = self._parsed(text, offset, rule)
        return found

    def _parsed(self, text: str, offset: int, rule: str) -> Any:
        start = self.source.text.index(text, offset)
        return self.parser.parse_within(start, start + len(text), rule)

    def _type(self, text: str, offset: int) -> Any:
        if (found := self.types.get(text)) is None:
            found = self.types[text] = _quick_tensor_type(text) or self._parsed(text, offset, "fine_type")
        return found

    def plain_type(self, text: str, offset: int) -> Type | None:
        """None unless `text` is one TYPE token."""
        if found := self.types.get(text):
            return found
        if found := _quick_tensor_type(text):
            return self.types.setdefault(text, found)
        return self._type(text, offset) if self.parser.type_token.fullmatch(text) else None

    def TYPE(self, token: Token) -> Any:
        return self._type(token.text, token.start_pos)

    def SIGNATURE(self, token: Token) -> Any:
        if (found := self.seen.get(token.text)) is None:
            inputs, results = (
                tuple([self._type(each, token.start_pos) for each in self.parser.type_token.findall(side)])
                for side in token.text.split("->")
            )
            found = self.seen[token.text] = FunctionType(inputs, results)
        return found

    def DICTIONARY(self, token: Token) -> Any:
        return self._remembered(token.text, token.start_pos, "fine_dictionary")

    def PROPERTIES(self, token: Token) -> Any:
        return self._remembered(token.text[1:-1], token.start_pos, "fine_dictionary")

    def SPLAT(self, token: Token) -> attributes.Attr:
        number, _, type = token.text.partition("dense<")[2].partition("> : ")
        try:
            return literals.dense(number, self._type(type.partition("}")[0], token.start_pos))
        except ValueError as error:
            raise self.fault(str(error), token.start_pos) from None

    def SPLAT_DICTIONARY(self, token: Token) -> dict[str, Any]:
        return {"value": self.SPLAT(token)}

    SPLAT_PROPERTIES = SPLAT_DICTIONARY

    def LOCATION(self, token: Token) -> Location:
        return self.location(token.text, token.start_pos)

    def location(self, text: str, offset: int) -> Location:
        return self._location_named(text[4:-1], offset + 4) if text[4] == "#" else locations.NameLocation(text[5:-2])

    def NAME_ALIAS(self, token: Token) -> None:
        name, _, location = token.text.partition(" = ")
        self._define_alias(name, locations.NameLocation(location[5:-2]), token.start_pos)

    def NUMBER_LIST(self, token: Token) -> list[str]:
        return token.text[1:-1].split(",")

    def OP_LINES(self, token: Token) -> Any:
        return token.text

    def GENERIC_HEAD(self, token: Token) -> ParsedOp:
        results, name, operands = token.text.split('"')
        names = operands[1:-1].split(", ") if len(operands) > 2 else ()
        return ParsedOp(name, token.start_pos + len(results), _result_names(results), names)

    # The file

    def file(self, children: Children) -> list[ParsedOp]:
        return _flattened([child for child in children if child is not None])

    def attribute_alias(self, children: Children) -> None:
        token, value = children
        self._define_alias(token.text[:-1].strip(), value, token.start_pos)

    type_alias = attribute_alias

    def _define_alias(self, name: str, value: Any, offset: int) -> None:
        try:
            self.aliases.define(name, value)
        except ValueError as error:
            raise self.fault(f"the alias {name} {error}", offset) from None

    def _alias(self, name: str, offset: int) -> Any:
        if name not in self.aliases:
            raise self.fault(f"the alias {name} is not defined{did_you_mean(name, self.aliases)}", offset)
        return self.aliases[name]

    def resources(self, children: Children) -> None:
        builtin = dict(dict(children[0] or ()).get("dialect_resources") or ()).get("builtin")
        for name, given in builtin if isinstance(builtin, list) else ():
            data = memoryview(literals.hex_bytes(given.text)) if isinstance(given, Token) else given
            if not isinstance(data, memoryview) or len(data) < 4:
                raise ValueError(f"the resource '{name}' needs a hex string that starts with 4 bytes of alignment")
            blob = self.blobs.setdefault(name, Blob(name))
            blob.alignment, blob.data = int.from_bytes(data[:4], "little"), data[4:]  # type: ignore[assignment]

    def hex_resource(self, children: Children) -> memoryview:
        start, end = children
        return literals.long_hex_bytes(self.source, start.start_pos, end.start_pos)

    # Ops

    def fine_generic_head(self, children: Children) -> ParsedOp:
        start, name, operands = children
        return ParsedOp(
            literals.unquote(name.text), name.start_pos, _result_names(start.text), [each.text for each in operands]
        )

    def generic_op(self, children: Children) -> ParsedOp:
        op, successors, op.properties, regions, op.attributes, signature, op.location = children
        op.operand_types, op.result_types = signature.inputs, signature.results
        op.successors, op.regions = successors or (), regions or ()
        return op

    def custom_op(self, children: Children) -> ParsedOp:
        start, (name, *parts), location = children
        op = ParsedOp(_full_name(name.text), name.start_pos, _result_names(start.text), location=location)
        cls = op_class(op.name)
        if cls is None or not issubclass(cls, CustomSyntax):
            raise self.fault(f"'{op.name}' has no custom form; write it as \"{op.name}\"(...)", op.offset)
        try:
            cls.parse(op, *parts)
        except ValueError as error:
            raise self.fault(str(error), op.offset) from None
        return op

    def region(self, children: Children) -> ParsedRegion:
        children = _flattened(children)
        leading = [child for child in children if isinstance(child, ParsedOp)]
        return [ParsedBlock(ops=leading), *children[len(leading) :]] if leading else children

    def block(self, children: Children) -> ParsedBlock:
        return ParsedBlock(children[0], children[1] or (), _flattened(children[2:]))

    def argument(self, children: Children) -> ParsedArgument:
        return ParsedArgument(*children)

    def IDENTIFIER(self, token: Token) -> str:
        return token.text

    def BOOLEAN(self, token: Token) -> bool:
        return token.text == "true"

    def SYMBOL(self, token: Token) -> attributes.SymbolRef:
        name, *nested = (literals.unquote(p) if p[0] == '"' else p for p in _SYMBOL_PART.findall(token.text))
        return attributes.SymbolRef(name, tuple(nested))

    def integer(self, children: Children) -> int:
        return literals.integer(children[0].text)

    def string(self, children: Children) -> str:
        return literals.unquote(children[0].text)

    # Types

    def SCALAR_TYPE(self, token: Token) -> Type:
        try:
            return scalar_type(token.text)
        except ValueError as error:
            raise self.fault(str(error), token.start_pos) from None

    def function_type(self, children: Children) -> FunctionType:
        return FunctionType(tuple(children[0]), tuple(children[1]))

    def tensor_type(self, children: Children) -> Type:
        dimensions, element, encoding = children
        return tensor_of(read_shape(dimensions.text.rstrip()[:-1]) if dimensions else (), element, encoding)

    def complex_type(self, children: Children) -> Type:
        return types.ComplexType(children[0])

    def tuple_type(self, children: Children) -> Type:
        return types.TupleType(tuple(children[0] or ()))

    def OPAQUE_BUILTIN_TYPE(self, token: Token) -> Type:
        return types.OpaqueType(self._without_aliases(token.text))

    def NAMED_TYPE(self, token: Token) -> Any:
        return self._named(token, types.OpaqueType)

    def dialect_type(self, children: Children) -> Any:
        name, *parts = children
        reader = reader_of(name.text)
        assert reader, f"the grammar has a rule for {name.text}, but no dialect reads it"
        return reader(name.text, *parts)

    dialect_attribute = dialect_type

    def _named(self, token: Token, opaque: Callable[[str], Any]) -> Any:
        name, bracket, body = token.text.partition("<")
        if not bracket and "." not in name:
            return self._alias(name, token.start_pos)
        try:
            found = (reader := reader_of(name)) and reader(name, body[:-1] if bracket else None)
        except ValueError as error:
            raise self.fault(str(error), token.start_pos) from None
        return opaque(self._without_aliases(token.text)) if found is None else found

    def _without_aliases(self, text: str) -> str:
        """Aliases are not printed, so text that is passed through cannot keep them."""

        def expand(found: re.Match[str]) -> str:
            return attributes.Speller().attribute(self.aliases[found[0]]) if found[0] in self.aliases else found[0]

        return _ALIAS_OR_STRING.sub(expand, text) if self.aliases else text

    # Attributes

    def fine_dictionary(self, children: Children) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for name, value in children:
            if name in entries or not name:
                raise ValueError(f"the attribute '{name}' is given twice" if name else "an attribute needs a name")
            entries[name] = attributes.UNIT if value is None else value
        return entries

    def unit(self, children: Children) -> attributes.Attr:
        return attributes.UNIT

    def number_attribute(self, children: Children) -> attributes.Attribute:
        token, type = children
        type = type or (types.f64 if "." in token.text else types.i64)
        value = literals.scalar(token, type)
        if isinstance(type, types.FloatType):
            return attributes.FloatAttr(value, type)
        return value if isinstance(value, bool) else attributes.IntegerAttr(value, type)

    def string_attribute(self, children: Children) -> Any:
        return children[0] if children[1] is None else attributes.TypedString(*children)

    def named_attribute(self, children: Children) -> Any:
        return self._named(children[0], lambda text: attributes.OpaqueAttr(text, children[1]))

    def OPAQUE_BUILTIN_ATTRIBUTE(self, token: Token) -> attributes.Attr:
        return attributes.OpaqueAttr(self._without_aliases(token.text))

    def array(self, children: Children) -> tuple[Any, ...]:
        return tuple(children)

    complex_literal = array

    def dense_array(self, children: Children) -> attributes.Attr:
        element, members = children
        return attributes.DenseArray(element, tuple([literals.scalar(each, element) for each in members or ()]))

    def dense(self, children: Children) -> attributes.Attr:
        literal, type = children
        elements = literals.dense(literal, as_tensor(type))
        return elements if elements.type is type else VectorElements(elements, type)

    def hex_dense(self, children: Children) -> attributes.Attr:
        start, end, type = children
        return literals.hex_dense(self.source, start.start_pos, end.start_pos, type)

    def sparse(self, children: Children) -> attributes.Attr:
        return literals.sparse(*children)

    def dense_resource(self, children: Children) -> attributes.Attr:
        name, type = children
        return ResourceElements(self.blobs.setdefault(name, Blob(name)), type)

    # Locations

    def unknown_location(self, children: Children) -> Location:
        return locations.UNKNOWN

    def location_alias(self, children: Children) -> Location:
        return self._location_named(children[0].text, children[0].start_pos)

    def _location_named(self, alias: str, offset: int) -> Location:
        return self.defined_location(alias, offset) if alias in self.aliases else LaterLocation(alias, offset)

    def defined_location(self, alias: str, offset: int) -> Location:
        if not isinstance(location := self._alias(alias, offset), Location):
            raise self.fault(f"{alias} is no location", offset)
        return location

    def file_location(self, children: Children) -> Location:
        file, line, column, end = children
        return locations.FileLocation(file, line, column or 0, f" to {''.join(end.text[2:].split())}" if end else "")

    def name_location(self, children: Children) -> Location:
        return locations.NameLocation(children[0], children[1] or locations.UNKNOWN)

    def call_site_location(self, children: Children) -> Location:
        return locations.CallSiteLocation(*children)

    def fused_location(self, children: Children) -> Location:
        metadata, *parts = children
        known = tuple(dict.fromkeys(part for part in parts if part != locations.UNKNOWN))
        if metadata is None and len(known) < 2:
            return known[0] if known else locations.UNKNOWN
        return locations.FusedLocation(known or (locations.UNKNOWN,), metadata)


@lru_cache(maxsize=1 << 10)
def read_shape(text: str) -> types.Shape | None:
    """`2x?x3`, or `*` for no rank."""
    if "*" in text:
        return None
    shape = tuple([None if "?" in dim else literals.integer(dim) for dim in text.split("x")])
    if len(shape) > MAX_RANK:
        raise ValueError(f"the rank {len(shape)} is past the limit of {MAX_RANK}")
    if any(dim and dim >> 63 for dim in shape):
        raise ValueError("a dimension does not fit in 63 bits")
    return shape


def tensor_of(shape: types.Shape | None, element: Type, encoding: Any = None) -> Type:
    if isinstance(element, types.TensorType | FunctionType | types.TupleType | types.NoneType):
        raise ValueError(f"a tensor cannot hold elements of type {element}")
    return types.TensorType(shape, element, None if encoding is None else attributes.Speller().attribute(encoding))


def as_tensor(type: Type) -> Type:
    """The tensor type that holds what a vector type does. Any other type stays."""
    if isinstance(type, types.OpaqueType) and (vector := _VECTOR.fullmatch("".join(type.text.split()))):
        return types.TensorType(read_shape(vector[1][:-1]) if vector[1] else (), scalar_type(vector[2]))
    return type


def _quick_tensor_type(text: str) -> Type | None:
    if found := _PLAIN_TENSOR.fullmatch(text):
        return types.TensorType(read_shape(found[1][:-1]) if found[1] else (), scalar_type(found[2]), None)
    if (found := _DIALECT_TENSOR.fullmatch(text)) and (read := quick_readers.get(found[2])):
        element = read(found[3])
        return element and types.TensorType(read_shape(found[1][:-1]), element, None)
    return None


@cache
def scalar_type(text: str) -> Type:
    signedness, _, width = text.partition("i")
    if width.isdigit() and len(width) < 6:
        return types.IntegerType(int(width), signedness)
    if text in types.FLOAT_FORMATS:
        return types.FloatType(text)
    if text not in ("index", "none"):
        raise ValueError(f"{text} is no type{did_you_mean(text, types.FLOAT_FORMATS)}")
    return types.index if text == "index" else types.none


def _flattened(children: Children) -> Children:
    """A run of lines comes as a list of ops."""
    return [each for child in children for each in (child if type(child) is list else (child,))]


def _result_names(text: str) -> list[tuple[str, int]]:
    """`%a, %b:2 = `"""
    if ":" not in text and "," not in text:
        return [(text.rstrip("= \t\r\n"), 1)] if text else []
    names = []
    for group in text.partition("=")[0].split(","):
        name, _, count = group.partition(":")
        names.append((name.strip(), literals.integer(count) if count else 1))
    return names


def _full_name(name: str) -> str:
    return name if "." in name else f"builtin.{name}" if op_class(f"builtin.{name}") else f"func.{name}"
