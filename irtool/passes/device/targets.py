"""Which tfl ops a device runs and at what cost, by the model of LiteRT's target-aware conversion.

The costs have no unit. They serve to compare placements, and predict no time. Its list of the GPU's ops is far shorter
than what the delegate takes, which `irtool.targets.gpu` tells.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from irtool.dialects import tfl
from irtool.dialects.quant import is_quantized
from irtool.dialects.tfl.base import qi8, qi32, qui8
from irtool.errors import UsageError, did_you_mean
from irtool.ir import Constant, Op, Terminator, f32
from irtool.passes.device.arithmetic import arithmetic_count
from irtool.semantics import Call

UNMODELLED_COST = 1e6
_DYNAMIC_COST = 1e4


class InferenceType(StrEnum):
    FLOAT = "FLOAT"
    QUANTIZED_INT8 = "QUANTIZED_INT8"
    QUANTIZED_UINT8 = "QUANTIZED_UINT8"
    HYBRID = "HYBRID"
    UNKNOWN = "UNKNOWN"


def inference_type(op: Op) -> InferenceType:
    """The kind of arithmetic that its operands call for. Indices and 32-bit biases do not count."""
    elements = {type.element for type in op.operand_types}
    quantized = [each for each in elements if is_quantized(each) and not qi32.accepts(each)]
    signed, unsigned = (any(map(kind.accepts, quantized)) for kind in (qi8, qui8))
    if not quantized:
        return InferenceType.FLOAT
    if f32 in elements and not (signed and unsigned):
        return InferenceType.HYBRID
    if signed == unsigned or any(getattr(each, "width", 0) > 8 for each in quantized):
        return InferenceType.UNKNOWN
    return InferenceType.QUANTIZED_INT8 if signed else InferenceType.QUANTIZED_UINT8


def needs_a_device(op: Op) -> bool:
    """Constants and conversions to and from quantized types go wherever their users do, and calls their callees."""
    follows = isinstance(op, Constant | Terminator | tfl.Quantize | tfl.Dequantize | tfl.SparseConst | tfl.SparseQConst)
    return not follows and not (isinstance(op, Call) and not op.regions)


def _elements_read(op: Op) -> int | None:
    sizes = [type.size for type in op.operand_types]
    return None if None in sizes else sum(filter(None, sizes))


@dataclass(frozen=True)
class Target:
    name: str
    rates: Mapping[str, tuple[Callable[[Op], int | None], float]]
    """For an op's name: how its work is measured, and what a unit of that costs."""
    free: frozenset[str] = frozenset()
    """The ops that it also runs, at a cost too small to matter."""
    runs_anything: bool = False
    quantized_factor: float = 1

    def runs(self, op: Op) -> bool:
        is_listed = op.op_name in self.rates or op.op_name in self.free
        return (
            op.op_name.startswith("tfl.")
            if self.runs_anything
            else is_listed and inference_type(op) is InferenceType.FLOAT
        )

    def cost(self, op: Op) -> float:
        if op.op_name not in self.rates:
            return 0 if op.op_name in self.free else UNMODELLED_COST
        measure, rate = self.rates[op.op_name]
        cost = _DYNAMIC_COST if (work := measure(op)) is None else work * rate
        is_integer = inference_type(op) in (InferenceType.QUANTIZED_INT8, InferenceType.QUANTIZED_UINT8)
        return cost * self.quantized_factor if is_integer else cost


def _tfl(names: str) -> frozenset[str]:
    return frozenset(f"tfl.{name}" for name in names.split())


_COMPUTING = _tfl("add mul conv_2d depthwise_conv_2d fully_connected")
_COPYING = _tfl("concatenation reshape")

CPU = Target(
    "CPU",
    dict.fromkeys(_COMPUTING, (arithmetic_count, 1.0)) | dict.fromkeys(_COPYING | _tfl("pack"), (_elements_read, 0.5)),
    runs_anything=True,
    quantized_factor=0.3,
)
GPU = Target(
    "GPU",
    dict.fromkeys(_COMPUTING, (arithmetic_count, 0.2)) | dict.fromkeys(_COPYING, (_elements_read, 0.2)),
    free=_tfl(
        "abs cos div exp log maximum minimum pow rsqrt sin sqrt square squared_difference sub "
        "hard_swish logistic prelu relu relu6 softmax tanh average_pool_2d max_pool_2d mean transpose_conv lstm custom "
        "mirror_pad pad resize_bilinear resize_nearest_neighbor slice space_to_depth strided_slice transpose"
    ),
)
TARGETS = {each.name: each for each in (CPU, GPU)}


def find_target(name: str) -> Target:
    if name.upper() not in TARGETS:
        advice = did_you_mean(name.upper(), TARGETS) or f"; there are {' and '.join(TARGETS)}"
        raise UsageError(f"there is no target '{name}'{advice}")
    return TARGETS[name.upper()]
