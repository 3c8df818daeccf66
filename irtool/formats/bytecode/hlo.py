"""How the stablehlo dialect encodes its attributes. VHLO shares several of them."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from irtool.dialects.hlo import attributes as hlo
from irtool.formats.bytecode.builtin import named
from irtool.formats.bytecode.entries import Decoders, Fields
from irtool.ir import Attr, OpaqueAttr
from irtool.ir.floats import spell_float
from irtool.ir.types import OpaqueType, spell_types

Decoder = Callable[[Fields], Attr]

ALGORITHM_FIELDS = (
    *("lhs_precision_type", "rhs_precision_type", "accumulation_type"),
    *("lhs_component_count", "rhs_component_count", "num_primitive_operations", "allow_imprecise_accumulation"),
)


def keyword(cls: type[hlo.Keyword], dialect: str = "stablehlo", first: int = 0) -> Decoder:
    """Its cases are numbered in their order, from `first`."""

    def decode(fields: Fields) -> Attr:
        if (number := fields.number()) < first:
            raise fields.damaged(f"{number} is no {cls.mnemonic()}")
        return hlo.spelled_in(dialect, cls).wrap(fields.pick(list(cls), cls.mnemonic(), number - first))

    return decode


def dimension_numbers(cls: Any, dialect: str = "stablehlo") -> Decoder:
    def decode(fields: Fields) -> Attr:
        values = (fields.numbers() if each.default == () else fields.signed() for each in dataclasses.fields(cls))
        return hlo.spelled_in(dialect, cls).wrap(cls(*values))

    return decode


def _convolution(fields: Fields) -> Attr:
    entries = {name: fields.numbers() if name.endswith("s") else fields.signed() for name in hlo.RAW_CONV_FIELDS}
    return hlo.spelled(hlo.ConvDimensions).wrap(hlo.ConvDimensions.of_raw(entries))


def channel_handle(handle: int, type: int) -> Attr:
    return OpaqueAttr(f"#stablehlo.channel_handle<handle = {handle}, type = {type}>")


def bounds(fields: Fields) -> Attr:
    return OpaqueAttr(f"#stablehlo.bounds<{', '.join('?' if size is None else str(size) for size in fields.shape())}>")


def output_operand_alias(fields: Fields) -> Attr:
    output, operand, within = list(fields.numbers()), fields.signed(), list(fields.numbers())
    body = f"output_tuple_indices = {output}, operand_index = {operand}, operand_tuple_indices = {within}"
    return OpaqueAttr(f"#stablehlo.output_operand_alias<{body}>")


def algorithm(values: Sequence[Any]) -> Attr:
    texts = (str(each).lower() if isinstance(each, bool) else each for each in values)
    return OpaqueAttr(f"#stablehlo.dot_algorithm<{', '.join(map('{} = {}'.format, ALGORITHM_FIELDS, texts))}>")


def _algorithm(fields: Fields) -> Attr:
    return algorithm([*fields.many(fields.type_, 3), *fields.many(fields.signed, 3), bool(fields.byte())])


def accuracy_mode(fields: Fields) -> Attr:
    return OpaqueAttr(f"#stablehlo.result_accuracy_mode<{fields.pick(('DEFAULT', 'HIGHEST', 'TOLERANCE'), 'mode')}>")


def accuracy(fields: Fields) -> Attr:
    limits = {"atol": fields.double(), "rtol": fields.double(), "ulps": fields.signed()}
    texts = (f"{name} = {x if isinstance(x, int) else spell_float(x)}, " for name, x in limits.items() if x)
    return OpaqueAttr(f"#stablehlo.result_accuracy<{''.join(texts)}mode = {fields.attribute(OpaqueAttr)}>")


def future(fields: Fields) -> Any:
    return OpaqueType(f"!stablehlo.future<{spell_types(fields.types())}>")


ATTRIBUTES: Decoders = {
    1: lambda fields: channel_handle(fields.signed(), fields.signed()),
    2: keyword(hlo.ComparisonDirection),
    3: keyword(hlo.ComparisonType),
    4: _convolution,
    5: dimension_numbers(hlo.DotDimensions),
    6: keyword(hlo.FftType),
    7: dimension_numbers(hlo.GatherDimensions),
    8: keyword(hlo.Precision),
    9: keyword(hlo.RngAlgorithm),
    10: keyword(hlo.RngDistribution, first=1),
    11: dimension_numbers(hlo.ScatterDimensions),
    12: keyword(hlo.Transposition),
    13: bounds,
    14: output_operand_alias,
    15: _algorithm,
    16: accuracy_mode,
    17: accuracy,
}

TYPES: Decoders = {**named({0: "!stablehlo.token"}), 1: future}
