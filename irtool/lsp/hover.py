"""What an editor shows under the pointer: a value's inferred shape, an op's signature, a symbol's definition."""

from collections.abc import Iterator

from lsprotocol.types import Hover, MarkupContent, MarkupKind

from irtool.api.shapes import Shapes, Sizes
from irtool.errors import Error
from irtool.ir import BlockArgument, Diagnostic, TensorType, Value, op_class
from irtool.lsp.document import Part
from irtool.lsp.outline import VALUE, Name, definition_of
from irtool.lsp.signatures import describe_attribute, describe_op, fenced

_WIDEST = 200
_MOST_SHOWN = 8


def hover(part: Part, offset: int) -> Hover | None:
    if name := part.outline.name_at(offset):
        span, paragraphs = (name.start, name.end), list(_about_name(part, name))
    elif (statement := part.outline.statement_at(offset)) and statement.name_start <= offset <= statement.name_end:
        cls = op_class(statement.name)
        span, paragraphs = (statement.name_start, statement.name_end), [describe_op(cls)] if cls else []
    else:
        span = _word_at(part.text, offset)
        paragraphs = list(_about_attribute(part, *span))
    return Hover(MarkupContent(MarkupKind.Markdown, "\n\n".join(paragraphs)), part.range(*span)) if paragraphs else None


def _about_name(part: Part, name: Name) -> Iterator[str]:
    if (definition := definition_of(name)) is None:
        return
    values = part.analysis.values(definition) if name.sigil == VALUE else []
    if not name.is_definition:
        values = values[name.number or 0 :][:1]
    for value in values[:_MOST_SHOWN]:
        yield fenced(_cut(f"{value.ssa_name}: {value.type}"))
        if lines := list(_about_shape(part, value)):
            yield fenced("\n".join(lines), "text")
    if not values:
        start = max(part.text.rfind("\n", 0, definition.start) + 1, definition.start - _WIDEST // 2)
        yield fenced(_cut(part.text[start : start + 2 * _WIDEST].partition("\n")[0].strip()))
    statement = definition.statement
    is_result = name.sigil == VALUE and statement and statement.start <= definition.start < statement.name_start
    if statement and is_result and (cls := op_class(statement.name)):
        yield describe_op(cls)


def _about_shape(part: Part, value: Value) -> Iterator[str]:
    if not isinstance(value.type, TensorType):
        return
    try:
        shapes = part.analysis.shapes
        assert shapes
        row = shapes[value]
    except KeyError:  # it lies in no function
        return
    except Error as error:
        yield f"no shape could be inferred: {error}"
        return
    yield "shape: the rank is unknown" if row.shape is None else f"shape: [{_listed(row.shape)}]"
    if row.elements:
        yield f"elements: [{_listed(row.elements)}]"
    if row.shape is None or None in row.shape:
        losses = [(each, reason) for each, reason in shapes.why(value) if reason]
        for each, reason in losses[:_MOST_SHOWN]:
            yield f"lost at {each.value} ({each.op or 'an argument'} in @{each.function}): {reason}"
    if not isinstance(value, BlockArgument):
        yield from _about_op(shapes, value)


def _about_op(shapes: Shapes, value: Value) -> Iterator[str]:
    op = value.defining_op
    assert op
    yield from (f"requires: {text}" for text, needing in shapes.requirements.items() if needing is op)
    faults: list[Diagnostic] = shapes.contradictions
    yield from (f"warning: {each.message}" for each in faults if each.location is op.location)


def _about_attribute(part: Part, start: int, end: int) -> Iterator[str]:
    scope = part.outline.scope_at(start)
    cls = op_class(scope.owner.name) if scope.owner and scope.is_dictionary else None
    if cls and (field := cls.signature.attributes.get(part.text[start:end])):
        yield fenced(f"{field.spelling} = {describe_attribute(field)}", "text")


def _word_at(text: str, offset: int) -> tuple[int, int]:
    start = end = offset
    while start > max(0, offset - _WIDEST) and f"_{text[start - 1]}".isidentifier():
        start -= 1
    while end < min(len(text), offset + _WIDEST) and f"_{text[end]}".isidentifier():
        end += 1
    return start, end


def _listed(sizes: Sizes) -> str:
    return ", ".join("?" if size is None else str(size) for size in sizes)


def _cut(text: str) -> str:
    return text if len(text) <= _WIDEST else f"{text[:_WIDEST]}..."
