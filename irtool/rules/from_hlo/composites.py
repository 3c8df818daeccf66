"""Replaces the composites that PyTorch's and JAX's exporters mark with the tfl ops that they stand for."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import func, hlo, tfl
from irtool.ir import DenseArray, DenseElements, IntegerAttr, Op, Value, i32
from irtool.rewrite import rule
from irtool.rules.build.tfl import constant, transpose
from irtool.rules.from_hlo.building import shape
from irtool.rules.hlo.query import dims, implicit_padding, is_sound
from irtool.rules.query import is_float, is_static, must_stay_exact
from irtool.semantics import ShapeError
from irtool.semantics.window import Padding, Window
from irtool.symbolic import Dim, ceil_div


class _Unfit(Exception):
    """The composite is not of the form that its name suggests."""


_GELU = """
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.composite "aten.gelu.default" %x {decomposition = @gelu} : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
func.func private @gelu(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = "tfl.gelu"(%x) : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}"""


def is_worth_keeping(op: hlo.Composite) -> bool:
    """Whether a delegate may know `op` by its name, and LiteRT can otherwise run its decomposition in its place."""
    is_builtin = op.name in _LOWERINGS or op.name.startswith(("chlo.", "mhlo."))
    return not is_builtin and all(map(is_static, (*op.operands, *op.results)))


@rule(example=_GELU)
def call_decomposition(op: hlo.Composite) -> Op:
    """composite "name"(x) -> call @decomposition(x)"""
    return func.Call(op.decomposition, op.inputs)


@rule(example=_GELU)
def lower_composite(op: hlo.Composite) -> Op | None:
    """composite "name"(x) -> the tfl ops for that name"""
    if (lower := _LOWERINGS.get(op.name)) is None or not op.results:
        return None
    try:
        lowered = lower(op).typed(*op.result_types)
    except (_Unfit, ShapeError):
        return None
    return lowered if is_sound(*lowered.results) else None


def _only_input(op: hlo.Composite) -> Value:
    if len(op.inputs) != 1:
        raise _Unfit
    return op.inputs[0]


def _choice(op: hlo.Composite, name: str, default: Any, meanings: dict[Any, bool] | None = None) -> bool:
    given = op.composite_attributes.get(name, default)
    if isinstance(given, bool):
        return given
    if isinstance(given, str) and meanings and given in meanings:
        return meanings[given]
    raise _Unfit


def _integers(op: hlo.Composite, name: str, count: int, default: Sequence[int] = (), least: int = 1) -> list[int]:
    """An attribute of `count` integers, which may give one for all."""
    match op.composite_attributes.get(name, ()):
        case DenseElements(array=array) if array.size <= count:
            values = array.reshape(-1).tolist()
        case DenseArray(values=given):
            values = list(given)
        case given:
            members = given if isinstance(given, tuple) else [given]
            values = [each.value if isinstance(each, IntegerAttr) else None for each in members]
    values = values or list(default)
    if len(values) not in (1, count) or not all(type(each) is int and least <= each < 1 << 31 for each in values):
        raise _Unfit
    return values * (count // len(values))


def _on_images(op: hlo.Composite, channels_first: bool, lower: Callable[[Value], Op]) -> Op:
    """`lower` on the input in NHWC."""
    if (x := _only_input(op)).type.rank != 4:
        raise _Unfit
    if not _choice(op, "is_nchw_op", channels_first):
        return lower(x)
    return tfl.Transpose(lower(transpose(x, (0, 2, 3, 1))), constant((0, 3, 1, 2)))


def _resize(kind: Callable[..., Op], op: hlo.Composite) -> Op:
    sizes, corners = _integers(op, "size", 2), _choice(op, "align_corners", False)
    centers = not corners and _choice(op, "half_pixel_centers", True)

    def resize(x: Value) -> Op:
        # PyTorch takes the nearest pixel from a corner and JAX from a centre, which is the same for whole factors.
        is_whole = all(old and new % old == 0 for old, new in zip(shape(x)[1:3], sizes, strict=True))
        if kind is tfl.ResizeNearestNeighbor and not is_whole and "half_pixel_centers" not in op.composite_attributes:
            raise _Unfit
        return kind(x, constant(sizes), align_corners=corners, half_pixel_centers=centers)

    return _on_images(op, False, resize)


def _average_pool(op: hlo.Composite, x: Value) -> Op:
    """TFLite divides by the number of elements that are no padding. Any other divisor takes a pad, and a correction."""
    if not is_float(x):
        raise _Unfit
    sizes, extent = dims(x)[1:3], _integers(op, "kernel_size", 2)
    strides, margins = _integers(op, "stride", 2, extent), _integers(op, "padding", 2, [0], least=0)
    if any(2 * margin > size for margin, size in zip(margins, extent, strict=True)):
        raise _Unfit
    overhangs = list(map(_overhang, sizes, extent, strides, margins)) if _choice(op, "ceil_mode", False) else [0, 0]
    edges = [(margin, margin + overhang) for margin, overhang in zip(margins, overhangs, strict=True)]
    counts_margins = _choice(op, "count_include_pad", True)
    has_divisor = op.composite_attributes.get("divisor_override", "py_None") != "py_None"

    def pool(x: Value, padding: Padding) -> Op:
        names = "filter_height", "filter_width", "stride_h", "stride_w"
        window: dict[str, Any] = dict(zip(names, extent + strides, strict=True))
        return tfl.AveragePool2D(x, padding=padding, fused_activation_function=tfl.Activation.NONE, **window)

    if not counts_margins and not has_divisor and (padding := implicit_padding(Window(strides, edges), sizes, extent)):
        return pool(x, padding)
    pooled = pool(tfl.Pad(x, constant([(0, 0), *edges, (0, 0)])), Padding.VALID)
    if has_divisor:
        divisors = np.array(_integers(op, "divisor_override", 1))
    elif counts_margins and not any(overhangs):
        return pooled
    else:
        counted = [
            (0, size + 2 * m) if counts_margins else (m, m + size) for size, m in zip(sizes, margins, strict=True)
        ]
        places = Window(strides, edges).output(sizes, extent)
        divisors = np.outer(*map(_overlaps, counted, places, extent, strides))[None, :, :, None]
    if must_stay_exact(op):
        raise _Unfit
    correction = constant(extent[0] * extent[1] / divisors, x.type.element)
    return tfl.Mul(pooled, correction, fused_activation_function=tfl.Activation.NONE)


def _overhang(size: Dim, extent: int, stride: int, margin: int) -> int:
    """How far the last window of `ceil_mode` passes the padding. None starts past the input."""
    if stride == 1:
        return 0
    if not isinstance(size, int):
        raise _Unfit
    start: Any = ceil_div(size + 2 * margin - extent, stride) * stride
    return max(start + extent - size - 2 * margin, 0) if start < size + margin else 0


def _overlaps(counted: tuple[Dim, Dim], places: Dim, extent: int, stride: int) -> Any:
    """How many of each window's elements lie in a range of the padded axis."""
    if not isinstance(places, int):
        raise _Unfit
    starts: Any = np.arange(places) * stride
    low, high = map(np.asarray, counted)
    return np.minimum(starts + extent, high) - np.maximum(starts, low)


