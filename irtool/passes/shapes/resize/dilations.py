"""Keeps the padding of a dilated convolution, spelled as SpaceToBatch, a convolution and BatchToSpace, sufficient."""

from typing import Any

from irtool.dialects import tf, tfl
from irtool.ir import Op
from irtool.passes.shapes.resize.edits import Edit, NewMargins
from irtool.passes.shapes.resize.sizes import Sizes
from irtool.semantics import Dims, Tensor
from irtool.symbolic import evaluate

_SPLITS = (tf.SpaceToBatchND, tfl.SpaceToBatchNd)
_MERGES = (tf.BatchToSpaceND, tfl.BatchToSpaceNd)
_CONVOLUTIONS = (tf.Conv2D, tf.Conv3D, tf.DepthwiseConv2dNative, tfl.Conv2D, tfl.Conv3D, tfl.DepthwiseConv2D)
_AROUND = (
    *(tf.ExpandDims, tf.Squeeze, tf.Reshape, tf.Identity, tf.BiasAdd),
    *(tfl.ExpandDims, tfl.Squeeze, tfl.Reshape),
)


class Dilations:
    """The split pads the end of each axis up to a whole block, and the merge crops that much more."""

    def __init__(self, sizes: Sizes) -> None:
        self.sizes = sizes
        self.extra: dict[Op, Dims] = {}
        """By the merge."""

    def edit(self, op: Op, operands: list[Tensor]) -> Edit | None:
        if isinstance(op, _SPLITS) and (merge := _merge_after(op)):
            x, blocks, margins = operands
            ends = zip(x.dims[1:], blocks.ints(), margins.data.sum(-1).tolist(), strict=False)
            missing = (-(dim + padding) % block for dim, block, padding in ends)
            extra = tuple(dim if _is_needed(evaluate(dim, self.sizes.new)) else 0 for dim in missing)
            self.extra[merge] = extra
        else:
            extra = self.extra.get(op, ())
        if all(dim == 0 for dim in extra):
            return None
        pairs = zip(operands[2].data.tolist(), extra, strict=True)
        return NewMargins(tuple((before, after + more) for (before, after), more in pairs))


def _is_needed(size: object) -> bool:
    """A size that becomes dynamic keeps its padding, and with it what it must be a multiple of."""
    return isinstance(size, int) and size > 0


def _merge_after(split: Op) -> Op | None:
    """If only convolutions without padding lie between, what the split adds to an end reaches only what is cropped."""
    op = split
    while op.has_one_use and (user := next(iter(op.uses))).operands[0] is op:
        if isinstance(op := user, _MERGES):
            blocks = [Tensor.of_value(each.operands[1]).ints() for each in (split, op)]
            return op if blocks[0] == blocks[1] else None
        if not (isinstance(op, _AROUND) or (isinstance(op, _CONVOLUTIONS) and _is_plain(op))):
            break
    return None


def _is_plain(convolution: Any) -> bool:
    strides = [getattr(convolution, f"stride_{axis}", 1) for axis in "dhw"]
    return convolution.padding == "VALID" and {*strides, *getattr(convolution, "strides", ())} == {1}
