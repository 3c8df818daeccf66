"""The attributes that hold a tensor's contents: dense, sparse, and in a resource."""

from __future__ import annotations

import zlib
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import irtool.lazy_numpy as np
from irtool.ir.attributes import Attr, Speller, quote, quote_unless_bare
from irtool.ir.caching import cached_property
from irtool.ir.floats import spell_float
from irtool.ir.types import ComplexType, FloatType, IntegerType, TensorType, Type, element_of_dtype, i1
from irtool.lazy_numpy import ArrayLike
from irtool.limits import MAX_RUN_ELEMENTS
from irtool.records import record

Array: TypeAlias = np.Array
_MOST_SPELLED_ELEMENTS = 100
_WHOLE, _FIRST = slice(None), slice(1)
_HASHED_BYTES = 1 << 12
_PIECE = 1 << 16  # of bytes or elements; small enough to stay in the processor's cache


class Elements(Attr):
    """The contents of a constant."""

    type: Type

    @property
    def contents(self) -> Array | None:
        """The elements as a read-only array, or None where the file does not hold them."""
        return None


class DenseElements(Elements):
    """`dense<...>`. A splat is stored once, as a broadcast view."""

    def __init__(self, type: Type, array: ArrayLike) -> None:
        assert type.static_shape is not None, f"{type} has no static shape"
        self.type = type
        stored = compact(np.asarray(array)).astype(type.element.dtype, copy=False)
        self.is_splat = stored.size > 0 and type.size != 0 and _all_alike(stored)
        self._idle_value = stored if stored.ndim == 0 and type.size == 0 else None  # MLIR keeps and prints it
        self.array: Array = spread(stored.flat[:1].reshape(()) if self.is_splat else stored, type.static_shape)

    @staticmethod
    def of(values: ArrayLike, element: Type | None = None) -> DenseElements:
        """`values` in their own shape, and in their own element type unless `element` names one."""
        array = np.asarray(values)
        return DenseElements(TensorType(array.shape, element or element_of_dtype(array.dtype)), array)

    @staticmethod
    def from_buffer(type: Type, data: bytes | memoryview) -> DenseElements:
        """Little-endian elements, or one for a splat. Booleans take a byte or a bit each."""
        element, size = type.element, type.size or 0
        if element.dtype.hasobject:
            raise ValueError(f"elements of type {element} cannot be given as bytes")
        if element is i1:
            bits = np.frombuffer(data, np.uint8)
            if len(data) == 1 and data[0] in (0, 255):
                return DenseElements(type, bool(data[0]))
            if len(data) != size and len(data) == -(-size // 8):
                bits = np.unpackbits(bits, count=size, bitorder="little")
            data = (bits != 0).tobytes()
        item = element.dtype.itemsize
        if len(data) not in (item, item * size):
            raise ValueError(f"{type} takes {item * size} bytes, but the data has {len(data)}")
        array = wrap_to_width(np.frombuffer(data, element.dtype), element)
        return DenseElements(type, array.reshape((type.static_shape or ()) if array.size == size else ()))

    @property
    def contents(self) -> Array:
        return self.array

    def to_bytes(self) -> memoryview:
        """Every element, little-endian, each in whole bytes."""
        return np.ascontiguousarray(self.array).reshape(-1).view(np.uint8).data

    @property
    def splat_value(self) -> Any:
        """The first element, as a Python value."""
        return self.array.flat[:1].item()

    @property
    def _stored(self) -> Array:
        return _as_stored(self.array)

    @cached_property
    def _digest(self) -> Hashable:
        """Equal for equal constants. It is all of a splat's element, and of others a hash of the start."""
        if self.is_splat:
            value, element = self.splat_value, self.type.element
            is_number = isinstance(element, FloatType) and value == value
            return float(value).hex() if is_number else _spell_element(value, element)
        start = _as_stored(self.array.flat[: _HASHED_BYTES // self.array.itemsize])
        return hash(tuple(start)) if start.dtype.hasobject else zlib.crc32(start.data)

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.type, self._digest))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, DenseElements) or self.type is not other.type or self._digest != other._digest:
            return False
        return self is other or self.is_splat or _same_bits(self.array, other.array)

    def __repr__(self) -> str:
        return str(self)

    def spell(self, speller: Speller) -> str:
        if self.is_splat:
            return f"dense<{_spell_element(self.splat_value, self.type.element)}> : {self.type}"
        if _is_elided(self.type, speller):
            return f"dense_resource<__elided__> : {self.type}"
        return f"dense<{self._spelled(speller)}> : {self.type}"

    def _spelled(self, speller: Speller) -> str:
        return self.literal()

    def literal(self, *, allow_hex: bool = True) -> str:
        if self.is_splat:
            return _spell_element(self.splat_value, self.type.element)
        element, array = self.type.element, self.array
        if self._idle_value is not None:
            return _spell_element(self._idle_value.item(), element)
        if allow_hex and array.size > _MOST_SPELLED_ELEMENTS and not array.dtype.hasobject:
            return f'"0x{self._hex_payload().hex().upper()}"'
        texts = [_spell_element(value, element) for value in array.reshape(-1).tolist()]
        for size in reversed(array.shape if texts else ()):
            texts = [f"[{', '.join(texts[start : start + size])}]" for start in range(0, len(texts), size)]
        return "".join(texts)

    def _hex_payload(self) -> memoryview:
        element = self.type.element
        if isinstance(element, IntegerType) and element.width < 8:
            return (self._stored & (1 << element.width) - 1).data
        return self._stored.data


