"""The attributes of stablehlo and mhlo. A field holds the same plain value in both; only its spelling differs."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import fields
from enum import StrEnum
from typing import Annotated, Any, ClassVar, Self

import irtool.lazy_numpy as np
from irtool.errors import did_you_mean
from irtool.ir import Attr, DenseElements, OpaqueAttr, Speller, TensorType, Type, i1, i64
from irtool.ir.kinds import Kind, array_of, dense_array
from irtool.limits import MAX_RANK
from irtool.records import record
from irtool.syntax import reads

DIALECTS = ("stablehlo", "mhlo")
MHLO_KINDS: dict[Kind, Kind] = {}
"""For a kind of stablehlo's, the one that mhlo has in its place."""

Pairs = tuple[tuple[int, int], ...]


class Keyword(StrEnum):
    """Written `#stablehlo<class_name CASE>`."""

    @classmethod
    def mnemonic(cls) -> str:
        return re.sub(r"(?<=.)(?=[A-Z])", "_", cls.__name__).lower()

    @classmethod
    def read(cls, text: object) -> Self:
        if not isinstance(text, str) or text not in cls.__members__:
            raise ValueError(f"a {cls.mnemonic()} is one of {', '.join(cls)}, not '{text}'")
        return cls(text)


class Precision(Keyword):
    DEFAULT = "DEFAULT"
    HIGH = "HIGH"
    HIGHEST = "HIGHEST"


class ComparisonDirection(Keyword):
    EQ = "EQ"
    NE = "NE"
    GE = "GE"
    GT = "GT"
    LE = "LE"
    LT = "LT"


class ComparisonType(Keyword):
    NOTYPE = "NOTYPE"
    FLOAT = "FLOAT"
    TOTALORDER = "TOTALORDER"
    SIGNED = "SIGNED"
    UNSIGNED = "UNSIGNED"


class RngDistribution(Keyword):
    UNIFORM = "UNIFORM"
    NORMAL = "NORMAL"


class RngAlgorithm(Keyword):
    DEFAULT = "DEFAULT"
    THREE_FRY = "THREE_FRY"
    PHILOX = "PHILOX"


class FftType(Keyword):
    FFT = "FFT"
    IFFT = "IFFT"
    RFFT = "RFFT"
    IRFFT = "IRFFT"


class Transposition(Keyword):
    TRANSPOSE_INVALID = "TRANSPOSE_INVALID"
    NO_TRANSPOSE = "NO_TRANSPOSE"
    TRANSPOSE = "TRANSPOSE"
    ADJOINT = "ADJOINT"

    @classmethod
    def mnemonic(cls) -> str:
        return "transpose"


class DimensionNumbers:
    """Written `#stablehlo.mnemonic<name = [0, 1], ...>`, without the fields that are empty or zero."""

    mnemonic: ClassVar[str]

    @classmethod
    def read(cls, text: str) -> Self:
        return cls(**_read_entries(text, {each.name: each.default for each in fields(cls)}))  # type: ignore[arg-type]

    def __str__(self) -> str:
        entries = ((name, list(value) if isinstance(value, tuple) else value) for name, value in vars(self).items())
        return ", ".join(f"{name} = {value}" for name, value in entries if value)


