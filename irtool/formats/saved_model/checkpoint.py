"""A checkpoint bundle: an index of tensors, and the shards that hold their bytes. Weights stay mapped."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import irtool.lazy_numpy as np
from irtool.errors import Error, did_you_mean
from irtool.files import mapped
from irtool.formats.graphdef.attributes import array_of, constant_type, string_lengths
from irtool.formats.graphdef.messages import DATA_TYPES, filled
from irtool.formats.saved_model.messages import new_message
from irtool.formats.saved_model.sorted_table import checksum, read_table
from irtool.ir import Array, DenseElements, TensorType
from irtool.progress import progress

Extents = Sequence[tuple[int, int]]
"""Where a part of a tensor starts along each axis, and its length there. A length of -1 is the whole axis."""

_STRING, _VARIANT = DATA_TYPES.index("STRING"), DATA_TYPES.index("VARIANT")
_CHECKSUM_SIZE = 4
_PIECE = 1 << 20


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Error(f"cannot read '{file}': {error.strerror}") from None
    except (ValueError, Error) as error:
        raise Error(f"'{file}' is damaged: {error}") from None


class Checkpoint:
    """Opening one checks all of it."""

    def __init__(self, prefix: Path) -> None:
        self.prefix, self.index = prefix, Path(f"{prefix}.index")
        with _reading(self.index):
            table = read_table(self.index.read_bytes())
            self.header = filled(new_message("BundleHeader"), table.pop(b"", b""), "", "checkpoint")
            self.entries = {key: filled(new_message("BundleEntry"), table[key], "", "checkpoint") for key in table}
        if self.header.endianness:
            raise Error(f"'{self.index}' is big-endian, which irtool does not read")
        self._shards: dict[int, memoryview] = {}
        for key, entry in progress(list(self.entries.items()), "checking variables"):
            if not entry.slices and entry.dtype != _VARIANT:
                self._check(key, entry)

    def tensor(self, name: bytes, part: bytes = b"") -> DenseElements:
        """All of a tensor, or the `part` that a restoring op names: the whole shape and extents, as in `6 4 0,3:-`."""
        if name not in self.entries:
            known = (key.decode(errors="replace") for key in self.entries)
            raise Error(f"'{self.index}' has no tensor '{_spelled(name)}'{did_you_mean(_spelled(name), known)}")
        entry = self.entries[name]
        with _reading(self.index):
            type = constant_type(entry.dtype, entry.shape)
            wanted = _stated_extents(part, type.static_shape or ())
        array = self._assembled(name, entry, type, wanted) if entry.slices else self._array(entry)[_index(wanted)]
        return DenseElements.of(array, type.element)

    def _assembled(self, name: bytes, whole: Any, type: TensorType, wanted: Extents) -> Array:
        """A tensor that was saved in slices has an entry for each."""
        pieces: list[tuple[Extents, Array]] = []
        for each in whole.slices:
            extents = [(extent.start, extent.length if extent.HasField("length") else -1) for extent in each.extent]
            if (key := _slice_key(name, extents)) not in self.entries or len(extents) != type.rank:
                raise Error(f"'{self.index}' is damaged: a slice of '{_spelled(name)}' is missing")
            array = self._array(self.entries[key])
            pieces.append(([(start, size) for (start, _), size in zip(extents, array.shape, strict=False)], array))
        shared = [(_overlap(held, wanted), held, array) for held, array in pieces]
        parts = [(at, array[_index(at, held)]) for at, held, array in shared if all(size for _, size in at)]
        if sum(part.size for _, part in parts) != np.prod(shape := [size for _, size in wanted], dtype=object):
            raise Error(f"'{self.index}' is damaged: the slices of '{_spelled(name)}' do not make it up")
        if len(parts) == 1:
            return parts[0][1]
        result = np.zeros(shape, type.element.dtype)
        for at, part in parts:
            result[_index(at, wanted)] = part
        return result

    def _shard_file(self, entry: Any) -> Path:
        return Path(f"{self.prefix}.data-{entry.shard_id:05}-of-{self.header.num_shards:05}")

    def _bytes(self, entry: Any) -> memoryview:
        if entry.shard_id not in self._shards:
            with self._shard_file(entry).open("rb") as file:
                self._shards[entry.shard_id] = memoryview(mapped(file))
        if not 0 <= entry.offset <= entry.offset + entry.size <= len(shard := self._shards[entry.shard_id]):
            raise ValueError("it is cut short")
        return shard[entry.offset : entry.offset + entry.size]

    def _array(self, entry: Any) -> Array:
        with _reading(self._shard_file(entry)):
            return array_of(constant_type(entry.dtype, entry.shape), self._bytes(entry), gap=_CHECKSUM_SIZE)

    def _check(self, key: bytes, entry: Any) -> None:
        """It reads the file and not its mapping, so that no page stays in memory."""
        with _reading(self._shard_file(entry)), self._shard_file(entry).open("rb") as file:
            data, head, start = self._bytes(entry), b"", 0
            if entry.dtype == _STRING:  # the lengths count as if each had a fixed width
                lengths, start = string_lengths(data, constant_type(entry.dtype, entry.shape).size or 0)
                head = b"".join(struct.pack("<Q" if each >> 32 else "<I", each % 2**64) for each in lengths)
            file.seek(entry.offset + start)
            rest = (file.read(min(_PIECE, entry.size - at)) for at in range(start, entry.size, _PIECE))
            if checksum(chain([head], rest)) != entry.crc32c:
                raise ValueError(f"the tensor '{_spelled(key)}' has a bad checksum")


def _spelled(key: bytes) -> str:
    """The key of a slice has its tensor's name between zeros."""
    return key.lstrip(b"\0").partition(b"\0")[0].decode(errors="replace")


