"""A delegate or a runtime that takes part of what a model can hold."""

from collections.abc import Collection, Mapping

from irtool.dialects import tfl
from irtool.ir import Op
from irtool.limits import MAX_RANK
from irtool.records import record
from irtool.targets import litert
from irtool.targets.kernel import Forms, Kernel, is_constant


@record
class Device:
    name: str
    """As a sentence has it: "the GPU"."""
    kernels: Mapping[str, Kernel]
    forms: Forms
    custom_codes: Collection[str] | None = ()
    """The custom operators that it has. None is for whichever the app registers."""
    greatest_rank: int = MAX_RANK
    expands_weights: bool = False
    """It dequantizes and densifies constants once, as it loads the model."""

    def objections(self, op: Op, rank: int) -> list[str]:
        """What keeps `op` off it. `rank` is the highest among the op's tensors."""
        if self.expands_weights and len(op.results) == 1 and is_constant(op.results[0]):
            return []
        if isinstance(op, tfl.Custom):
            is_known = self.custom_codes is None or op.custom_code in self.custom_codes
            reasons = [] if is_known else [f"{self.name} has no kernel for {op.custom_code}"]
        elif op.op_name in self.kernels:
            faults = (*self.kernels[op.op_name].faults(op), *self.forms.faults(op))
            reasons = [f"its kernel {fault.reason}" for fault in faults]
        else:
            is_tflite = isinstance(op, tfl.TFLOp) or op.op_name in litert.KERNELS
            reasons = [f"{self.name} has no kernel for it" if is_tflite else "it is no TFLite op"]
        if rank > self.greatest_rank:
            reasons.append(f"it has a tensor of rank {rank}, and {self.name} takes at most {self.greatest_rank}")
        return reasons
