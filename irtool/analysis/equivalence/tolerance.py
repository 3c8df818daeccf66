"""A tolerance for each element of a run, which is measured only as far as a comparison needs it."""

from collections.abc import Callable, Mapping
from contextlib import suppress

import irtool.lazy_numpy as np
from irtool.analysis.equivalence.comparison import distance, tensor_difference
from irtool.analysis.equivalence.runs import Run
from irtool.analysis.equivalence.stand_ins import CannotCompareError
from irtool.analysis.interpreter import CannotRunError
from irtool.dialects.func import Func
from irtool.ir import Array
from irtool.semantics import Tensor

_MOST_DISTURBED_RUNS = 16


class Tolerance:
    """`disturbed` makes the numbered runs whose distances from `run` are the tolerance, or None if there is none."""

    def __init__(self, source: Func, run: Run, disturbed: Callable[[int], Run | None]) -> None:
        self._source, self._expected, self._disturbed = source, run.seen, disturbed
        self._spreads: dict[str, Array | float] = {}
        self._count = 0

    def departure(self, seen: Mapping[str, Tensor]) -> str | None:
        """How the first of `seen` differs from what the source gave, by more than rounding explains."""
        for label, actual in seen.items():
            if label not in self._expected:
                continue
            while found := tensor_difference(self._expected[label], actual, self._spreads.get(label, 0.0)):
                if not self._widen():
                    return f"{label} {found}"
        return None

    def _widen(self) -> bool:
        if self._count == _MOST_DISTURBED_RUNS or not (run := self._disturbed(self._count)):
            return False
        self._count += 1
        with suppress(CannotRunError, CannotCompareError):
            seen = run.call(self._source).seen
            for label, expected in self._expected.items():
                is_alike = label in seen and seen[label].shape == expected.shape
                moved = distance(expected, seen[label]) if is_alike else np.inf
                self._spreads[label] = np.maximum(self._spreads.get(label, 0.0), moved)
        return True
