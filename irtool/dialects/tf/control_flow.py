"""Calls, branches and loops, by functions and by regions."""

from collections.abc import Sequence

from irtool.dialects.func import callee_of
from irtool.dialects.tf.base import TFOp
from irtool.ir import I64, Effects, Flag, Region, SymbolRef, Terminator, Value
from irtool.semantics import Branch, Call, Loop, Tensor


class Yield(Terminator, name="tf.Yield"):
    values: Sequence[Value]

    takes_refined_operands = True


class FunctionCall(TFOp, Call):
    args: Sequence[Value]
    f: SymbolRef

    def target(self) -> Region:
        return callee_of(self, self.f).body


class PartitionedCall(FunctionCall, name="tf.PartitionedCall"):
    pass


class StatefulPartitionedCall(FunctionCall, name="tf.StatefulPartitionedCall"):
    pass


class LegacyCall(FunctionCall, name="tf.LegacyCall", effects=Effects.WRITES):
    pass


class MayBeStateless(TFOp):
    def side_effects(self) -> Effects:
        return Effects.NONE if vars(self)["is_stateless"] else Effects.WRITES


class ByIndex(Branch):
    def choose(self, selector: Tensor) -> int:
        """The last alternative is also the default."""
        index, count = selector.item(), len(self.alternatives())
        return index if 0 <= index < count else count - 1


class If(MayBeStateless, Branch, name="tf.If"):
    cond: Value
    input: Sequence[Value]
    then_branch: SymbolRef
    else_branch: SymbolRef
    is_stateless: bool

    def alternatives(self) -> Sequence[Region]:
        return [callee_of(self, name).body for name in (self.then_branch, self.else_branch)]


class IfRegion(TFOp, Branch, name="tf.IfRegion", effects=Effects.NESTED):
    cond: Value
    then_branch: Region
    else_branch: Region
    is_stateless: bool

    def alternatives(self) -> Sequence[Region]:
        return self.regions


class Case(MayBeStateless, ByIndex, name="tf.Case"):
    branch_index: Value
    input: Sequence[Value]
    branches: tuple
    is_stateless: bool

    def alternatives(self) -> Sequence[Region]:
        return [callee_of(self, name).body for name in self.branches]


class CaseRegion(TFOp, ByIndex, name="tf.CaseRegion", effects=Effects.NESTED):
    branch_index: Value
    branches: Sequence[Region]
    is_stateless: bool

    def alternatives(self) -> Sequence[Region]:
        return self.regions


class While(MayBeStateless, Loop, name="tf.While"):
    input: Sequence[Value]
    cond: SymbolRef
    body: SymbolRef
    is_stateless: bool
    parallel_iterations: I64 = 10
    shape_invariant: Flag = False

    def condition_and_body(self) -> tuple[Region, Region]:
        return callee_of(self, self.cond).body, callee_of(self, self.body).body


class WhileRegion(MayBeStateless, Loop, name="tf.WhileRegion"):
    input: Sequence[Value]
    cond: Region
    body: Region
    is_stateless: bool
    parallel_iterations: I64 = 10
    shape_invariant: Flag = False

    def condition_and_body(self) -> tuple[Region, Region]:
        return self.cond, self.body
