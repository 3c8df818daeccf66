"""MLIR's text."""

import re
from collections.abc import Iterator

from irtool.ir import Op, Source, verify
from irtool.plugins import load_installed_plugins
from irtool.syntax import PrintOptions, parse_module, print_op

SPLIT_MARKER = "// -----"


def parse(text: str, name: str = "<text>") -> Op:
    """The verified module that `text` holds. `name` is the file that errors speak of."""
    return parse_source(Source(name, text))


def parse_source(source: Source) -> Op:
    load_installed_plugins()
    verify(module := parse_module(source))
    return module


def to_text(
    op: Op,
    *,
    generic: bool = False,
    debug_info: bool = False,
    local_scope: bool = False,
    elide_larger_than: int | None = None,
) -> str:
    """`op` as MLIR prints it. The keywords are those of the `--mlir-print-*` flags."""
    return print_op(op, PrintOptions(generic, debug_info, local_scope, elide_larger_than))


def split(source: Source) -> Iterator[Source]:
    """The parts between the `// -----` lines."""
    line = source.first_line
    for text in re.split(f"{SPLIT_MARKER}(?!-)", source.text):
        yield Source(source.name, text, line)
        line += text.count("\n")
