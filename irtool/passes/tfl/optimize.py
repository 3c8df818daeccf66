"""The passes that simplify tfl ops."""

from functools import lru_cache

from irtool.dialects import tfl
from irtool.dialects.func import Func
from irtool.rewrite import RuleSet, apply_rules, fold, register_pass
from irtool.rules.algebra import arithmetic as algebra
from irtool.rules.canonical import canonical_rules
from irtool.rules.canonical.tfl import IDENTITIES
from irtool.rules.tfl import (
    activations,
    affine,
    arithmetic,
    batch_matmul,
    broadcasts,
    casts,
    clamps,
    fully_connected,
    indexing,
    logic,
    loops,
    matmul,
    motion,
    narrowing,
    padding,
    reductions,
    reshapes,
    shuffles,
)
from irtool.rules.tfl.runnable import keep_runnable

# Where two rules match one op, the earlier wins: whole idioms go before the rules that would take them apart.
_RULES = RuleSet(
    *(activations, reductions, clamps, affine, padding, fully_connected, matmul, arithmetic),
    *(RuleSet(algebra, dialect="tfl"), casts.undo_widening, logic, indexing, broadcasts, reshapes, motion, loops),
    *(narrowing, shuffles),
)
_PLAIN = RuleSet(fold, IDENTITIES)
_SHARED = matmul.absorb_operand_transpose, matmul.transposed_weights_to_matmul, reshapes.merge_transposes
_BATCH_MATMUL = RuleSet(_PLAIN, RuleSet(batch_matmul, _SHARED, review=keep_runnable))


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
    plain = canonical_rules(function) if enable_canonicalization else _PLAIN
    apply_rules(function, _rules(plain, disable_fuse_mul_and_fc, enable_strict_qdq_mode, assume_indices_in_range))


@lru_cache(maxsize=64)
def _rules(plain: RuleSet, spares_fully_connected: bool, is_strict: bool, trusts_indices: bool) -> RuleSet:
    sparing = RuleSet(affine.scale_input, where=lambda op: not isinstance(op, tfl.FullyConnected))
    rules = RuleSet(
        [sparing if spares_fully_connected and each is affine.scale_input else each for each in _RULES],
        casts.drop_requantization if is_strict else (),
        fully_connected.look_up_one_hot.given(trusting=True) if trusts_indices else (),
        review=keep_runnable,
    )
    return RuleSet(plain, rules)


@register_pass("tfl-optimize-batch-matmul")
def optimize_batch_matmul(function: Func) -> None:
    """Make a fully_connected of each product with weights, and let the other products do their own transposes."""
    apply_rules(function, _BATCH_MATMUL)
