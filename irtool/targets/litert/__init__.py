"""What LiteRT runs, and computes as irtool does. Lowering, the optimizer, the quantizer and `convert` all ask here."""

from collections.abc import Iterator, Mapping

from irtool.dialects import func, quant, tfl
from irtool.ir import Constant, Op, Symbol, Terminator, Type
from irtool.targets.kernel import Fault, Kernel, Limit
from irtool.targets.litert import quantized, stablehlo  # noqa: F401
from irtool.targets.litert.forms import form
from irtool.targets.litert.table import KERNELS

__all__ = ["KERNELS", "Fault", "Limit", "exceeds", "fault_of", "faults_of", "is_operator", "runs", "takes"]

_NO_OPERATORS = (
    *(Constant, Symbol, Terminator, quant.Statistics),
    *(tfl.ControlNode, tfl.SparseConst, tfl.SparseQConst, tfl.ExternalConst, tfl.Uninitialized),
)


def is_operator(op: Op) -> bool:
    """Whether a model would hold `op` as an operator, rather than as a tensor or as part of its structure."""
    is_loop_body = isinstance(op, func.Call) and isinstance(op.parent_op, tfl.While)
    return not isinstance(op, _NO_OPERATORS) and not is_loop_body


def faults_of(op: Op, kernels: Mapping[str, Kernel] = KERNELS) -> Iterator[Fault]:
    """What keeps LiteRT from running `op` rightly. A pending op may be asked about, once it is valid."""
    if (kernel := kernels.get(op.op_name)) is not None:
        yield from kernel.faults(op)
        yield from form.faults(op)
    elif is_operator(op):
        yield Fault(Limit.OPERATOR, "does not exist")


def fault_of(op: Op) -> Fault | None:
    return next(faults_of(op), None)


def runs(op: Op) -> bool:
    return fault_of(op) is None


def exceeds(op: Op, *limits: Limit) -> bool:
    return any(fault.limit in limits for fault in faults_of(op))


def takes(kind: type[Op], element: Type) -> bool:
    """Whether the kernel of `kind` computes with data of the type `element`."""
    return kind.op_name in KERNELS and KERNELS[kind.op_name].takes(element)
