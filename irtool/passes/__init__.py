"""The passes. Each module is imported only when one of its passes is wanted."""

from irtool.rewrite.passes import announce_passes

_MODULES = {
    "canonicalize": ["canonicalize"],
    "cse": ["cse"],
    "remove_identity": ["tf-remove-identity"],
    "symbol_dce": ["symbol-dce"],
    "runtime_verify": ["tfl-runtime-verify"],
    "shape_inference": ["tf-shape-inference"],
    "resize": ["resize-inputs"],
    "inline": ["inline"],
    "executor": ["tf-executor-graph-pruning", "tf-executor-to-functional-conversion"],
    "prepare_tf": ["tfl-prepare-tf"],
    "dilated_conv": ["tfl-identify-dilated-conv"],
    "legalize_tf": ["tfl-legalize-tf"],
    "loops": ["tfl-legalize-tf-while", "tfl-while-loop-outline"],
    "tf_to_tfl": ["tf-to-tfl"],
    "optimize": ["tfl-optimize"],
    "batch_matmul": ["tfl-optimize-batch-matmul"],
    "layout.tf_passes": ["tf-layout-assignment", "tf-move-transposes", "tf-layout-optimization"],
    "layout.push_transposes": ["tfl-push-transpose-through-ewise"],
    "layout.minimize": ["tfl-minimize-transposes"],
    "device.space_to_depth": ["tf-tpu-space-to-depth-pass"],
    "device.compile_attributes": ["tf-canonicalize-compile-and-replicate-attributes"],
    "device.annotations": ["tfl-target-annotation", "tfl-get-op-cost", "tfl-get-arithmetic-count"],
    "quantization.prepare": ["tfl-prepare-quantize"],
    "quantization.quantize": ["tfl-quantize"],
    "quantization.post": ["tfl-post-quantize"],
    "quantization.dynamic_range": ["tfl-prepare-quantize-dynamic-range"],
    "quantization.hybrid": ["tfl-decompose-hybrid-quantization"],
    "hlo.composites": ["composite-lowering"],
    "hlo.fuse_convolution": ["fuse-mhlo-convolution-pass"],
    "hlo.legalize": ["tf-legalize-hlo"],
    "hlo.layout": ["tf-stablehlo-nchw-convolution-to-nhwc", "tf-stablehlo-defer-activation-transpose"],
    "hlo.smuggle": ["smuggle-disallowed-ops-pass"],
    "tfr.decompose": ["tfr-decompose"],
    "tfr.raise_to_tf": ["tfr-raise-to-tf"],
}

announce_passes({name: f"{__name__}.{module}" for module, names in _MODULES.items() for name in names})
