"""Constants, and the operand that stands for none."""

from collections.abc import Sequence

from irtool.dialects.tfl.base import TFLOp
from irtool.ir import (
    I32,
    AnyAttribute,
    Constant,
    Elements,
    Flag,
    Type,
    Value,
    always,
    none,
)
from irtool.semantics import Tensor, TensorConstant


class Const(TensorConstant, TFLOp, name="tfl.pseudo_const"):
    value: Elements


class QConst(TensorConstant, TFLOp, name="tfl.pseudo_qconst"):
    """`value` holds the stored integers."""

    qtype: Type
    value: Elements

    def infer_types(self) -> Sequence[Type]:
        return [self.qtype]


class SparseConst(TFLOp, name="tfl.pseudo_sparse_const"):
    value: Elements
    s_param: AnyAttribute
    compressed_data: Elements


class SparseQConst(TFLOp, name="tfl.pseudo_sparse_qconst"):
    qtype: Type
    value: Elements
    s_param: AnyAttribute
    compressed_data: Elements


class Densify(TFLOp, name="tfl.densify"):
    input: Value

    same_element = "input output"

    def meaning(self, input: Tensor) -> Tensor:
        return input


class ExternalConst(TFLOp, name="tfl.external_const"):
    buffer_index: I32 | None = None
    external_buffer: AnyAttribute = None


class NoValue(Constant, TFLOp, name="tfl.no_value"):
    value: Flag = always(True)

    def meaning(self) -> Tensor:
        return Tensor(none, ())

    def infer_types(self) -> Sequence[Type]:
        return [none]