def _stated_extents(part: bytes, shape: Sequence[int]) -> Extents:
    *sizes, ranges = part.split() or [b""]
    extents = whole = [(0, size) for size in shape]
    if part and tuple(map(int, sizes)) != tuple(shape):
        raise ValueError(f"the graph restores the part '{_spelled(part)}' of a tensor of the shape {list(shape)}")
    if part:
        pairs = (each.partition(b",") for each in ranges.split(b":"))
        extents = [(int(a), int(b)) if b else axis for (a, _, b), axis in zip(pairs, whole, strict=True)]
    if _overlap(extents, whole) != extents:
        raise ValueError(f"the graph restores the part '{_spelled(part)}', which lies outside its tensor")
    return extents


def _overlap(these: Extents, those: Extents) -> Extents:
    return [(max(a, b), max(0, min(a + m, b + n) - max(a, b))) for (a, m), (b, n) in zip(these, those, strict=False)]


def _index(extents: Extents, outer: Extents | None = None) -> tuple[Any, ...]:
    """Of `extents`, in an array that holds only the `outer` part of the tensor."""
    pairs = zip(extents, outer or [(0, 0)] * len(extents), strict=False)
    return (*(slice(start - origin, start - origin + size) for (start, size), (origin, _) in pairs), ...)


def _slice_key(name: bytes, extents: Extents) -> bytes:
    """A zero, the name, the rank and the extents, each in a code that sorts as its value does."""
    escaped = b"".join({0: b"\0\xff", 255: b"\xff\0"}.get(byte, bytes([byte])) for byte in name)
    rank = bytes([1, len(extents) % 256]) if extents else b"\0"
    return b"\0" + escaped + b"\0\1" + rank + b"".join(map(_ordered_integer, chain(*extents)))


def _ordered_integer(number: int) -> bytes:
    """Seven bits to a byte, after as many flipped bits as there are bytes."""
    count = max(number, ~number).bit_length() // 7 + 1
    return (number % (1 << 8 * count) ^ ((1 << count) - 1) << 7 * count).to_bytes(count, "big")
