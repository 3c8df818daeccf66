"""Definitions, references, renaming and the symbols of a document."""

import re

from lsprotocol.types import DocumentSymbol, SymbolKind, TextEdit

from irtool.errors import Error
from irtool.ir.attributes import quote, quote_unless_bare
from irtool.lsp.document import Part
from irtool.lsp.outline import BLOCK, SYMBOL, VALUE, Name, Statement, definition_of, look_up

_LOCAL_NAME = re.compile(r"\d+|[A-Za-z_$.\-][\w$.\-]*", re.ASCII)
_ALIAS_NAME = re.compile(r"[A-Za-z_][\w$]*", re.ASCII)
_DEEPEST_SYMBOL = 20


def definition_at(part: Part, offset: int) -> Name | None:
    return definition_of(name) if (name := part.outline.name_at(offset)) else None


def mentions_at(part: Part, offset: int) -> list[Name]:
    return part.outline.mentions(definition) if (definition := definition_at(part, offset)) else []


def references_at(part: Part, offset: int) -> list[Name]:
    """From `%x#1`, only the uses of that result."""
    name = part.outline.name_at(offset)
    number = name.number if name else None
    return [each for each in mentions_at(part, offset) if each.is_definition or number in (None, each.number or 0)]


def rename(part: Part, offset: int, wanted: str) -> list[TextEdit]:
    """`wanted` may leave out the sigil."""
    if (definition := definition_at(part, offset)) is None:
        raise Error("there is no value, block, symbol or alias here whose definition is in this file")
    sigil, text = definition.sigil, wanted.strip().removeprefix(definition.sigil)
    if sigil == SYMBOL and len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1]
    if not (text if sigil == SYMBOL else (_LOCAL_NAME if sigil in (VALUE, BLOCK) else _ALIAS_NAME).fullmatch(text)):
        raise Error(f"'{sigil}{text}' is no valid name")
    if text != definition.text and (other := _clash(part, definition, text)):
        raise Error(f"{sigil}{text} is taken, on line {part.range(other.start, other.end).start.line + 1}")
    spelled = sigil + (quote_unless_bare(text) if sigil == SYMBOL else text)
    return [
        part.edit(each.start, each.end, quote(text) if part.text[each.start] == '"' else spelled)
        for each in part.outline.mentions(definition)
    ]


def _clash(part: Part, definition: Name, text: str) -> Name | None:
    """A name that the new one would hide, be hidden by, or capture."""
    namesakes = (each for each in part.outline.names if (each.sigil, each.text) == (definition.sigil, text))
    within = (each for each in namesakes if not each.within and definition.scope in each.scope.searched(each.sigil))
    return look_up(definition.scope, definition.sigil, text) or next(within, None)


def symbols(part: Part) -> list[DocumentSymbol]:
    outermost: list[DocumentSymbol] = []
    members: dict[Statement | None, tuple[list[DocumentSymbol], int]] = {}
    for statement in part.outline.statements:
        is_module = bool(statement.inner and statement.inner.is_table)
        if not (statement.symbol or is_module):
            continue
        siblings, depth = members.get(next(statement.scope.searched(SYMBOL)).owner, (outermost, 0))
        children: list[DocumentSymbol] = []
        members[statement] = (children, depth + 1) if depth < _DEEPEST_SYMBOL else (siblings, depth)
        name, is_function = statement.symbol, bool(statement.inner and statement.inner.is_isolated)
        siblings.append(
            DocumentSymbol(
                name=name.text if name and name.text.strip() else statement.name,
                detail=statement.name,
                kind=SymbolKind.Module if is_module else SymbolKind.Function if is_function else SymbolKind.Variable,
                range=part.range(statement.start, statement.end),
                selection_range=part.range(*(name.start, name.end) if name else (statement.start, statement.name_end)),
                children=children,
            )
        )
    return outermost
