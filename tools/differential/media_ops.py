"""Generators for the tf ops on images, boxes and sound."""

from irtool.ir import f32, i32, i64, ui8
from irtool.semantics import Tensor
from irtool.semantics.filtering import FILTERS
from tools.differential.generators import Draw, Use, both, fixed


def _images(draw: Draw) -> Tensor:
    return draw.tensor((draw.integer(1, 2), *draw.shape(2, 2, max_size=6), 2), draw.choice(f32, f32, ui8))


@both("ResizeBicubic")
def _bicubic(draw: Draw) -> Use:
    flags = draw.choice({}, {"align_corners": True}, {"half_pixel_centers": True})
    return Use(_images(draw), draw.given(draw.shape(2, 2, max_size=9)), **flags)


@both("ResizeArea")
def _area(draw: Draw) -> Use:
    return Use(_images(draw), draw.given(draw.shape(2, 2, max_size=9)))


@both("ScaleAndTranslate")
def _filtered(draw: Draw) -> Use:
    scale, shift = (fixed([draw.integer(low, 9) / 4 for _ in "yx"], f32) for low in (1, -4))
    size = draw.given(draw.shape(2, 2, max_size=9))
    return Use(_images(draw), size, scale, shift, kernel_type=draw.choice(*FILTERS), antialias=draw.flag())


@both("Dilation2D")
def _dilation(draw: Draw) -> Use:
    images, weights = draw.tensor((2, *draw.shape(2, 2, 5, 7), 2)), draw.tensor((*draw.shape(2, 2, max_size=3), 2))
    strides, rates = ((1, *draw.shape(2, 2, max_size=2), 1) for _ in range(2))
    return Use(images, weights, strides=strides, rates=rates, padding=draw.choice("SAME", "VALID"))


@both("NonMaxSuppression NonMaxSuppressionV2")
def _early_suppression(draw: Draw) -> Use:
    count, overlap = draw.integer(1, 6), draw.choice(0.0, 0.5)
    operands = Tensor.of(draw.tensor((count, 4), i32, 0, 3).data, f32), draw.tensor([count]), fixed(draw.integer(1, 4))
    return Use(*operands, fixed(overlap, f32)) if draw.op_name.endswith("V2") else Use(*operands, iou_threshold=overlap)


@both("CropAndResize")
def _crops(draw: Draw) -> Use:
    """Corners in quarters, so that samples fall on the edges and midway between pixels."""
    images, count = _images(draw), draw.integer(1, 4)
    boxes = Tensor.of(draw.tensor((count, 4), i32, -1, 5).data / 4, f32)
    owners, size = draw.tensor([count], i32, 0, len(images.data) - 1), draw.given(draw.shape(2, 2, max_size=7))
    return Use(images, boxes, owners, size, method=draw.choice("bilinear", "nearest"), extrapolation_value=2.0)


@both("ImageProjectiveTransformV3")
def _projection(draw: Draw) -> Use:
    images = draw.tensor(_images(draw).dims)
    rows = draw.tensor((draw.choice(1, len(images.data)), 8), i32).data * [0.5, 0.5, 2.25, 0.5, 0.5, 2.25, 0.125, 0]
    modes = draw.choice("NEAREST", "BILINEAR"), draw.choice("CONSTANT", "NEAREST", "REFLECT", "WRAP")
    operands = images, Tensor.of(rows, f32), draw.given(draw.shape(2, 2)), fixed(2, f32)
    return Use(*operands, interpolation=modes[0], fill_mode=modes[1])


@both("MaxPoolWithArgmax")
def _maxima(draw: Draw) -> Use:
    """Whole numbers, so that a window often has two maxima."""
    images = Tensor.of(draw.tensor((2, *draw.shape(2, 2, 3, 6), 2), i32, -2, 2).data, f32)
    ksize, strides = ((1, *draw.shape(2, 2, max_size=3), 1) for _ in range(2))
    options = {"padding": draw.choice("SAME", "VALID"), "include_batch_in_index": draw.flag()}
    return Use(images, results=[f32, i64], ksize=ksize, strides=strides, **options)


@both("CombinedNonMaxSuppression")
def _combined_suppression(draw: Draw) -> Use:
    batch, count, classes = draw.shape(3, 3)
    boxes = Tensor.of(draw.tensor((batch, count, draw.choice(1, classes), 4), i32, 0, 3).data / 2, f32)
    limits = fixed(draw.integer(1, 3)), fixed(draw.integer(1, 8)), fixed(draw.choice(0, 0.5), f32), fixed(-1, f32)
    return Use(boxes, draw.tensor((batch, count, classes)), *limits, pad_per_class=draw.flag(), clip_boxes=draw.flag())


@both("AudioSpectrogram")
def _spectrogram(draw: Draw) -> Use:
    samples = draw.tensor((draw.integer(9, 30), draw.integer(1, 2)))
    return Use(samples, window_size=draw.integer(2, 9), stride=draw.integer(1, 5), magnitude_squared=draw.flag())


@both("Mfcc")
def _cepstrum(draw: Draw) -> Use:
    powers = draw.tensor((*draw.shape(2, 2), draw.choice(33, 129)), f32, 0, 4)
    counts = {"filterbank_channel_count": draw.integer(4, 12), "dct_coefficient_count": draw.integer(1, 4)}
    return Use(powers, fixed(draw.choice(8000, 22050)), lower_frequency_limit=draw.choice(20.0, 300.0), **counts)
