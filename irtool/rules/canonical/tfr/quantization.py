"""Resolves the quantization helpers, once the quantized types and the scales are known."""

from collections.abc import Sequence

import irtool.lazy_numpy as np
from irtool.dialects import arith, tfr
from irtool.dialects.quant import UniformType, is_quantized
from irtool.ir import Array, Constant, DenseElements, SymbolRef, Type, Value, f32, i32, insert_after
from irtool.rewrite import contents, rule
from irtool.rules.canonical import examples
from irtool.rules.canonical.tfr.attributes import tensor_of
from irtool.rules.canonical.tfr.casts import builtin_tensor


@rule(example=examples.TFR)
def take_raw_data(op: tfr.QuantRawData) -> Value | None:
    """raw_data(cast(quantized)) -> the tfr tensor that holds its integers, and likewise for each of a list"""
    if not isinstance(op.input, tfr.BuildList):
        return _raw_data(op.input)
    members = [raw for raw in map(_raw_data, op.input.members) if raw]
    return tfr.BuildList(members) if len(members) == len(op.input.members) else None


def _raw_data(value: Value) -> Value | None:
    if (quantized := builtin_tensor(value)) is None or not is_quantized(quantized.type):
        return None
    return quantized.arg if isinstance(quantized, tfr.Cast) and quantized.arg.type is value.type else value


@rule(example=examples.TFR)
def read_parameters(op: tfr.QuantParameters) -> Sequence[Value] | None:
    """qparam(cast(quantized)) -> the scale and the zero point, as vectors if it has one for each channel"""
    if (x := builtin_tensor(op.input)) is None or not isinstance(element := x.type.element, UniformType):
        return None
    shape = () if element.axis is None else (-1,)
    parameters = zip((element.scales, element.zero_points), (f32, i32), op.result_types, strict=True)
    return [tensor_of(DenseElements.of(np.reshape(each, shape), kind), type) for each, kind, type in parameters]


@rule(example=examples.TFR)
def fold_scale_factor(op: tfr.QuantScaleFactor) -> Value | None:
    """scale_factor(output, [input, filter]) -> input * filter / output"""
    if not isinstance(op.in_scales, tfr.BuildList) or len(op.in_scales.members) != 2:
        return None
    output, (input, filter) = contents(op.out_scale), map(_known_scales, op.in_scales.members)
    if output is None or input is None or filter is None or input.size != 1 or not output:
        return None
    return tensor_of(DenseElements.of(input.reshape(()) * filter / output, f32), op.type)


def _known_scales(value: Value) -> Array | None:
    x = builtin_tensor(value)
    return contents(x) if x and x.type.element is f32 else None


@rule(example=examples.TFR)
def expand_rescale(op: tfr.QuantRescale) -> Value | None:
    """rescale(x, scale, zero_point) -> i32(round(f32(x) * scale) + f32(zero_point))"""
    if not isinstance(op.zero_point, Constant):
        return None
    zero_point = insert_after(op.zero_point, tfr.ConstantTensor(op.zero_point).typed(tfr.tensor))
    rounded = _call("tf.Round", _call("tf.Mul", _cast(op.input, f32), op.scale))
    return _cast(_call("tf.Add", rounded, _cast(zero_point, f32)), i32).typed(op.type)


def _cast(x: Value, element: Type) -> tfr.Call:
    return _call("tf.Cast", x, tfr.Constant(element), arith.Constant(False))


def _call(op_name: str, *inputs: Value) -> tfr.Call:
    return tfr.Call(SymbolRef(tfr.function_name(op_name)), inputs).typed(tfr.tensor)
