"""Ops that parse, batch and convert data."""

from collections.abc import Sequence

from irtool.dialects.func import callee_of
from irtool.dialects.tf.base import TFOp, declare_ops
from irtool.ir import I64, SymbolRef, Value, ui8
from irtool.semantics import Tensor
from irtool.symbolic import unknown


class ParseExampleV2(TFOp, name="tf.ParseExampleV2"):
    num_sparse: I64

    def verify(self) -> None:
        indices, values, shapes, dense, ragged, splits = self.result_groups()
        self.require_one_each(dense_values=dense, dense_defaults=self.operand_groups()[-1])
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


class _DecodesImage(TFOp):
    channels: I64 = 0
    """0 keeps the number that the image has."""

    only_shapes = True

    def meaning(self, contents: Tensor, *crop_window: Tensor) -> Tensor:
        return Tensor(self.result_element(ui8), (unknown(), unknown(), self.channels or unknown()))


declare_ops(_DecodesImage, "DecodeJpeg DecodeAndCropJpeg DecodePng")


class _OnEachElement(TFOp):
    """Of these ops on strings, only the result's shape is known."""

    only_shapes = True

    def meaning(self, input: Tensor) -> Tensor:
        return Tensor(self.result_element(), input.shape)


declare_ops(_OnEachElement, "AsString StaticRegexFullMatch StringStrip StringToHashBucketFast")
