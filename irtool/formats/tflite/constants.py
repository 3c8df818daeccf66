"""The ops that stand for tensors which no operator makes: constants and variables."""

import re
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.quant import UniformType
from irtool.dialects.quant.types import StoredType
from irtool.errors import Error
from irtool.formats.tflite import tensor_protos
from irtool.formats.tflite.sparsity import sparsity_attribute
from irtool.formats.tflite.tensors import bits_of, buffer_of, bytes_of, read_contents, stored_element
from irtool.ir import (
    UNIT,
    Array,
    Constant,
    DenseElements,
    IntegerType,
    Op,
    OpaqueAttr,
    TensorType,
    Type,
    create,
    quote,
    replace,
    shapes_compatible,
)
from irtool.ir.elements import MappedElements
from irtool.limits import MAX_RUN_ELEMENTS
from irtool.syntax.literals import unquote

VARIABLE = "tfl.is_variable"
_WEIGHTED = (tfl.Conv2D, tfl.DepthwiseConv2D, tfl.TransposeConv, tfl.FullyConnected, tfl.EmbeddingLookup)
_STRING = r'("(?:[^"\\]|\\.)*")'
_EXTERNAL = re.compile(rf"group_name = {_STRING}, offset = (\d+), length = (\d+), packing = {_STRING}")


def is_stored(op: object) -> bool:
    """Whether `op` is a tensor of the file, rather than an operator."""
    return isinstance(op, Constant | tfl.SparseConst | tfl.SparseQConst | tfl.ExternalConst | tfl.Uninitialized)


def constant_of(type: Type, tensor: Any, name: str, *, mapped: bool) -> Op:
    """`name` is the op for a constant that is neither quantized nor sparse."""
    stored, data = type.with_element(_signless(type.element)), data_of(tensor)
    if tensor.sparsity is None:
        return _dense(type, read_contents(stored, data, mapped=mapped), name)
    compressed = read_contents(stored.with_shape([len(data) * 8 // bits_of(stored.element)]), data)
    attributes = {"s_param": sparsity_attribute(tensor.sparsity), "compressed_data": compressed}
    attributes["value"] = DenseElements(stored, 0)
    if type is stored:
        return create("tfl.pseudo_sparse_const", (), [type], attributes)
    return create("tfl.pseudo_sparse_qconst", (), [type := _narrowed(type)], {"qtype": type, **attributes})


def data_of(tensor: Any) -> Array:
    return np.empty(0, np.uint8) if tensor.buffer is None else tensor.buffer


def variable_of(type: Type, number: int, *, as_upstream: bool) -> Op:
    """The contents mean nothing. They differ from variable to variable, so that no pass merges two."""
    op = _dense(type, DenseElements(type.with_element(_signless(type.element)), np.array(number)), "tfl.pseudo_const")
    return op if as_upstream and isinstance(op, tfl.QConst) else op.with_attributes({VARIABLE: UNIT})


def stored_bytes(op: Any) -> Array:
    """What the buffer of a constant holds."""
    if getattr(op, "is_vast_splat", False):
        raise Error(f"it is a splat past the limit of {MAX_RUN_ELEMENTS} elements")
    value = getattr(op, "compressed_data", op.value)
    if isinstance(value, OpaqueAttr) and (parsed := tensor_protos.contents_of(value)):
        return bytes_of(parsed)
    is_mapped, is_sparse = isinstance(value, MappedElements), value is not op.value
    contents = None if is_mapped else value.contents if is_sparse else op.contents
    if contents is None and not is_mapped:
        raise Error("the text does not hold its contents")
    if not is_sparse and not shapes_compatible(value.type.shape, op.type.shape):
        raise Error(f"it declares {op.type}, but holds the shape {list(value.type.shape)}")
    return value.data if contents is None else buffer_of(contents, op.type.element)


def external_of(type: Type, group: str, buffer: Any) -> Op:
    where = f"group_name = {quote(group)}, offset = {buffer.offset}, length = {buffer.length}"
    attribute = OpaqueAttr(f"#tfl.external_buffer<{where}, packing = {quote(buffer.packing or b'')}>")
    return create("tfl.external_const", (), [type], {"external_buffer": attribute})


def external_place(op: tfl.ExternalConst) -> tuple[str, int, int, str]:
    """The group, offset, length and packing of its buffer."""
    if (found := _EXTERNAL.search(str(op.external_buffer))) is None:
        raise Error("its buffer is in another model, so it cannot be written")
    return unquote(found[1]), int(found[2]), int(found[3]), unquote(found[4])


def narrow_weights(constant: Op) -> None:
    """Eight-bit weights never hold their least value, which the file does not say but upstream's types do."""
    if not isinstance(constant, tfl.QConst) or (narrow := _narrowed(constant.type)) is constant.type:
        return

    def takes_weights(user: Op) -> bool:
        return user.next_op is None or (isinstance(user, _WEIGHTED) and user.operands[1] is constant)

    if any(map(takes_weights, constant.uses)):
        assert constant.parent
        constant.parent.insert(weights := replace(constant, qtype=narrow).typed(narrow), constant)
        constant.replace_uses(weights, where=takes_weights)
        if constant.is_unused:
            constant.erase()


def _dense(type: Type, value: DenseElements, name: str) -> Op:
    if isinstance(type.element, StoredType):
        return tfl.QConst(type, value).typed(type)
    return create("tfl.pseudo_const" if type.element.dtype.hasobject else name, (), [type], {"value": value})


def _signless(element: Type) -> Type:
    return IntegerType(element.width) if isinstance(element, StoredType) else stored_element(element)


def _narrowed(type: Type) -> Any:
    element = type.element
    if not isinstance(element, UniformType) or element.width != 8:
        return type
    low, high = element.bounds
    narrow = UniformType(
        8, element.signed, (low + 1, high), element.expressed, element.scales, element.zero_points, element.axis
    )
    return TensorType(type.shape, narrow)
