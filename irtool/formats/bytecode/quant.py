"""How the quant dialect encodes its types."""

from irtool.dialects.quant.types import AnyQuantizedType, BlockwiseType, CalibratedType, UniformType
from irtool.formats.bytecode.entries import Decoders, Fields, from_text
from irtool.ir import DenseElements, FloatType, IntegerType, Type
from irtool.ir.elements import compact


def _storage(fields: Fields) -> tuple[tuple[int, bool], str]:
    """Its width and sign, and the prefix that a signed or unsigned integer type gives it."""
    flags = fields.number()
    if not 1 <= (type := fields.type_(IntegerType)).width <= 64:
        raise fields.damaged(f"a quantized type stores {type}")
    return (type.width, bool(flags & 1)), type.signedness and f"{type.signedness}i"


def _bounds(fields: Fields) -> tuple[int, int]:
    return fields.signed(), fields.signed()


def _checked(type: Type) -> Type:
    """Read back from its text, so that the parser checks it."""
    return from_text(str(type))


def _any(fields: Fields, has_expressed: bool) -> Type:
    (storage, _), expressed = _storage(fields), fields.type_() if has_expressed else None
    return _checked(AnyQuantizedType(*storage, _bounds(fields), expressed))


def per_tensor(fields: Fields) -> Type:
    (storage, prefix), expressed, scale, zero_point = _storage(fields), fields.type_(), fields.double(), fields.signed()
    return _checked(UniformType(*storage, _bounds(fields), expressed, (scale,), (zero_point,), None, prefix))


def per_axis(fields: Fields) -> Type:
    (storage, prefix), expressed, axis, bounds = _storage(fields), fields.type_(), fields.number(), _bounds(fields)
    scales, zero_points = fields.many(fields.double), fields.numbers()
    if len(scales) != len(zero_points):
        raise fields.damaged("a quantized type has not one zero point for each scale")
    return _checked(UniformType(*storage, bounds, expressed, scales, zero_points, axis, prefix))


def _blockwise(fields: Fields) -> Type:
    ((width, signed), _), expressed, bounds = _storage(fields), fields.type_(FloatType), _bounds(fields)
    blocks = tuple(zip(fields.numbers(), fields.numbers(), strict=True))
    scales, zero_points = fields.attribute(DenseElements), fields.attribute(DenseElements).array
    if not isinstance(scales.type.element, FloatType) or zero_points.dtype.kind not in "iu":
        raise fields.damaged("a quantized type needs floats as scales and integers as zero points")
    storage = IntegerType(width, "" if signed else "u")
    zero_points = compact(zero_points).astype(storage.dtype)
    return BlockwiseType.of(storage, scales, blocks, zero_points, bounds=bounds, expressed=expressed)


TYPES: Decoders = {
    1: lambda fields: _any(fields, False),
    2: lambda fields: _any(fields, True),
    3: lambda fields: _checked(CalibratedType(fields.type_(), fields.double(), fields.double())),
    4: per_tensor,
    5: per_axis,
    6: _blockwise,
}
