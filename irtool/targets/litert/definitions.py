"""Where TFLite's op definitions differ from what its kernels do.

They list some types that no kernel computes with, and promise lower ranks than today's kernels take. The passes that
stand in for upstream's, `tfl-runtime-verify` and `tfl-legalize-tf`, draw the line where the definitions do.
"""

from dataclasses import replace

from irtool.dialects import tfl
from irtool.ir import Op, shapes_compatible
from irtool.targets.kernel import Fault, Kernel, Limit, by_name, name_of
from irtool.targets.litert import KERNELS, faults_of

_ALSO_LISTED = by_name(
    {
        "tanh logistic leaky_relu prelu softmax log_softmax resize_bilinear dequantize": "ui8",
        "equal not_equal less less_equal greater greater_equal": "ui8",
        "abs log rsqrt sqrt squared_difference": "qui8",
        "exp": "f16 qui8",
        "sub div reduce_max": "f16",
        "sum mean": "f16 ui8",
        "reduce_prod": "qui8 ui8",
        "elu": "i8",
        "cast": "f8E4M3FN f8E5M2",
        "l2_normalization": "i8 qi16 qui16",
        "reverse_sequence": "qi8",
        "quantize": "qi2 qi4 qui4 ui8",
    },
    "tfl.",
)
_LISTED_IN_ANY_MIX = by_name(
    {
        "conv_2d depthwise_conv_2d transpose_conv": "qi2 qi4 qi16",
        "fully_connected": "f16 qi2 qi4 qui4 qui16",
        "batch_matmul": "f16 i8 i32",
        "embedding_lookup": "qi2 qi4 qui4",
        "basic_lstm": "qui8 qi16 qi32",
        "add sub mul div matrix_set_diag mirror_pad one_hot split split_v": "",
    },
    "tfl.",
)
_OTHERS = {
    "tfl.cast": {"output": f"{KERNELS['tfl.cast'].others['output']} {_ALSO_LISTED['tfl.cast']}"},
    "tfl.one_hot": {"indices": "i32 i64", "depth": "i32"},
}
_BROADCAST_RANKS = by_name(
    {
        "add sub mul div": 6,
        "maximum minimum select_v2": 5,
        "floor_div floor_mod pow squared_difference prelu equal not_equal less less_equal greater greater_equal": 4,
    },
    "tfl.",
)
_DEFINED_LIMITS = Limit.INDEX, Limit.ELEMENT, Limit.RANK, Limit.BROADCAST, Limit.SHARED_SCALE


def _as_defined(name: str, kernel: Kernel) -> Kernel:
    listed = _ALSO_LISTED.get(name) or _LISTED_IN_ANY_MIX.get(name)
    return replace(
        kernel,
        elements=f"{kernel.elements} {listed}" if listed else kernel.elements,
        others=_OTHERS.get(name, kernel.others),
        mixes="*" if name in _LISTED_IN_ANY_MIX else kernel.mixes,
        ranks=range(7) if name == "tfl.slice" else kernel.ranks,
        delegated_rank=Kernel.delegated_rank,
        broadcast_rank=None if name == "tfl.atan2" else _BROADCAST_RANKS.get(name, kernel.broadcast_rank),
    )


_DEFINED = {name: _as_defined(name, kernel) for name, kernel in KERNELS.items() if name.startswith("tfl.")}


def breach_of_definition(op: Op) -> Fault | None:
    if not _defines_broadcast(op) and not shapes_compatible(*(each.shape for each in op.operand_types)):
        return Fault(Limit.BROADCAST, f"does not broadcast {op.operand_types[0].element}")
    if isinstance(op, tfl.StridedSlice) and (rank := (op.input.type.rank or 0) + op.new_axis_mask.bit_count()) > 6:
        return Fault(Limit.RANK, f"takes no rank {rank}, the new axes included")
    if isinstance(op, tfl.BroadcastTo) and (rank := op.shape.type.size or 0) > 8:
        return Fault(Limit.RANK, f"takes no rank {rank}")
    return next((fault for fault in faults_of(op, _DEFINED) if fault.limit in _DEFINED_LIMITS), None)


def _defines_broadcast(op: Op) -> bool:
    if isinstance(op, tfl.Add | tfl.Mul):
        narrows = name_of(op.lhs.type.element) == "qi16" and name_of(op.type.element) in ("qi8", "qui8")
        return not (narrows if isinstance(op, tfl.Mul) else name_of(op.type.element) == "qi16")
    return not isinstance(op, tfl.Atan2)
