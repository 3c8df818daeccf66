"""Branches, loops and calls."""

from collections.abc import Sequence

from irtool.dialects.func import callee_of
from irtool.dialects.tf_type import verify_compatible
from irtool.dialects.tfl.attributes import ControlType
from irtool.dialects.tfl.base import TFLOp
from irtool.ir import Effects, Isolated, Op, Region, SymbolRef, Terminator, Type, Value, shapes_compatible
from irtool.semantics import Branch, Call, Loop
from irtool.syntax import Wraps


class Yield(Terminator, name="tfl.yield"):
    values: Sequence[Value]

    takes_refined_operands = True


def _yielded(op: Op, region: Region) -> tuple[Type, ...]:
    """The types that a region of `op` yields, after checking its form."""
    if len(region.blocks) != 1 or not isinstance(region.entry.terminator, Yield):
        raise op.error(f"needs each region to be one block that ends with '{Yield.op_name}'")
    return region.entry.terminator.operand_types


class If(TFLOp, Branch, name="tfl.if", results="*results", effects=Effects.NESTED):
    cond: Value
    then_region: Region
    else_region: Region

    def alternatives(self) -> Sequence[Region]:
        return self.regions

    def verify(self) -> None:
        verify_compatible(self, result=self.result_types, then_result=_yielded(self, self.then_region))
        if self.else_region.blocks or self.results:
            verify_compatible(self, result=self.result_types, else_result=_yielded(self, self.else_region))


class While(TFLOp, Loop, name="tfl.while", results="*output", effects=Effects.WRITES):
    input: Sequence[Value]
    cond: Region
    body: Region
    is_stateless: bool = False

    def condition_and_body(self) -> tuple[Region, Region]:
        return self.cond, self.body

    def verify(self) -> None:
        if len(self.operands) != len(self.results):
            raise self.error(f"needs one result for each input, but has {len(self.results)} for {len(self.operands)}")
        for region in self.regions:
            _yielded(self, region)
        tested, carried = (list(region.entry.argument_types) for region in self.regions)
        alike = (shapes_compatible(a.shape, b.shape) for a, b in zip(tested, carried, strict=True))
        if len(tested) != len(carried) or not all(alike):
            raise self.error(
                f"needs its condition and body to take like arguments, but they take {tested} and {carried}"
            )


class CallOnce(TFLOp, Call, name="tfl.call_once", results="", effects=Effects.WRITES):
    """Runs a model's initializer, the first time that the model runs."""

    session_init_function: str

    def target(self) -> Region:
        return callee_of(self, SymbolRef(self.session_init_function)).body


class PolyCall(TFLOp, name="tfl.poly_call", results="*output", effects=Effects.WRITES):
    input: Sequence[Value]
    calls: Sequence[Region]

    def verify(self) -> None:
        for region in self.calls:
            _yielded(self, region)


class ControlNode(Wraps, name="tfl.control_node"):
    keyword = "controls"
    terminator_name = "tfl.yield"
    control_type = ControlType()


class CustomTF(TFLOp, Isolated, name="tfl.custom_tf", results="*output", effects=Effects.NESTED):
    input: Sequence[Value]
    body: Region
