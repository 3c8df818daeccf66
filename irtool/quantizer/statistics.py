"""What the float model's values were like on the samples."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.ir import Array, Op, Value
from irtool.progress import progress
from irtool.quantizer.engines import Engine
from irtool.quantizer.trials import Trial

_BULK = 1 << 13
"""How many of a value's elements are kept."""
_LANES = 256
"""How many extremes are kept of each sample."""
_CLIPS = 24


@dataclass
class Distribution:
    """Of one value's elements: a random few, and the extremes that those would miss."""

    count: int = 0
    bulk: list[Array] = field(default_factory=list)
    lows: list[Array] = field(default_factory=list)
    highs: list[Array] = field(default_factory=list)

    def add(self, array: Array, places: Array, is_clamped: bool) -> None:
        """`places` are fractions of its size. If it `is_clamped` at zero, its least element need not be sought."""
        flat = array.reshape(-1)
        whole = flat.size - flat.size % _LANES
        sides = [(self.highs, np.maximum, -1), (self.lows, np.minimum, 1)]
        if is_clamped:
            self.lows[:] = [np.zeros(1, np.float32)]
        for kept, extreme, sign in sides[: 1 if is_clamped else 2]:
            if whole:  # NumPy is quicker along wide rows
                wide = extreme.reduce(flat[:whole].reshape(-1, math.gcd(whole, 16 * _LANES)))
                kept.append(extreme.reduce(wide.reshape(-1, _LANES)))
            kept += [flat[whole:].copy()] if whole < flat.size else []
            if len(kept) > 64:  # np.sort puts a NaN last, so it is looked for apart
                every = np.concatenate(kept)
                kept[:] = [sign * np.sort(sign * every)[: 16 * _LANES], every[np.isnan(every)][:1]]
        self.count += flat.size
        self.bulk.append(flat[(places[: flat.size] * flat.size).astype(np.intp)])
        if len(self.bulk) * len(places) > 8 * _BULK:  # in a loop
            self.bulk = self.bulk[::2]

    @cached_property
    def ends(self) -> tuple[float, float]:
        return float(np.concatenate(self.lows).min()), float(np.concatenate(self.highs).max())

    @property
    def is_finite(self) -> bool:
        return all(map(math.isfinite, self.ends))

    @cached_property
    def typical(self) -> float:
        """The magnitude of the elements that carry the signal, which outliers, masks and zeros hardly move."""
        magnitudes = np.abs(np.concatenate(self.bulk), dtype=np.float64)
        magnitudes = np.sort(magnitudes[magnitudes > 0])
        if not magnitudes.size:
            return math.inf
        return math.sqrt(np.mean(np.square(np.minimum(magnitudes, 8 * magnitudes[magnitudes.size * 2 // 5]))))

    def clipped(self, steps: int) -> tuple[float, float]:
        """The range in which rounding to one of `steps` and clipping together have the least squared error."""
        low, high = min(self.ends[0], 0), max(self.ends[1], 0)
        bulk = np.concatenate(self.bulk).astype(np.float64)
        weight, shares = self.count / bulk.size, np.linspace(1, 0.4, _CLIPS)

        def losses(extremes: Array, others: Array, end: float) -> Array:
            def beyond(elements: Array) -> Array:
                return np.square(np.maximum(elements[elements > end * shares[-1], None] - end * shares, 0)).sum(0)

            return beyond(extremes) + weight * beyond(others)

        below, above = losses(-np.concatenate(self.lows), -bulk, -low), losses(np.concatenate(self.highs), bulk, high)
        spans = (high * shares - low * shares[:, None]) / steps
        total = below[:, None] + above + weight * np.count_nonzero(bulk) * spans**2 / 12
        at_low, at_high = np.unravel_index(total.argmin(), total.shape)
        return float(low * shares[at_low]), float(high * shares[at_high])


@dataclass
class Statistics:
    distributions: dict[Value, Distribution] = field(default_factory=dict)
    patches: dict[Op, list[Array]] = field(default_factory=dict)
    """For a layer, some of the inputs that its filter was laid on, as arrays of [count, taps, channels]."""

    def inputs_of(self, op: Op) -> Array | None:
        if not (found := self.patches.get(op)):
            return None
        found[:] = found if len(found) == 1 else [np.concatenate(found)]
        return found[0] if len(found[0]) and np.isfinite(found[0]).all() else None


def is_clamped(value: object) -> bool:
    return getattr(value, "fused_activation_function", None) in (tfl.Activation.RELU, tfl.Activation.RELU6)


def has_patches(op: Op) -> bool:
    return isinstance(op, tfl.FullyConnected | tfl.Convolution2D) and op.filter.type.static_shape is not None


def observe(
    engine: Engine,
    trials: Sequence[Trial],
    values: Collection[Value],
    layers: Collection[Op],
    patches: int,
    most_samples: int | None = None,
) -> Statistics:
    """The distributions of `values` over all samples, and about so many `patches` of the fitted ones for `layers`.

    It fills in the results that each trial expects, unless only `most_samples` are to be run.
    """
    found, rng = Statistics(), np.random.default_rng(0)
    readers: dict[Value, list[Op]] = {}
    for op in layers:
        readers.setdefault(op.operands[0], []).append(op)
    described = set(values)
    for trial in trials:
        fitted = set(trial.fitted[:most_samples])
        indices = sorted(fitted if most_samples else range(len(trial.samples)))
        quota, compared = math.ceil(patches / len(fitted)), set(trial.compared)
        runner = engine.load(trial.function, trial.samples, [*values, *readers])
        for index in progress(indices, "calibrating"):
            places = rng.random(math.ceil(_BULK / len(indices)))

            def watch(
                value: Value, array: Array, places: Array = places, rows: int = quota * (index in fitted)
            ) -> None:
                if value in described and array.size:
                    found.distributions.setdefault(value, Distribution()).add(array, places, is_clamped(value))
                for op in readers.get(value, ()) if rows and array.size else ():
                    kept = found.patches.setdefault(op, [])
                    kept.append(_patches(op, array, rows, rng))
                    if len(kept) * rows > 4 * patches:  # in a loop
                        del kept[::2]

            results = runner.run(trial.samples[index], watch)
            if index in compared and not most_samples:
                trial.expected[index] = results
    return found


def _patches(op: Op, x: Array, count: int, rng: "np.random.Generator") -> Array:
    shape = op.operands[1].type.static_shape
    assert shape

    def some(total: int) -> Array:
        return np.arange(total) if total <= count else rng.choice(total, count, replace=False, shuffle=False)

    if not isinstance(op, tfl.Convolution2D):
        rows = x.reshape(-1, 1, shape[1])
        return rows[some(len(rows))]
    views = [view for _, view in op.window.taps(x.transpose(1, 2, 0, 3), shape[1:3])]
    places = np.unravel_index(some(math.prod(views[0].shape[:3])), views[0].shape[:3])
    return np.stack([view[places] for view in views], 1)
