"""Reading a text file without holding the digits of its weights, which take twice the weights' own size."""

import codecs
import io
import os
import re
from binascii import a2b_hex
from typing import BinaryIO

from irtool.files import StrPath
from irtool.ir.locations import Abridgement, Source

_PIECE = 1 << 17  # small enough to stay in the processor's cache
_KEPT = 1024
"""How many digits stay at each end: enough for the lexer to see a long string, and for an error to quote."""
_LONG_HEX = re.compile(rb'"0x(?:(?<=dense<"0x)|(?<=\w: "0x))(?=[0-9A-F]{%d})' % (2 * _KEPT))
_OVERLAP = 2 * _KEPT + len('dense<"0x')


def read_abridged(path: StrPath) -> Source:
    """The file as `read_text` gives it, but with each long hex string decoded and cut down to its two ends."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")("surrogateescape"), True)
    texts, length, abridgements, done = list[str](), 0, dict[int, Abridgement](), 0
    with open(path, "rb") as file:
        while piece := _read_at(file, done, _PIECE + _OVERLAP):
            found = _LONG_HEX.search(piece)
            taken = piece[: found.end() if found else _PIECE]
            texts.append(text := decoder.decode(taken))
            length, done = length + len(text), done + len(taken)
            if found and (data := _decoded(file, done)):
                digits = 2 * len(data)
                abridgements[length - len('"0x')] = Abridgement(length + _KEPT, digits - 2 * _KEPT, data)
                texts.append((_read_at(file, done, _KEPT) + _read_at(file, done + digits - _KEPT, _KEPT)).decode())
                length, done = length + 2 * _KEPT, done + digits
    return Source(os.fspath(path), "".join([*texts, decoder.decode(b"", final=True)]), abridgements=abridgements)


def _read_at(file: BinaryIO, position: int, size: int) -> bytes:
    file.seek(position)
    return file.read(size)


def _decoded(file: BinaryIO, start: int) -> memoryview | None:
    """None unless only pairs of digits lie between `start` and the next quote."""
    data = bytearray()
    file.seek(start)
    while piece := file.read(_PIECE):
        end = piece.find(b'"')
        try:
            data += a2b_hex(piece if end < 0 else piece[:end])
        except ValueError:
            return None
        if end >= 0:
            return memoryview(data).toreadonly()
    return None
