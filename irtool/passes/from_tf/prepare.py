"""The passes that bring tf ops into the forms that legalization expects."""

from functools import cache

from irtool.analysis.shapes import Facts, infer
from irtool.dialects import tf
from irtool.dialects.func import Func
from irtool.ir import Type, bf16, f16, f32, f64
from irtool.passes.from_tf.checks import drop_checks
from irtool.rewrite import RuleSet, apply_rules, contents, fold, register_pass
from irtool.rules.from_tf import decompose, error_function, spelling
from irtool.rules.from_tf.decompose import einsum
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
    exact_fake_quant: bool = True,
) -> None:
    """Lower convolutions, batch normalization, einsum and fake quantization, and give other tf ops a plain form.

    Without `exact-fake-quant`, an activation's fake quantization becomes the quantize and dequantize that the
    quantization passes look for, which round a tie otherwise than TensorFlow does.
    """
    drop_checks(function, (tf.EnsureShape, tf.CheckNumerics))
    elements = (f32, f16, bf16) if allow_bf16_and_f16_type_legalization else (f32,)
    apply_rules(function, _preparations(elements, unfold_batchmatmul, use_fake_quant_num_bits, exact_fake_quant))
    apply_rules(function, spelling.prepared_constant)


@cache
def _preparations(elements: tuple[Type, ...], unfolds: bool, exact_bits: bool, exact_ties: bool) -> RuleSet:
    # Fake quantization goes first, or that of constant weights would be folded away.
    quantization = quantize_and_dequantize.given(exact_bits=exact_bits, exact_ties=exact_ties)
    return RuleSet(
        (quantization, fold, cleanup, quantized_weights, strided_slices, xla, einsum, global_batch_norm),
        (convolution.given(elements=elements), fused_batch_norm.given(elements=elements)),
        (spelling.weights_by_rows, spelling.add_as_signed, spelling.add_at_distinct_indices),
        products.unfold_batch if unfolds else (),
    )


@register_pass("tfl-decompose-tf")
def decompose_tf(function: Func, *, approximate_erf: bool = False) -> None:
    """Write tf ops that TFLite lacks with tf ops that it has, and put channels last.

    Erf and Erfc stay unless `approximate-erf` is set, since `tfl-optimize` may still find a GELU around them.
    """
    apply_rules(function, _decompositions(approximate_erf))


@cache
def _decompositions(approximate_erf: bool) -> RuleSet:
    norms = fused_batch_norm.given(elements=(f16, bf16, f32, f64), centers=True), global_batch_norm.given(centers=True)
    return RuleSet(fold, decompose, norms, error_function if approximate_erf else ())


@register_pass("tfl-identify-dilated-conv")
def identify_dilated_conv(function: Func, *, dynamic_shapes: bool = False) -> None:
    """Replace SpaceToBatchND, a convolution and BatchToSpaceND with one dilated convolution.

    The batch, the channels and the padding must be static, unless `dynamic-shapes` is set.
    """
    is_computed = any(contents(op.operands[2]) is None for op in function.walk(tf.SpaceToBatchND))
    facts = infer(function) if dynamic_shapes and is_computed else Facts()
    apply_rules(function, dilate.given(facts=facts, dynamic_shapes=dynamic_shapes), hoist=False)
