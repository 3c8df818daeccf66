"""A model's bytes: the flatbuffer, the buffers stored after it, and the zip archive of files that may end it."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

import irtool.lazy_numpy as np
from irtool.errors import Error
from irtool.files import StrPath, mapped
from irtool.formats.tflite.linking import name_of
from irtool.formats.tflite.metadata import OUTSIDE
from irtool.formats.tflite.schema import flatbuffers, schema
from irtool.formats.tflite.unknown_fields import table_with_unknown_field
from irtool.ir import Array
from irtool.limits import MAX_ATTACHED_BYTES

_IDENTIFIER = b"TFL3"
_ALIGNMENT = 16
_LENGTH = struct.Struct("<I")
_MOST_INLINE_BYTES = 2**31 - 2**27  # a flatbuffer holds 2 GB, and the tables need some of it
Attachments = dict[str, bytes]


class ModelFile(NamedTuple):
    model: Any
    """Its buffers are views of the mapped file."""
    attachments: Attachments
    newer_table: str | None
    """One that has a field which the installed schema lacks."""


def read_model(path: StrPath) -> ModelFile:
    with open(path, "rb") as file:
        data = mapped(file)
        model = unpack_model(data)
        with _within(data):  # unpacking never reads a table that has no known field
            newer_table = table_with_unknown_field(model, data)
        return ModelFile(model, _attachments(file), newer_table)


@contextmanager
def _within(data: Any) -> Iterator[None]:
    try:
        yield
    except (struct.error, ValueError, TypeError, IndexError, OverflowError):
        raise Error(f"the model is truncated or corrupt: it points outside its {len(data)} bytes") from None


def unpack_model(data: Any) -> Any:
    if data[4:8] != _IDENTIFIER:
        raise Error(f"this is no TFLite model: its bytes 4 to 7 are not '{_IDENTIFIER.decode()}'")
    with _within(data):
        model = schema.ModelT.InitFromPackedBuf(data)
        for buffer in model.buffers or ():
            if buffer.offset > 1:
                buffer.data = np.frombuffer(data, np.uint8, buffer.size, buffer.offset)
        for operator in (each for subgraph in model.subgraphs or () for each in subgraph.operators or ()):
            if (offset := operator.largeCustomOptionsOffset) > 1:
                operator.customOptions = np.frombuffer(data, np.uint8, operator.largeCustomOptionsSize, offset)
    return model


def _attachments(file: BinaryIO) -> Attachments:
    if not zipfile.is_zipfile(file):
        return {}
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_ATTACHED_BYTES:
                raise Error(f"its attached files are past the limit of {MAX_ATTACHED_BYTES} bytes")
            return {name: archive.read(name) for name in archive.namelist()}
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError, EOFError) as error:
        raise Error(f"the archive at the end of the model is corrupt: {error}") from None


class _TrailingBuffer(schema.BufferT):
    """Its vector follows the tables in the file, so that the builder never holds a copy of it."""

    distance = 0
    """From the end of the tables to the vector's length."""

    def Pack(self, builder: Any) -> int:
        if self.data is None:
            return int(super().Pack(builder))
        schema.BufferStart(builder)
        schema.BufferAddData(builder, -self.distance)  # a builder counts backwards from its end
        schema.BufferAddOffset(builder, self.offset)
        schema.BufferAddSize(builder, self.size)
        return int(schema.BufferEnd(builder))


def is_too_large(contents: Iterable[Array]) -> bool:
    """Whether they fit into no flatbuffer."""
    return sum(map(len, contents)) > _MOST_INLINE_BYTES


def write_model(model: Any, attachments: Attachments, file: BinaryIO) -> None:
    """`model.buffers` holds arrays of bytes, or None. They go after the flatbuffer if its metadata says so."""
    moving, inline = any(name_of(each) == OUTSIDE for each in model.metadata), {each.buffer for each in model.metadata}
    model.buffers = list(map(_TrailingBuffer, model.buffers))
    outside = []
    for number, buffer in enumerate(model.buffers):
        if moving and number not in inline and buffer.data is not None:
            outside.append((buffer, "offset", buffer.data))
            buffer.data, buffer.offset, buffer.size = None, 1, len(buffer.data)
    for operator in (each for subgraph in model.subgraphs for each in subgraph.operators):
        if operator.largeCustomOptionsOffset:
            outside.append((operator, "largeCustomOptionsOffset", data := operator.customOptions))
            operator.customOptions, operator.largeCustomOptionsSize = None, len(data)
    trailing, trailing_size = [each for each in model.buffers if each.data is not None], 0
    for buffer in trailing:
        buffer.distance = trailing_size + -(trailing_size + _LENGTH.size) % _ALIGNMENT
        trailing_size = buffer.distance + _LENGTH.size + len(buffer.data)
    packed = _packed(model)
    if len(packed) + trailing_size >= flatbuffers.Builder.MAX_BUFFER_SIZE:
        raise Error("the format cannot hold the model: its tables and the data in them are past 2 GB")
    if outside:  # the offsets depend on the flatbuffer's size, but not the other way round
        position = len(packed) + trailing_size
        for table, field, data in outside:
            setattr(table, field, position := position + -position % _ALIGNMENT)
            position += len(data)
        packed = _packed(model)
    position = file.write(packed)
    for buffer in trailing:
        padding = bytes(len(packed) + buffer.distance - position)
        position += file.write(padding + _LENGTH.pack(len(buffer.data))) + file.write(buffer.data)
    for table, field, data in outside:
        position += file.write(bytes(getattr(table, field) - position)) + file.write(data)
    if attachments:
        file.write(_archive(attachments, position))


class _Appended(io.BytesIO):
    """The end of a file, in which positions count from the file's start."""

    start = 0

    def tell(self) -> int:
        return self.start + super().tell()

    def seek(self, position: int, whence: int = io.SEEK_SET) -> int:
        return self.start + super().seek(position - self.start if whence == io.SEEK_SET else position, whence)


def _archive(attachments: Attachments, start: int) -> bytes:
    (archive := _Appended()).start = start
    with zipfile.ZipFile(archive, "w") as members:
        for name, data in attachments.items():
            members.writestr(zipfile.ZipInfo(name), data)
    return archive.getvalue()


def _packed(model: Any) -> memoryview:
    """The tables. They end on a multiple of the alignment."""
    builder = flatbuffers.Builder(1 << 16)
    builder.Prep(_ALIGNMENT, 0)
    try:
        builder.Finish(model.Pack(builder), _IDENTIFIER)
    except (
        struct.error,
        TypeError,
        ValueError,
        OverflowError,
        AttributeError,
        flatbuffers.builder.BuilderSizeError,
    ) as error:
        raise Error(f"the format cannot hold one of the model's values: {error}") from None
    return memoryview(builder.Bytes)[builder.Head() :]
