"""Builtin types. Every type is interned, so `is` and `==` agree, and `str` spells it as MLIR does."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import field
from functools import lru_cache
from operator import attrgetter
from typing import Any, ClassVar, Self, TypeAlias, TypeVar, dataclass_transform

import irtool.lazy_numpy as np
from irtool.ir.caching import cached_property
from irtool.records import add_constructor

Shape: TypeAlias = tuple[int | None, ...]
"""The dimensions of a ranked type; None is `?`."""

T = TypeVar("T")
_text_of = attrgetter("_text")
_interned: dict[tuple[Any, ...], Any] = {}


class _Interning(type):
    def __call__(cls: type[T], *arguments: Any, **keywords: Any) -> T:
        key = (cls, *arguments, *keywords.items()) if keywords else (cls, *arguments)
        if (found := _interned.get(key)) is None:
            found = type.__call__(cls, *arguments, **keywords)
            # Until a property is cached, the instance holds just its parameters, the defaults included.
            if keywords or len(arguments) != len(vars(found)) or hasattr(cls, "__post_init__"):
                found = _interned.setdefault((cls, *vars(found).values()), found)
            found = _interned.setdefault(key, found)
        return found


@dataclass_transform(eq_default=False, field_specifiers=(field,))
class Type(metaclass=_Interning):
    """A type. Subclasses list their parameters as annotations and define `spell`.

    Any type answers the questions asked of tensors: it is its own element and has no shape.
    """

    def __init_subclass__(cls) -> None:
        add_constructor(cls)

    def spell(self) -> str:
        raise NotImplementedError

    @cached_property
    def _text(self) -> str:
        return self.spell()

    def __repr__(self) -> str:
        return self._text

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @cached_property
    def element(self) -> Type:
        return self

    @cached_property
    def shape(self) -> Shape | None:
        return None

    @cached_property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @cached_property
    def static_shape(self) -> tuple[int, ...] | None:
        """The shape, if all of it is known."""
        return None if self.shape is None or None in self.shape else tuple(dim or 0 for dim in self.shape)

    @cached_property
    def size(self) -> int | None:
        """The number of elements, if it is known."""
        return None if self.static_shape is None else math.prod(self.static_shape)

    def with_shape(self, shape: Iterable[int | None] | None) -> TensorType:
        return TensorType(None if shape is None else tuple(d if d is None else int(d) for d in shape), self.element)

    def with_element(self, element: Type) -> Type:
        return element

    @property
    def dtype(self) -> np.DType:
        """How NumPy holds elements of this type. Strings and handles are objects."""
        return np.dtype(object)

    def is_compatible(self, other: Type) -> bool:
        """Whether one runtime value could have both types."""
        return self is other


class IntegerType(Type):
    width: int
    signedness: str = ""  # "", "s" or "u"

    def spell(self) -> str:
        return f"{self.signedness}i{self.width}"

    @cached_property
    def dtype(self) -> np.DType:
        if self.width == 1:
            return np.dtype(bool)
        size = next((size for size in (1, 2, 4, 8) if self.width <= 8 * size), None)
        return np.dtype(f"{'u' if self.signedness == 'u' else 'i'}{size}" if size else object)


class IndexType(Type):
    width: ClassVar[int] = 64
    signedness: ClassVar[str] = ""

    def spell(self) -> str:
        return "index"

    @property
    def dtype(self) -> np.DType:
        return np.dtype(np.int64)


# name: (width, bits of precision, NumPy's or ml_dtypes' name)
FLOAT_FORMATS = {
    "f16": (16, 11, "float16"),
    "f32": (32, 24, "float32"),
    "f64": (64, 53, "float64"),
    "bf16": (16, 8, "bfloat16"),
    "f8E5M2": (8, 3, "float8_e5m2"),
    "f8E4M3": (8, 4, "float8_e4m3"),
    "f8E3M4": (8, 5, "float8_e3m4"),
    "f8E4M3FN": (8, 4, "float8_e4m3fn"),
    "f8E5M2FNUZ": (8, 3, "float8_e5m2fnuz"),
    "f8E4M3FNUZ": (8, 4, "float8_e4m3fnuz"),
    "f8E4M3B11FNUZ": (8, 4, "float8_e4m3b11fnuz"),
    "f8E8M0FNU": (8, 1, "float8_e8m0fnu"),
    "f6E2M3FN": (6, 4, "float6_e2m3fn"),
    "f6E3M2FN": (6, 3, "float6_e3m2fn"),
    "f4E2M1FN": (4, 2, "float4_e2m1fn"),
}


class FloatType(Type):
    name: str

    def spell(self) -> str:
        return self.name

    @property
    def width(self) -> int:
        return FLOAT_FORMATS[self.name][0]

    @property
    def precision(self) -> int:
        return FLOAT_FORMATS[self.name][1]

    @cached_property
    def dtype(self) -> np.DType:
        name = FLOAT_FORMATS[self.name][2]
        if self.name in ("f16", "f32", "f64"):
            return np.dtype(name)
        import ml_dtypes

        return np.dtype(getattr(ml_dtypes, name))


class ComplexType(Type):
    part: Type

    def spell(self) -> str:
        return f"complex<{self.part}>"

    @property
    def dtype(self) -> np.DType:
        return np.dtype(np.complex64 if self.part is f32 else np.complex128 if self.part is f64 else object)


class NoneType(Type):
    def spell(self) -> str:
        return "none"


class TensorType(Type):
    shape: Shape | None = field()
    element: Type = field()
    encoding: str | None = None

    def spell(self) -> str:
        encoding = f", {self.encoding}" if self.encoding else ""
        return f"tensor<{_spell_dimensions(self.shape)}{self.element._text}{encoding}>"

    def with_element(self, element: Type) -> TensorType:
        return TensorType(self.shape, element, self.encoding)

    def is_compatible(self, other: Type) -> bool:
        return (
            isinstance(other, TensorType)
            and shapes_compatible(self.shape, other.shape)
            and (self.element.is_compatible(other.element) or other.element.is_compatible(self.element))
        )


class TupleType(Type):
    members: tuple[Type, ...]

    def spell(self) -> str:
        return f"tuple<{spell_types(self.members)}>"


class FunctionType(Type):
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]

    def spell(self) -> str:
        return f"({spell_types(self.inputs)}) -> {spell_results(self.results)}"


class OpaqueType(Type):
    """A type that irtool passes through as written."""

    text: str

    def spell(self) -> str:
        return self.text


@lru_cache(maxsize=1 << 10)
def _spell_dimensions(shape: Shape | None) -> str:
    return "*x" if shape is None else "".join(["?x" if dim is None else f"{dim}x" for dim in shape])


def spell_types(types: Iterable[Type]) -> str:
    return ", ".join(map(_text_of, types))


def spell_results(types: Sequence[Type]) -> str:
    """What follows an arrow."""
    bare = len(types) == 1 and not isinstance(types[0], FunctionType)
    return types[0]._text if bare else f"({spell_types(types)})"


def shapes_compatible(a: Shape | None, b: Shape | None) -> bool:
    if a is None or b is None:
        return True
    return len(a) == len(b) and all(x is None or y is None or x == y for x, y in zip(a, b, strict=True))


i1, i4, i8, i16, i32, i64 = (IntegerType(width) for width in (1, 4, 8, 16, 32, 64))
ui4, ui8, ui16, ui32, ui64 = (IntegerType(width, "u") for width in (4, 8, 16, 32, 64))
f16, bf16, f32, f64 = map(FloatType, ("f16", "bf16", "f32", "f64"))
complex64, complex128 = ComplexType(f32), ComplexType(f64)
index = IndexType()
none = NoneType()


def broadcasts_into(shape: Shape | None, target: Shape | None) -> bool:
    """Whether broadcasting the two provably gives `target`."""
    if shape is None or target is None:
        return shape == ()
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(dim == 1 or (dim is not None and dim == other) for dim, other in pairs)


def element_of_dtype(dtype: np.DType) -> Type:
    """The element type that NumPy's `dtype` stands for."""
    if dtype.kind in "biu":
        return i1 if dtype.kind == "b" else IntegerType(8 * dtype.itemsize, "u" if dtype.kind == "u" else "")
    if dtype.kind == "c":
        return complex64 if dtype.itemsize == 8 else complex128
    for name, (_, _, numpy_name) in FLOAT_FORMATS.items():
        if dtype.name == numpy_name:
            return FloatType(name)
    raise TypeError(f"no element type stands for NumPy's {dtype}")
