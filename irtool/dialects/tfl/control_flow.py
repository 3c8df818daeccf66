"""Branches, loops, calls and custom ops."""

from collections.abc import Sequence

from irtool.dialects.tfl.attributes import ConstBytes, ControlType
from irtool.dialects.tfl.base import TFLOp
from irtool.ir import (
    Effects,
    Isolated,
    Region,
    Terminator,
    Value,
)
from irtool.semantics import Branch, Loop
from irtool.syntax import Wraps


class Yield(Terminator, name="tfl.yield"):
    values: Sequence[Value]

    takes_refined_operands = True


class If(TFLOp, Branch, name="tfl.if", results="*results", effects=Effects.NESTED):
    cond: Value
    then_region: Region
    else_region: Region

    def alternatives(self) -> Sequence[Region]:
        return self.regions


class While(TFLOp, Loop, name="tfl.while", results="*output", effects=Effects.WRITES):
    input: Sequence[Value]
    cond: Region
    body: Region
    is_stateless: bool = False

    def condition_and_body(self) -> tuple[Region, Region]:
        return self.cond, self.body


class CallOnce(TFLOp, name="tfl.call_once", results="", effects=Effects.WRITES):
    session_init_function: str


class PolyCall(TFLOp, name="tfl.poly_call", results="*output", effects=Effects.WRITES):
    input: Sequence[Value]
    calls: Sequence[Region]


class ControlNode(Wraps, name="tfl.control_node"):
    keyword = "controls"
    terminator_name = "tfl.yield"
    control_type = ControlType()


class Custom(TFLOp, name="tfl.custom", results="*output", effects=Effects.WRITES):
    input: Sequence[Value]
    custom_code: str
    custom_option: ConstBytes


class CustomTF(TFLOp, Isolated, name="tfl.custom_tf", results="*output", effects=Effects.NESTED):
    input: Sequence[Value]
    body: Region
