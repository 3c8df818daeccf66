"""The passes that simplify tfl ops."""

from irtool.dialects import tfl
from irtool.dialects.func import Func
from irtool.ir import Value
from irtool.rewrite import RuleSet, apply_rules, fold, register_pass, rule
from irtool.rules.canonical import canonical_rules
from irtool.rules.canonical.tfl import identities
from irtool.rules.tfl import (
    activations,
    affine,
    arithmetic,
    broadcasts,
    clamps,
    fully_connected,
    indexing,
    logic,
    loops,
    matmul,
    motion,
    padding,
    reductions,
    reshapes,
)
from irtool.rules.tfl.batch_matmul import product_with_ones, product_with_weights, transposed_input_to_matmul

# Where two rules match one op, the earlier wins: whole idioms go before the rules that would take them apart.
_RULES = RuleSet(
    *(activations, reductions, clamps, affine, padding, fully_connected, matmul),
    *(arithmetic, logic, indexing, broadcasts, reshapes, motion, loops),
)


@register_pass("tfl-optimize")
def optimize(
    function: Func,
    *,
    enable_canonicalization: bool = True,
    disable_fuse_mul_and_fc: bool = False,
    enable_strict_qdq_mode: bool = True,
    assume_indices_in_range: bool = False,
) -> None:
    """Simplify TFLite ops and fuse them into their neighbours.

    enable-canonicalization also applies the rules of `canonicalize`. disable-fuse-mul-and-fc keeps a product out of
    the weights of the fully_connected that follows it, where it could widen the range that quantization must cover.
    enable-strict-qdq-mode removes each quantize that undoes a dequantize. assume-indices-in-range lets any
    product with a one_hot become a lookup, which fails for an index such as -1 where the product gives zeros.
    """
    scale_input = affine.scale_input.given(spare_fully_connected=disable_fuse_mul_and_fc)
    rules = [scale_input if each is affine.scale_input else each for each in _RULES]
    if assume_indices_in_range:
        rules.append(fully_connected.look_up_one_hot.given(trusting=True))
    if enable_strict_qdq_mode:
        rules.append(_drop_requantization)
    apply_rules(function, [canonical_rules(function) if enable_canonicalization else [fold, identities], rules])


@rule
def _drop_requantization(op: tfl.Quantize) -> Value | None:
    """quantize(dequantize(x), x's type) -> x"""
    return op.input.input if isinstance(op.input, tfl.Dequantize) and op.input.input.type is op.type else None


@register_pass("tfl-optimize-batch-matmul")
def optimize_batch_matmul(function: Func) -> None:
    """Make a fully_connected of each product with weights, and let the other products do their own transposes."""
    own = [product_with_ones, product_with_weights, transposed_input_to_matmul]
    shared = [matmul.absorb_operand_transpose, matmul.transposed_weights_to_matmul, reshapes.merge_transposes]
    apply_rules(function, [fold, identities, own, shared])
