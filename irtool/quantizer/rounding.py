"""Rounds weights to a precision, as well as what is known of their inputs allows."""

from dataclasses import dataclass
from functools import cached_property

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.quant import BlockwiseType, UniformType
from irtool.ir import Array, IntegerType, Op, Type, bf16, f16, none
from irtool.passes.quantization.grids import Storage
from irtool.quantizer import scales
from irtool.quantizer.compensation import Feedback, compensated, feedbacks
from irtool.quantizer.statistics import Statistics
from irtool.quantizer.weights import Precision, Weights, bias_of, is_lookup

_NEGLIGIBLE_BIAS = 256
"""Beside so many weights for each channel, a new bias takes little room."""
_WEIGHT_OF_A_TABLE = 0.3


@dataclass(frozen=True)
class Rounded:
    precision: Precision
    element: Type
    stored: Array
    biases: dict[Op, Array]
    """What makes up for the mean of a layer's error."""

    @property
    def real(self) -> Array:
        """The numbers that the stored integers stand for."""
        if isinstance(self.element, BlockwiseType):
            return self.element.real(self.stored)
        assert isinstance(self.element, UniformType)
        shape = [-1 if axis == self.element.axis else 1 for axis in range(self.stored.ndim)]
        return self.stored * np.array(self.element.scales, np.float32).reshape(shape)

    @property
    def size(self) -> int:
        """In a .tflite file, where a channel has an f32 and an i64, and a block an f16."""
        if isinstance(self.element, BlockwiseType):
            return self.stored.size // 2 + 2 * self.element.scales.array.size
        return self.stored.size * self.element.width // 8 + 12 * len(getattr(self.element, "scales", ()))  # type: ignore[attr-defined]


class Rounder:
    """For one tensor of weights. What it learns of their inputs serves every precision."""

    def __init__(self, weights: Weights, statistics: Statistics, block: int, span: int) -> None:
        self.weights, self.block, self.span = weights, block, span
        self.matrix = weights.matrix
        self.layers = [op for op in weights.ops if not is_lookup(op)]
        self.patches = {op: found for op in self.layers if (found := statistics.inputs_of(op)) is not None}
        if weights.axis is None:
            self.patches.clear()

    def round(self, precision: Precision, least_steps: Array | float = 0) -> Rounded | None:
        """None if the precision cannot hold them."""
        if precision is Precision.FLOAT16:
            return self._halved()
        if precision is Precision.FLOAT32:
            return None
        is_short = precision in (Precision.INT4, Precision.INT4_CHANNELS)
        bounds = (-8, 7) if is_short else (-127, 127)
        width = self.block if precision is Precision.INT4 else self.matrix.shape[1]
        steps = np.maximum(self._steps(width, bounds), least_steps).astype(np.float32).reshape(len(self.matrix), -1)
        if precision is Precision.INT4:
            if steps.max() > np.finfo(np.float16).max / 2 or steps.max() < np.finfo(np.float16).smallest_normal:
                return None
            # A file has f16 scales, and XNNPACK makes bf16 of them.
            held = np.maximum(steps.astype(bf16.dtype).astype(np.float16), np.finfo(np.float16).smallest_subnormal)
            element: Type = BlockwiseType.of(IntegerType(4), held, [(0, 1), (1, width)])
            steps = held.astype(np.float32)
        else:
            element = Storage(4 if is_short else 8, signed=True, narrow=not is_short).grid(steps, 0, self.weights.axis)
        points = self._points(steps, width, bounds)
        biases = self._biases((points * steps[..., None]).reshape(self.matrix.shape)) if self._corrected else {}
        return Rounded(precision, element, self.weights.unfolded(points.astype(np.int8)), biases)

    def _steps(self, width: int, bounds: tuple[int, int]) -> Array:
        rows = self.matrix.reshape(-1, width)
        trained = scales.trained_steps(rows, bounds[1])
        if bounds[1] > 7:  # with so many steps, clipping loses more than it gains
            return np.where(trained > 0, trained, scales.reach(rows) / bounds[1])
        importance = None
        if self._inputs is not None:
            variances = np.square(self._inputs, dtype=np.float64).mean(0)
            typical = np.median(variances) + 1e-30
            importance = (
                np.minimum(variances / typical + 0.1 + self.weights.is_table, 1e6).astype(np.float32).reshape(-1, width)
            )
        return np.where(trained > 0, trained, scales.clipping_steps(rows, bounds, importance))

    def _points(self, steps: Array, width: int, bounds: tuple[int, int]) -> Array:
        """As [rows, blocks, width]."""
        matrix, by_block = self.matrix, np.ascontiguousarray(steps.T)
        least, greatest = map(np.float32, bounds)

        def nearest(wanted: Array, columns: Array) -> Array:
            step = by_block[columns // width] if len(by_block) > 1 else by_block
            return np.minimum(np.maximum(np.rint(wanted / step), least), greatest) * step

        if self._feedbacks:
            matrix = compensated(matrix, self._feedbacks, nearest)
        points = matrix.reshape(len(matrix), -1, width) / steps[..., None]
        return np.clip(np.rint(points, out=points), least, greatest, out=points)

    def _halved(self) -> Rounded | None:
        limits = np.finfo(np.float16)
        if not limits.smallest_normal <= scales.reach(self.matrix).max() <= limits.max:
            return None
        matrix = self.matrix
        if self._feedbacks:
            matrix = compensated(
                matrix, self._feedbacks, lambda x, _: x.clip(limits.min, limits.max).astype(np.float16)
            )
        return Rounded(Precision.FLOAT16, f16, self.weights.unfolded(matrix.astype(np.float16)), {})

    @cached_property
    def _corrected(self) -> list[Op]:
        """The layers whose biases can take up the mean of their error."""
        can_gain_one = self.matrix.shape[1] >= _NEGLIGIBLE_BIAS
        return [
            op
            for op in self.patches
            if isinstance(op, tfl.Affine)
            and bias_of(op) is not None
            and (op.bias.type is not none or can_gain_one)
            and (isinstance(op, tfl.DepthwiseConv2D) or self.patches[op][0].size == self.matrix.shape[1])
            and len(self.patches[op]) >= 8
        ]

    @cached_property
    def _inputs(self) -> Array | None:
        """The rows that the matrix was multiplied with, less the means that biases take care of."""
        found = [
            (patches - patches.mean(0) if op in self._corrected else patches).reshape(len(patches), -1)
            for op, patches in self.patches.items()
            if not isinstance(op, tfl.DepthwiseConv2D) and patches[0].size == self.matrix.shape[1]
        ]
        return None if not found else found[0] if len(found) == 1 else np.concatenate(found)

    @cached_property
    def _feedbacks(self) -> list[Feedback]:
        own_weight = _WEIGHT_OF_A_TABLE * self.weights.is_table
        return [] if self._inputs is None else feedbacks(self._inputs, self.span, own_weight)

    def _biases(self, real: Array) -> dict[Op, Array]:
        lost, found = self.matrix - real, dict[Op, Array]()
        for op in self._corrected:
            mean, bias = self.patches[op].mean(0), bias_of(op)
            assert bias is not None
            if isinstance(op, tfl.DepthwiseConv2D):
                found[op] = bias + (lost * np.repeat(mean.T, len(lost) // mean.shape[1], 0)).sum(1)
            else:
                found[op] = bias + lost @ mean.reshape(-1)
        return found