def _gelu(op: hlo.Composite) -> Op:
    return tfl.Gelu(_only_input(op), _choice(op, "approximate", False, {"none": False, "tanh": True}))


def _embedding_lookup(op: hlo.Composite) -> Op:
    """An exporter passes the dynamic sizes first."""
    match op.inputs:
        case [*_, ids, table] if ids.type.rank == 1 and ids.type.element is i32 and (table.type.rank or 0) > 1:
            return tfl.EmbeddingLookup(ids, table)
    raise _Unfit


def _random(kind: Callable[..., Op], op: hlo.Composite) -> Op:
    seeds = {name: op.composite_attributes.get(name, IntegerAttr(0)) for name in ("seed", "seed2")}
    if not all(isinstance(seed, IntegerAttr) for seed in seeds.values()):
        raise _Unfit
    return kind(_only_input(op), **{name: seed.value for name, seed in seeds.items()})


def _unpack(op: hlo.Composite) -> Op:
    return tfl.Unpack(_only_input(op), len(op.results), *_integers(op, "axis", 1, least=-(1 << 31)))


def _top_k(op: hlo.Composite) -> Op:
    return tfl.TopKV2(_only_input(op), constant(*_integers(op, "k", 1)))


RESIZES = {"odml.upsample_bilinear2d": tfl.ResizeBilinear, "tfl.resize_nearest_neighbor": tfl.ResizeNearestNeighbor}

_LOWERINGS: dict[str, Callable[[hlo.Composite], Op]] = {
    "aten.avg_pool2d.default": lambda op: _on_images(op, True, partial(_average_pool, op)),
    "aten.gelu.default": _gelu,
    "aten.hardswish.default": lambda op: tfl.HardSwish(_only_input(op)),
    "chlo.top_k": _top_k,
    "odml.embedding_lookup": _embedding_lookup,
    "odml.random_standard_normal": partial(_random, tfl.RandomStandardNormal),
    "odml.random_uniform": partial(_random, tfl.RandomUniform),
    "tfl.gelu": _gelu,
    "tfl.unpack": _unpack,
    **{name: partial(_resize, kind) for name, kind in RESIZES.items()},
}
