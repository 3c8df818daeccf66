"""Quantized forms that LiteRT refuses or gets wrong."""

import math

from irtool.dialects import tfl
from irtool.dialects.quant import BlockwiseType, Scaling, UniformType, is_quantized
from irtool.dialects.tfl.array_base import MovesElements
from irtool.ir import Value, f32, none
from irtool.targets.kernel import Limit, named_operands
from irtool.targets.litert.forms import form

FEWEST_BLOCKWISE_CHANNELS = 4
_LONG_SOFTMAX = 512
_GREATEST_EXPONENT = math.log(3.4e38)


def _grid(value: Value) -> UniformType | None:
    return element if isinstance(element := value.type.element, UniformType) else None


def _activation_grids(op: tfl.TFLOp) -> list[UniformType]:
    weights = (*op.weight_operands.split(), "bias")
    values = [value for name, value in named_operands(op) if name not in weights] + list(op.results)
    return [grid for value in values if (grid := _grid(value))]


def _is_hybrid(op: tfl.Affine | tfl.BatchMatMul) -> bool:
    return op.results[0].type.element is f32 and is_quantized(_weights(op).type)


def _weights(op: tfl.Affine | tfl.BatchMatMul) -> Value:
    return op.y if isinstance(op, tfl.BatchMatMul) else op.filter


@form("needs operands and results of one scale and zero point", Limit.SHARED_SCALE)
def moves_between_scales(op: MovesElements) -> bool:
    grids = [grid for value in (*op.operands, *op.results) if (grid := _grid(value))]
    return len({(grid.scales, grid.zero_points) for grid in grids}) > 1 and not op.rescales(grids[0])


@form("takes one scale for a whole tensor, not one for each channel", Limit.QUANTIZATION)
def has_channel_scales(op: tfl.TFLOp) -> bool:
    return (
        op.scaling in (Scaling.OWN, Scaling.ON_REQUEST)
        and not op.reads_only_shapes
        and any(len(grid.scales) > 1 for grid in _activation_grids(op))
    )


@form("needs 16-bit tensors with zero points of 0", Limit.QUANTIZATION)
def has_wide_zero_point(op: tfl.TFLOp) -> bool:
    return (
        op.scaling in (Scaling.OWN, Scaling.ON_REQUEST)
        and not op.reads_only_shapes
        and any(grid.width == 16 and any(grid.zero_points) for grid in _activation_grids(op))
    )


@form("gives its result on a fixed scale", Limit.QUANTIZATION)
def has_other_output_range(op: tfl.Softmax | tfl.LogSoftmax | tfl.Logistic | tfl.Tanh | tfl.L2Normalization) -> bool:
    if not (grid := _grid(op)) or not op.output_range:
        return False
    low, high = op.output_range
    step = 2.0**-15 if grid.width == 16 else (high - low) / 256
    zero_point = 0 if grid.width == 16 else (-128 if grid.signed else 0) - round(low / step)
    return not math.isclose(grid.scales[0], step, rel_tol=1e-3) or grid.zero_points[0] != zero_point


@form("needs signed weights with zero points of 0", Limit.QUANTIZATION)
def has_offset_weights(op: tfl.Affine | tfl.BatchMatMul) -> bool:
    grid = _grid(_weights(op))
    reads_zero_point = isinstance(op, tfl.FullyConnected | tfl.BatchMatMul) and not _is_hybrid(op)
    return bool(grid and grid.signed and any(grid.zero_points) and (grid.axis is not None or not reads_zero_point))


@form(f"needs {FEWEST_BLOCKWISE_CHANNELS} channels or more of weights with a scale for each block", Limit.QUANTIZATION)
def has_few_blockwise_channels(op: tfl.FullyConnected) -> bool:
    channels = (op.filter.type.shape or (None,))[0]
    return isinstance(op.filter.type.element, BlockwiseType) and (channels or 0) < FEWEST_BLOCKWISE_CHANNELS


@form("needs a bias of the type that it sums in", Limit.QUANTIZATION)
def has_other_bias(op: tfl.Affine) -> bool:
    if op.bias.type is none:
        return False
    if not (grid := _grid(op.input)):
        return op.bias.type.element is not op.results[0].type.element
    return op.bias.type.element.dtype.name not in (("int32", "int64") if grid.width == 16 else ("int32",))


@form("refuses a fused activation whose bound lies more than 2^31 steps from zero", Limit.QUANTIZATION)
def clamps_far_out(op: tfl.FusesActivation) -> bool:
    grid, bounds = _grid(op.results[0]), op.fused_activation_function.bounds or ()
    return bool(grid and any(abs(each or 0) / grid.scales[0] > 2**31 - 2**16 for each in bounds))


@form("miscomputes a quantized quotient below one step", Limit.QUANTIZATION)
def divides(op: tfl.Div) -> bool:
    return is_quantized(op.type)


@form("miscomputes a comparison with a scale of 1 or more", Limit.QUANTIZATION)
def compares_coarsely(op: tfl.Comparison) -> bool:
    return any(grid.scales[0] >= 1 for grid in _activation_grids(op))


@form(f"may abort on an 8-bit row of {_LONG_SOFTMAX} elements or more", Limit.QUANTIZATION)
def has_long_rows(op: tfl.Softmax) -> bool:
    length = (op.input.type.shape or (None,))[-1]
    return bool((grid := _grid(op.input)) and grid.width == 8 and (length is None or length >= _LONG_SOFTMAX))


@form("gives 0 where a 16-bit input's exponential overflows", Limit.QUANTIZATION)
def overflows_table(op: tfl.Exp) -> bool:
    return bool((grid := _grid(op.x)) and grid.width == 16 and grid.scales[0] * (1 << 15) > _GREATEST_EXPONENT)


@form("overflows on a 16-bit input with a scale above 5", Limit.QUANTIZATION)
def squashes_coarsely(op: tfl.Logistic | tfl.Tanh) -> bool:
    return bool((grid := _grid(op.operands[0])) and grid.width == 16 and grid.scales[0] > 5)


@form("gives a stored 0 for a reduction of no elements", Limit.QUANTIZATION)
def reduces_nothing(op: tfl.Sum | tfl.ReduceProd) -> bool:
    return is_quantized(op.type) and op.input.type.size == 0


@form("miscomputes a product of floats and quantized weights with two batch axes", Limit.QUANTIZATION)
def has_hybrid_batches(op: tfl.BatchMatMul) -> bool:
    return _is_hybrid(op) and (op.type.rank is None or op.type.rank > 3)


@form("needs a scale for each channel of the weights that it multiplies floats with", Limit.QUANTIZATION)
def has_hybrid_weights_of_one_scale(op: tfl.DepthwiseConv2D) -> bool:
    grid, shape = _grid(op.filter), op.filter.type.shape
    return bool(grid and shape and _is_hybrid(op) and len(grid.scales) != shape[-1])


@form("miscomputes a time-major layer with quantized weights", Limit.QUANTIZATION)
def is_hybrid_and_time_major(op: tfl.BidirectionalSequenceRNN) -> bool:
    return op.time_major and any(map(is_quantized, op.operand_types))


@form("misapplies integer peepholes beside a projection to another size", Limit.QUANTIZATION)
def projects_peepholes(op: tfl.FullLSTM) -> bool:
    shape = op.projection_weights.type.shape
    return is_quantized(op.input.type) and op.cell_to_output_weights.type is not none and len(set(shape or ())) > 1
