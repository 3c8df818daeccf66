"""Tensors' types and contents, to and from the schema's."""

import math
import mmap
import operator
from itertools import accumulate, pairwise
from typing import Any

import irtool.lazy_numpy as np
from irtool import ir
from irtool.dialects import tf_type
from irtool.dialects.quant import AnyQuantizedType, BlockwiseType, CalibratedType, UniformType
from irtool.dialects.quant.types import StoredType, full_range
from irtool.errors import Error
from irtool.formats.tflite.linking import parameters_of
from irtool.formats.tflite.schema import case_name, case_number, listed, schema
from irtool.ir import Array, DenseElements, FloatType, IntegerType, TensorType, Type
from irtool.ir.elements import MappedElements, unpack_bits
from irtool.limits import MAX_RANK, MAX_WRITTEN_BYTES

_ELEMENTS: dict[str, Type] = {
    **{f"{sign.upper()}INT{width}": IntegerType(width, sign) for sign in ("", "u") for width in (4, 8, 16, 32, 64)},
    "INT2": IntegerType(2),
    "BOOL": ir.i1,
    "FLOAT16": ir.f16,
    "BFLOAT16": ir.bf16,
    "FLOAT32": ir.f32,
    "FLOAT64": ir.f64,
    "FLOAT8_E4M3FN": FloatType("f8E4M3FN"),
    "FLOAT8_E5M2": FloatType("f8E5M2"),
    "COMPLEX64": ir.complex64,
    "COMPLEX128": ir.complex128,
    "STRING": tf_type.string,
    "RESOURCE": tf_type.resource,
    "VARIANT": tf_type.variant,
}
_NAMES = {element: name for name, element in _ELEMENTS.items()}


def element_of(code: int) -> Type:
    if (name := case_name("TensorType", code)) not in _ELEMENTS:
        raise Error(f"irtool has no element type for {name}")
    return _ELEMENTS[name]


def stored_element(element: Type) -> Type:
    """What the file calls the elements, whatever they stand for."""
    match element:
        case StoredType() | tf_type.QuantizedInteger():
            return element.storage
        case CalibratedType():
            return element.expressed
        case tf_type.HandleType():
            return type(element)()
    return element


def code_of(element: Type) -> int:
    if (stored := stored_element(element)) not in _NAMES:
        raise Error(f"TFLite has no tensors of {element}")
    return case_number("TensorType", _NAMES[stored])


def type_of(tensor: Any, *, is_constant: bool = False, mapped: bool = False) -> TensorType:
    element = element_of(tensor.type)
    if element is tf_type.variant:
        element = tf_type.VariantType(tuple(_shaped(each, listed(each.shape)) for each in tensor.variantTensors or ()))
    dims = (not is_constant and listed(tensor.shapeSignature)) or listed(tensor.shape)
    shape = _shaped(tensor, dims).shape
    if is_constant and None in (shape := shape or ()):
        raise Error(f"it is a constant, but has the shape {dims}")
    return TensorType(shape, _quantized(element, tensor, shape, mapped) or element)


def _shaped(tensor: Any, dims: list[int]) -> TensorType:
    if len(dims) > MAX_RANK or min(dims, default=0) < -1:
        raise Error(f"its shape {dims[: MAX_RANK + 1]} has a negative size, or a rank past the limit of {MAX_RANK}")
    shape = tuple(None if dim < 0 else dim for dim in dims) if dims or tensor.hasRank else None
    return TensorType(shape, element_of(tensor.type))


