"""Calls, branches and loops, by functions and by regions."""

from collections.abc import Sequence
from typing import Annotated

from irtool.dialects.func import callee_of
from irtool.dialects.tf.base import TFOp
from irtool.dialects.tf_type import verify_compatible
from irtool.errors import counted
from irtool.ir import I64, Effects, Flag, FunctionType, Op, Region, SymbolRef, TensorOf, Terminator, Value, i1, i32
from irtool.ir.kinds import array_of, instance_of
from irtool.ir.types import spell_types
from irtool.semantics import Branch, Call, Loop, ShapeError, Tensor
from irtool.semantics.state import is_running

_PREDICATE = TensorOf(i1, rank=0)
Index = Annotated[Value, TensorOf(i32, rank=0)]
Functions = Annotated[tuple[SymbolRef, ...], array_of(instance_of(SymbolRef))]


class Yield(Terminator, name="tf.Yield"):
    values: Sequence[Value]

    parents = ("tf.IfRegion", "tf.CaseRegion", "tf.WhileRegion", "tf.GeneratorDatasetRegion")
    takes_refined_operands = True


def _type_of(op: Op, body: Region | SymbolRef) -> FunctionType:
    """What a function or a region of `op` takes and gives."""
    if isinstance(body, SymbolRef):
        return callee_of(op, body).function_type
    if len(body.blocks) != 1:
        raise op.error(f"needs each region to have one block, but one has {len(body.blocks)}")
    if not isinstance(end := body.entry.terminator, Yield):
        raise op.error(f"needs each region to end with '{Yield.op_name}', but one ends with '{end.op_name}'")
    return FunctionType(body.entry.argument_types, end.operand_types)


def _region_of(op: Op, body: Region | SymbolRef) -> Region:
    return callee_of(op, body).body if isinstance(body, SymbolRef) else body


class FunctionCall(TFOp, Call):
    args: Sequence[Value]
    f: SymbolRef

    def target(self) -> Region:
        return callee_of(self, self.f).body

    def verify(self) -> None:
        if (wanted := len(_type_of(self, self.f).inputs)) != len(self.args):
            raise self.error(f"passes {counted(len(self.args), 'argument')} to {self.f}, which takes {wanted}")


class PartitionedCall(FunctionCall, name="tf.PartitionedCall"):
    pass


class StatefulPartitionedCall(FunctionCall, name="tf.StatefulPartitionedCall"):
    pass


class LegacyCall(FunctionCall, name="tf.LegacyCall", effects=Effects.WRITES):
    pass


class MayBeStateless(TFOp):
    def side_effects(self) -> Effects:
        return Effects.NONE if vars(self)["is_stateless"] else Effects.WRITES


class Conditional(TFOp, Branch):
    def bodies(self) -> Sequence[Region | SymbolRef]:
        return self.regions

    def alternatives(self) -> Sequence[Region]:
        return [_region_of(self, body) for body in self.bodies()]

    def verify(self) -> None:
        if not (types := [_type_of(self, body) for body in self.bodies()]):
            raise self.error("needs at least one branch")
        # Branches of one type need one check, however many there are.
        names = {type: f"branch_{position}'s" for position, type in enumerate(types)}
        arguments = {f"{name}_argument": type.inputs for type, name in names.items()}
        verify_compatible(self, input=self.operand_types[1:], **arguments)
        for type, name in names.items():
            verify_compatible(self, result=self.result_types, **{f"{name}_result": type.results})


class ByIndex(Conditional):
    def choose(self, selector: Tensor) -> int:
        """The last alternative is also the default."""
        index, count = selector.item(), len(self.bodies())
        return index if 0 <= index < count else count - 1


class If(MayBeStateless, Conditional, name="tf.If"):
    cond: Value
    input: Sequence[Value]
    then_branch: SymbolRef
    else_branch: SymbolRef
    is_stateless: bool

    def bodies(self) -> Sequence[SymbolRef]:
        return self.then_branch, self.else_branch


class IfRegion(Conditional, name="tf.IfRegion", effects=Effects.NESTED):
    cond: Annotated[Value, _PREDICATE]
    then_branch: Region
    else_branch: Region
    is_stateless: bool


class Case(MayBeStateless, ByIndex, name="tf.Case"):
    branch_index: Index
    input: Sequence[Value]
    branches: Functions
    is_stateless: bool

    def bodies(self) -> Sequence[SymbolRef]:
        return self.branches


class CaseRegion(ByIndex, name="tf.CaseRegion", effects=Effects.NESTED):
    branch_index: Index
    branches: Sequence[Region]
    is_stateless: bool


def _verify_carried(loop: "While | WhileRegion") -> None:
    """The first values need not fit what the body gives, nor, under `shape_invariant`, the results."""
    condition, body = _type_of(loop, loop.cond), _type_of(loop, loop.body)
    arguments = {"condition_argument": condition.inputs, "body_argument": body.inputs}
    if not loop.shape_invariant:
        verify_compatible(loop, input=loop.operand_types, result=loop.result_types)
    verify_compatible(loop, input=loop.operand_types, **arguments)
    verify_compatible(loop, result=loop.result_types, body_result=body.results, **arguments)


class While(MayBeStateless, Loop, name="tf.While"):
    input: Sequence[Value]
    cond: SymbolRef
    body: SymbolRef
    is_stateless: bool
    parallel_iterations: I64 = 10
    shape_invariant: Flag = False

    def condition_and_body(self) -> tuple[Region, Region]:
        return _region_of(self, self.cond), _region_of(self, self.body)

    def verify(self) -> None:
        if len(given := _type_of(self, self.cond).results) != 1:
            raise self.error(f"needs a condition with one result, but {self.cond} gives ({spell_types(given)})")
        _verify_carried(self)


class WhileRegion(MayBeStateless, Loop, name="tf.WhileRegion"):
    input: Sequence[Value]
    cond: Region
    body: Region
    is_stateless: bool
    parallel_iterations: I64 = 10
    shape_invariant: Flag = False

    def condition_and_body(self) -> tuple[Region, Region]:
        return self.cond, self.body

    def verify(self) -> None:
        given = _type_of(self, self.cond).results
        if len(given) not in (1, 1 + len(self.input)) or not _PREDICATE.accepts(given[0]):
            raise self.error(
                "needs its condition to yield a tensor<i1>, alone or before all its arguments, "
                f"but it yields ({spell_types(given)})"
            )
        _verify_carried(self)


class GeneratorDatasetRegion(TFOp, name="tf.GeneratorDatasetRegion"):
    def verify(self) -> None:
        for region in self.regions:
            _type_of(self, region)


class NoOp(TFOp, name="tf.NoOp"):
    def meaning(self) -> Sequence[Tensor]:
        return ()


class Assert(TFOp, name="tf.Assert"):
    condition: Value
    data: Sequence[Value]

    def meaning(self, condition: Tensor, data: Sequence[Tensor]) -> Sequence[Tensor]:
        if is_running() and not condition.data.all():
            raise ShapeError("fails, since its condition is false")
        return ()
