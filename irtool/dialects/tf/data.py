"""Ops that parse, batch and convert data."""

from collections.abc import Sequence

import numpy as np

from irtool.dialects.func import callee_of
from irtool.dialects.tf.base import TFOp, declare_ops
from irtool.ir import I64, Array, SymbolRef, Value, shapes_compatible
from irtool.semantics import ShapeError, Tensor
from irtool.semantics.elementwise import elementwise
from irtool.semantics.tensor import rearrange


class ParseExampleV2(TFOp, name="tf.ParseExampleV2"):
    num_sparse: I64
    dense_shapes: tuple

    def verify(self) -> None:
        indices, values, shapes, dense, ragged, splits = self.result_groups()
        self.require_one_each(dense_values=dense, dense_defaults=self.operand_groups()[-1], dense_shapes=self.dense_shapes)
        self.require_one_each(sparse_indices=indices, sparse_values=values, sparse_shapes=shapes)
        self.require_one_each(ragged_values=ragged, ragged_row_splits=splits)
        if self.num_sparse != len(values):
            raise self.error(f"gives {len(values)} 'sparse_values', but 'num_sparse' is {self.num_sparse}")


class ReduceDataset(TFOp, name="tf.ReduceDataset"):
    input_dataset: Value
    arguments: Sequence[Value]
    """The initial state, one value for each type of `Tstate`, and then what `f` captures."""


class BatchFunction(TFOp, name="tf.BatchFunction"):
    f: SymbolRef

    def verify(self) -> None:
        callee_of(self, self.f)


class _ChangesFormat(TFOp):
    x: Value
    src_format: str = "NHWC"
    dst_format: str = "NCHW"

    def positions(self, letters: str, within: str) -> list[int]:
        if sorted(letters) != sorted(within):
            raise ShapeError(f'needs formats with the same letters, not "{self.src_format}" and "{self.dst_format}"')
        return [within.index(letter) for letter in letters]


class DataFormatDimMap(_ChangesFormat, name="tf.DataFormatDimMap"):
    def meaning(self, x: Tensor) -> Tensor:
        moved = np.array(self.positions(self.src_format, self.dst_format))

        def kernel(axes: Array) -> Array:
            return moved[axes % len(moved)]

        return elementwise(kernel, x)


class DataFormatVecPermute(_ChangesFormat, name="tf.DataFormatVecPermute"):
    def meaning(self, x: Tensor) -> Tensor:
        """A shorter `x` holds only the spatial axes."""
        formats = [self.dst_format, self.src_format]
        if x.dims[0] == len(self.src_format) - 2:
            formats = [each.replace("N", "").replace("C", "") for each in formats]
        elif x.dims[0] != len(self.src_format):
            return x.without_contents()
        order = self.positions(*formats)
        return rearrange(x.shape, lambda array: array[order], x)

    def verify(self) -> None:
        count = len(self.src_format)
        if not any(shapes_compatible(self.x.type.shape, shape) for shape in ((count,), (count - 2,), (count, 2))):
            raise self.error(f"needs a vector of {count} or {count - 2}, or a {count}x2 matrix, but has {self.x.type}")


class _OnEachElement(TFOp):
    """Of these ops on strings, only the result's shape is known."""

    only_shapes = True

    def meaning(self, input: Tensor) -> Tensor:
        return Tensor(self.result_element(), input.shape)


declare_ops(_OnEachElement, "AsString StaticRegexFullMatch StringStrip StringToHashBucketFast")
