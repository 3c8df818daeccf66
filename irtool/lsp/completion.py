"""What may be typed next: an op, an attribute, or a name that is in scope."""

import re
from collections.abc import Iterator

from lsprotocol.types import CompletionItem, CompletionList, TextEdit
from lsprotocol.types import CompletionItemKind as Kind

from irtool.ir import op_class
from irtool.ir.attributes import quote_unless_bare
from irtool.ir.registry import dialect_names, load_dialect
from irtool.lsp.document import Part
from irtool.lsp.outline import BLOCK, SYMBOL, VALUE, Scope
from irtool.lsp.signatures import describe_attribute
from irtool.syntax import CustomSyntax

TRIGGERS = list('%^@#!".{')
_LOOK_BACK = 300
_NAME = re.compile(r"(?:[%^@!]|(?<![\w$])#)[\w$.\-]*\Z")
_KEY = re.compile(r"[{,]\s*(\w*)\Z")
_VALUE = re.compile(r'(\w+)\s*=\s*("\w*|)\Z')
_OP = re.compile(r'(?:\n|%[\w$.:\-]+\s*=|\bwraps |\bcontrols )[ \t]*("?)([\w.]*)\Z')
_KINDS = {VALUE: Kind.Variable, BLOCK: Kind.Reference, SYMBOL: Kind.Function}
_MOST_NAMES = 500


def complete(part: Part, offset: int) -> CompletionList:
    before, scope = (
        ("\n" + part.text[max(0, offset - _LOOK_BACK) : offset])[-_LOOK_BACK:],
        part.outline.scope_at(offset),
    )
    if part.outline.is_comment(offset):
        return CompletionList(False, [])
    if found := _NAME.search(before):
        return _names(part, scope, found[0], offset)
    if _holds_attributes(part, scope):
        if found := _KEY.search(before):
            return CompletionList(False, list(_attributes(part, scope, offset - len(found[1]), offset)))
        if found := _VALUE.search(before):
            return CompletionList(False, list(_cases(part, scope, found[1], offset - len(found[2]), offset)))
    if found := _OP.search(before):
        return CompletionList("." not in found[2], list(_ops(part, bool(found[1]), found[2], offset)))
    return CompletionList(False, [])


def _names(part: Part, scope: Scope, typed: str, offset: int) -> CompletionList:
    """The nearest values come first, and none that is defined further down."""
    sigil, start, labels = typed[0], offset - len(typed), dict[str, None]()
    current = part.outline.statement_at(offset)
    for each in scope.searched(sigil):
        holders = {outer.owner for outer in scope.outward()} | {current}
        for (kind, text), name in reversed(each.definitions.items()):
            is_own_result = name.statement in holders and name.statement and name.start < name.statement.name_start
            if kind == sigil and not (sigil == VALUE and (name.start >= start or is_own_result)):
                labels[sigil + (quote_unless_bare(text) if sigil == SYMBOL else text)] = None
    shown = list(labels) if len(labels) <= _MOST_NAMES else [each for each in labels if typed[1:] in each][:_MOST_NAMES]
    kind_shown = _KINDS.get(sigil, Kind.Constant)
    items = [
        CompletionItem(label, kind=kind_shown, sort_text=f"{rank:04}", text_edit=part.edit(start, offset, label))
        for rank, label in enumerate(shown)
    ]
    return CompletionList(len(shown) < len(labels), items)


def _holds_attributes(part: Part, scope: Scope) -> bool:
    """Braces that are half filled could be a region, unless the op has none or they follow `<`."""
    if not scope.owner or scope.parent is not scope.owner.inner or not (cls := op_class(scope.owner.name)):
        return False
    is_marked = part.text[max(0, scope.start - 20) : scope.start].rstrip().endswith(("<", "attributes"))
    return is_marked or not cls.signature.regions or (scope.is_dictionary and "=" in part.text[scope.start : scope.end])


def _attributes(part: Part, scope: Scope, start: int, end: int) -> Iterator[CompletionItem]:
    assert scope.owner
    cls = op_class(scope.owner.name)
    given = set(re.findall(r"(\w+)\s*=", part.text[scope.owner.name_start : scope.end]))
    for name, field in cls.signature.attributes.items() if cls else ():
        if name not in given:
            edit = part.edit(start, end, f"{name} = ")
            yield CompletionItem(name, kind=Kind.Property, detail=describe_attribute(field), text_edit=edit)


def _cases(part: Part, scope: Scope, name: str, start: int, end: int) -> Iterator[CompletionItem]:
    """An enumeration's description lists its cases."""
    cls = op_class(scope.owner.name) if scope.owner else None
    field = cls.signature.attributes.get(name) if cls else None
    for case in re.findall(r"\w+", field.kind.description) if field else ():
        if field and field.kind.accepts(case) and not field.kind.accepts(f"no {case}"):
            closed = start < end and part.text.startswith('"', end)
            edit = part.edit(start, end, f'"{case}' if closed else f'"{case}"')
            yield CompletionItem(f'"{case}"', kind=Kind.EnumMember, text_edit=edit)


def _ops(part: Part, is_quoted: bool, typed: str, offset: int) -> Iterator[CompletionItem]:
    prefix, dot, _ = typed.partition(".")
    span = part.range(offset - len(typed), offset)
    if not dot:
        for name in dialect_names():
            yield CompletionItem(name, kind=Kind.Module, text_edit=TextEdit(span, name))
        if not is_quoted:
            yield from (CompletionItem(name, kind=Kind.Keyword) for name in ("module", "return", "call"))
        return
    dialect = load_dialect(prefix)
    for name in dialect.op_names():
        is_bare = is_quoted or issubclass(dialect.ops.get(name, object), CustomSyntax)
        edit = TextEdit(span, name if is_bare else f'"{name}"')
        yield CompletionItem(name, kind=Kind.Operator, text_edit=edit, data=name)
