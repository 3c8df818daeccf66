"""Constants, and the operand that stands for none."""

from collections.abc import Sequence
from dataclasses import KW_ONLY

import irtool.lazy_numpy as np
from irtool.dialects.quant import UniformType
from irtool.dialects.quant.types import StoredType
from irtool.dialects.tfl.attributes import sparse_layout
from irtool.dialects.tfl.base import TFLOp
from irtool.ir import (
    I32,
    AnyAttribute,
    Array,
    Constant,
    DenseElements,
    Effects,
    Elements,
    Flag,
    OpaqueAttr,
    Type,
    Value,
    always,
    none,
)
from irtool.ir.elements import MappedElements, compact, wrap_to_width
from irtool.semantics import Tensor, TensorConstant
from irtool.semantics.elementwise import filled_like


class _ConstantOrState(TensorConstant, TFLOp):
    """With the attribute `tfl.is_variable` it is a recurrent op's state, which starts at zero whatever `value` says."""

    @property
    def contents(self) -> Array | None:
        return None if "tfl.is_variable" in self.attributes else super().contents

    @property
    def is_vast_splat(self) -> bool:
        return not isinstance(getattr(self, "value", None), MappedElements) and super().is_vast_splat

    def meaning(self) -> Tensor:
        if "tfl.is_variable" not in self.attributes:
            if isinstance(value := getattr(self, "value", None), MappedElements) and value.is_packed:
                return Tensor(self.type.element, value.type.static_shape, lambda: self.contents)
            return super().meaning()
        element = self.type.element
        return filled_like(Tensor.of_type(self.type), element.zero_points[0] if isinstance(element, UniformType) else 0)


class Const(_ConstantOrState, name="tfl.pseudo_const"):
    value: AnyAttribute

    def verify(self) -> None:
        if not isinstance(self.value, Elements | OpaqueAttr):
            raise self.error(f"needs 'value' to be the elements of a tensor, but it is {self.value}")


class QConst(_ConstantOrState, name="tfl.pseudo_qconst"):
    """`value` holds the stored integers."""

    qtype: Type
    value: Elements

    is_hoisted = False

    @property
    def contents(self) -> Array | None:
        """`value` is signless, whatever the storage."""
        array, element = super().contents, self.qtype.element
        if array is None or not isinstance(element, StoredType) or element.signed or array.dtype.kind != "i":
            return array
        stored = compact(array)
        stored = (
            stored.view(element.dtype) if stored.itemsize == element.dtype.itemsize else stored.astype(element.dtype)
        )
        return np.broadcast_to(wrap_to_width(stored, element.storage), array.shape)

    def infer_types(self) -> Sequence[Type]:
        return [self.qtype]


class _Sparse(TFLOp):
    """It stands for the dense tensor that `compressed_data` spreads to, whatever `value` says."""

    _: KW_ONLY
    value: Elements
    s_param: AnyAttribute
    compressed_data: Elements

    def meaning(self) -> Tensor:
        dense, layout, stored = Tensor.of_type(self.type), sparse_layout(self.s_param), self.compressed_data.contents
        if layout is None or stored is None:
            return dense
        return layout.expand(Tensor(dense.element, stored.shape, stored), dense.dims)

    def constant(self, value: DenseElements, type: Type) -> None:
        """Never folded: it is there to keep the model small."""


class SparseConst(_Sparse, name="tfl.pseudo_sparse_const"):
    pass


class SparseQConst(_Sparse, name="tfl.pseudo_sparse_qconst"):
    qtype: Type


class Densify(TFLOp, name="tfl.densify"):
    input: Value

    same_element = "input output"

    def meaning(self, input: Tensor) -> Tensor:
        return input


class ExternalConst(TFLOp, name="tfl.external_const"):
    buffer_index: I32 | None = None
    external_buffer: AnyAttribute = None


class Uninitialized(TFLOp, name="tfl.uninitialized", effects=Effects.READS):
    """A tensor that no operator makes and that holds no plain data, such as an accelerator's scratch memory."""

    def meaning(self) -> Tensor:
        return Tensor.of_type(self.type)


class NoValue(Constant, TFLOp, name="tfl.no_value"):
    value: Flag = always(True)

    def meaning(self) -> Tensor:
        return Tensor(none, ())

    def infer_types(self) -> Sequence[Type]:
        return [none]