def _quantized(storage: Type, tensor: Any, shape: ir.Shape | None, mapped: bool) -> Type | None:
    """Parameters that no type can hold stay among the extras, and the type tells only that there are some."""
    quantization = tensor.quantization
    if quantization is None or not isinstance(storage, IntegerType) or storage is ir.i1:
        return None
    signed, scales, zero_points = storage.signedness != "u", listed(quantization.scale), listed(quantization.zeroPoint)
    bounds = full_range(storage.width, signed)
    unknown = AnyQuantizedType(storage.width, signed, bounds, ir.f32)
    if quantization.detailsType:
        return _blockwise(storage, tensor, shape or (), mapped) or unknown
    if not (any(scales) and zero_points):
        return None
    axis = quantization.quantizedDimension if len(scales) > 1 else None
    if axis is not None and shape and len(shape) == 1:
        axis = 0  # some converters give a bias the axis of its filter
    lacks_axis = axis is not None and (axis < 0 or (shape is not None and axis >= len(shape)))
    if lacks_axis or not all(0 < scale < math.inf for scale in scales) or len(zero_points) not in (1, len(scales)):
        return unknown
    zero_points *= len(scales) // len(zero_points)
    return UniformType(storage.width, signed, bounds, ir.f32, tuple(scales), tuple(zero_points), axis)


def _blockwise(storage: IntegerType, tensor: Any, shape: Any, mapped: bool) -> BlockwiseType | None:
    details, parameters = tensor.quantization.details, parameters_of(tensor)
    if not isinstance(details, schema.BlockwiseQuantizationT) or "scales" not in parameters or not all(shape or [0]):
        return None
    blocks = listed(getattr(details, "blockShape", None)) or [*[1] * (len(shape) - 1), details.blockSize]
    if len(blocks) != len(shape) or any(block < 1 or size % block for size, block in zip(shape, blocks, strict=True)):
        return None
    grid, held = tuple(map(operator.floordiv, shape, blocks)), dict[str, DenseElements]()
    for field, each in parameters.items():
        type = TensorType(grid, element_of(each.type))
        is_wanted = isinstance(type.element, FloatType if field == "scales" else IntegerType)
        if not is_wanted or len(each.buffer) != byte_size(type):
            return None
        held[field] = read_contents(type, each.buffer, mapped=mapped)
    zero_points = held["zeroPoints"].array if "zeroPoints" in held else 0
    return BlockwiseType.of(storage, held["scales"], enumerate(blocks), zero_points)


def _blockwise_details(element: BlockwiseType, shape: tuple[int, ...] | None) -> Any:
    def stored(value: DenseElements) -> Any:
        (tensor := tensor_of(value.type)).buffer = bytes_of(value)
        return tensor

    if not shape or not element.fits(shape):
        raise Error(f"its blocks and their scales do not tile the shape {list(shape or ())}")
    scales, zeros, (*outer, last) = element.scales, element.zero_points, element.block_shape(shape)
    details = schema.BlockwiseQuantizationT(zeroPoints=-1, blockSize=last)
    details.scales = stored(DenseElements.of(scales.array, ir.f32) if scales.type.element is ir.f64 else scales)
    if not zeros.is_splat or zeros.splat_value:
        details.zeroPoints = stored(DenseElements.of(zeros.array, ir.i32))
    if set(outer) - {1}:
        if not hasattr(details, "blockShape"):
            raise Error("the installed ai-edge-litert has blocks only along the last axis")
        details.blockShape = [*outer, last]
    return details


def tensor_of(type: Type) -> Any:
    """A linked tensor of `type`, without a name or contents."""
    if not isinstance(type, TensorType):
        raise Error(f"TFLite has only tensors, not {type}")
    element, dims = type.element, type.shape or ()
    if max((dim or 0 for dim in dims), default=0) >> 31:
        raise Error(f"a size of {type} does not fit in 32 bits")
    tensor = schema.TensorT(shape=[1 if dim is None else dim for dim in dims], type=code_of(element), buffer=None)
    tensor.hasRank, signature = type.shape is not None, [-1 if dim is None else dim for dim in dims]
    tensor.shapeSignature = signature if None in dims else None
    if isinstance(element, UniformType):
        if max(map(abs, element.zero_points)) >> 63 or not 0 <= (element.axis or 0) < MAX_RANK:
            raise Error(f"the axis or a zero point of {element} is too large")
        scales, zero_points = np.array(element.scales, np.float32), np.array(element.zero_points, np.int64)
        tensor.quantization = schema.QuantizationParametersT(scale=scales, zeroPoint=zero_points)
        tensor.quantization.quantizedDimension = element.axis or 0
    elif isinstance(element, BlockwiseType):
        tensor.quantization = schema.QuantizationParametersT(details=_blockwise_details(element, type.static_shape))
        tensor.quantization.detailsType = schema.QuantizationDetails.BlockwiseQuantization
    elif isinstance(element, CalibratedType):
        tensor.quantization = schema.QuantizationParametersT(min=[element.low], max=[element.high])
    elif isinstance(element, tf_type.VariantType) and element.subtypes:
        tensor.variantTensors = [
            schema.VariantSubTypeT(each.shapeSignature or each.shape, each.type, each.hasRank)
            for each in map(tensor_of, element.subtypes)
        ]
    return tensor


