"""Chooses the ranges of integer activations, and the ops that keep float ones."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.func import Return
from irtool.dialects.quant import Quantizable, Scaling, is_quantized
from irtool.ir import Array, Constant, Op, Value
from irtool.passes.quantization.grids import GREATEST_BIAS
from irtool.passes.quantization.query import is_real, scaling, sole_real_operand
from irtool.progress import showing
from irtool.quantizer.bench import Bench
from irtool.quantizer.building import Built, Plan, build_copy, pads_for_a_maximum
from irtool.quantizer.protection import Protection
from irtool.quantizer.statistics import Statistics
from irtool.quantizer.trials import Trial
from irtool.quantizer.weights import Weights, bias_of
from irtool.targets import litert

TOLERANCES = {8: 0.1, 16: 0.025}
"""A relative error at the outputs past which it is worth running some ops in floats."""
_NEAR_THE_FLOOR = 1.5
"""Where the weights alone cause more than that, the error may be this factor past theirs."""
_MOST_NOISE, _HALVINGS = 0.25, 5
"""Each rung halves the noise that an integer op may have, and the last allows none."""
_RUINED, _CULPRITS, _WORTH_FLOATS = 2, 3, 0.75
"""Up to this factor past the tolerance, only so many rungs are tried, and they must leave this share of the error."""
_DYNAMIC_NOISE = 0.06
_WORK_OF_A_RUNG = 1e10
_STEPS_FROM_ZERO = 8


def activations_of(module: Op) -> list[Value]:
    ops = [op for op in module.walk() if not isinstance(op, Constant)]
    arguments = (each for op in ops for region in op.regions for block in region.blocks for each in block.arguments)
    return list(filter(is_real, [*arguments, *(result for op in ops for result in op.results)]))


def is_clear_of_zero(value: Value, statistics: Statistics, bits: int) -> bool:
    """Whether it was always several steps of its grid above zero."""
    found = statistics.distributions.get(value)
    return bool(found and found.ends[0] > _STEPS_FROM_ZERO * found.ends[1] / 2 ** (bits - (bits > 8)))


def choose_ranges(statistics: Statistics, bits: int) -> dict[Value, tuple[float, float]]:
    """Rare extremes are clipped where that lessens the error, but not those that a result or a maximum is about."""
    ranges = {}
    for value, found in reversed(statistics.distributions.items()):
        is_whole = bits > 8 or not found.is_finite or _extremes_matter(value)
        ranges[value] = found.ends if is_whole else found.clipped(2**bits - 1)
    return dict(reversed(ranges.items()))


def _extremes_matter(value: Value) -> bool:
    seen, pending = {value}, [value]
    while pending:
        for user in pending.pop().users:
            if isinstance(
                user,
                Return
                | tfl.Softmax
                | tfl.LogSoftmax
                | tfl.ArgMax
                | tfl.ArgMin
                | tfl.TopKV2
                | tfl.ReduceMax
                | tfl.ReduceMin
                | tfl.Exp,
            ):
                return True
            if scaling(user) is Scaling.SHARED:
                if not sole_real_operand(user):  # a join, whose operands are best left able to share its range
                    return True
                pending += (new := [each for each in user.results if each not in seen])
                seen.update(new)
    return False


def least_steps(weights: Weights, ranges: Mapping[Value, tuple[float, float]], bits: int) -> Array | float:
    """The finest steps for each channel of `weights` at which their layers' biases fit the accumulator."""
    least: Array | float = 0
    for op in weights.ops:
        if isinstance(op, tfl.Affine) and (bias := bias_of(op)) is not None and op.input in ranges:
            low, high = ranges[op.input]
            if math.isfinite(high - low):
                step = max(max(high, 0) - min(low, 0), 2e-6) / 2**bits
                needed = np.abs(bias) / step / GREATEST_BIAS[4 * bits]
                least = np.maximum(least, needed if weights.axis is not None else needed.max())
    return least


