"""Ops that tell or compute a shape, or give elements another shape or order."""

from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import arith
from irtool.dialects.permutation import Frame, Order, Permutable, can_rearrange, induced, inverse, reshape_frame
from irtool.dialects.quant import Scaling, is_quantized
from irtool.dialects.quant.types import UniformType
from irtool.dialects.tf_type import compatible
from irtool.dialects.tfl.array_base import MovesElements
from irtool.dialects.tfl.base import TFLOp
from irtool.dialects.tfl.indexing import Gather
from irtool.dialects.tfl.operands import NotNegative, Scalar, Vector
from irtool.ir import (
    DenseElements,
    I64s,
    Op,
    Value,
    i32,
)
from irtool.semantics import Tensor, checks, shaping, tiling, vectors
from irtool.semantics.operands import entries, per_axis, scalar


class Shape(TFLOp, Permutable, name="tfl.shape"):
    input: Value

    reads_only_shapes = True
    scaling = Scaling.OWN

    def meaning(self, input: Tensor) -> Tensor:
        return shaping.shape_of(input, self.result_element(i32))

    def frame(self) -> Frame | None:
        rank = self.input.type.rank
        return Frame(rank, {0: range(rank)}, {}) if rank and can_rearrange(self.input.type) else None

    def permuted(self, order: Order, operands: Sequence[Value]) -> Op:
        """The sizes go back into their old order, which is far cheaper than a transpose."""
        positions = DenseElements.of(inverse(order), i32)
        sizes = Shape(*operands).typed(self.type)
        return Gather(sizes, arith.Constant(positions).typed(positions.type), axis=0).typed(self.type)


class Rank(TFLOp, name="tfl.rank"):
    input: Value

    reads_only_shapes = True
    scaling = Scaling.OWN

    def meaning(self, input: Tensor) -> Tensor:
        return shaping.rank_of(input, self.result_element(i32))


class BroadcastArgs(TFLOp, name="tfl.broadcast_args"):
    s0: Vector
    s1: Vector

    def meaning(self, s0: Tensor, s1: Tensor) -> Tensor:
        return vectors.broadcast_extents(s0, s1)

    def verify(self) -> None:
        self.require_same_element("s0 s1 output")


class Reshape(MovesElements, Permutable, name="tfl.reshape"):
    input: Value
    shape: Value

    same_element = ""

    def meaning(self, input: Tensor, shape: Tensor) -> Tensor:
        return shaping.reshape(input, entries(shape, "'shape'"))

    def verify(self) -> None:
        checks.verify_reshape(self, self.input, self.shape)
        old, new = self.input.type.element, self.type.element
        if not compatible(old, new) and not (is_quantized(old) and is_quantized(new)):
            raise self.error(f"keeps the element type of {self.input.type}, but declares {self.type}")

    def frame(self) -> Frame | None:
        return reshape_frame(self.input.type, self.type)

    def permuted_fields(self, order: Order) -> dict[str, Any]:
        frame, shape = self.frame(), self.type.shape
        assert frame and shape
        sizes = [shape[axis] or -1 for axis in induced(order, frame.results[0])]
        return {"shape": self.field_holding("shape", np.array(sizes))}


class ExpandDims(MovesElements, name="tfl.expand_dims"):
    input: Value
    dim: Value

    def meaning(self, input: Tensor, dim: Tensor) -> Tensor:
        return shaping.expand_dims(input, scalar(dim))


class Squeeze(MovesElements, name="tfl.squeeze"):
    input: Value
    squeeze_dims: I64s = ()

    same_element = ""

    def meaning(self, input: Tensor) -> Tensor:
        return shaping.squeeze(input, self.squeeze_dims)


class Transpose(MovesElements, name="tfl.transpose"):
    input: Value
    perm: Vector

    def meaning(self, input: Tensor, perm: Tensor) -> Tensor:
        return shaping.transpose(input, per_axis(input, perm, "a permutation"))

    def verify(self) -> None:
        input, perm = Tensor.of_type(self.input.type), Tensor.of_value(self.perm)
        if input.is_static and self.type.static_shape is not None and perm.is_concrete:
            checks.verify_results(self)
        elif input.is_static or perm.is_concrete:
            checks.verify_operands(self)
        match self.input.type.element, self.type.element:
            case UniformType(axis=int(before)), UniformType(axis=int(after)) if perm.is_concrete:
                order = [axis % len(perm.ints()) for axis in perm.ints()]
                if order[after : after + 1] != [before]:
                    raise self.error(f"does not move the quantized axis {before} of its input to axis {after}")


class ReverseV2(MovesElements, Permutable, name="tfl.reverse_v2"):
    input: Value
    axis: Vector

    axis_numbers = "axis"

    def meaning(self, input: Tensor, axis: Tensor) -> Tensor:
        return shaping.reverse(input, axis)


class ReverseSequence(MovesElements, Permutable, name="tfl.reverse_sequence"):
    input: Value
    seq_lengths: Vector
    seq_dim: NotNegative
    batch_dim: NotNegative

    axis_numbers = "seq_dim batch_dim"
    unpermuted = "seq_lengths"

    def meaning(self, input: Tensor, seq_lengths: Tensor) -> Tensor:
        return tiling.reverse_sequence(input, seq_lengths, self.seq_dim, self.batch_dim)


class BroadcastTo(MovesElements, Permutable, name="tfl.broadcast_to"):
    input: Value
    shape: Vector

    axis_lists = "shape"

    def meaning(self, input: Tensor, shape: Tensor) -> Tensor:
        return shaping.fill(shape, input)


class Fill(MovesElements, name="tfl.fill"):
    dims: Value
    input: Value

    def meaning(self, dims: Tensor, input: Tensor) -> Tensor:
        return shaping.fill(dims, shaping.single(input, "its input"))


class Range(TFLOp, name="tfl.range"):
    start: Scalar
    limit: Scalar
    delta: Scalar

    def meaning(self, start: Tensor, limit: Tensor, delta: Tensor) -> Tensor:
        return vectors.arange(start, limit, delta)

    def verify(self) -> None:
        self.require_same_element("start limit delta output")


class Bitcast(TFLOp, name="tfl.bitcast"):
    input: Value

    def meaning(self, input: Tensor) -> Tensor:
        return shaping.bitcast(input, self.result_element())
