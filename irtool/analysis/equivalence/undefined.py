"""The cases in which runtimes differ among themselves. The source fails on them, so no rewrite is held to one."""

from collections.abc import Sequence

import irtool.lazy_numpy as np
from irtool.analysis.equivalence.comparison import float_part
from irtool.analysis.equivalence.stand_ins import plain_name
from irtool.ir import Constant, Op
from irtool.semantics import Tensor
from irtool.symbolic import NotKnown

_QUOTIENTS = ("div", "divide", "floordiv", "truncatediv", "remainder", "mod", "floormod", "truncatemod")
_PRODUCTS = ("matmul", "conv2d", "conv3d", "convolution", "transposeconv", "dot", "einsum", "fullyconnected")


def require_defined(op: Op, operands: Sequence[Tensor], results: Sequence[Tensor]) -> None:
    name = plain_name(op)
    if "quant" in name and _has_nan(operands[0]):
        raise NotKnown("no quantized number stands for a NaN")
    if name == "selectandscatter" and _has_nan(operands[0]):
        raise NotKnown("which element it selects beside a NaN depends on the order of the comparisons")
    if (name == "topk" or (name == "sort" and _compares_bits(op))) and any(map(_has_idle_sign, operands)):
        raise NotKnown("runtimes differ in whether the sign of a zero or of a NaN decides its order")
    if _orders_by_value(op, name) and any(map(_has_nan, operands)):
        raise NotKnown("a NaN is neither less nor greater than a number, so each way to sort puts it elsewhere")
    if "fft" in name and not all(map(_is_finite, (*operands, *results))):
        raise NotKnown("each way to compute a Fourier transform spreads infinities differently")
    if name in _QUOTIENTS and _divides_least_by_minus_one(*operands):
        raise NotKnown("its quotient overflows")
    is_product = any(word in name for word in _PRODUCTS)
    # Whether the zeros of padding are multiplied by the weights is open, and so is how a normalization is grouped.
    if (is_product and "conv" in name) or "batchnorm" in name:
        parameters = (
            x for x, value in zip(operands[1:], op.operands[1:], strict=True) if not isinstance(value, Constant)
        )
        if not all(map(_is_finite, parameters)):
            raise NotKnown("its weights are not finite")
    is_infinite = "batchnorm" in name and any(_is_float(each) and np.isinf(each.data).any() for each in results)
    if (is_product or is_infinite) and _overflows(operands, results):
        raise NotKnown("what a sum of products that overflow comes to depends on their order")


def _divides_least_by_minus_one(x: Tensor, y: Tensor) -> bool:
    if not (x.is_concrete and y.is_concrete and x.element.dtype.kind == "i" and x.element.dtype.itemsize >= 4):
        return False
    return bool(((x.data == np.iinfo(x.element.dtype).min) & (y.data == -1)).any())


def _compares_bits(op: Op) -> bool:
    return any(getattr(each, "compare_type", None) == "TOTALORDER" for each in op.walk())


def _orders_by_value(op: Op, name: str) -> bool:
    target = getattr(op, "call_target_name", "").lower().replace("_", "")
    return target.endswith("approxtopk") or (name == "sort" and not _compares_bits(op))


def _has_idle_sign(x: Tensor) -> bool:
    if not _is_float(x) or x.data.dtype.kind == "c":
        return False
    return bool((np.signbit(x.data) & ((x.data == 0) | np.isnan(x.data))).any())


def _overflows(operands: Sequence[Tensor], results: Sequence[Tensor]) -> bool:
    return not all(map(_is_finite, results)) and all(map(_is_finite, operands))


def _is_float(x: Tensor) -> bool:
    return bool(float_part(x.element)) and x.is_concrete


def _has_nan(x: Tensor) -> bool:
    return _is_float(x) and bool(np.isnan(x.data).any())


def _is_finite(x: Tensor) -> bool:
    return not _is_float(x) or bool(np.isfinite(x.data).all())
