"""Shrinks a program for as long as it keeps a property, by delta debugging over several kinds of edit."""

from collections.abc import Callable
from contextlib import suppress

from irtool.errors import Error, counted
from irtool.ir import Constant, Op, Symbol, Terminator, clone, collect_diagnostics, verify
from irtool.ir.crashes import naming_crashes
from irtool.passes.reduction.edits import EDITS, Edit, located_ops
from irtool.passes.reduction.sizes import SIZE_EDITS
from irtool.progress import showing
from irtool.rewrite.observers import observed


class Reduction:
    """`best` is the smallest program so far that passes `test`. The program that it starts from is left as it is."""

    def __init__(self, module: Op, test: Callable[[Op], bool]) -> None:
        self.best, self.test = module, test
        self.size = size_of(module)
        self.tests = 0

    def run(self) -> None:
        with showing(lambda: f"reducing: {counted(self.size[0], 'op')} left after {counted(self.tests, 'test')}"):
            before = None
            while before != self.size:
                before = self.size
                for edit in (*EDITS, *SIZE_EDITS):
                    self._apply_wherever_possible(edit)

    def _apply_wherever_possible(self, edit: Edit) -> None:
        """At all of the edit's places at once, then at each half of them, and so on. The last places go first."""
        count = step = len(edit.places(self.best))
        while step:
            end = count
            while end > 0:
                if self._try(edit, slice(max(end - step, 0), end)):
                    count = len(edit.places(self.best))
                end = min(end - step, count)
            step = 0 if step == 1 else min((step + 1) // 2, count)

    def _try(self, edit: Edit, part: slice) -> bool:
        candidate = clone(self.best)
        is_smaller = False
        # An edit knows nothing of the ops that it cuts, so many candidates are invalid.
        with suppress(Error), naming_crashes("an edit"), collect_diagnostics(), observed(alone=True):
            edit.apply(candidate, edit.places(candidate)[part])
            if (size := size_of(candidate)) < self.size:
                verify(candidate)
                is_smaller = True
        self.tests += is_smaller
        if is_smaller and (is_smaller := self.test(candidate)):
            self.best, self.size = candidate, size
        return is_smaller


def size_of(module: Op) -> tuple[int, ...]:
    """The ops that compute, then ever smaller things. Each accepted edit lowers it, so the search ends."""
    ops = module.walk()[1:]
    values = [each for op in ops for each in (*op.results, *op.operands)]
    arguments = [each for op in ops for region in op.regions for block in region.blocks for each in block.arguments]
    weights = [op for op in ops if isinstance(op, Constant) and not getattr(vars(op).get("value"), "is_splat", True)]
    return (
        sum(not isinstance(op, Constant | Symbol | Terminator) for op in ops),
        len(ops),
        len(values) + len(arguments),
        len(weights),
        sum(dim or 0 for each in (*values, *arguments) for dim in each.type.shape or ()),
        sum(len(op.attributes) for op in (module, *ops)),
        len(located_ops(module)),
    )
