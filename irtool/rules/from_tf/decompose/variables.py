"""TFLite can only read and assign a whole variable."""

from irtool.dialects import tf
from irtool.dialects.tf_type import held_type
from irtool.ir import Op, Value, i32
from irtool.rewrite import rule

_HELD = "tensor<4x3xf32>"
_HANDLE = f"tensor<!tf_type.resource<{_HELD}>>"
_SCATTERS = {"Update": tf.TensorScatterUpdate, "Add": tf.TensorScatterAdd, "Sub": tf.TensorScatterSub}
_OF_SLICES = {getattr(tf, f"ResourceScatterNd{how}"): kind for how, kind in _SCATTERS.items()}
_OF_ROWS = {
    getattr(tf, f"ResourceScatter{how}"): kind
    for how, kind in (_SCATTERS | {"Min": tf.TensorScatterMin, "Max": tf.TensorScatterMax}).items()
}


def _example(op: str, *types: str, result: str = "") -> str:
    """`op` on a variable of the shape 4x3 and on constants. It gives `result`, or else the variable is read."""
    lines = [
        f"func.func @main(%first: {_HELD}) -> {result or _HELD} {{",
        f'%v = "tf.VarHandleOp"() {{shared_name = "v"}} : () -> {_HANDLE}',
        f'"tf.AssignVariableOp"(%v, %first) : ({_HANDLE}, {_HELD}) -> ()',
    ]
    for number, type in enumerate(types):
        value = f"{number + 1}.5" if "f32" in type else number + 1
        lines.append(f'%x{number} = "tf.Const"() {{value = dense<{value}> : {type}}} : () -> {type}')
    operands = "".join(f", %x{number}" for number in range(len(types)))
    use = f'"tf.{op}"(%v{operands}) : ({", ".join([_HANDLE, *types])}) -> {result or "()"}'
    lines += [f"%y = {use}"] if result else [use, f'%y = "tf.ReadVariableOp"(%v) : ({_HANDLE}) -> {_HELD}']
    return "\n".join([*lines, f"return %y : {result or _HELD}", "}"])


def _value_of(op: Op) -> Value:
    """What the variable holds that is the first operand of `op`. Its result or last operand has such elements."""
    like = op if op.results else op.operands[-1]
    return tf.ReadVariableOp(op.operands[0]).typed(held_type(op.operands[0].type) or like.type.with_shape(None))


def _assigned(op: Op, new: Op) -> Op:
    """`new` is computed from the old value, which is its first operand."""
    return tf.AssignVariableOp(op.operands[0], new.typed(new.operands[0].type))


@rule(example=_example("ResourceGather", "tensor<2xi32>", result="tensor<2x3xf32>"))
def gather_rows(op: tf.ResourceGather) -> Value | None:
    """gather(v, i) -> gather(read(v), i)"""
    if (axis := op.batch_dims + (op.indices.type.rank or 0) * (op.batch_dims < 0)) < 0:
        return None
    return tf.GatherV2(_value_of(op), op.indices, tf.const(axis, i32), batch_dims=axis)


@rule(example=_example("ResourceGatherNd", "tensor<2x1xi32>", result="tensor<2x3xf32>"))
def gather_slices(op: tf.ResourceGatherNd) -> Value:
    """gather_nd(v, i) -> gather_nd(read(v), i)"""
    return tf.GatherNd(_value_of(op), op.operands[1])


@rule(example=_example("VariableShape", result="tensor<2xi32>"))
def variable_shape(op: tf.VariableShape) -> Value | None:
    """shape(v) -> shape(read(v))"""
    return tf.Shape(_value_of(op)).typed(op.type) if held_type(op.input.type) else None


@rule(example=[_example(f"Assign{how}VariableOp", _HELD) for how in ("Add", "Sub")])
def step(op: tf.AssignAddVariableOp | tf.AssignSubVariableOp) -> Op:
    """v += x -> assign(v, read(v) + x)"""
    combine = tf.AddV2 if isinstance(op, tf.AssignAddVariableOp) else tf.Sub
    return tf.AssignVariableOp(op.resource, combine(_value_of(op), op.value))


@rule(on=_OF_SLICES, example=_example("ResourceScatterNdAdd", "tensor<2x1xi32>", "tensor<2x3xf32>"))
def scatter_slices(op: Op) -> Op:
    """scatter_nd(v, i, x) -> assign(v, scatter(read(v), i, x))"""
    return _assigned(op, _OF_SLICES[type(op)](_value_of(op), *op.operands[1:]))


@rule(on=_OF_ROWS, example=[_example("ResourceScatterSub", "tensor<2xi32>", f"tensor<{x}f32>") for x in ("2x3x", "")])
def scatter_rows(op: Op) -> Op:
    """scatter(v, i, x) -> assign(v, scatter(read(v), i[..., None], x)), where one scalar may stand for all of x"""
    (_, indices, updates), old = op.operands, _value_of(op)
    if not updates.type.rank:
        updates = tf.BroadcastTo(updates, tf.Shape(tf.GatherV2(old, indices, tf.const(0, i32))))
    return _assigned(op, _OF_ROWS[type(op)](old, tf.ExpandDims(indices, tf.const(-1, i32)), updates))


@rule(example=_example("ResourceStridedSliceAssign", *["tensor<1xi32>"] * 3, "tensor<1x3xf32>"))
def assign_slice(op: tf.ResourceStridedSliceAssign) -> Op:
    """v[a:b:c] = x -> assign(v, update(read(v), a, b, c, x))"""
    masks = {name: mask for name, mask in op.written_fields().items() if name.endswith("_mask")}
    return _assigned(op, tf.TensorStridedSliceUpdate(_value_of(op), *op.operands[1:], **masks))
