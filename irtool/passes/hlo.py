"""The passes that rewrite stablehlo and mhlo. Each works on both dialects alike."""

from irtool.dialects.func import Func
from irtool.ir import Op
from irtool.rewrite import apply_rules, register_pass
from irtool.rules.hlo import custom_calls, products, simplify
from irtool.rules.hlo.fuse_convolution import scale_kernel
from irtool.rules.hlo.layout import convolve_channels_last, defer_past_elementwise, defer_past_max_pool
from irtool.rules.hlo.smuggle import wrap_in_custom_call


@register_pass("stablehlo-simplify")
def simplify_hlo(root: Op) -> None:
    """Fold constants, merge broadcasts, and remove marks, barriers, shardings and the ops that change nothing."""
    apply_rules(root, [simplify, products, custom_calls], hoist=False)


@register_pass("fuse-mhlo-convolution-pass")
def fuse_convolution(function: Func) -> None:
    """Fuse a multiplication by a constant for each feature into the convolution before it."""
    apply_rules(function, scale_kernel)


@register_pass("tf-stablehlo-nchw-convolution-to-nhwc")
def convolutions_to_channels_last(function: Func) -> None:
    """Turn each NCHW convolution with an OIHW kernel into an NHWC one between transposes."""
    apply_rules(function, convolve_channels_last)


@register_pass("tf-stablehlo-defer-activation-transpose")
def defer_activation_transposes(function: Func) -> None:
    """Move a transpose from NHWC to NCHW past biases, activations and max pools, toward the one that undoes it."""
    apply_rules(function, [defer_past_elementwise, defer_past_max_pool])


@register_pass("smuggle-disallowed-ops-pass")
def smuggle_disallowed_ops(function: Func) -> None:
    """Wrap tf's resizes in stablehlo.custom_call, so that they reach TFLite whole."""
    apply_rules(function, wrap_in_custom_call, hoist=False)