def bits_of(element: Type) -> int:
    element = stored_element(element)
    return element.width if isinstance(element, IntegerType) and 1 < element.width < 8 else 8 * element.dtype.itemsize


def byte_size(type: Type) -> int:
    return -(-(type.size or 0) * bits_of(type.element) // 8)


def read_contents(type: Type, data: Array, *, mapped: bool = False) -> DenseElements:
    """The elements at the start of a buffer, as a view where they take whole bytes. If `mapped`, it is not yet read."""
    element = type.element
    if element is tf_type.string:
        return DenseElements(type, np.array(_strings(data, type.size or 0), object).reshape(type.static_shape))
    if element.dtype.hasobject:
        raise Error(f"irtool cannot represent a constant of {element}")
    if len(data) < (wanted := byte_size(type)):
        raise Error(f"a {type} takes {wanted} bytes, but its buffer has {len(data)}")
    data = data if len(data) == wanted else data[:wanted]
    if mapped and wanted > mmap.PAGESIZE and element is not ir.i1:
        return MappedElements(type, data)
    return DenseElements.from_buffer(
        type, (unpack_bits(data, type) if bits_of(element) < 8 else data).view(np.uint8).data
    )


def _strings(data: Array, count: int) -> list[bytes]:
    header = data[: 4 * (count + 2)].tobytes()
    stated, *offsets = np.frombuffer(header, "<i4").tolist() if len(header) == 4 * (count + 2) else [-1]
    if count and (stated != count or offsets != sorted(offsets) or offsets[0] < 0 or offsets[-1] > len(data)):
        raise Error(f"its buffer does not hold {count} strings")
    return [data[start:end].tobytes() for start, end in pairwise(offsets)]


def bytes_of(value: DenseElements) -> Array:
    return value.data if isinstance(value, MappedElements) else buffer_of(value.array, value.type.element)


def buffer_of(contents: Array, element: Type) -> Array:
    """`contents` as the bytes of a buffer."""
    element = stored_element(element)
    if element is tf_type.string:
        strings = list(contents.flat)
        header = [len(strings), *accumulate(map(len, strings), initial=4 * (len(strings) + 2))]
        return np.frombuffer(np.array(header, "<i4").tobytes() + b"".join(strings), np.uint8)
    if element.dtype.hasobject:
        raise Error(f"TFLite has no constants of {element}")
    if contents.size * element.dtype.itemsize > MAX_WRITTEN_BYTES:
        raise Error(f"a constant of {contents.size} elements is past the limit of {MAX_WRITTEN_BYTES} bytes")
    data = np.ascontiguousarray(contents.astype(element.dtype, copy=False)).reshape(-1).view(np.uint8)
    if not (isinstance(element, IntegerType) and 1 < element.width < 8):
        return data
    shifts = np.arange(0, 8, element.width, dtype=np.uint8)
    groups = np.pad(data & (1 << element.width) - 1, (0, -len(data) % len(shifts))).reshape(-1, len(shifts))
    return np.asarray(np.bitwise_or.reduce(groups << shifts, axis=1))