@dataclass
class Ladder:
    """Plans with ever more ops in floats, those first whose values suffer most from rounding."""

    bench: Bench
    base: Plan
    statistics: Statistics
    protection: Protection

    def __post_init__(self) -> None:
        self.ops: list[Op] = [op for op in self.bench.module.walk(tfl.TFLOp) if not isinstance(op, Constant)]
        self.reasons = dict(self.protection.reasons)
        """Why an op is float on every rung."""
        for op in self.ops:
            if why := self._unfit(op):
                self.reasons.setdefault(op, why)

    def _unfit(self, op: Op) -> str | None:
        values = [x for x in (*op.operands, *op.results) if is_real(x) and not isinstance(x, Constant)]
        for value in values:
            if not (found := self.statistics.distributions.get(value)):
                return "was not run by any sample"
            if not found.is_finite and not (
                pads_for_a_maximum(value.defining_op) and value.defining_op not in self.reasons
            ):
                return "meets a NaN or an infinity"
        return None

    def lowest(self) -> tuple[Plan, Built]:
        """Everything in integers that may be."""
        return self._built(set(), set())

    def climb(self, tolerance: float, *, is_strict: bool) -> tuple[Plan, Built]:
        """The lowest rung that keeps the error within `tolerance`; or, unless it `is_strict`, near the least."""
        static = {op: self._static_noise(op) for op in self.ops}
        dynamic: dict[Op, float] = {op: self._dynamic_noise(op) for op in self.ops if isinstance(op, tfl.Affine)}
        first = 0.99 * min(max(static.values(), default=0), _MOST_NOISE)
        halved = [math.inf, *(first / 2**number for number in range(_HALVINGS)), -1]
        # A layer is several times slower if it does not even quantize its input as it runs, so that comes last.
        lenient = _DYNAMIC_NOISE * 2.0 ** (8 - (self.base.activation_bits or 0))
        limits = [*((each, max(each, lenient)) for each in halved), (-1, lenient / 2), (-1, -1)]

        @cache
        def rung(number: int) -> tuple[float, Plan, Built]:
            noisy = (
                {op for op, noise in each.items() if noise > limit}
                for each, limit in zip((static, dynamic), limits[number], strict=True)
            )
            plan, built = self._built(*noisy)
            return self._error(built), plan, built

        def lowest_within(error: float) -> int:
            if rung(0)[0] <= error:
                return 0
            return bisect_left(range(len(limits) - 1), True, lo=1, key=lambda number: rung(number)[0] <= error)

        with showing("choosing the ops that stay float"):
            if not is_strict and tolerance < rung(0)[0] <= _RUINED * tolerance:
                # No more than the culprits go, since such a model is of use as it is, and integers were asked for.
                few = min(map(rung, range(1, _CULPRITS + 1)), key=lambda found: max(found[0], tolerance))
                return (few if few[0] < _WORTH_FLOATS * rung(0)[0] else rung(0))[1:]
            chosen = rung(lowest_within(tolerance))
            if chosen[0] > tolerance and not is_strict:
                chosen = rung(lowest_within(_NEAR_THE_FLOOR * chosen[0]))
        return chosen[1:]

    def _error(self, built: Built) -> float:
        def some(trial: Trial) -> list[int]:
            return trial.affordable(trial.compared, _WORK_OF_A_RUNG, least=min(len(trial.judged), 8))

        return max((each.relative for each in self.bench.measure(built, some)), default=0)

    def _static_noise(self, op: Op) -> float:
        """The rounding error of its worst operand or result, relative to the signal."""
        bits, worst = self.base.activation_bits or 0, 0.0
        for value in (*op.operands, *op.results):
            if (found := self.statistics.distributions.get(value)) and found.is_finite:
                producer = value.defining_op
                low, high = (isinstance(producer, Quantizable) and producer.output_range) or found.ends
                span = max(high, 0) - min(low, 0) if bits == 8 else 2 * max(high, -low)
                worst = max(worst, span / 2**bits / math.sqrt(12) / found.typical)
        return worst

    def _dynamic_noise(self, op: tfl.Affine) -> float:
        """Likewise when it quantizes its input, row by row, as it runs."""
        patches, found = self.statistics.inputs_of(op), self.statistics.distributions.get(op.input)
        if patches is None or found is None:
            return 0
        along = (1, 2) if isinstance(op, tfl.FullyConnected) else None
        spans = patches.max(along, initial=0) - patches.min(along, initial=0)
        return math.sqrt(np.mean(np.square(spans, dtype=np.float64)) / 12) / 255 / found.typical

    def _built(self, noisy: set[Op], unrounded: set[Op]) -> tuple[Plan, Built]:
        """An op whose integer form LiteRT would get wrong shows only once it has its scales."""
        while True:
            floats = self._with_islands({*self.reasons, *noisy})
            weights = {
                each: rounded
                for each, rounded in self.base.weights.items()
                if each.is_large or not floats.issuperset(each.ops)
            }
            plan = replace(self.base, weights=weights, float_ops=floats, unrounded_inputs=unrounded)
            built = build_copy(self.bench.module, plan)
            faulty = {
                origin: f"must stay float, since LiteRT's kernel {fault.reason}"
                for op, origin in built.origins.items()
                if origin not in floats and any(map(is_quantized, op.operand_types)) and (fault := litert.fault_of(op))
            }
            if not faulty:
                return plan, built
            self.reasons |= faulty

    def _with_islands(self, floats: set[Op]) -> set[Op]:
        """Between float ops, integer ones without a layer among them would only add conversions and errors."""

        def neighbours(op: Op) -> Iterable[Op | None]:
            values = [x for x in (*op.operands, *op.results) if is_real(x) and not isinstance(x, Constant)]
            return (each for x in values for each in ((x.defining_op,) if x in op.operands else x.users))

        left = dict.fromkeys(op for op in self.ops if op not in floats and scaling(op) in (Scaling.OWN, Scaling.SHARED))
        found = set(floats)
        while left:
            island = [left.popitem()[0]]
            for op in island:
                island += (new := list(dict.fromkeys(each for each in neighbours(op) if each in left)))
                for each in new:
                    del left[each]
            is_worth_it = any(isinstance(op, tfl.Affine | tfl.BatchMatMul | tfl.Pool2D) for op in island)
            if not is_worth_it and any(each in floats for op in island for each in neighbours(op)):
                found.update(island)
        return found