class SplatElements(DenseElements):
    """A splat of a number that its element type holds exactly. Its array is made only if someone looks."""

    is_splat = True
    splat_value: Any = None

    def __init__(self, type: Type, value: int | float) -> None:
        self.type, self.splat_value = type, value

    @cached_property
    def array(self) -> Array:
        return spread(np.array(self.splat_value, self.type.element.dtype), self.type.static_shape or ())


class HexElements(DenseElements):
    """Weights that were read from hex digits. They are printed again without NumPy, a piece at a time."""

    is_splat = False
    _idle_value = None

    def __init__(self, type: Type, data: memoryview) -> None:
        self.type, self._data = type, data

    @staticmethod
    def of_bytes(type: Type, data: memoryview) -> DenseElements:
        """As `from_buffer`."""
        element, size, head = type.element, type.size or 0, data[:_PIECE].tobytes()
        if isinstance(element, FloatType | IntegerType) and element.width in (8, 16, 32, 64):
            item = element.width // 8
            may_be_splat = head.startswith(head[item:])
            if size > _MOST_SPELLED_ELEMENTS and len(data) == item * size and not may_be_splat:
                return HexElements(type, data)
        return DenseElements.from_buffer(type, data)

    def _digits(self) -> Iterator[str]:
        return (self._data[at : at + _PIECE].hex().upper() for at in range(0, len(self._data), _PIECE))

    @cached_property
    def array(self) -> Array:
        return DenseElements.from_buffer(self.type, self._data).array

    @cached_property
    def _digest(self) -> int:
        return zlib.crc32(self._data[:_HASHED_BYTES])

    def _spelled(self, speller: Speller) -> str:
        return f'"0x{speller.bulk(self._digits)}"'


class MappedElements(DenseElements):
    """Weights that stay in a large file. No page of it is read until someone looks at their values."""

    _idle_value = None

    def __init__(self, type: Type, data: Array) -> None:
        """`data` holds their bytes, with integers of 2 or 4 bits packed."""
        self.type, self.data = type, data

    @cached_property
    def is_splat(self) -> bool:
        return _all_alike(self.data) and _all_alike(self.array) if self.is_packed else _all_alike(self.array)

    @property
    def is_packed(self) -> bool:
        return len(self.data) < (self.type.size or 0)

    @cached_property
    def array(self) -> Array:
        array = unpack_bits(self.data, self.type) if self.is_packed else self.data.view(self.type.element.dtype)
        return array.reshape(self.type.static_shape or ())


@record
class SparseElements(Elements):
    indices: DenseElements
    values: DenseElements
    type: Type

    @cached_property
    def contents(self) -> Array | None:
        dtype = self.type.element.dtype
        if dtype.hasobject or (self.type.size or 0) > MAX_RUN_ELEMENTS:
            return None
        array = np.zeros(self.type.static_shape or (), dtype)
        if self.values.array.size:
            array[tuple(self.indices.array.reshape(self.values.array.size, -1).T)] = self.values.array
        return array

    def spell(self, speller: Speller) -> str:
        if _is_elided(self.values.type, speller) and not self.values.is_splat:
            return f"dense_resource<__elided__> : {self.type}"
        body = f"{self.indices.literal(allow_hex=False)}, {self.values.literal()}" if self.indices.array.size else ""
        return f"sparse<{body}> : {self.type}"


