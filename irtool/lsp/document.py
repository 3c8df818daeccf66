"""An open file, as its parts between `// -----` lines. Each is analysed when first asked about."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lsprotocol.types import Position, Range, TextDocumentContentChangeEvent, TextEdit

from irtool.api.shapes import Shapes, shapes
from irtool.errors import Error
from irtool.formats.text import SPLIT_MARKER, parse_source, split
from irtool.ir import Diagnostic, IRError, Op, Source, Value, collect_diagnostics
from irtool.ir.crashes import naming_crashes
from irtool.ir.locations import Place
from irtool.lsp.outline import Name, Outline
from irtool.lsp.positions import Positions
from irtool.lsp.scanner import scan


class Analysis:
    """What follows from a part's text alone, so it outlasts edits to the other parts."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.source = Source("<document>", text)

    @cached_property
    def outline(self) -> Outline:
        return scan(self.text)

    @cached_property
    def checked(self) -> tuple[Op | None, list[Diagnostic]]:
        """The module, if it verifies, and what there is to say of it."""
        with collect_diagnostics() as diagnostics:
            try:
                with naming_crashes("irtool"):
                    return parse_source(self.source), diagnostics
            except IRError as error:
                return None, diagnostics + error.diagnostics
            except Error as error:
                return None, [*diagnostics, Diagnostic("error", str(error))]

    @cached_property
    def shapes(self) -> Shapes | None:
        if (module := self.checked[0]) is None:
            return None
        with collect_diagnostics():
            return shapes(module)

    def values(self, definition: Name) -> list[Value]:
        """What a name stands for in the module: several values for `%x:2`."""
        offsets = definition.start, definition.statement.name_start if definition.statement else None
        return next(filter(None, (self._values.get((offset, f"%{definition.text}")) for offset in offsets)), [])

    @cached_property
    def _values(self) -> dict[tuple[int | None, str], list[Value]]:
        found: dict[tuple[int | None, str], list[Value]] = {}
        for op in module.walk() if (module := self.checked[0]) else ():
            for result in op.results:
                if result.ssa_name and isinstance(op.location, Place):
                    found.setdefault((op.location.offset, result.ssa_name.partition("#")[0]), []).append(result)
            for argument in (each for region in op.regions for block in region.blocks for each in block.arguments):
                if argument.ssa_name and isinstance(argument.location, Place):
                    found[argument.location.offset, argument.ssa_name] = [argument]
        return found


@dataclass(frozen=True)
class Part:
    """Its offsets count from its own start."""

    document: "Document"
    start: int
    analysis: Analysis

    @property
    def text(self) -> str:
        return self.analysis.text

    @property
    def outline(self) -> Outline:
        return self.analysis.outline

    def range(self, start: int, end: int) -> Range:
        return self.document.positions.range(self.start + start, self.start + end)

    def edit(self, start: int, end: int, text: str) -> TextEdit:
        return TextEdit(self.range(start, end), text.replace("\n", self.document.newline))


class Document:
    def __init__(self, text: str, encoding: str, earlier: "Document | None" = None) -> None:
        self.newline, self.encoding = "\r\n" if "\r\n" in text else "\n", encoding
        self.positions = Positions(text := _with_newlines(text), encoding)
        known = {part.text: part.analysis for part in earlier.parts} if earlier else {}
        self.parts: list[Part] = list(self._split(f" {text[1:]}" if text.startswith("\ufeff") else text, known))

    def _split(self, text: str, known: dict[str, Analysis]) -> Iterator[Part]:
        start = 0
        for source in split(Source("", text)):
            yield Part(self, start, known.get(source.text) or Analysis(source.text))
            start += len(source.text) + len(SPLIT_MARKER)

    def changed(self, changes: Sequence[TextDocumentContentChangeEvent]) -> "Document":
        positions, is_crlf = self.positions, self.newline == "\r\n"
        for change in changes:
            text, span = _with_newlines(change.text), getattr(change, "range", None)
            is_crlf = "\r\n" in change.text or (is_crlf and span is not None)
            if span:
                text = (
                    positions.text[: positions.offset(span.start)] + text + positions.text[positions.offset(span.end) :]
                )
            positions = Positions(text, self.encoding)
        document = Document(positions.text, self.encoding, self)
        document.newline = "\r\n" if is_crlf else "\n"
        return document

    def locate(self, position: Position) -> tuple[Part, int]:
        offset = self.positions.offset(position)
        part = self.parts[bisect_right(self.parts, offset, key=lambda part: part.start) - 1]
        return part, min(offset - part.start, len(part.text))


def _with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
