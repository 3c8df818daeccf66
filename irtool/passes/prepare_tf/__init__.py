"""Brings tf ops into the forms that legalization expects."""

from irtool.dialects import tf, tfl
from irtool.dialects.func import Func
from irtool.ir import Elements, Value, bf16, f16, f32
from irtool.passes.decompose_tf import einsum
from irtool.passes.legalize_tf.convolutions import convolution
from irtool.passes.legalize_tf.fake_quantization import quantize_and_dequantize
from irtool.passes.prepare_tf import cleanup, products, quantized_weights, strided_slices, xla
from irtool.passes.prepare_tf.normalization import fused_batch_norm, global_batch_norm
from irtool.rewrite import apply_rules, fold, register_pass, rule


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