@record
class DotDimensions(DimensionNumbers):
    mnemonic = "dot"

    lhs_batching_dimensions: tuple[int, ...] = ()
    rhs_batching_dimensions: tuple[int, ...] = ()
    lhs_contracting_dimensions: tuple[int, ...] = ()
    rhs_contracting_dimensions: tuple[int, ...] = ()

    @property
    def batching(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        return self.lhs_batching_dimensions, self.rhs_batching_dimensions

    @property
    def contracting(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        return self.lhs_contracting_dimensions, self.rhs_contracting_dimensions


@record
class RaggedDotDimensions(DotDimensions):
    mnemonic = "ragged_dot"

    lhs_ragged_dimensions: tuple[int, ...] = ()
    rhs_group_dimensions: tuple[int, ...] = ()


@record
class GatherDimensions(DimensionNumbers):
    mnemonic = "gather"

    offset_dims: tuple[int, ...] = ()
    collapsed_slice_dims: tuple[int, ...] = ()
    operand_batching_dims: tuple[int, ...] = ()
    start_indices_batching_dims: tuple[int, ...] = ()
    start_index_map: tuple[int, ...] = ()
    index_vector_dim: int = 0


@record
class ScatterDimensions(DimensionNumbers):
    mnemonic = "scatter"

    update_window_dims: tuple[int, ...] = ()
    inserted_window_dims: tuple[int, ...] = ()
    input_batching_dims: tuple[int, ...] = ()
    scatter_indices_batching_dims: tuple[int, ...] = ()
    scatter_dims_to_operand_dims: tuple[int, ...] = ()
    index_vector_dim: int = 0


_DIGITS = "0123456789"
_NAMED_AXES = {
    "input": {"b": "batch", "f": "feature"},
    "kernel": {"i": "input_feature", "o": "output_feature"},
    "output": {"b": "batch", "f": "feature"},
}
RAW_CONV_FIELDS: dict[str, Any] = {
    f"{role}_{name}": () if name.endswith("s") else 0
    for role, named in _NAMED_AXES.items()
    for name in (*(f"{each}_dimension" for each in named.values()), "spatial_dimensions")
}
"""The names and defaults of a convolution's dimension numbers, where they are listed one by one."""


@record
class ConvDimensions(DimensionNumbers):
    """A character for each axis, as in "b01f": batch, feature, input and output feature, or a spatial number."""

    mnemonic = "conv"

    input: str
    kernel: str
    output: str

    def __post_init__(self) -> None:
        for role, named in _NAMED_AXES.items():
            if sorted(layout := getattr(self, role)) != sorted(wanted := [*named, *self.spatial]):
                raise ValueError(f"a convolution's {role} needs the axes {_listed(wanted)}, not {_listed(layout)}")

    @property
    def spatial(self) -> str:
        return _DIGITS[: max(len(self.input) - 2, 0)]

    @classmethod
    def read(cls, text: str) -> Self:
        if text.lstrip().startswith("raw"):
            return cls.of_raw(RAW_CONV_FIELDS | _read_entries(text.lstrip().removeprefix("raw"), RAW_CONV_FIELDS))
        layout = r"\[(\w(?:,\w)*)\]"
        if not (found := re.fullmatch(f"{layout}x{layout}->{layout}", "".join(text.split()))):
            raise ValueError("a convolution's axes are written like [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]")
        return cls(*(each.replace(",", "") for each in found.groups()))

    @classmethod
    def of_raw(cls, entries: dict[str, Any]) -> Self:
        """From the number of each axis, by the names in `RAW_CONV_FIELDS`."""
        layouts = []
        for role, named in _NAMED_AXES.items():
            axes = dict(zip(entries[f"{role}_spatial_dimensions"], _DIGITS, strict=False))
            axes |= {entries[f"{role}_{name}_dimension"]: label for label, name in named.items()}
            layouts.append("".join(axes.get(axis, "?") for axis in range(len(axes))))
        return cls(*layouts)

    def __str__(self) -> str:
        return f"{_listed(self.input)}x{_listed(self.kernel)}->{_listed(self.output)}"


def _listed(labels: Sequence[str]) -> str:
    return f"[{', '.join(labels)}]"


_ENTRY = re.compile(r"\s*+(\w++)\s*+=\s*+(?:(-?\d{1,18})|\[\s*+((?:-?\d{1,18}\s*+(?:,\s*+|(?=\])))*+)\])\s*+(?:,|$)")


def _read_entries(text: str, defaults: dict[str, Any]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    text, position = text.rstrip(), 0
    while position < len(text):
        if not (found := _ENTRY.match(text, position)):
            raise ValueError(f"expected an entry such as `name = [0, 1]`, found '{text[position:].strip()[:40]}'")
        (name, number, numbers), position = found.groups(), found.end()
        if name not in defaults:
            raise ValueError(f"these dimension numbers have no '{name}'{did_you_mean(name, defaults)}")
        value = int(number) if number else tuple(map(int, numbers.replace(",", " ").split()))
        if name in entries or type(value) is not type(defaults[name]):
            raise ValueError(f"'{name}' takes one {'number' if defaults[name] == 0 else 'list of numbers'}")
        entries[name] = value
    return entries


@record
class _Spelled(Attr):
    dialect: str
    value: Keyword | DimensionNumbers

    def spell(self, speller: Speller) -> str:
        if isinstance(self.value, Keyword):
            return f"#{self.dialect}<{self.value.mnemonic()} {self.value}>"
        return f"#{self.dialect}.{self.value.mnemonic}<{self.value}>"


_KEYWORDS = {each.mnemonic(): each for each in Keyword.__subclasses__()}
_NUMBERS = {each.mnemonic: each for each in DimensionNumbers.__subclasses__()}


@reads("#chlo", *(f"#{dialect}" for dialect in DIALECTS))
def _read_keyword(name: str, body: str | None) -> Attr | None:
    mnemonic, _, case = " ".join((body or "").split()).partition(" ")
    return _Spelled(name[1:], _KEYWORDS[mnemonic].read(case)) if mnemonic in _KEYWORDS else None


@reads(*(f"#{dialect}.{mnemonic}" for dialect in DIALECTS for mnemonic in _NUMBERS))
def _read_numbers(name: str, body: str | None) -> Attr:
    dialect, mnemonic = name[1:].split(".")
    return _Spelled(dialect, _NUMBERS[mnemonic].read(re.sub(r"//.*", "", body or "")))


@reads("#chlo.ragged_dot")
def _read_ragged_numbers(name: str, body: str | None) -> Attr:
    return _Spelled("chlo", RaggedDotDimensions.read(body or ""))


@reads(*(f"#{dialect}.dot_algorithm" for dialect in DIALECTS))
def read_algorithm(name: str, body: str | None) -> OpaqueAttr:
    """Only its spacing is settled."""
    return OpaqueAttr(f"{name}<{''.join((body or '').split()).replace('=', ' = ').replace(',', ', ')}>")


@reads("#stablehlo.bounds", *(f"#{dialect}.type_extensions" for dialect in DIALECTS))
def _read_bounds(name: str, body: str | None) -> Attr:
    """A tensor type's encoding. Types are compared by its text, so each has one spelling."""
    sizes = r"((?:\d{1,18}|\?)(?:,(?:\d{1,18}|\?))*+)?"
    form = sizes if name.endswith("bounds") else rf"bounds=\[{sizes}\]"
    if not (found := re.fullmatch(form, "".join((body or "").split()))):
        raise ValueError("bounds are written like #stablehlo.bounds<4, ?>")
    listed = (found[1] or "").replace(",", ", ")
    return OpaqueAttr(f"{name}<bounds = [{listed}]>" if name.startswith("#mhlo") else f"#stablehlo.bounds<{listed}>")


def _in_both(kind_in: Callable[[str], Kind]) -> Kind:
    kind, MHLO_KINDS[kind] = map(kind_in, DIALECTS)
    return kind


def spelled_in(dialect: str, cls: Any) -> Kind:
    form = f"<{cls.mnemonic()} ...>" if issubclass(cls, Keyword) else f".{cls.mnemonic}<...>"
    return Kind(
        f"#{dialect}{form}",
        lambda each: isinstance(each, _Spelled) and each.dialect == dialect and isinstance(each.value, cls),
        lambda attribute: attribute.value,
        lambda value: _Spelled(dialect, value),
    )


def spelled(cls: type[Keyword | DimensionNumbers]) -> Kind:
    """The kind of a field that holds a `cls`."""
    return _in_both(lambda dialect: spelled_in(dialect, cls))


def _table(element: Type, *row: int) -> Kind:
    """Dense elements with an entry, or a row of entries, for each axis of something."""

    def accepts(attribute: Any) -> bool:
        if not isinstance(attribute, DenseElements) or attribute.type.element is not element:
            return False
        return attribute.array.shape[1:] == row and attribute.array.size <= 2 * MAX_RANK

    return Kind(
        f"dense elements of type {TensorType((None, *row), element)}",
        accepts,
        lambda attribute: tuple(tuple(each) if row else each for each in np.atleast_1d(attribute.array).tolist()),
        lambda values: DenseElements.of(np.reshape(values, (len(values), *row)), element),
    )


def _per_axis(element: Type) -> Kind:
    return _in_both(lambda dialect: _table(element) if dialect == "mhlo" else dense_array(element))


Numbers = Annotated[tuple[int, ...], _per_axis(i64)]
Flags = Annotated[tuple[bool, ...], _per_axis(i1)]
Edges = Annotated[Pairs, _table(i64, 2)]
Precisions = Annotated[tuple[Precision, ...], _in_both(lambda dialect: array_of(spelled_in(dialect, Precision)))]
