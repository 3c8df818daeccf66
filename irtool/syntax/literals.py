"""Numbers, strings and the bodies of `dense<...>`, from their text. Faults are raised as ValueError."""

import re
from typing import Any, TypeAlias

import irtool.lazy_numpy as np
from irtool.ir import ComplexType, DenseElements, FloatType, IndexType, IntegerType, SparseElements, TensorType, Type
from irtool.ir.attributes import from_bytes, to_bytes
from irtool.ir.elements import HexElements, SplatElements, compact
from irtool.ir.floats import from_bits, rounded
from irtool.ir.locations import Source
from irtool.ir.types import i1, i64
from irtool.limits import MAX_INTEGER_WIDTH
from irtool.syntax.parsed import Token

Literal: TypeAlias = "Token | str | bool | tuple[Any, Any] | list[Any]"
_ESCAPE = re.compile(rb"\\([0-9a-fA-F]{2}|.)")
_HEX_PIECE = 1 << 16
_NAMED_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}


def unquote(quoted: str) -> str:
    def unescape(found: re.Match[bytes]) -> bytes:
        if len(found[1]) == 1 and found[1] not in _NAMED_ESCAPES:
            raise ValueError(f"'{from_bytes(found[0])}' is no escape; write \\\\, \\\", \\n, \\t or two hex digits")
        return _NAMED_ESCAPES.get(found[1]) or bytes.fromhex(found[1].decode())

    return from_bytes(_ESCAPE.sub(unescape, to_bytes(quoted[1:-1]))) if "\\" in quoted else quoted[1:-1]


def hex_bytes(quoted: str) -> bytes:
    try:
        if quoted.startswith('"0x'):
            return bytes.fromhex(quoted[3:-1])
    except ValueError:
        pass
    raise ValueError('expected a string of "0x" and pairs of hexadecimal digits')


def long_hex_bytes(source: Source, quote: int, end: int) -> memoryview:
    """Of the string between the quotes at `quote` and `end`, decoded in pieces so that the text is not copied."""
    if taken := source.take_bytes(quote):
        return taken
    data = bytearray()
    for at in range(quote + len('"0x'), end, _HEX_PIECE):
        data += hex_bytes(f'"0x{source.text[at : min(at + _HEX_PIECE, end)]}"')
    return memoryview(data).toreadonly()


def integer(text: str) -> int:
    text = "".join(text.split())
    if "." in text or len(text) > 200:
        raise ValueError(f"expected an integer, found {text[:40]}")
    return int(text, 16 if "x" in text else 10)


def number(text: str, type: Any) -> Any:
    """The value of a decimal number without spaces, as an element of a float or an integer type."""
    return rounded(float(text), type) if isinstance(type, FloatType) else _fit(integer(text), type)


def scalar(literal: Literal, type: Type) -> Any:
    """The Python value of one element of `type`."""
    text = literal.text if isinstance(literal, Token) else literal
    if isinstance(text, str):
        if text[0] == '"':
            if type.dtype.hasobject:
                return to_bytes(unquote(text))
        elif isinstance(type, FloatType):
            return from_bits(integer(text), type) if "x" in text else rounded(float("".join(text.split())), type)
        elif isinstance(type, IntegerType | IndexType):
            return _fit(integer(text), type)
        elif isinstance(storage := getattr(type, "storage", None), IntegerType):  # as of !tf_type.qint8
            return _fit(integer(text), storage)
    elif isinstance(text, bool) and type is i1:
        return text
    elif isinstance(text, tuple) and isinstance(type, ComplexType):
        parts = [scalar(part, type.part) for part in text]
        if any(isinstance(part, int) and float(part) != part for part in parts):
            raise ValueError("the parts of a complex integer must fit in 53 bits")
        return complex(*parts)
    raise ValueError(f"expected a value of type {type}, found {str(text).lower()[:40]}")


def dense(literal: "Literal | None", type: Type) -> DenseElements:
    element = element_of(type)
    if isinstance(literal, Token) and literal.text[0] == '"' and not element.dtype.hasobject:
        return DenseElements.from_buffer(type, hex_bytes(literal.text))
    if isinstance(literal, str | Token) and isinstance(element, FloatType | IntegerType) and type.size:
        return SplatElements(type, scalar(literal, element))
    shape, flat = _flatten([] if literal is None else literal)
    if (shape and shape != type.shape) and (flat or type.size):
        raise ValueError(f"the literal has the shape {list(shape)}, but its type is {type}")
    return DenseElements(type, _array(flat, element).reshape((type.static_shape or ()) if shape else ()))


def hex_dense(source: Source, quote: int, end: int, type: Type) -> DenseElements:
    """Of the long string between the quotes at `quote` and `end`."""
    if element_of(type).dtype.hasobject:
        return dense(Token("TEXT", source.text[quote : end + 1], quote), type)
    return HexElements.of_bytes(type, long_hex_bytes(source, quote, end))


def sparse(indices: "Literal | None", values: "Literal | None", type: Type) -> SparseElements:
    element, rank = element_of(type), type.rank or 0
    shape, flat = _flatten([] if indices is None else indices)
    shape = (0, rank) if not flat else shape or (1, rank)
    return checked_sparse(type, dense(indices, TensorType(shape, i64)), dense(values, TensorType(shape[:1], element)))


def checked_sparse(type: Type, positions: DenseElements, values: DenseElements) -> SparseElements:
    shape = positions.array.shape
    if positions.type.element is not i64 or values.type is not TensorType(shape[:1], element_of(type)):
        raise ValueError(f"a sparse {type} needs a value for each index")
    if not shape or (shape[1:] != (type.rank,) and (shape[1:], type.rank) != ((), 1)):
        raise ValueError(f"each index into {type} needs {type.rank} coordinates")
    if ((compact(positions.array) < 0) | (compact(positions.array) >= type.shape)).any():
        raise ValueError(f"a sparse index lies outside {type}")
    return SparseElements(positions, values, type)


def element_of(type: Type) -> Type:
    if type.static_shape is None:
        raise ValueError(f"a constant needs a tensor type of static shape, not {type}")
    if isinstance(type.element, IntegerType) and type.element.width > MAX_INTEGER_WIDTH:
        raise ValueError(f"constants hold integers of at most {MAX_INTEGER_WIDTH} bits, not {type.element}")
    return type.element


def _fit(value: int, type: IntegerType | IndexType) -> int:
    """A signless integer may be written unsigned, and reads as signed."""
    span = 1 << type.width
    low = 0 if type.signedness == "u" else -(span // 2)
    if not low <= value < (span // 2 if type.signedness == "s" else span):
        raise ValueError(f"{value} is out of range for {type}")
    return bool(value) if type is i1 else (value - low) % span + low


def _flatten(literal: Literal) -> tuple[tuple[int, ...], list[Any]]:
    shape, level = [], [literal]
    while level and isinstance(first := level[0], list):
        if any(not isinstance(row, list) or len(row) != len(first) for row in level):
            raise ValueError("the rows of the literal differ in length")
        shape.append(len(first))
        level = [member for row in level for member in row]  # type: ignore[union-attr]
    return tuple(shape), level


def _array(flat: list[Any], element: Type) -> Any:
    with np.errstate(over="ignore"):
        if isinstance(element, FloatType) and all(isinstance(each, str) for each in flat):
            return np.array(flat, np.float64).astype(element.dtype)
        return np.array([scalar(each, element) for each in flat], element.dtype)
