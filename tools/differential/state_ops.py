"""Generators for variables, tables, lists and control flow, each as a short program."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from irtool.dialects import tf, tfl
from irtool.dialects.func import Func
from irtool.dialects.tf_type import ResourceType, ShapeAttr, VariantType, string
from irtool.ir import Block, Op, Region, TensorType, Type, Value, clone, f32, i1, i32, i64, op_class, place
from irtool.semantics import Tensor
from tools.differential.array_ops import basic_index
from tools.differential.generators import Draw, Program, Use, both, fixed, generates
from tools.differential.index_ops import coordinates


def _own_class(draw: Draw) -> Any:
    return op_class(draw.op_name)


def _unique_name(draw: Draw) -> str:
    """TensorFlow keeps its resources from one trial to the next."""
    return f"resource{draw.integer(0, 1 << 60)}"


def _on_variable(draw: Draw, x: Tensor, *others: Any, **fields: Any) -> Program:
    """Assign `x` to a variable, apply the op to that and `others`, and read it."""
    name = _unique_name(draw)

    def build(first: Value, *operands: Value) -> list[Op]:
        handle = tf.VarHandleOp(shared_name=name).typed(TensorType((), ResourceType((x.type,))))
        handle.with_attributes({"dtype": x.element, "shape": ShapeAttr(x.type.shape)})
        op = _own_class(draw)(handle, *operands, **fields)
        return [tf.AssignVariableOp(handle, first), op, tf.ReadVariableOp(handle)]

    return Program(build, x, *others)


both("ReadVariableOp VarIsInitializedOp VariableShape")(lambda draw: _on_variable(draw, draw.tensor(draw.shape())))


@both("AssignVariableOp AssignAddVariableOp AssignSubVariableOp")
def _assignment(draw: Draw) -> Use:
    x = draw.tensor(shape := draw.shape(), draw.choice(f32, i32))
    return _on_variable(draw, x, draw.tensor(shape, x.element))


both("VarHandleOp")(lambda draw: _assignment(Draw("tf.AssignAddVariableOp", draw.integer(0, 1 << 60))))


@both("ResourceGather")
def _resource_gather(draw: Draw) -> Use:
    shape = draw.shape(1)
    shared = draw.integer(0, len(shape) - 1)
    indices = draw.tensor(shape[:shared] + draw.shape(0, 2), i32, 0, shape[shared] - 1)
    return _on_variable(draw, draw.tensor(shape), indices, batch_dims=shared)


@both(" ".join(f"ResourceScatter{kind}" for kind in ("Update", "Add", "Sub", "Mul", "Div", "Min", "Max")))
def _resource_scatter(draw: Draw) -> Use:
    x = draw.tensor(shape := draw.shape(1), draw.choice(f32, i32), -50, 50)
    distinct = Tensor.of(draw.rng.permutation(shape[0])[: draw.integer(1, shape[0])], i32)
    rows = distinct if "Update" in draw.op_name else draw.tensor(draw.shape(0, 2), i32, 0, shape[0] - 1)
    return _on_variable(draw, x, rows, draw.tensor(draw.choice(rows.dims + shape[1:], ()), x.element, 1, 3))


@both("ResourceGatherNd ResourceScatterNdUpdate ResourceScatterNdAdd ResourceScatterNdSub")
def _resource_by_coordinates(draw: Draw) -> Use:
    indices, slices = coordinates(draw, shape := draw.shape(1), distinct="Update" in draw.op_name)
    return _on_variable(draw, draw.tensor(shape), indices, *[draw.tensor(slices)] * ("Scatter" in draw.op_name))


@both("ResourceStridedSliceAssign")
def _resource_slice(draw: Draw) -> Use:
    bounds, masks, part = basic_index(draw, shape := draw.shape(1))
    return _on_variable(draw, draw.tensor(shape), *bounds, draw.tensor(part), **masks)


@generates("tfl", "var_handle assign_variable read_variable call_once")
def _lite_variable(draw: Draw) -> Use:
    x = draw.tensor(draw.shape(1), draw.choice(f32, i32))

    def handle() -> Op:
        return tfl.VarHandle(shared_name="v").typed(TensorType((), ResourceType((x.type,))))

    def build(value: Any) -> list[Op]:
        if draw.op_name != "tfl.call_once":
            return [tfl.AssignVariable(variable := handle(), value), tfl.ReadVariable(variable)]
        initializer = Func.declare("initialize", (), private=True)
        place([tfl.AssignVariable(handle(), clone(value))], initializer.body.entry)
        return [initializer.returns(), tfl.CallOnce("initialize"), tfl.ReadVariable(handle())]

    return Program(build, fixed(x) if draw.op_name == "tfl.call_once" else x)


# Tables


@both("HashTableV2 MutableHashTableV2 InitializeTableV2 LookupTableImportV2 LookupTableInsertV2")
@both("LookupTableFindV2 LookupTableSizeV2")
def _table(draw: Draw) -> Use:
    name, is_mutable = _unique_name(draw), not draw.op_name.startswith(("tf.HashTable", "tf.Initialize"))
    refill = tf.LookupTableImportV2 if "Import" in draw.op_name else tf.LookupTableInsertV2

    def build(keys: Sequence[Value], values: Sequence[Value], wanted: Value, default: Value) -> list[Op]:
        maker: Any = tf.MutableHashTableV2 if is_mutable else tf.HashTableV2
        table = maker(shared_name=name, key_dtype=i64, value_dtype=f32).typed(TensorType((), ResourceType()))
        fills = map(refill if is_mutable else tf.InitializeTableV2, [table] * (1 + is_mutable), keys, values)
        return [*fills, tf.LookupTableFindV2(table, wanted, default), tf.LookupTableSizeV2(table)]

    keys = [Tensor.of(draw.rng.permutation(8)[: draw.integer(1, 5)], i64) for _ in range(2)]
    values = [draw.tensor(each.dims) for each in keys]
    return Program(build, keys, values, draw.tensor(draw.shape(), i64, 0, 8), draw.tensor(()))


@generates("tfl", "hashtable hashtable_import hashtable_find hashtable_size")
def _lite_table(draw: Draw) -> Use:
    """LiteRT's tables map between strings and integers."""

    def build(keys: Value, values: Value, wanted: Value, default: Value) -> list[Op]:
        table = tfl.Hashtable(1, string, i64).typed(TensorType((1,), ResourceType()))
        fill = tfl.HashtableImport(table, keys, values)
        return [fill, tfl.HashtableFind(table, wanted, default), tfl.HashtableSize(table)]

    words, count = np.array([b"a", b"bc", b"", b"def", b"g"], object), draw.integer(1, 4)
    keys, wanted = draw.rng.permutation(words)[:count], draw.rng.choice(words, draw.shape(1))
    return Program(build, fixed(keys, string), draw.tensor([count], i64), fixed(wanted, string), draw.tensor([1], i64))


