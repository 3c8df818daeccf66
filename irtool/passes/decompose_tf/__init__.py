"""Writes the tf ops that TFLite lacks in terms of those that it has."""

from irtool.dialects.func import Func
from irtool.passes.decompose_tf import (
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
from irtool.rewrite import RuleSet, apply_rules, fold, register_pass


@register_pass("tfl-decompose-tf")
def decompose_tf(function: Func, *, approximate_erf: bool = False) -> None:
    """Write tf ops that TFLite lacks with tf ops that it has, and put channels last.

    Erf and Erfc stay unless `approximate-erf` is set, since `tfl-optimize` may still find a GELU around them.
    """
    rules = RuleSet(fold, kernel_limits, arithmetic, arrays, scatters, einsum, layouts, reductions, windows)
    apply_rules(function, [rules, error_function if approximate_erf else ()])
