"""XLA's reductions, sorts, dynamic sizes and embedded modules."""

from collections.abc import Sequence

from irtool.dialects.func import Func, callee_of
from irtool.dialects.tf.base import TFOp
from irtool.dialects.tf.control_flow import Functions
from irtool.errors import counted
from irtool.ir import Constant, Effects, I64s, IRError, Op, Source, SymbolRef, SymbolTable, Value, shapes_compatible
from irtool.ir.types import spell_types
from irtool.semantics import ShapeChecked, ShapeError, Tensor, checks
from irtool.semantics.elementwise import same_shape
from irtool.semantics.shaping import reshape, transpose
from irtool.symbolic import unknown
from irtool.syntax import parse_module


def _verify_columns(op: Op, inputs: Sequence[Value], function: SymbolRef) -> None:
    """What ops that work on several tensors in step, by a function of their elements, have in common."""
    if not inputs:
        raise op.error("needs at least one input")
    for each in inputs:
        if not shapes_compatible(inputs[0].type.shape, each.type.shape):
            raise op.error(f"needs inputs of one shape, but has {inputs[0].type} and {each.type}")
    if (count := len(callee_of(op, function).body.blocks)) != 1:
        raise op.error(f"needs {function} to have one block, but it has {count}")


class XlaVariadicReduce(TFOp, name="tf.XlaVariadicReduce"):
    input: Sequence[Value]
    init_value: Sequence[Value]

    def verify(self) -> None:
        if len({each.type.element for each in self.input}) != 1:
            given = spell_types(each.type for each in self.input)
            raise self.error(f"needs one or more inputs of one element type, but has ({given})")


class XlaVariadicReduceV2(TFOp, name="tf.XlaVariadicReduceV2"):
    inputs: Sequence[Value]
    init_values: Sequence[Value]
    dimensions_to_reduce: I64s
    reducer: SymbolRef

    only_shapes = True

    def meaning(self, inputs: Sequence[Tensor], init_values: Sequence[Tensor]) -> Sequence[Tensor]:
        first = Tensor(inputs[0].element, same_shape(each.shape for each in inputs))
        shape = [dim for axis, dim in enumerate(first.dims) if axis not in self.dimensions_to_reduce]
        return [Tensor(each.element, shape) for each in inputs]

    def verify(self) -> None:
        self.require_one_each(inputs=self.inputs, init_values=self.init_values)
        _verify_columns(self, self.inputs, self.reducer)
        first, count = self.inputs[0].type, len(self.dimensions_to_reduce)
        if first.rank is not None and count > first.rank:
            raise self.error(f"reduces {counted(count, 'dimension')}, but {first} has only {first.rank}")
        for each in self.init_values:
            if each.type.rank:
                raise self.error(f"needs scalar initial values, but has {each.type}")


class XlaVariadicSort(TFOp, name="tf.XlaVariadicSort"):
    inputs: Sequence[Value]
    dimension: Value
    comparator: SymbolRef

    only_shapes = True

    def meaning(self, inputs: Sequence[Tensor], dimension: Tensor) -> Sequence[Tensor]:
        return [each.without_contents() for each in inputs]

    def verify(self) -> None:
        _verify_columns(self, self.inputs, self.comparator)
        if isinstance(self.dimension, Constant):
            checks.require_rank(self, "dimension", 0)


class XlaBroadcastHelper(TFOp, ShapeChecked, name="tf.XlaBroadcastHelper"):
    def meaning(self, lhs: Tensor, rhs: Tensor, broadcast_dims: Tensor) -> Sequence[Tensor]:
        """The operand of lower rank gets the other's rank, with its axes at `broadcast_dims`."""
        axes, (low, high) = broadcast_dims.ints(), sorted((rhs, lhs), key=lambda each: each.rank)
        if not axes and low.rank in (0, high.rank):
            return lhs, rhs
        if len(axes) != low.rank or len({*axes} & {*range(high.rank)}) != len(axes):
            raise ShapeError(
                f"needs 'broadcast_dims' to be {low.rank} distinct axes below {high.rank}, not {list(axes)}"
            )
        sizes = dict(zip(axes, low.dims, strict=True))
        ordered = transpose(low, sorted(range(low.rank), key=axes.__getitem__))
        raised = reshape(ordered, [sizes.get(axis, 1) for axis in range(high.rank)])
        return (lhs, raised) if lhs.rank >= rhs.rank else (raised, rhs)


class XlaSetDynamicDimensionSize(TFOp, ShapeChecked, name="tf.XlaSetDynamicDimensionSize"):
    only_shapes = True

    def meaning(self, input: Tensor, dim_index: Tensor, size: Tensor) -> Tensor:
        if not dim_index.is_concrete:
            return Tensor(input.element, [unknown() for _ in input.dims])
        if not 0 <= (axis := dim_index.item()) < input.rank:
            raise ShapeError(f"needs a 'dim_index' in [0, {input.rank}), but it is {axis}")
        return Tensor(input.element, (*input.dims[:axis], unknown(), *input.dims[axis + 1 :]))


class XlaCallModule(TFOp, name="tf.XlaCallModule"):
    args: Sequence[Value]
    function_list: Functions | None = None
    has_token_input_output: bool = False

    def side_effects(self) -> Effects:
        return Effects.WRITES if self.function_list or self.has_token_input_output else Effects.READS

    def verify(self) -> None:
        for function in self.function_list or ():
            callee_of(self, function)


class XlaHostComputeMlir(TFOp, name="tf._XlaHostComputeMlir"):
    inputs: Sequence[Value]
    host_mlir_module: str = ""

    def verify(self) -> None:
        if not self.host_mlir_module:
            return
        try:
            module = parse_module(Source("host_mlir_module", self.host_mlir_module))
        except IRError as error:
            raise self.error(f"cannot read its 'host_mlir_module': {error.diagnostics[0].message}") from None
        if not isinstance(module, SymbolTable) or not isinstance(function := module.lookup("host_func"), Func):
            raise self.error("needs its 'host_mlir_module' to define @host_func")
        type = function.function_type
        if (len(type.inputs), len(type.results)) != (len(self.operands), len(self.results)):
            raise self.error(f"needs as many operands and results as @host_func, which has the type {type}")
