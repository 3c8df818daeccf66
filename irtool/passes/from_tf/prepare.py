"""The passes that bring tf ops into the forms that legalization expects."""

from irtool.analysis.shapes import Facts, infer
from irtool.dialects import tf, tfl
from irtool.dialects.func import Func
from irtool.ir import Elements, Value, bf16, f16, f32
from irtool.rewrite import RuleSet, apply_rules, contents, fold, register_pass, rule
from irtool.rules.from_tf.decompose import (
    arithmetic,
    arrays,
    einsum,
    error_function,
    kernel_limits,
    layouts,
    reductions,
    scatters,
    windows,
)
from irtool.rules.from_tf.dilated_conv import dilate
from irtool.rules.from_tf.legalize.convolutions import convolution
from irtool.rules.from_tf.legalize.fake_quantization import quantize_and_dequantize
from irtool.rules.from_tf.prepare import cleanup, products, quantized_weights, strided_slices, xla
from irtool.rules.from_tf.prepare.normalization import fused_batch_norm, global_batch_norm


@register_pass("tfl-prepare-tf")
def prepare_tf(
    function: Func,
    *,
    unfold_batchmatmul: bool = True,
    allow_bf16_and_f16_type_legalization: bool = False,
    use_fake_quant_num_bits: bool = True,
) -> None:
    """Lower convolutions, batch normalization, einsum and fake quantization, and give other tf ops a plain form."""
    elements = (f32, f16, bf16) if allow_bf16_and_f16_type_legalization else (f32,)
    # Fake quantization goes first, or that of constant weights would be folded away.
    quantization = quantize_and_dequantize.given(exact_bits=use_fake_quant_num_bits)
    rules = [
        (quantization, fold, cleanup, quantized_weights, strided_slices, xla, einsum, global_batch_norm),
        (convolution.given(elements=elements), fused_batch_norm.given(elements=elements), products.weights_by_rows),
        products.unfold_batch if unfold_batchmatmul else (),
    ]
    apply_rules(function, rules)
    apply_rules(function, _tfl_constant)


@rule
def _tfl_constant(op: tf.Const) -> Value | None:
    return tfl.Const(op.value) if isinstance(op.value, Elements) and op.value.type is op.type else None


@register_pass("tfl-decompose-tf")
def decompose_tf(function: Func, *, approximate_erf: bool = False) -> None:
    """Write tf ops that TFLite lacks with tf ops that it has, and put channels last.

    Erf and Erfc stay unless `approximate-erf` is set, since `tfl-optimize` may still find a GELU around them.
    """
    rules = RuleSet(fold, kernel_limits, arithmetic, arrays, scatters, einsum, layouts, reductions, windows)
    apply_rules(function, [rules, error_function if approximate_erf else ()])


@register_pass("tfl-identify-dilated-conv")
def identify_dilated_conv(function: Func, *, dynamic_shapes: bool = False) -> None:
    """Replace SpaceToBatchND, a convolution and BatchToSpaceND with one dilated convolution.

    The batch, the channels and the padding must be static, unless `dynamic-shapes` is set.
    """
    is_computed = any(contents(op.operands[2]) is None for op in function.walk(tf.SpaceToBatchND))
    facts = infer(function) if dynamic_shapes and is_computed else Facts()
    apply_rules(function, dilate.given(facts=facts, dynamic_shapes=dynamic_shapes), hoist=False)
