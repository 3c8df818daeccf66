"""Shapes that the types tell, and plainer ways to rearrange a tensor."""

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.dialects.tf_type import held_type
from irtool.ir import Constant, DenseElements, Effects, Terminator, Type, Value, i32
from irtool.ir.types import Shape
from irtool.rewrite import contents, ints, rule
from irtool.rules.canonical.tf.placement import placed_rule
from irtool.semantics import ShapeError, Tensor
from irtool.semantics.elementwise import broadcast_shapes
from irtool.symbolic import NotKnown


def _sizes(shape: Shape, type: Type) -> Value:
    return tf.const(np.array(shape, np.int64), type.element).typed(type)


@rule
def fold_empty_results(op: tf.TFOp) -> list[Value] | None:
    """op(...) -> [], if no result has an element"""
    if not op.results or any(type.size != 0 or type.element.dtype.hasobject for type in op.result_types):
        return None
    if isinstance(op, Constant | Terminator) or op.side_effects() is not Effects.NONE or "unfoldable" in op.traits:
        return None
    return [tf.Const(DenseElements(type, np.zeros(type.static_shape or ()))) for type in op.result_types]


@rule
def fold_filling(op: tf.Empty | tf.Fill) -> Value | None:
    """empty(constant) -> 0, and fill(_, c) -> c, in the result's static shape"""
    if op.type.static_shape is None or op.type.element.dtype.hasobject:
        return None
    value = contents(op.value) if isinstance(op, tf.Fill) else 0 if isinstance(op.shape, Constant) else None
    return None if value is None else tf.Const(DenseElements(op.type, value))


@rule
def fold_variable_shape(op: tf.VariableShape) -> Value | None:
    """variable_shape(handle) -> the shape that the handle's type tells"""
    held = held_type(op.input.type)
    return _sizes(held.static_shape, op.type) if held and held.static_shape is not None else None


@placed_rule
def fold_static_shapes(op: tf.ShapeN) -> list[Value] | None:
    """shape_n(static, x, y) -> constant, shape_n(x, y), and shape_n(x) -> shape(x)"""
    pairs = list(zip(op.input, op.result_types, strict=True))
    inputs = [x for x in op.input if x.type.static_shape is None]
    if len(inputs) == len(pairs) != 1:
        return None
    rest = tf.Shape(inputs[0]) if len(inputs) == 1 else tf.ShapeN(inputs)
    computed = iter(rest.typed(*(type for x, type in pairs if x.type.static_shape is None)).results)
    return [next(computed) if x.type.static_shape is None else _sizes(x.type.static_shape, type) for x, type in pairs]


def _sliced_sizes(op: tf.StridedSlice, shape: Tensor) -> Tensor | None:
    """What `op` takes of `shape`, if its bounds are constants."""
    bounds = [Tensor.of_value(each) for each in op.operands[1:]]
    try:
        return op.evaluate([shape, *bounds])[0] if all(each.is_concrete for each in bounds) else None
    except (NotKnown, ShapeError):
        return None


@rule
def fold_sliced_shape(op: tf.StridedSlice) -> Value | None:
    """shape(x)[a:b:c] -> constant, if those sizes are static"""
    if not isinstance(op.input, tf.Shape) or op.input.input.type.rank is None:
        return None
    sizes = _sliced_sizes(op, op.input.evaluate_locally()[0])
    if sizes is None or not sizes.is_concrete or not sizes.type.is_compatible(op.type):
        return None
    return tf.const(sizes.data, sizes.element)


@rule
def reuse_unpacked_shape(op: tf.Pack) -> Value | None:
    """pack(shape(x)[0], shape(x)[1], ...) -> shape(x), where a constant may stand for a static size"""
    source = next((each.input for each in op.values if isinstance(each, tf.StridedSlice)), None)
    if not isinstance(source, tf.Shape) or source.input.type.rank != len(op.values):
        return None
    shape = source.evaluate_locally()[0]
    for part, size in zip(op.values, shape.elements(), strict=True):
        is_sliced = isinstance(part, tf.StridedSlice) and part.input is source
        given = _sliced_sizes(part, shape) if isinstance(part, tf.StridedSlice) and is_sliced else Tensor.of_value(part)
        if given is None or given.shape != () or not given.can_hold_dims or given.elements() != (size,):
            return None
    return source


@placed_rule
def pack_to_reshape(op: tf.Pack) -> Value | None:
    """pack(x) -> reshape(x), for static shapes"""
    if len(op.values) != 1 or op.values[0].type.static_shape is None or op.type.static_shape is None:
        return None
    return tf.Reshape(op.values[0], tf.const(op.type.static_shape, i32))


@placed_rule
def merge_reshapes(op: tf.Reshape) -> Value | None:
    """reshape(reshape(x, _), s) -> reshape(x, s)"""
    return tf.Reshape(op.tensor.tensor, op.shape) if isinstance(op.tensor, tf.Reshape) else None


@placed_rule
def merge_bitcasts(op: tf.Bitcast) -> Value | None:
    """bitcast(bitcast(x)) -> bitcast(x), if that gives the same shape"""
    if not isinstance(inner := op.input, tf.Bitcast):
        return None
    first, middle, last = (each.type.element.dtype.itemsize for each in (inner.input, inner, op))
    return tf.Bitcast(inner.input) if len({first, middle, last}) < 3 else None


@rule
def broadcast_instead_of_tile(op: tf.TFOp) -> Value | None:
    """tile(x, n) + y -> x + y, if broadcasting repeats x just as much"""
    if "broadcasts" not in op.traits or (shape := op.type.static_shape) is None:
        return None
    for tile in op.operands:
        if not isinstance(tile, tf.Tile) or (sizes := tile.input.type.static_shape) is None:
            continue
        counts = ints(tile.multiples)
        if counts is None or any(size != 1 and count != 1 for size, count in zip(sizes, counts, strict=False)):
            continue
        operands = [tile.input if each is tile else each for each in op.operands]
        if 0 not in counts and broadcast_shapes(*(Tensor.of_type(each.type).shape for each in operands)) == shape:
            op.set_operands(operands)
            return op
    return None


@placed_rule
def gather_from_list(op: tf.TensorListGetItem) -> Value | None:
    """list_from_tensor(x)[i] -> gather(x, i)"""
    if not isinstance(source := op.input_handle, tf.TensorListFromTensor):
        return None
    return tf.GatherV2(source.tensor, op.index, tf.const(0, i32))


@rule(retypes=True)
def read_uncast_variable(op: tf.Cast) -> Value | None:
    """read(cast(handle)) -> read(handle), if the cast is only read from"""
    return op.x if op.uses and all(isinstance(user, tf.ReadVariableOp) for user in op.uses) else None
