"""Shape rules for the ops that run a function on something other than just their operands."""

from collections.abc import Hashable, Sequence
from typing import Any

from irtool.analysis.shapes.handles import lose_track
from irtool.analysis.shapes.lattice import join
from irtool.analysis.shapes.rules import Context, shape_rule
from irtool.dialects.func import Func
from irtool.ir import Op, Source, SymbolRef, SymbolTable, resolve
from irtool.semantics import Tensor
from irtool.symbolic import NotKnown
from irtool.syntax import parse_module


def _named_functions(op: Op) -> list[Func]:
    named = (resolve(each, op) for each in op.written_fields().values() if isinstance(each, SymbolRef))
    return [each for each in named if isinstance(each, Func) and each.body.blocks]


@shape_rule("tf.XlaReduceWindow", "tf.XlaSelectAndScatter", "tf.XlaVariadicReduceV2", "tf.XlaVariadicSort")
def _on_scalars(op: Op, operands: list[Tensor], context: Context) -> None:
    for function in _named_functions(op):
        context.enter(op, function.body, [Tensor(each.type.element, ()) for each in function.arguments])


@shape_rule("tf.XlaReduce", "tf.XlaVariadicReduce")
def _reduce(op: Any, operands: list[Tensor], context: Context) -> list[Tensor]:
    _on_scalars(op, operands, context)
    shape = [dim for axis, dim in enumerate(operands[0].dims) if axis not in op.dimensions_to_reduce]
    return [Tensor(type.element, shape) for type in op.result_types]


def _dataset_members(op: Op) -> Sequence[Tensor]:
    """What each element of the op's input dataset consists of, as the dataset's producer states it."""
    producer: Any = op.operands[0].defining_op
    while producer and producer.op_name == "tf.Identity":
        producer = producer.operands[0].defining_op
    shapes, elements = (getattr(producer, name, None) or () for name in ("output_shapes", "output_types"))
    return [Tensor.of_type(type.with_shape(shape.shape)) for shape, type in zip(shapes, elements, strict=False)]


_SETTINGS = {
    **dict.fromkeys(("tf.MapDataset", "tf.FlatMapDataset", "tf.TakeWhileDataset"), 0),
    **dict.fromkeys(("tf.ParallelMapDataset", "tf.ParallelMapDatasetV2"), 1),
    "tf.MapAndBatchDataset": 3,
}
"""How many operands follow those that the op's function captures."""


@shape_rule(*_SETTINGS)
def _over_dataset(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    lose_track(operands, context)
    for function in _named_functions(op):
        _on_element(op, function, [], operands[1 : len(operands) - _SETTINGS[op.op_name]], context)
    return [Tensor(op.type.element, ())]


@shape_rule("tf.ReduceDataset")
def _reduce_dataset(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    """Like a loop, the function is run until its state stops changing."""
    lose_track(operands, context)
    count, widened = len(op.results), set[Hashable]()
    state, captured = [each.without_contents() for each in operands[1 : 1 + count]], operands[1 + count :]
    for function in _named_functions(op):
        while len(given := _on_element(op, function, state, captured, context)) == len(state):
            lose_track(given, context)
            if (joined := [join(*pair, widened) for pair in zip(state, given, strict=True)]) == state:
                return state
            state = joined
    raise NotKnown("its function does not fit its state")


def _on_element(op: Op, function: Func, state: list[Tensor], captured: list[Tensor], context: Context) -> list[Tensor]:
    """The function takes the state, an element of the dataset, and the captured operands."""
    if (count := len(function.arguments) - len(state) - len(captured)) < 0:
        return []
    members = _dataset_members(op)
    element: Sequence[Tensor | None] = members if len(members) == count else [None] * count
    return context.enter(op, function.body, [*state, *element, *captured])


@shape_rule("tf.RemoteCall")
def _remote_call(op: Op, operands: list[Tensor], context: Context) -> list[Tensor] | None:
    """The first operand names the device."""
    lose_track(operands, context)
    for function in _named_functions(op):
        if len(function.arguments) == len(operands) - 1:
            return context.enter(op, function.body, operands[1:])
    return None


@shape_rule("tf._XlaHostComputeMlir")
def _on_embedded_host(op: Any, operands: list[Tensor], context: Context) -> list[Tensor] | None:
    module = parse_module(Source("host_mlir_module", op.host_mlir_module))
    function = module.lookup("host_func") if isinstance(module, SymbolTable) else None
    return context.elsewhere(function, operands) if isinstance(function, Func) and function.body.blocks else None


@shape_rule("tf.XlaHostCompute")
def _on_host(op: Any, operands: list[Tensor], context: Context) -> list[Tensor]:
    """The function that models the host gets the operands as arguments, and also receives them under a key."""
    lose_track(operands, context)
    for function in _named_functions(op):
        for position, operand in enumerate(operands):
            context.observe((function, op.send_key, position), operand)
        if len(results := context.enter(op, function.body, operands)) == len(op.results):
            return results
    stated = zip(op.result_types, op.shapes, strict=False)
    return [Tensor.of_type(type.with_shape(shape.shape)) for type, shape in stated]


@shape_rule("tf._XlaRecvAtHost", "tf._XlaRecvAtHostV2")
def _receive(op: Any, operands: list[Tensor], context: Context) -> list[Tensor]:
    sent = (context.assume((op.ancestor(Func), op.key, position)) for position in range(len(op.results)))
    return [tensor or Tensor.of_type(type) for tensor, type in zip(sent, op.result_types, strict=True)]
