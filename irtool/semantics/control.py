"""The three shapes of control flow. An op says which regions it runs; the analyses do the running.

A region here is the op's own or a function's body. Its terminator's operands are its results.
"""

from collections.abc import Sequence

from irtool.ir import Op, Region, Value
from irtool.semantics.tensor import Tensor


class ControlFlow(Op):
    @property
    def passed(self) -> Sequence[Value]:
        """What the regions get as arguments, if they take any."""
        return self.operands

    def runs(self) -> Sequence[Region]:
        """Every region that it may run."""
        return self.regions


class Call(ControlFlow):
    """Runs one region once."""

    def target(self) -> Region:
        raise NotImplementedError

    def runs(self) -> Sequence[Region]:
        return [self.target()]


class Branch(ControlFlow):
    """Runs one of its alternatives, chosen by its first operand."""

    @property
    def passed(self) -> Sequence[Value]:
        return self.operands[1:]

    def alternatives(self) -> Sequence[Region]:
        raise NotImplementedError

    def runs(self) -> Sequence[Region]:
        return self.alternatives()

    def choose(self, selector: Tensor) -> int:
        """The first alternative for true and the second for false, unless overridden."""
        return 0 if truth(selector) else 1


class Loop(ControlFlow):
    """Feeds the body its own results while the condition's first result is true."""

    def condition_and_body(self) -> tuple[Region, Region]:
        raise NotImplementedError

    def runs(self) -> Sequence[Region]:
        return self.condition_and_body()


def truth(x: Tensor) -> bool:
    """As in TensorFlow: a scalar is true unless it is zero or empty, and any other tensor unless it has no elements."""
    return bool(x.item()) if x.rank == 0 or (x.element.dtype == bool and x.size == 1) else x.data.size > 0
