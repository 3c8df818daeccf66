"""How VHLO, the frozen copy of StableHLO in a portable artifact, encodes attributes and types.

Each is decoded as its counterpart in the builtin, quant or stablehlo dialect.
"""

from irtool.dialects.hlo import attributes
from irtool.formats.bytecode import builtin, hlo, quant
from irtool.formats.bytecode.entries import Decoders, Fields
from irtool.ir import ComplexType, FunctionType, IntegerAttr, TupleType, i32
from irtool.ir.types import OpaqueType
from irtool.syntax.reader import tensor_of

ATTRIBUTES: Decoders = {
    1: lambda fields: fields.many(fields.attribute),
    2: lambda fields: bool(fields.number()),
    3: hlo.keyword(attributes.ComparisonDirection),
    4: hlo.keyword(attributes.ComparisonType),
    5: lambda fields: IntegerAttr(fields.pick(range(5), "API version"), i32),
    6: builtin.dictionary,
    7: hlo.keyword(attributes.FftType),
    8: Fields.float_attribute,
    9: Fields.integer_attribute,
    10: hlo.output_operand_alias,
    11: hlo.keyword(attributes.Precision),
    12: hlo.keyword(attributes.RngAlgorithm),
    13: hlo.keyword(attributes.RngDistribution, first=1),
    14: Fields.string,
    15: builtin.dense,
    16: hlo.keyword(attributes.Transposition),
    17: Fields.type_,
    18: hlo.bounds,
    19: hlo.accuracy_mode,
    20: hlo.accuracy,
}

TYPES: Decoders = {
    **builtin.named({0: "i1", 9: "index", 22: "!stablehlo.token", 26: "!shape.witness", 33: "none"}),
    **builtin.named({31: "i2", 10: "i4", 11: "i8", 12: "i16", 13: "i32", 14: "i64"}),
    **builtin.named({32: "ui2", 15: "ui4", 16: "ui8", 17: "ui16", 18: "ui32", 19: "ui64"}),
    **builtin.named({2: "bf16", 3: "f16", 4: "f32", 5: "f64", 34: "tf32", 6: "f8E4M3FN", 7: "f8E5M2"}),
    **builtin.named({27: "f8E4M3FNUZ", 28: "f8E5M2FNUZ", 29: "f8E4M3B11FNUZ", 35: "f8E4M3", 36: "f8E3M4"}),
    **builtin.named({37: "f4E2M1FN", 38: "f6E2M3FN", 39: "f6E3M2FN", 40: "f8E8M0FNU"}),
    1: lambda fields: ComplexType(fields.type_()),
    8: lambda fields: FunctionType(fields.types(), fields.types()),
    20: builtin.ranked_tensor,
    21: lambda fields: builtin.ranked_tensor(fields, fields.attribute()),
    23: lambda fields: TupleType(fields.types()),
    24: quant.per_tensor,
    25: lambda fields: tensor_of(None, fields.type_()),
    30: quant.per_axis,
    41: lambda fields: OpaqueType(str(builtin.ranked_tensor(fields)).replace("tensor", "memref", 1)),
    42: hlo.future,
}
