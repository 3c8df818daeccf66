"""Shapes that the types tell, and plainer ways to rearrange a tensor."""

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.dialects.tf_type import held_type
from irtool.ir import Constant, DenseElements, Effects, TensorType, Terminator, Type, Value, f32, i32
from irtool.ir.types import Shape
from irtool.rewrite import equation, ints, rule
from irtool.rewrite.equations import Anything, Captured, Const, Sides, computed, constant, where
from irtool.rules.build.tf import shape_of, size_along
from irtool.rules.canonical import examples
from irtool.rules.query import is_static
from irtool.semantics import ShapeError, Tensor
from irtool.semantics.elementwise import broadcast_shapes
from irtool.symbolic import NotKnown


def _sizes(shape: Shape, type: Type) -> Value:
    return tf.const(np.array(shape, np.int64), type.element).typed(type)


@rule(example=lambda x="0x3xf32": tf.Neg(x))
def fold_empty_results(op: tf.TFOp) -> list[Value] | None:
    """op(...) -> [], if no result has an element"""
    if not op.results or op.results[0].type.size != 0:
        return None
    if any(type.size != 0 or type.element.dtype.hasobject for type in op.result_types):
        return None
    if isinstance(op, Constant | Terminator) or op.side_effects() is not Effects.NONE or "unfoldable" in op.traits:
        return None
    return [tf.Const(DenseElements(type, np.zeros(type.static_shape or ()))) for type in op.result_types]


@equation(example=lambda x: tf.Fill(tf.Shape(x).typed(TensorType((2,), i32)), tf.const(1.5, f32)).typed(x.type))
def fold_filling(shape: Anything, value: Const) -> Sides:
    return tf.Fill(shape, value), computed(np.later.asarray, value)


@equation(example=lambda x: tf.Empty(tf.const([2, 3], i32), init=True).typed(x.type))
def fold_empty(shape: Const, zeroes: Captured) -> Sides:
    return tf.Empty(shape, init=zeroes), 0


@rule(example=examples.HANDLES)
def fold_variable_shape(op: tf.VariableShape) -> Value | None:
    """variable_shape(handle) -> the shape that the handle's type tells"""
    held = held_type(op.input.type)
    return _sizes(held.static_shape, op.type) if held and held.static_shape is not None else None


@rule(example=lambda x, y="?xf32": tf.ShapeN([x, y]).typed(*(TensorType((n,), i32) for n in (2, 1))).results)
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


@rule(example=lambda x="?x3xf32": tf.StridedSlice(shape_of(x), [1], [2], [1]))
def fold_sliced_shape(op: tf.StridedSlice) -> Value | None:
    """shape(x)[a:b:c] -> constant, if those sizes are static"""
    if not isinstance(op.input, tf.Shape) or op.input.input.type.rank is None:
        return None
    sizes = _sliced_sizes(op, op.input.evaluate_locally()[0])
    if sizes is None or not sizes.is_concrete or not sizes.type.is_compatible(op.type):
        return None
    return tf.const(sizes.data, sizes.element)


@rule(example=lambda x="?x3xf32": tf.Pack([size_along(x, 0), size_along(x, 1)]))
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


@equation
def pack_to_reshape(x: Anything, axis: Captured, type: Captured) -> Sides:
    new = tf.Reshape(x, constant(type.static_shape, like=i32))
    return (op := tf.Pack([x], axis).typed(type)), new, where(is_static, x), where(is_static, op)


def _have_two_widths(*values: Value) -> bool:
    """With a third, the axis that one bitcast adds is not the one that the next takes away."""
    return len({each.type.element.dtype.itemsize for each in values}) < 3


@equation(example=lambda x: tf.Bitcast(tf.Bitcast(x).typed(x.type.with_element(i32))).typed(x.type))
def merge_bitcasts(x: Anything) -> Sides:
    return (op := tf.Bitcast(inner := tf.Bitcast(x))), tf.Bitcast(x), where(_have_two_widths, x, inner, op)


@rule(example=lambda x, y="1x3xf32": tf.AddV2(x, tf.Tile(y, [2, 1])))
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


@equation(example=examples.LIST)
def gather_from_list(x: Anything, index: Anything, given: Anything, wanted: Anything) -> Sides:
    item = tf.TensorListGetItem(tf.TensorListFromTensor(x, given), index, wanted)
    return item, tf.GatherV2(x, index, constant(0, like=i32))


@rule(retypes=True, example=examples.HANDLES)
def read_uncast_variable(op: tf.Cast) -> Value | None:
    """read(cast(handle)) -> read(handle), if the cast is only read from"""
    return op.x if op.uses and all(isinstance(user, tf.ReadVariableOp) for user in op.uses) else None
