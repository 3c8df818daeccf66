"""What an op's integer kernels require of the scales of its operands and results."""

import math
from enum import Enum, auto
from typing import ClassVar

from irtool.dialects.quant.types import UniformType
from irtool.ir import Op
from irtool.ir.declarations import FieldNames


class Scaling(Enum):
    NONE = auto()
    """There is no kernel for quantized activations."""
    OWN = auto()
    """Each operand and result has a scale of its own."""
    SHARED = auto()
    """The kernel moves or picks stored values, so all have one scale and zero point."""
    ON_REQUEST = auto()
    """As OWN, but rounding can make the kernel fail, so only a quantize that the model's author wrote selects it."""


class Quantizable(Op):
    scaling: ClassVar[Scaling] = Scaling.NONE

    output_range: ClassVar[tuple[float, float] | None] = None
    """The range that the kernel spreads its results over, whatever the data. The upper end is excluded."""

    input_steps: ClassVar[tuple[float, float]] = (0, math.inf)
    """The scales that its input may have. The kernel fails below them, and above them its result is mostly noise."""

    symmetric_operand: ClassVar[FieldNames] = ""
    """The operand whose zero point a signed kernel takes to be 0."""

    output_channel_axis: ClassVar[int | None] = None
    """The axis of that operand that has an index, and may have a scale, for each channel of the result."""

    weight_operands: ClassVar[FieldNames] = ""
    """The operands that are worth storing as integers while the activations stay float."""

    has_hybrid_kernel: ClassVar[bool] = False
    """A kernel takes those integers beside float activations, with no dequantize."""

    def rescales(self, element: UniformType) -> bool:
        """Whether, though its scaling is SHARED, the kernel converts operands of this type to its result's scale."""
        return False

    def finest_output_step(self, input_step: float) -> float:
        """The least scale of the result that the kernel's fixed-point multiplier is safe for."""
        return 0

    def operand_positions(self, names: str) -> list[int]:
        """Where the fields `names` lie among the operands. No variadic field may come before them."""
        wanted = names.split()
        return [position for position, field in enumerate(self.signature.operands) if field.name in wanted]
