"""A model's bytes: the flatbuffer, the buffers stored after it, and the zip archive of files that may end it."""

import io
import mmap
import struct
import zipfile
import zlib
from typing import Any, BinaryIO

import irtool.lazy_numpy as np
from irtool.errors import Error
from irtool.files import StrPath
from irtool.formats.tflite.schema import flatbuffers, schema

_IDENTIFIER = b"TFL3"
_ALIGNMENT = 16
_MOST_INLINE_BYTES = 2**31 - 2**27  # a flatbuffer holds 2 GB, and the tables need some of it
_OUTSIDE = b"buffer_location"
Attachments = dict[str, bytes]


def read_model(path: StrPath) -> tuple[Any, Attachments]:
    """The model, whose buffers are views of the mapped file, and the files attached to it."""
    with open(path, "rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.peek(1) else b""
        return unpack_model(data), _attachments(file)


def unpack_model(data: Any) -> Any:
    if data[4:8] != _IDENTIFIER:
        raise Error(f"this is no TFLite model: its bytes 4 to 7 are not '{_IDENTIFIER.decode()}'")
    try:
        model = schema.ModelT.InitFromPackedBuf(data)
        for buffer in model.buffers or ():
            if buffer.offset > 1:
                buffer.data = np.frombuffer(data, np.uint8, buffer.size, buffer.offset)
        for operator in (each for subgraph in model.subgraphs or () for each in subgraph.operators or ()):
            if (offset := operator.largeCustomOptionsOffset) > 1:
                operator.customOptions = np.frombuffer(data, np.uint8, operator.largeCustomOptionsSize, offset)
    except (struct.error, ValueError, TypeError, IndexError, OverflowError):
        raise Error(f"the model is truncated or corrupt: it points outside its {len(data)} bytes") from None
    return model


def _attachments(file: BinaryIO) -> Attachments:
    if not zipfile.is_zipfile(file):
        return {}
    try:
        with zipfile.ZipFile(file) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError, EOFError) as error:
        raise Error(f"the archive at the end of the model is corrupt: {error}") from None


class _AlignedBuffer(schema.BufferT):
    def Pack(self, builder: Any) -> int:
        if self.data is not None:
            builder.Prep(_ALIGNMENT, len(self.data))
        return int(super().Pack(builder))


def write_model(model: Any, attachments: Attachments, file: BinaryIO) -> None:
    """`model.buffers` holds arrays of bytes. They go after the flatbuffer if it says so, or if they must."""
    contents, inline = model.buffers, {each.buffer for each in model.metadata or ()}
    too_large = sum(map(len, contents)) > _MOST_INLINE_BYTES
    moving = too_large or any(each.name == _OUTSIDE for each in model.metadata or ())
    model.buffers = [_AlignedBuffer(data if len(data) else None) for data in contents]
    outside = {
        each: each.data for i, each in enumerate(model.buffers) if moving and i not in inline and each.data is not None
    }
    for buffer, data in outside.items():
        buffer.data, buffer.offset, buffer.size = None, 1, len(data)
    packed = _packed(model)
    if outside:  # the offsets depend on the flatbuffer's size, but not the other way round
        position = len(packed)
        for buffer in outside:
            buffer.offset = position + -position % _ALIGNMENT
            position = buffer.offset + buffer.size
        packed = _packed(model)
    position = file.write(packed)
    for buffer, data in outside.items():
        position += file.write(bytes(buffer.offset - position)) + file.write(data)
    if attachments:
        with zipfile.ZipFile(archive := io.BytesIO(), "w") as members:
            archive.seek(position)
            members.start_dir = position  # so that the archive's offsets count from the start of the model
            for name, data in attachments.items():
                members.writestr(zipfile.ZipInfo(name), data)
        file.write(archive.getbuffer()[position:])


def _packed(model: Any) -> memoryview:
    stored = sum(len(buffer.data) for buffer in model.buffers if buffer.data is not None)
    builder = flatbuffers.Builder(stored + (1 << 20))
    builder.Finish(model.Pack(builder), _IDENTIFIER)
    return memoryview(builder.Bytes)[builder.Head() :]
