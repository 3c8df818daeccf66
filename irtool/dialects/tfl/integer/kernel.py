"""How an integer kernel reads and stores quantized numbers.

A scale is an f32, as in a .tflite file. Whether the runtime combines scales in f32 or in f64 decides the last bit of
some results, so each kernel follows it in that.
"""

from collections.abc import Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects.quant import BlockwiseType, UniformType
from irtool.dialects.tfl.base import Activation, TFLOp
from irtool.dialects.tfl.on_integers import kind_of, unsupported
from irtool.ir import Array
from irtool.semantics import Tensor
from irtool.semantics.fixed_point import round_half_away
from irtool.symbolic import NotKnown


def require_kinds(op: TFLOp, kinds: str, *operands: Tensor) -> None:
    """`kinds` lists what the kernel takes, such as "qi8 qu8 qi16>qi8".

    An entry names the operands' kinds, parted by commas, and after `>` the result's. One name stands for all.
    """
    given = [kind_of(each.element) for each in operands]
    result = kind_of(op.results[0].type.element)
    inputs = given[0] if len(set(given)) == 1 else ",".join(given)
    if (result if inputs == result else f"{inputs}>{result}") not in kinds.split():
        raise unsupported(op)


def uniform(x: Tensor | TFLOp) -> UniformType:
    """The element type of an operand, or of an op's result."""
    element = x.element if isinstance(x, Tensor) else x.results[0].type.element
    if isinstance(element, BlockwiseType):
        raise NotKnown("its kernel takes no scales for blocks")
    if not isinstance(element, UniformType):
        raise NotKnown(f"its kernel needs a scale and a zero point, which {element} lacks")
    return element


def _whole(x: Tensor | TFLOp) -> UniformType:
    if len((element := uniform(x)).scales) > 1:
        raise NotKnown("its kernel takes one scale for a whole tensor, not one for each channel")
    return element


def scale(x: Tensor | TFLOp) -> Any:
    return np.float32(_whole(x).scales[0])


def wide_scale(x: Tensor | TFLOp) -> float:
    return float(scale(x))


def zero_point(x: Tensor | TFLOp) -> int:
    return _whole(x).zero_points[0]


def along_axis(element: UniformType, shape: Sequence[int]) -> tuple[Array, Array]:
    """The scales and zero points, shaped to broadcast to `shape`."""
    count = len(element.scales)
    if count > 1 and (count,) != tuple(shape[element.axis :][:1]):
        raise NotKnown(f"it has {count} scales for axis {element.axis} of the shape {list(shape)}")
    sizes = [count if axis == element.axis else 1 for axis in range(len(shape))]
    return np.array(element.scales, np.float32).reshape(sizes), np.reshape(element.zero_points, sizes)


def raw(x: Tensor) -> Any:
    return x.data.astype(np.int64)


def centered(x: Tensor) -> Any:
    return raw(x) - zero_point(x)


def blockwise(x: Tensor) -> BlockwiseType | None:
    if not isinstance(x.element, BlockwiseType):
        return None
    if not x.element.fits(x.data.shape):
        raise NotKnown(f"its blocks and their scales do not tile the shape {list(x.data.shape)}")
    return x.element


def real(x: Tensor) -> Any:
    if blocks := blockwise(x):
        return blocks.real(x.data)
    scales, zero_points = along_axis(uniform(x), x.data.shape)
    return ((raw(x) - zero_points) * scales).astype(np.float32)


def require_symmetric(*tensors: Tensor | TFLOp) -> None:
    """The runtime refuses or ignores the zero points of most 16-bit tensors."""
    if any(uniform(each).width == 16 and zero_point(each) for each in tensors):
        raise NotKnown("its 16-bit kernel needs zero points of 0")


def require_output(op: TFLOp, step: float, zero: int) -> None:
    if abs(scale(op) / step - 1) > 1e-3 or zero_point(op) != zero:
        raise NotKnown(f"its kernel gives the scale {step} and the zero point {zero}, but it declares {uniform(op)}")


def clamp_bounds(op: TFLOp) -> tuple[float | None, float | None]:
    """The real range of the fused activation."""
    activation = getattr(op, "fused_activation_function", Activation.NONE)
    if activation.bounds is None:
        raise NotKnown(f"no integer kernel applies the activation {activation}")
    return activation.bounds


def store(op: TFLOp, steps: Any, bounds: tuple[float | None, float | None] | None = None) -> Any:
    """The result that lies `steps` from the zero point, within its type and the real `bounds` or the activation's."""
    zero = zero_point(op)
    low, high = (None if end is None else round_half_away(end / scale(op)) for end in bounds or clamp_bounds(op))
    least, greatest = uniform(op).bounds
    least = least if low is None else int(max(least, zero + float(low)))
    greatest = greatest if high is None else int(min(greatest, zero + float(high)))
    return np.clip(steps + zero, least, greatest)
