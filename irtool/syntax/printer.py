"""IR to text, byte for byte as MLIR prints it."""

from collections.abc import Callable, Container, Iterable, Iterator
from itertools import repeat

from irtool.ir import (
    Block,
    BlockArgument,
    Location,
    Op,
    Region,
    Speller,
    UnknownOp,
    Value,
    all_attributes,
    properties_of,
    quote,
)
from irtool.ir.attributes import quote_unless_bare
from irtool.ir.elements import Blob
from irtool.ir.op import type_of
from irtool.ir.types import spell_results, spell_types
from irtool.ir.verifier import predecessors
from irtool.records import record
from irtool.syntax.custom import CustomSyntax
from irtool.syntax.location_aliases import LocationAliases
from irtool.syntax.naming import Names

_ALIASED = {"affine_map": "map", "affine_set": "set"}
_UNKNOWN = "<<UNKNOWN SSA VALUE>>"
_BULK_MARK = "\ud800"  # no file that was read holds this surrogate


@record
class PrintOptions:
    generic: bool = False
    debug_info: bool = False
    local_scope: bool = False
    elide_larger_than: int | None = None


def print_op(op: Op, options: PrintOptions | None = None) -> str:
    """The text of `op`, with the aliases and resources that it needs."""
    return "".join(print_pieces(op, options))


def print_pieces(op: Op, options: PrintOptions | None = None) -> Iterator[str]:
    """The same text in pieces, for a file."""
    return Printer(op, options or PrintOptions()).file()


