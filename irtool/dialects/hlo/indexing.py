"""Gathering and scattering slices."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import Annotated

from irtool.dialects.hlo.attributes import GatherDimensions, Numbers, ScatterDimensions, spelled
from irtool.dialects.hlo.base import Computes, Operand, alike
from irtool.dialects.hlo.bodies import AppliesBody
from irtool.ir import I64, Region, TensorOf, Value, any_integer, index
from irtool.semantics import ShapeError, Tensor
from irtool.semantics.blocks import Blocks, gather_blocks, scatter_blocks
from irtool.semantics.indexing import gather
from irtool.semantics.tensor import as_sizes

_Indices = Annotated[Value, TensorOf(any_integer, index)]
_GatherDimensions = Annotated[GatherDimensions, spelled(GatherDimensions)]


class Gather(Computes, name="stablehlo.gather"):
    operand: Operand
    start_indices: _Indices
    dimension_numbers: _GatherDimensions
    slice_sizes: Numbers
    indices_are_sorted: bool = False

    def meaning(self, operand: Tensor, start_indices: Tensor) -> Tensor:
        return gather_blocks(operand, start_indices, self.slice_sizes, Blocks(*astuple(self.dimension_numbers)))


class DynamicGather(Computes, name="stablehlo.dynamic_gather"):
    operand: Operand
    start_indices: _Indices
    slice_sizes: _Indices
    dimension_numbers: _GatherDimensions
    indices_are_sorted: bool = False

    def meaning(self, operand: Tensor, start_indices: Tensor, slice_sizes: Tensor) -> Tensor:
        sizes = as_sizes(slice_sizes.elements())
        return gather_blocks(operand, start_indices, sizes, Blocks(*astuple(self.dimension_numbers)))


class TorchIndexSelect(Computes, name="stablehlo.torch_index_select"):
    operand: Operand
    index: _Indices
    dim: I64
    batch_dims: I64

    def meaning(self, operand: Tensor, index: Tensor) -> Tensor:
        return gather(operand, index, self.dim, self.batch_dims)


class Scatter(AppliesBody, name="stablehlo.scatter", equal_groups=True):
    inputs: Sequence[Operand]
    scatter_indices: _Indices
    updates: Sequence[Operand]
    update_computation: Region
    scatter_dimension_numbers: Annotated[ScatterDimensions, spelled(ScatterDimensions)]
    indices_are_sorted: bool = False
    unique_indices: bool = False

    def meaning(self, inputs: Sequence[Tensor], indices: Tensor, updates: Sequence[Tensor]) -> Sequence[Tensor]:
        if not inputs:
            raise ShapeError("needs at least one input")
        combine, blocks = self.combiner(2 * len(inputs), len(inputs)), Blocks(*astuple(self.scatter_dimension_numbers))
        inputs, updates = alike(*inputs, what="inputs"), alike(*updates, what="updates")
        return scatter_blocks(combine, self.in_body_types(inputs), indices, self.in_body_types(updates), blocks)
