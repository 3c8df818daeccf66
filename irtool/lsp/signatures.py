"""An op's declaration, in words."""

import inspect
import re
from collections.abc import Iterator

from irtool.ir import Op, Speller
from irtool.ir.signature import REQUIRED, Arity, Field

_MARKS = {Arity.ONE: "", Arity.OPTIONAL: "?", Arity.VARIADIC: "..."}


def describe_op(cls: type[Op]) -> str:
    """In Markdown."""
    signature = cls.signature
    operands, results = (", ".join(map(_marked, fields)) for fields in (signature.operands, signature.results))
    lines = [f"{cls.op_name}({operands}) -> ({results})", *_details(cls)]
    return "\n\n".join(filter(None, [fenced("\n".join(lines), "text"), inspect.cleandoc(cls.__doc__ or "")]))


def describe_attribute(field: Field) -> str:
    if field.default is REQUIRED:
        return f"{field.kind.description}; required"
    default = None if field.default is None else field.kind.wrap(field.default)
    return field.kind.description + ("; optional" if default is None else f"; default {Speller().attribute(default)}")


def fenced(text: str, language: str = "mlir") -> str:
    """The fence is longer than any in `text`, which so stays text."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _marked(field: Field) -> str:
    return field.spelling + _MARKS[field.arity]


def _details(cls: type[Op]) -> Iterator[str]:
    signature = cls.signature
    for field in (*signature.operands, *signature.results):
        if field.constraint:
            yield f"  {field.spelling}: {field.constraint}"
    for name, field in signature.attributes.items():
        yield f"  {name} = {describe_attribute(field)}"
    for field in signature.regions:
        yield f"  {_marked(field)}: region"
