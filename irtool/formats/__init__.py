"""Files: each format is chosen by its extension, and anything else is MLIR's text."""

import os

from irtool.files import StrPath, read_text, write_text
from irtool.formats.text import parse_source, to_text
from irtool.ir import Op, Source


def load(path: StrPath) -> Op:
    """The verified module in a file. `-` is text on standard input."""
    return parse_source(read_source(path))


def save(module: Op, path: StrPath) -> None:
    """Write `module`, whole or not at all. `-` is text on standard output."""
    write_text(path, to_text(module, debug_info=True))


def read_source(path: StrPath) -> Source:
    return Source("<stdin>" if path == "-" else os.fspath(path), read_text(path))


def is_text(path: StrPath) -> bool:
    return os.path.splitext(path)[1].lower() not in (".tflite", ".pb", ".pbtxt")
