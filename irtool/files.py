"""Reading the user's text, and replacing their files whole."""

import mmap
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import BinaryIO, TypeAlias

StrPath: TypeAlias = str | os.PathLike[str]
KEEPS_FILES_MAPPED = os.name == "posix"
"""Windows lets nobody replace or remove a file that is mapped, so `-o` could not name the input."""


def read_text(path: StrPath) -> str:
    """`-` is standard input. Bytes that are not UTF-8 survive, since MLIR's strings may hold any."""
    source = sys.stdin.fileno() if path == "-" else path
    with open(source, encoding="utf-8-sig", errors="surrogateescape", closefd=path != "-") as file:
        # In a `for` loop CPython grows the text in place. One `read` would hold the file's bytes beside it.
        text, size = "", max(1 << 20, os.fstat(file.fileno()).st_size >> 7)
        for piece in iter(partial(file.read, size), ""):
            text += piece
        return text


def read_bytes(path: StrPath) -> bytes:
    if path == "-":
        return sys.stdin.buffer.read()
    with open(path, "rb") as file:
        return file.read()


def mapped(file: BinaryIO) -> mmap.mmap | bytes:
    """All of a file, which is read only as it is used. Where that is not possible, it is read at once."""
    if not KEEPS_FILES_MAPPED or not os.fstat(file.fileno()).st_size:
        return file.read()
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def write_text(path: StrPath, text: str | Iterable[str]) -> None:
    with replacing(path) as file:
        file.writelines(
            piece.encode("utf-8", "surrogateescape") for piece in ([text] if isinstance(text, str) else text)
        )


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends well. `-` is standard output."""
    if path == "-":
        yield sys.stdout.buffer
        sys.stdout.flush()
        return
    if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe has no contents to protect
        with open(path, "wb") as file:
            yield file
        return
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".irtool-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb") as file:
            yield file
        if os.path.exists(target):
            os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
