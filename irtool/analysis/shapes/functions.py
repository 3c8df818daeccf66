"""Shape rules for the ops that run a function on something other than just their operands."""

from collections.abc import Sequence
from typing import Any

from irtool.analysis.shapes.handles import lose_track
from irtool.analysis.shapes.rules import Context, shape_rule
from irtool.dialects.func import Func
from irtool.ir import Op, SymbolRef, resolve
from irtool.semantics import Tensor


def _named_functions(op: Op) -> list[Func]:
    named = (resolve(each, op) for each in op.written_fields().values() if isinstance(each, SymbolRef))
    return [each for each in named if isinstance(each, Func) and each.body.blocks]


@shape_rule(
    *(f"tf.Xla{name}" for name in ("Reduce", "ReduceWindow", "SelectAndScatter")),
    *(f"tf.XlaVariadic{name}" for name in ("Reduce", "ReduceV2", "Sort")),
)
def _on_scalars(op: Op, operands: list[Tensor], context: Context) -> None:
    for function in _named_functions(op):
        context.enter(op, function.body, [Tensor(each.type.element, ()) for each in function.arguments])


def _dataset_members(op: Op) -> Sequence[Tensor]:
    """What each element of the op's input dataset consists of, as the dataset's producer states it."""
    producer: Any = op.operands[0].defining_op
    while producer and producer.op_name == "tf.Identity":
        producer = producer.operands[0].defining_op
    shapes, elements = (getattr(producer, name, None) or () for name in ("output_shapes", "output_types"))
    return [Tensor.of_type(type.with_shape(shape.shape)) for shape, type in zip(shapes, elements, strict=False)]


@shape_rule(
    *(f"tf.{name}Dataset" for name in ("Map", "FlatMap", "ParallelMap", "TakeWhile", "Reduce")),
    "tf.ParallelMapDatasetV2",
)
def _over_dataset(op: Op, operands: list[Tensor], context: Context) -> list[Tensor]:
    """The function takes the state if there is one, an element of the dataset, and the captured operands."""
    state = len(getattr(op, "Tstate", ()))
    captured = operands[1 + state : -1 if "Parallel" in op.op_name else None]
    lose_track(operands, context)
    for function in _named_functions(op):
        if (count := len(function.arguments) - state - len(captured)) >= 0:
            members = _dataset_members(op)
            element: Sequence[Tensor | None] = members if len(members) == count else [None] * count
            context.enter(op, function.body, [*[None] * state, *element, *captured])
    return []