class Printer(Speller):
    """Its methods give the pieces of an op's text; custom forms are made of them."""

    def __init__(self, root: Op, options: PrintOptions) -> None:
        self.root = root
        self.options = options
        self.elide_larger_than = options.elide_larger_than
        outermost = root
        while outermost.parent_op:
            outermost = outermost.parent_op
        self.names = Names(outermost, options.generic)
        self.indent = ""
        self._default_dialect = "builtin"
        self._locations = LocationAliases(root) if options.debug_info and not options.local_scope else None
        self._aliases: dict[str, dict[str, str]] = {stem: {} for stem in _ALIASED.values()}
        self._blobs: dict[Blob, str] = {}
        self._bulks: list[Callable[[], Iterable[str]]] = []
        self._texts: dict[tuple[object, ...], list[str]] = {}
        self._properties: dict[tuple[object, ...], str] = {}

    def file(self) -> Iterator[str]:
        body = self.op(self.root)
        before = self._locations.definitions(first=True) if self._locations else []
        before += [f"{name} = {text}" for aliases in self._aliases.values() for text, name in aliases.items()]
        after = self._locations.definitions(first=False) if self._locations else []
        pieces = "\n".join([*before, body, *after, *self._resources(), ""]).split(_BULK_MARK)
        for position, piece in enumerate(pieces):
            yield from self._bulks[int(piece)]() if position % 2 else [piece]

    def bulk(self, pieces: Callable[[], Iterable[str]]) -> str:
        self._bulks.append(pieces)
        return f"{_BULK_MARK}{len(self._bulks) - 1}{_BULK_MARK}"

    def op(self, op: Op) -> str:
        if (start := self.names.definitions.get(op)) is None:
            start = self.names.values[op] + " = "
        text = start + self._repeated(op)
        return text + self.location(op.location) if self.options.debug_info else text

    def _repeated(self, op: Op) -> str:
        """Most ops repeat another's text but for their operands' names, and share the very objects that it shows."""
        operands = op.operands
        if not operands or op.regions or op.successors or len(op.results) != 1 or type(op) is UnknownOp:
            return self.bare_op(op)
        key: tuple[object, ...] = (
            type(op),
            op.operand_sizes,
            *map(id, map(vars(op).get, op.signature.attribute_names)),
        )
        if op.attributes:
            key += (*op.attributes, *map(id, op.attributes.values()))
        names, types = self.values(operands), ""
        if isinstance(op, CustomSyntax) and not self.options.generic:
            key += (self._default_dialect, op.type, *map(type_of, operands))
        else:
            types = self.signature(op)
        if around := self._texts.get(key):
            return names.join(around) + types
        text = self.bare_op(op)
        if text.count("%") == len(operands) == len(set(operands)) and text.count(names) == 1:
            self._texts[key] = text.removesuffix(types).split(names)
        return text

    def bare_op(self, op: Op) -> str:
        """An op without its results' names and its location."""
        if not isinstance(op, CustomSyntax) or self.options.generic or (text := op.print(self)) is None:
            return self.generic_op(op)
        prefix, _, short_name = op.op_name.partition(".")
        return (short_name if prefix == self._default_dialect and "." not in short_name else op.op_name) + text

    def generic_op(self, op: Op) -> str:
        return quote(op.op_name) + self.generic_tail(op)

    def generic_tail(self, op: Op) -> str:
        parts = [f"({self.values(op.operands)})"]
        if op.successors:
            parts.append(f"[{', '.join(map(self.label, op.successors))}]")
        has_properties = getattr(op, "has_properties", True)
        if has_properties:
            parts.append(self._spelled_properties(op))
        if op.regions:
            parts.append(f" ({', '.join([self.region(region, show_empty_entry=True) for region in op.regions])})")
        if attributes := op.attributes if has_properties else all_attributes(op):
            parts.append(f" {self.dictionary(attributes)}")
        parts.append(f" : {self.signature(op)}")
        return "".join(parts)

    def _spelled_properties(self, op: Op) -> str:
        # Most ops repeat another's settings, down to the very objects.
        held = vars(op)
        key = (
            type(op),
            op.operand_sizes,
            id(held.get("properties")),
            *map(id, map(held.get, op.signature.attribute_names)),
        )
        if (text := self._properties.get(key)) is None:
            properties = properties_of(op)
            text = self._properties[key] = f" <{self.dictionary(properties)}>" if properties else ""
        return text

    def signature(self, op: Op) -> str:
        return f"({spell_types(map(type_of, op.operands))}) -> {spell_results(op.result_types)}"

    def value(self, value: Value) -> str:
        return self.names.values.get(value, _UNKNOWN)

    def values(self, values: Iterable[Value]) -> str:
        return ", ".join(map(self.names.values.get, values, repeat(_UNKNOWN)))

    def label(self, block: Block) -> str:
        return self.names.blocks[block]

    def attributes(self, op: Op, without: Container[str] = (), keyword: str = "") -> str:
        """` {...}` with the op's attributes of both sorts, or nothing if none is left."""
        shown = {name: value for name, value in all_attributes(op).items() if name not in without}
        return f"{keyword and f' {keyword}'} {self.dictionary(shown)}" if shown else ""

    def argument(self, argument: BlockArgument, attributes: str = "") -> str:
        text = f"{self.value(argument)}: {argument.type}{attributes}"
        if not self.options.debug_info:
            return text
        return f"{text} loc({argument.location.body(self._locations.name if self._locations else Location.inline)})"

    def location(self, location: Location) -> str:
        if not self.options.debug_info:
            return ""
        return f" loc({self._locations.name(location) if self._locations else location.inline()})"

    def region(
        self,
        region: Region,
        *,
        show_arguments: bool = True,
        show_terminator: bool = True,
        show_empty_entry: bool = False,
    ) -> str:
        indent, default_dialect = self.indent, self._default_dialect
        self.indent, self._default_dialect = indent + "  ", getattr(region.parent, "default_dialect", "")
        sources = predecessors(region)
        lines = ["{"]
        for block in region.blocks:
            if block is not region.entry:
                lines.append(f"{indent}{self._header(block)}  // {self._sources(sources[block])}")
            elif (show_arguments and block.arguments) or (show_empty_entry and not block.first_op):
                lines.append(indent + self._header(block))
            lines += [self.indent + self.op(op) for op in block.ops[: None if show_terminator else -1]]
        self.indent, self._default_dialect = indent, default_dialect
        return "\n".join([*lines, indent + "}"])

    def _header(self, block: Block) -> str:
        arguments = f"({', '.join(map(self.argument, block.arguments))})" if block.arguments else ""
        return f"{self.label(block)}{arguments}:"

    def _sources(self, blocks: list[Block]) -> str:
        labels = ", ".join(map(self.label, blocks))
        return f"{len(blocks)} preds: {labels}" if blocks[1:] else f"pred: {labels}" if blocks else "no predecessors"

    def alias_of(self, text: str) -> str:
        if self.options.local_scope or (stem := _ALIASED.get(text.partition("<")[0])) is None:
            return text
        return self._aliases[stem].setdefault(text, f"#{stem}{len(self._aliases[stem]) or ''}")

    def resource_name(self, name: str, blob: Blob) -> str:
        if blob.data is None:
            return name
        while blob not in self._blobs and name in self._blobs.values():
            name += "_1"
        return self._blobs.setdefault(blob, name)

    def _resources(self) -> list[str]:
        if not self._blobs or self.options.local_scope:
            return []
        entries = ",\n".join(
            f'      {quote_unless_bare(name)}: "0x{blob.payload().hex().upper()}"' for blob, name in self._blobs.items()
        )
        return ["", "{-#", "  dialect_resources: {", "    builtin: {", entries, "    }", "  }", "#-}"]
