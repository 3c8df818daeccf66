"""Custom operators. Those that LiteRT runs have meanings."""

import struct
from collections.abc import Callable, Sequence
from functools import partial

from irtool.dialects.quant import UniformType
from irtool.dialects.tfl.attributes import ConstBytes
from irtool.dialects.tfl.base import TFLOp
from irtool.errors import needing_extra
from irtool.ir import Effects, Value, f32
from irtool.semantics import Dims, ShapeError, Tensor
from irtool.semantics.detection import Detector
from irtool.semantics.elementwise import add_bias
from irtool.semantics.tensor import derive
from irtool.semantics.window import Padding, Window, conv_transpose
from irtool.symbolic import Dim, NotKnown

DETECTION, TRANSPOSE_BIAS = "TFLite_Detection_PostProcess", "Convolution2DTransposeBias"
_PADDINGS = {1: Padding.SAME, 2: Padding.VALID}


class Custom(TFLOp, name="tfl.custom", results="*output", effects=Effects.WRITES):
    input: Sequence[Value]
    custom_code: str
    custom_option: ConstBytes

    on_stored_values = True

    @property
    def meaning(self) -> Callable[[Sequence[Tensor]], Sequence[Tensor]] | None:
        return partial(_MEANINGS[self.custom_code], self) if self._is_known else None

    @property
    def _is_known(self) -> bool:
        return _ARITIES.get(self.custom_code) == (len(self.operands), len(self.results))

    def side_effects(self) -> Effects:
        return Effects.NONE if self._is_known else Effects.WRITES


def detector_of(op: Custom) -> Detector:
    with needing_extra("tflite", "the options of custom ops"):
        from flatbuffers import flexbuffers
    try:
        options = dict(flexbuffers.Loads(op.custom_option.data))
    except (struct.error, ValueError, TypeError, LookupError, OverflowError, RecursionError):
        raise ShapeError("needs a FlexBuffer map as its options") from None
    return Detector.of(options)


def _detect(op: Custom, operands: Sequence[Tensor]) -> Sequence[Tensor]:
    return detector_of(op)(*map(_real, operands))


def _real(x: Tensor) -> Tensor:
    if isinstance(x.element, UniformType):
        return derive(f32, x.shape, x.element.real, x)
    if x.element is not f32:
        raise NotKnown(f"its kernel takes no {x.element}")
    return x


def transposed_window(op: Custom) -> Window:
    """Of a Convolution2DTransposeBias, whose options are three integers."""
    data = op.custom_option.data
    padding, stride_w, stride_h = struct.unpack_from("<3i", data) if len(data) >= 12 else (0, 0, 0)
    if padding not in _PADDINGS or min(stride_w, stride_h) < 1:
        raise ShapeError("needs a padding and two positive strides as its options")
    return Window((stride_h, stride_w), _PADDINGS[padding])


def _transpose_with_bias(op: Custom, operands: Sequence[Tensor]) -> Sequence[Tensor]:
    (x, filter, bias), window = operands, transposed_window(op)
    (batch, *sizes, _), (channels, *extent, _) = x.with_rank(4, "an input").dims, filter.with_rank(4, "a filter").dims
    if any(each.element is not f32 for each in operands):
        raise NotKnown("its kernel takes only f32")

    def grown(size: Dim, taps: Dim, stride: int, declared: int | None) -> Dim:
        """Several sizes shrink to `size`, and the runtime goes by the one that is declared."""
        is_same = window.padding is Padding.SAME
        least = stride * (size - 1) + (1 if is_same else taps)
        if isinstance(least, int) and declared in range(least, least + stride):
            return declared or 0
        return stride * size if is_same else least

    stated = op.type.shape[1:3] if op.type.shape and op.type.rank == 4 else (None, None)
    shape: Dims = (batch, *map(grown, sizes, extent, window.strides, stated), channels)
    return [add_bias(conv_transpose(shape, filter, x, window, "NHWC,IHWO"), bias)]


_MEANINGS = {DETECTION: _detect, TRANSPOSE_BIAS: _transpose_with_bias}
_ARITIES = {DETECTION: (3, 4), TRANSPOSE_BIAS: (3, 1)}
