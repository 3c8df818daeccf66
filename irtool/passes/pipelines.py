"""Which steps take each source dialect to an optimized TFLite program."""

from collections.abc import Callable

from irtool.analysis.shapes.kept import keeping_facts
from irtool.dialects import tf
from irtool.dialects.builtin import Module
from irtool.ir import Op
from irtool.passes.tfr import has_composites
from irtool.rewrite import register_pass, run_steps

_INLINE = "inline=default-pipeline= respect-noinline=false"
_INFER = "tf-shape-inference=keep-shape-invariants=false"

_LIFT = [
    *("tf-executor-graph-pruning", "tf-functionalize-control-flow", "tf-executor-to-functional-conversion"),
    "tf-tensor-arrays-to-lists",
]
_FLATTEN = [
    *(_INLINE, _INFER, "tfl-legalize-tf-while", _INLINE),
    *("tf-remove-identity", "canonicalize", "tfl-lower-hash-tables", _INFER, "tfl-lower-static-tensor-list"),
]
# Canonicalization brings back a few ops, such as Log1p. Legalization has their decompositions too.
_PREPARE = [
    *("simplify-shape-arithmetic", "tf-drop-checks"),
    *("tfl-identify-dilated-conv=dynamic-shapes=true", "tfl-decompose-tf"),
    "tfl-prepare-tf=unfold-batchmatmul=false allow-bf16-and-f16-type-legalization=true exact-fake-quant={exact}",
    *("canonicalize", _INFER, "simplify-shape-arithmetic"),
]
# Each op keeps its type and rank while it is optimized, and is fitted to its kernel at the end.
_LEGALIZE = [
    "tfl-legalize-tf=run-tfl-runtime-verification=false",
    *("canonicalize", "cse", "tfl-optimize-batch-matmul", "tfl-optimize"),
]
_FINISH = [
    *("simplify-shape-arithmetic", "tfl-optimize", "cse", "tfl-minimize-transposes", "tfl-optimize", "cse"),
    *("tfl-fit-kernels", "cse", "tfl-fill-large-splats"),
    *("tfl-while-loop-outline", "tfl-avoid-kernel-quirks", "symbol-dce"),
]


@register_pass("tf-to-tfl", is_pipeline=True)
def tf_to_tfl(module: Module, *, exact_fake_quant: bool = True) -> None:
    """Lower a TensorFlow program to TFLite ops and optimize it. Ops that TFLite lacks stay as they are.

    `exact-fake-quant` is that of `tfl-prepare-tf`; turn it off for a model that will be quantized.
    """
    prepare = [step.format(exact=exact_fake_quant) for step in _PREPARE]
    composites = ["tfr-to-tf"] if has_composites(module) else []
    with keeping_facts():
        run_steps(module, [*_LIFT, *composites, *_FLATTEN, *prepare, *_LEGALIZE])
    if any(isinstance(op, tf.Erf | tf.Erfc) for op in module.walk()):
        run_steps(module, ["tfl-decompose-tf=approximate-erf=true", *_LEGALIZE])
    run_steps(module, _FINISH)


_HLO = ("stablehlo", "mhlo", "chlo")


def lowering_steps(module: Op, is_exportable: Callable[[Op], bool], quantizes: bool = False) -> list[str]:
    """None for a model that was read from a .tflite file or is all tfl ops, so that it is written as it is."""
    ops = module.walk()[1:]
    dialects = {op.op_name.partition(".")[0] for op in ops}
    if ("tfl.schema_version" in module.attributes or dialects.isdisjoint((*_HLO, "tf"))) and all(
        map(is_exportable, ops)
    ):
        return []
    from_hlo = [] if dialects.isdisjoint(_HLO) else [f"stablehlo-to-tf=keep-composites={not quantizes}"]
    return [*from_hlo, f"tf-to-tfl=exact-fake-quant={not quantizes}"]
