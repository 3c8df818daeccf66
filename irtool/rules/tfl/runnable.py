"""No rule may turn ops that LiteRT runs into ones that it does not."""

from irtool.dialects import tfl
from irtool.ir import Constant, Op, f32

_DEEPEST_PATTERN = 3


def keep_runnable(old: Op, new: Op) -> str | None:
    """A new op may exceed only those limits of the kernels that one of the ops it is made from did."""
    if not isinstance(new, tfl.TFLOp) or isinstance(new, Constant) or _only_absorbs(old, new):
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


def _only_absorbs(old: Op, new: Op) -> bool:
    """The commonest case needs no table: a layer on floats takes other weights of the same types, or a clamp."""
    layer = old.operands[0] if old.operands else None
    if not isinstance(layer, tfl.Affine) or type(layer) is not type(new) or layer.operand_types != new.operand_types:
        return False
    return new.type is layer.type and new.type.element is f32 and bool(new.fused_activation_function.bounds)