@dataclass(eq=False)
class Blob:
    """A resource's bytes. The file gives them last, after every use."""

    name: str
    data: bytes | None = None
    alignment: int = 64

    def payload(self) -> bytes:
        return self.alignment.to_bytes(4, "little") + (self.data or b"")


@record
class VectorElements(Elements):
    """`dense<...>` of a vector type. Such types pass through, so no rule sees its contents."""

    as_tensor: DenseElements
    type: Type

    def spell(self, speller: Speller) -> str:
        return f"dense<{self.as_tensor.literal()}> : {self.type}"


@record
class ResourceElements(Elements):
    blob: Blob
    type: Type

    @cached_property
    def contents(self) -> Array | None:
        if self.blob.data is None or self.type.static_shape is None:
            return None
        try:
            return DenseElements.from_buffer(self.type, self.blob.data).array
        except ValueError:  # upstream accepts a blob of any size
            return None

    def spell(self, speller: Speller) -> str:
        return f"dense_resource<{quote_unless_bare(speller.resource_name(self.blob.name, self.blob))}> : {self.type}"


def compact(array: Array) -> Array:
    """`array` with each broadcast axis cut to length 1."""
    if 0 not in array.strides:
        return array
    return array[tuple([_WHOLE if stride else _FIRST for stride in array.strides])]


def spread(array: Array, shape: tuple[int, ...]) -> Array:
    """As `np.broadcast_to`, in a fraction of its time for a splat or an array that has the shape already."""
    if array.shape == shape:
        view = array.view()
    elif array.size == 1 and array.ndim <= len(shape) and not array.dtype.hasobject:
        view = np.ndarray(shape, array.dtype, array.tobytes(), 0, (0,) * len(shape))
    else:
        return np.broadcast_to(array, shape)
    view.flags.writeable = False
    return view


def wrap_to_width(array: Array, element: Type) -> Array:
    """Wrap integers that are narrower than NumPy's storage for them, such as i4."""
    if isinstance(element, IntegerType) and element.width > 1 and (spare := 8 * array.itemsize - element.width) > 0:
        return np.asarray(array << spare >> spare)
    return array


def unpack_bits(data: Array, type: Type) -> Array:
    """The integers of 2 or 4 bits that fill each byte of `data` from its low end, flat."""
    element = type.element
    assert isinstance(element, IntegerType)
    shifts = np.arange(8 - element.width, -1, -element.width, dtype=np.uint8)
    array = (data[:, None] << shifts).view(element.dtype).reshape(-1)[: type.size]
    array >>= 8 - element.width
    return array


def _as_stored(array: Array) -> Array:
    flat = np.ascontiguousarray(array).reshape(-1)
    return flat if flat.dtype.hasobject else flat.view(np.uint8)


def _same_bits(one: Array, other: Array) -> bool:
    """A piece at a time, since either may be a transposed view of large weights."""
    if one.size <= _PIECE:
        return bool(np.array_equal(_as_stored(one), _as_stored(other)))
    if len(one) == 1:
        return _same_bits(one[0], other[0])
    half = len(one) // 2
    return _same_bits(one[:half], other[:half]) and _same_bits(one[half:], other[half:])


def _all_alike(array: Array) -> bool:
    if array.size == 1:
        return True
    if array.dtype.hasobject:
        return bool((array == array.flat[0]).all())
    if (first := array.flat[:1].tobytes()) != array.flat[-1:].tobytes():
        return False
    pieces = (array.flat[start : start + _PIECE] for start in range(0, array.size, _PIECE))
    return all(piece.tobytes() == first * piece.size for piece in pieces)


def _is_elided(type: Type, speller: Speller) -> bool:
    return speller.elide_larger_than is not None and (type.size or 0) > speller.elide_larger_than


def _spell_element(value: Any, element: Type) -> str:
    if isinstance(element, FloatType):
        return spell_float(float(value), element)
    if isinstance(element, ComplexType):
        part, halves = element.part, (value.real, value.imag)
        return "({},{})".format(*(spell_float(x, part) if isinstance(part, FloatType) else int(x) for x in halves))
    return quote(value) if isinstance(value, (str, bytes)) else str(value).lower()
