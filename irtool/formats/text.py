"""MLIR's text."""

import os
import re
from collections.abc import Iterator

from irtool.errors import Error
from irtool.files import StrPath, read_text
from irtool.formats.extras import is_from_model_file
from irtool.formats.text_weights import read_abridged
from irtool.ir import IRError, Op, Source, verify
from irtool.plugins import load_installed_plugins
from irtool.syntax import PrintOptions, parse_module, print_op

SPLIT_MARKER = "// -----"
_NO_UTF8 = re.compile("[\udc80-\udcff]")


def parse(text: str, name: str = "<text>") -> Op:
    """The verified module that `text` holds. `name` is the file that errors speak of."""
    return parse_source(Source(name, text))


def parse_file(path: StrPath) -> Op:
    """The verified module in a file, or on standard input."""
    if path != "-" and os.path.isfile(path):
        source = read_abridged(path)
        if not source.abridgements:
            return parse_source(source)
        if module := _parse_abridged(source):
            verify(module)
            return module
    return parse_source(read_source(path))


def _parse_abridged(source: Source) -> Op | None:
    """None if every digit is needed: to explain a fault, or for a long string that is no tensor's contents."""
    load_installed_plugins()
    try:
        module = parse_module(source)
    except IRError:
        return None
    return module if all(each.data is None for each in source.abridgements.values()) else None


def read_source(path: StrPath) -> Source:
    return Source("<stdin>" if path == "-" else os.fspath(path), read_text(path))


def parse_source(source: Source) -> Op:
    load_installed_plugins()
    try:
        module = parse_module(source)
    except IRError as error:
        offset = getattr(error.diagnostics[0].location, "offset", 0)
        if "\0" in source.text or _NO_UTF8.search(source.line_at(offset)):
            advice = "save MLIR as UTF-8, or give a model its extension: .tflite, .pb or .pbtxt"
            raise Error(f"this is not UTF-8 text; {advice}") from None
        raise
    verify(module)
    return module


def to_text(
    op: Op,
    *,
    generic: bool = False,
    debug_info: bool | None = None,
    local_scope: bool = False,
    elide_larger_than: int | None = None,
) -> str:
    """`op` as MLIR prints it. The keywords are those of the `--mlir-print-*` flags.

    By default only a module that came from a model file is printed with its locations.
    """
    debug_info = is_from_model_file(op) if debug_info is None else debug_info
    return print_op(op, PrintOptions(generic, debug_info, local_scope, elide_larger_than))


def split(source: Source) -> Iterator[Source]:
    """The parts between the `// -----` lines."""
    line = source.first_line
    for text in re.split(f"{SPLIT_MARKER}(?!-)", source.text):
        yield Source(source.name, text, line)
        line += text.count("\n")
