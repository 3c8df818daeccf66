"""No rule may turn ops that LiteRT runs into ones that it does not."""

from irtool.dialects import tfl
from irtool.ir import Constant, Op

_DEEPEST_PATTERN = 3


def keep_runnable(old: Op, new: Op) -> str | None:
    """A new op may exceed only those limits of the kernels that one of the ops it is made from did."""
    if not isinstance(new, tfl.TFLOp) or isinstance(new, Constant):
        return None
    from irtool.targets import litert

    faults, sources = list(litert.faults_of(new)), [old]
    for _ in range(_DEEPEST_PATTERN):
        if not faults:
            return None
        exceeded = {fault.limit for op in sources for fault in litert.faults_of(op)}
        faults = [fault for fault in faults if fault.limit not in exceeded]
        sources = [x.defining_op for op in sources for x in op.operands if x.defining_op]
    return f"LiteRT's kernel for the new '{new.op_name}' {faults[0].reason}" if faults else None
