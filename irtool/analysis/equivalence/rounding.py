"""Measures how far other rounding can move each element of a function's results, by disturbing its floats.

Every op's operands and results are moved at random by a few units in the last place. A sum that cancels then moves
as far as another order of adding would move it, while `log1p` of a tiny number keeps its digits. Two things are
left undisturbed, since no rewrite may disturb them: an exact value that meets a step such as a floor, and the part
that a large constant has in a sum.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import irtool.lazy_numpy as np
from irtool.analysis.equivalence.comparison import float_part, least_normal, rounding_error
from irtool.analysis.equivalence.runs import Inputs, Run
from irtool.analysis.equivalence.stand_ins import Event, plain_name
from irtool.ir import Array, Constant, FloatType, Op, Value
from irtool.semantics import Tensor
from irtool.symbolic import NotKnown

_SUMS = frozenset(("add", "addv2", "addf", "biasadd", "sub", "subf", "subtract"))
_STEPS = frozenset(
    """floor ceil round rint roundnearesteven roundnearestafz sign cast convert truncf floordiv truncatediv floormod
    truncatemod mod remainder range""".split()  # noqa: SIM905
)
_LARGEST_MOVABLE_CONSTANT = 16
"""A constant term counts for no more than this, so folding one of over a thousand shows where it cancels."""
_MOST_DISTURBED_WEIGHTS = 1 << 14
_MOST_SEARCHED_ELEMENTS = 1 << 12

ExactValues = dict[tuple[Op, int], list[tuple[Array, Array] | None]]
"""For each execution of a step and each float operand: its values, and which of them no rounding has touched."""


def is_step(op: Op) -> bool:
    """Whether the least change of a float operand can make its result jump."""
    if not op.results or not any(isinstance(type.element, FloatType) for type in op.operand_types):
        return False
    return plain_name(op) in _STEPS or any(str(type.element)[0] in "isu" for type in op.result_types)


class ExactRun(Run):
    """Finds the exact values that meet steps."""

    def __init__(self, inputs: Inputs, events: Sequence[Event]) -> None:
        super().__init__(inputs, events)
        self.found: ExactValues = {}
        self._visits = Counter[Op]()
        self._exact: dict[Tensor, Array] = {}

    def compute(self, op: Op, operands: list[Tensor], values: dict[Value, Tensor]) -> Sequence[Tensor]:
        results = super().compute(op, operands, values)
        floats = [each for each in operands if _is_real(each)]
        if is_step(op):
            self._visits[op] += 1
            self.found[op, self._visits[op]] = [(x.data, self._mask(x)) if x in floats else None for x in operands]
        elif floats:
            for result in results:
                if _is_real(result) and result not in operands:
                    self._exact[result] = self._exact_elements(result, floats)
        return results

    def _mask(self, x: Tensor) -> Array:
        return self._exact.get(x, np.ones((), bool))

    def _exact_elements(self, result: Tensor, operands: list[Tensor]) -> Array:
        """Those that have few digits or are copies, and come from exact operands."""
        exact = _is_short(result)
        is_elementwise = all(each.shape == result.shape or each.size == 1 or each.rank <= 1 for each in operands)
        if not is_elementwise and not all(_is_short(each).all() for each in operands):
            exact = np.zeros((), bool)
        for each in operands:
            if max(each.data.size, result.data.size) <= _MOST_SEARCHED_ELEMENTS:
                sources = each.data[np.broadcast_to(self._mask(each), each.data.shape)]
                if np.isin(result.data.astype(float), each.data.astype(float)).all():
                    return np.isin(result.data.astype(float), sources.astype(float))
            exact = exact & (self._mask(each) if each.shape == result.shape else self._mask(each).all())
        return exact


class DisturbedRun(Run):
    """Runs `number` and `number ^ 1` are disturbed in opposite ways, so one of them crosses any near threshold."""

    def __init__(self, inputs: Inputs, events: Sequence[Event], exact: ExactValues, number: int) -> None:
        super().__init__(inputs, events)
        self._exact = exact
        self._visits = Counter[Op]()
        self._rng = np.random.default_rng(number // 2)
        self._sign = -1 if number % 2 else 1
        self._fixed: set[Value] = set()

    def compute(self, op: Op, operands: list[Tensor], values: dict[Value, Tensor]) -> Sequence[Tensor]:
        fixed = [each in self._fixed for each in op.operands]
        if isinstance(op, Constant) or (fixed and all(fixed)):
            self._fixed.update(op.results)
        if not any(float_part(type.element) for type in (*op.operand_types, *op.result_types)) or not operands:
            return super().compute(op, operands, values)
        if is_step(op):
            return super().compute(op, self._restored(op, operands), values)
        if plain_name(op) in _SUMS and sorted(fixed) == [False, True] and all(map(_is_real, operands)):
            (total,) = super().compute(op, operands, values)
            return [self.disturbed(total, _size_of_sum(total, operands[fixed.index(False)]))]
        if op.results and not any(type.element.dtype.hasobject for type in op.result_types):
            return self._with_disturbed_operands(op, operands, values)
        return super().compute(op, operands, values)

    def _with_disturbed_operands(self, op: Op, operands: list[Tensor], values: dict[Value, Tensor]) -> list[Tensor]:
        moved = [x if _stays(x, value) else self.disturbed(x) for x, value in zip(operands, op.operands, strict=True)]
        results = list(super().compute(op, moved, values))
        if any(_is_real(each) and np.isnan(each.data).any() for each in results) and not op.side_effects():
            # Disturbing may have left the op's domain, as for a whole power of a negative number.
            pairs = zip(results, super().compute(op, operands, values), strict=True)
            results = [
                Tensor.of(np.where(np.isnan(a.data), b.data, a.data), a.element) if _is_real(a) else a for a, b in pairs
            ]
        largest = max(each.type.size or 0 for each in operands[:1])
        # The error of a long sum grows with the root of its length.
        return [self.disturbed(x, growth=max(1, (largest / (x.type.size or 1)) ** 0.5 / 16)) for x in results]

    def _restored(self, op: Op, operands: list[Tensor]) -> list[Tensor]:
        self._visits[op] += 1
        known = self._exact.get((op, self._visits[op])) or [None] * len(operands)
        return [
            self._with_either_zero(np.where(each[1], each[0], x.data), x) if each and each[0].shape == x.shape else x
            for x, each in zip(operands, known, strict=True)
        ]

    def _with_either_zero(self, array: Array, like: Tensor) -> Tensor:
        zeros = (self.noise(array.shape) * 0).astype(array.dtype)
        return Tensor.of(np.where(array == 0, zeros, array), like.element)

    def disturbed(self, x: Tensor, sizes: Array | None = None, growth: float = 1) -> Tensor:
        if not (part := float_part(x.element)) or not x.is_concrete:
            return x
        array = x.data.astype(np.float32) if part.width < 32 else x.data
        if array.size > 1 << 26:
            raise NotKnown("it is too large to disturb")
        noise = self.noise(array.shape)
        if array.dtype.kind == "c":
            noise = noise + 1j * self.noise(array.shape)
        sizes = np.abs(array) if sizes is None else sizes
        shift = (sizes + least_normal(part) * (sizes != 0)) * noise * (rounding_error(part) * growth)
        moved = np.where(np.isfinite(shift), array + shift, array)
        if array.dtype.kind != "c":
            moved = np.where(moved == 0, shift * 0, moved)  # a zero may take either sign
        return Tensor.of(moved, x.element)

    def noise(self, shape: tuple[int, ...]) -> Array:
        pool, size = _noise_pool(), int(np.prod(shape))
        start = self._rng.integers(len(pool) // 2)
        drawn = pool[start : start + size] if start + size <= len(pool) else np.resize(pool[start:], size)
        return drawn.reshape(shape) * self._sign


@cache
def _noise_pool() -> Array:
    """Between a half and one in size, so that none is rounded away."""
    values = np.random.default_rng(0).random(1 << 16, np.float32) - np.float32(0.5)
    return values + np.copysign(np.float32(0.5), values)


def _is_real(x: Tensor) -> bool:
    return isinstance(x.element, FloatType) and x.is_concrete


def _is_short(x: Tensor) -> Array:
    """Where the last third of the digits is zero, as is unlikely after rounding."""
    assert isinstance(x.element, FloatType)
    scaled = np.ldexp(np.frexp(x.data.astype(float))[0], x.element.precision * 2 // 3)
    return np.asarray(scaled == np.rint(scaled))


def _stays(x: Tensor, value: Value) -> bool:
    """Weights need no disturbing, since what they multiply gets it. A round scalar may be an exponent or a count."""
    if not isinstance(value, Constant) or not _is_real(x):
        return False
    return x.data.size > _MOST_DISTURBED_WEIGHTS or (x.data.size == 1 and bool(_is_short(x).all()))


def _size_of_sum(total: Tensor, varying: Tensor) -> Array:
    """What the rounding of `varying + constant` is relative to."""
    result, term = np.abs(total.data.astype(float)), np.abs(varying.data.astype(float))
    if term.shape != result.shape:
        term = np.broadcast_to(term, result.shape)
    return np.minimum(term, result) + np.minimum(np.maximum(term, result), _LARGEST_MOVABLE_CONSTANT)
