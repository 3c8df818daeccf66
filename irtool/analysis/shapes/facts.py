"""What shape analysis finds."""

from dataclasses import dataclass, field

from irtool.ir import Op, Region, Value
from irtool.semantics import Tensor
from irtool.semantics.requirements import Requirement
from irtool.symbolic import Dim


@dataclass
class Facts:
    """An entry holds for every run of its op or value, whichever call or iteration that is part of."""

    tensors: dict[Value, Tensor] = field(default_factory=dict)
    multiply_accumulates: dict[Op, Dim] = field(default_factory=dict)
    """Of one run, for the ops that have any."""
    requirements: dict[Requirement, Op] = field(default_factory=dict)
    """What the named sizes must satisfy, each with the first op that needs it."""
    contradictions: dict[Op, str] = field(default_factory=dict)
    """The ops whose shapes do not add up. A message goes on from the op's name."""
    obstacles: dict[Op, str] = field(default_factory=dict)
    """The ops of whose results nothing could be inferred, and why."""
    first_losses: set[Op] = field(default_factory=set)
    """The ops that gave an unknown size though all their operands' sizes were known."""
    sources: dict[Value, dict[Value, None]] = field(default_factory=dict)
    """Where a value comes from if it enters or leaves a region."""
    regions: dict[Region, None] = field(default_factory=dict)
    """Those that were run, each after those that it runs."""
    unfollowed: set[Region] = field(default_factory=set)
    """The regions that were not followed from some caller, as in recursion."""

    def __getitem__(self, value: Value) -> Tensor:
        return self.tensors.get(value) or Tensor.of_type(value.type)