@both("LookupTableExportV2")
def _exported_table(draw: Draw) -> Use:
    """One entry, since the order of several is not specified."""
    name = _unique_name(draw)

    def build(keys: Value, values: Value) -> list[Op]:
        table = tf.MutableHashTableV2(shared_name=name, key_dtype=i64, value_dtype=f32)
        fill = tf.LookupTableInsertV2(table.typed(TensorType((), ResourceType())), keys, values)
        return [fill, tf.LookupTableExportV2(table).typed(TensorType((None,), i64), TensorType((None,), f32))]

    return Program(build, draw.tensor([1], i64), draw.tensor([1]))


# Lists


@both("""TensorArrayV3 TensorArrayWriteV3 TensorArrayScatterV3 TensorArraySplitV3 TensorArrayReadV3 TensorArrayGatherV3
    TensorArrayConcatV3 TensorArraySizeV3 TensorArrayCloseV3""")
def _tensor_array(draw: Draw) -> Use:
    """Fills two of three members at once and then the last, and reads them in every way."""
    flow, any_shape, splits = TensorType((), f32), TensorType(None, f32), "Split" in draw.op_name

    def build(rows: Value, last: Value, index: Value) -> list[Op]:
        array = tf.TensorArrayV3(tf.const(2, i32), dtype=f32, dynamic_size=True, clear_after_read=False)
        handle, empty = array.typed(TensorType((2,), ResourceType()), flow).results
        if splits:
            filled = tf.TensorArraySplitV3(handle, rows, tf.const([2, 2], i64), empty).typed(flow)
        else:
            filled = tf.TensorArrayScatterV3(handle, tf.const([1, 0], i32), rows, empty).typed(flow)
        full = tf.TensorArrayWriteV3(handle, tf.const(2, i32), last, filled).typed(flow)
        return [
            tf.TensorArrayReadV3(handle, index, full).typed(any_shape),
            tf.TensorArrayGatherV3(handle, tf.const([2, 0], i32), full).typed(any_shape),
            tf.TensorArrayConcatV3(handle, full).typed(any_shape, TensorType((None,), i64)),
            tf.TensorArraySizeV3(handle, full).typed(TensorType((), i32)),
            tf.TensorArrayCloseV3(handle),
        ]

    shape = draw.shape(0, 2)
    rows = draw.tensor((4, *shape) if splits else (2, 2, *shape))
    return Program(build, rows, draw.tensor((2, *shape)), draw.given(draw.integer(0, 2)))


@both("""EmptyTensorList TensorListReserve TensorListFromTensor TensorListSetItem TensorListPushBack TensorListPopBack
    TensorListResize TensorListScatterIntoExistingList TensorListGetItem TensorListStack TensorListGather
    TensorListConcatV2 TensorListLength TensorListElementShape""")
