"""The pipeline from TensorFlow's ops to an optimized TFLite program."""

from irtool.dialects import tf
from irtool.dialects.builtin import Module
from irtool.passes import decompose_tf, shape_arithmetic, tensor_lists  # noqa: F401
from irtool.rewrite import register_pass, run_steps

_FLATTEN = [
    "tf-executor-graph-pruning",
    "tf-executor-to-functional-conversion",
    "inline=default-pipeline=",
    "tf-shape-inference",
    "tfl-legalize-tf-while",
    "inline=default-pipeline=",
    "tf-remove-identity",
    "tf-shape-inference",
    "tfl-lower-static-tensor-list",
]
_PREPARE = [
    "simplify-shape-arithmetic",
    "tfl-identify-dilated-conv=dynamic-shapes=true",
    "tfl-decompose-tf",
    "tfl-prepare-tf=unfold-batchmatmul=false",
    "canonicalize",
    "tf-shape-inference",
    "simplify-shape-arithmetic",
]
_LEGALIZE = ["tfl-legalize-tf", "canonicalize", "cse", "tfl-optimize-batch-matmul", "tfl-optimize"]
_FINISH = ["simplify-shape-arithmetic", "tfl-optimize", "cse", "tfl-while-loop-outline", "symbol-dce"]


@register_pass("tf-to-tfl", is_pipeline=True)
def tf_to_tfl(module: Module) -> None:
    """Lower a TensorFlow program to TFLite ops and optimize it. Ops that TFLite lacks stay as they are."""
    run_steps(module, [*_FLATTEN, *_PREPARE, *_LEGALIZE])
    if any(isinstance(op, tf.Erf | tf.Erfc) for op in module.walk()):
        run_steps(module, ["tfl-decompose-tf=approximate-erf=true", *_LEGALIZE])
    run_steps(module, _FINISH)