def _list(draw: Draw) -> Use:
    """Make a list, change it, and read it in every way."""
    name, count, item = draw.op_name.removeprefix("tf."), draw.integer(2, 4), draw.tensor(draw.shape(1, 3))
    type = TensorType((), VariantType((item.type,)))

    def listing(op: Op, *others: Type) -> Value:
        return op.typed(type, *others).with_attributes({"element_dtype": f32}).results[0]

    def build(shape: Value, length: Value, index: Value, indices: Value, rows: Value, new: Value, no: Value) -> Any:
        if name == "EmptyTensorList":
            held = listing(tf.TensorListResize(listing(tf.EmptyTensorList(shape, length)), length))
        elif name in ("TensorListReserve", "TensorListScatterIntoExistingList"):
            held = listing(tf.TensorListReserve(shape, length))
        else:
            held = listing(tf.TensorListFromTensor(rows, shape))
        if name == "TensorListScatterIntoExistingList":
            held = listing(tf.TensorListScatterIntoExistingList(held, rows, indices))
        held = listing(tf.TensorListSetItem(held, index, new))
        if name in ("TensorListPushBack", "TensorListResize"):
            held = listing(tf.TensorListPushBack(held, new) if "Push" in name else tf.TensorListResize(held, length))
        if name == "TensorListConcatV2":
            return [tf.TensorListConcatV2(held, shape, no)]
        reads = [tf.TensorListGetItem(held, index, shape), tf.TensorListGather(held, indices, shape)]
        if name == "TensorListPopBack":
            held = listing(popped := tf.TensorListPopBack(held, shape), item.type)
            reads.append(tf.Identity(popped.results[1]))
        return [*reads, tf.TensorListStack(held, shape), tf.TensorListLength(held), tf.TensorListElementShape(held)]

    numbers = fixed(item.dims), fixed(count + draw.integer(0, 2)), draw.given(draw.integer(0, count - 1))
    rows = draw.given(draw.rng.permutation(count)), draw.tensor((count, *item.dims))
    return Program(build, *numbers, *rows, item, fixed([], i64))


# Control flow


def _function(name: str, types: Sequence[Type], body: Callable[..., Sequence[Value]]) -> Func:
    function = Func.declare(name, types, private=True)
    return function.returns(*body(*function.arguments))


def _region(types: Sequence[Type], body: Callable[..., Sequence[Value]]) -> Region:
    block = Block(types)
    place([tfl.Yield(body(*block.arguments))], block)
    return Region(block)


@both("If Case PartitionedCall StatefulPartitionedCall")
def _branch(draw: Draw) -> Use:
    def build(selector: Value, x: Value) -> list[Op]:
        bodies = [_function(op.__name__, [x.type], lambda a, op=op: [op(a)]) for op in (tf.Neg, tf.Abs, tf.Square)]
        names = tuple(each.reference for each in bodies)
        if draw.op_name == "tf.If":
            op = tf.If(selector, [x], *names[:2], is_stateless=True)
        elif draw.op_name == "tf.Case":
            op = tf.Case(selector, [x], names, is_stateless=True)
        else:
            op = _own_class(draw)([x], names[0], config="", config_proto="", executor_type="")
        return [*bodies, op.typed(x.type)]

    condition = draw.tensor(draw.shape(0, 1, 0, 2), draw.choice(f32, i32), 0, 1)
    selector = condition if draw.op_name == "tf.If" else Tensor.of(draw.integer(-1, 3), i32)
    return Program(build, selector, draw.tensor(draw.shape()))


@generates("tfl", "if")
def _lite_branch(draw: Draw) -> Use:
    def build(condition: Value, x: Value) -> list[Op]:
        return [tfl.If(condition, _region((), lambda: [tfl.Neg(x)]), _region((), lambda: [tfl.Abs(x)])).typed(x.type)]

    return Program(build, draw.tensor((), i1), draw.tensor(draw.shape()))


@both("While", "while")
def _loop(draw: Draw) -> Use:
    """No argument is handed on as it is in another position: LiteRT would overwrite it before reading it."""
    ops: Any = tfl if draw.is_lite else tf

    def condition(count: Value, step: Value, limit: Value, *_: Value) -> list[Value]:
        return [ops.Less(count, limit)]

    def body(count: Value, step: Value, limit: Value, x: Value, y: Value) -> list[Value]:
        plain = {"fused_activation_function": tfl.Activation.NONE} if draw.is_lite else {}
        return [ops.Add(count, step, **plain), step, limit, ops.Neg(y), ops.Abs(x)]

    def build(*state: Value) -> list[Op]:
        types = [each.type for each in state]
        if draw.is_lite:
            return [tfl.While(state, _region(types, condition), _region(types, body)).typed(*types)]
        functions = _function("condition", types, condition), _function("body", types, body)
        return [*functions, tf.While(state, *(each.reference for each in functions), is_stateless=True).typed(*types)]

    shape = draw.shape()
    counters = fixed(0), fixed(draw.integer(1, 2)), fixed(draw.integer(0, 5))
    return Program(build, *counters, draw.tensor(shape), draw.tensor(shape))


@both("NoOp Assert")
def _passing(draw: Draw) -> Use:
    def build(holds: Value, x: Value) -> list[Op]:
        return [tf.Assert(holds, [x]) if draw.op_name == "tf.Assert" else tf.NoOp(), tf.Identity(x)]

    return Program(build, draw.given(True, i1), draw.tensor(draw.shape()))
