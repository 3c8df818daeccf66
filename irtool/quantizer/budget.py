"""Chooses each layer's precision, for the smallest model whose error is within a budget."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from functools import cache, partial

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.ir import Array, Op, Value, f16, f32
from irtool.progress import showing
from irtool.quantizer.bench import Bench
from irtool.quantizer.building import Built, Plan, build_copy
from irtool.quantizer.harm import Known, can_be_disturbed, harms
from irtool.quantizer.rounding import Rounded, Rounder
from irtool.quantizer.weights import Precision, Weights
from irtool.semantics import Tensor

Options = dict[Precision, Rounded | None]
"""The ways to store some weights. None leaves them as they are."""

_WORK_OF_WEIGHING = 4e12
_SLOWNESS = 1.02
"""A layer that computes in floats counts as this much larger, so that it is not chosen for nothing."""
_GRAIN, _STRIDE = 2e-4, 2e-3
"""The shares of its size by which a plan must differ from the next to be kept, and to be measured."""
_HARM_OF_FLOAT16 = 1 / 200
"""Relative to that of 8 bits."""


def fit_budget(bench: Bench, rounders: Iterable[Rounder], budget: float) -> tuple[Plan, Built]:
    """The errors of different layers nearly add as squares, which orders the plans. Measurements pick among them."""
    options = {rounder.weights: _options(rounder) for rounder in rounders}
    plans = _frontier(options, _harms(bench, options))

    @cache
    def built(number: int) -> tuple[Plan, Built]:
        chosen = zip(options, plans[number], strict=True)
        plan = Plan({each: rounded for each, precision in chosen if (rounded := options[each][precision])})
        return plan, build_copy(bench.module, plan)

    def fits(number: int) -> bool:
        """A few samples can miss the rare one that is far off, so the others, which err less, must pass too."""
        groups = (lambda trial: trial.judged, lambda trial: trial.judged + trial.probing, lambda trial: trial.compared)
        return all(each.bound <= budget for group in groups for each in bench.measure(built(number)[1], group))

    with showing("searching"):
        return built(bisect_left(range(len(plans) - 1), True, key=fits))


def _options(rounder: Rounder) -> Options:
    found: Options = {}
    for precision in rounder.weights.precisions(rounder.block):
        hybrid = found.get(Precision.DYNAMIC_RANGE) if precision is Precision.WEIGHT_ONLY else None
        rounded = (
            Rounded(precision, hybrid.element, hybrid.stored, hybrid.biases) if hybrid else rounder.round(precision)
        )
        if rounded or precision is Precision.FLOAT32:
            found[precision] = rounded
    return found


def _frontier(
    options: Mapping[Weights, Options], harm: Mapping[tuple[Weights, Precision], float]
) -> list[tuple[Precision, ...]]:
    """The plans that no smaller one beats in harm, the smallest first. It is a knapsack, solved layer by layer."""
    sizes, harms, choices = np.zeros(1), np.zeros(1), np.zeros((1, 0), np.int8)
    for weights, offered in options.items():
        costs = [
            (rounded.size if rounded else weights.values.nbytes) * (_SLOWNESS if each is Precision.WEIGHT_ONLY else 1)
            for each, rounded in offered.items()
        ]
        sizes = np.add.outer(sizes, costs).ravel()
        harms = np.add.outer(harms, [harm[weights, each] for each in offered]).ravel()
        classes = np.floor(np.log(sizes) / _GRAIN)
        order = np.lexsort((harms, classes))
        kept = order[np.r_[True, harms[order][1:] < np.minimum.accumulate(harms[order])[:-1]]]
        sizes, harms = sizes[kept], harms[kept]
        choices = np.column_stack([choices[kept // len(offered)], (kept % len(offered)).astype(np.int8)])
    precisions = [list(offered) for offered in options.values()]
    rows = choices[np.unique(np.floor(np.log(sizes + 1) / _STRIDE), return_index=True)[1]].tolist()
    return [
        *(tuple(each[at] for each, at in zip(precisions, row, strict=True)) for row in rows),
        (Precision.FLOAT32,) * len(options),
    ]


def _harms(bench: Bench, options: Mapping[Weights, Options]) -> dict[tuple[Weights, Precision], float]:
    found = {(each, precision): 0.0 for each in options for precision in options[each]}
    integers = {
        (each, precision): rounded
        for each in options
        for precision, rounded in options[each].items()
        if rounded and rounded.element is not f16
    }
    reached = set[Op]()
    for trial in bench.trials:
        own = {each: ops for each in options if (ops := [op for op in each.ops if can_be_disturbed(op, trial)])}
        changes = {
            key: partial(_results, key[0], own[key[0]], rounded) for key, rounded in integers.items() if key[0] in own
        }
        if changes:
            indices = trial.affordable(trial.probing, _WORK_OF_WEIGHING / len(changes))
            ops = list(dict.fromkeys(op for each in own.values() for op in each))
            reached.update(ops)
            for key, squares in harms(bench.engine, trial, indices, ops, changes).items():
                found[key] += min(float(squares.sum()), 1e6)
    for (weights, precision), rounded in integers.items():
        if not reached.issuperset(weights.ops):  # its own error must stand for its harm
            lost = np.square(rounded.real - weights.values, dtype=float).sum()
            of_input = 1 + (precision is Precision.DYNAMIC_RANGE)
            found[weights, precision] += of_input * lost / max(np.square(weights.values, dtype=float).sum(), 1e-30)
    for weights in options:
        found[weights, Precision.FLOAT16] = _HARM_OF_FLOAT16 * found[weights, Precision.WEIGHT_ONLY]
    return found


def _results(weights: Weights, ops: list[Op], rounded: Rounded, known: Known) -> dict[Value, Array]:
    """What `ops` give with the rounded weights. Floats stand in for the integer kernels, which are slow here."""
    real = Tensor.of(rounded.real, f32)
    found: dict[Value, Array] = {}
    for op in ops:
        operands = [real if (op, at) in weights.uses else known(x) for at, x in enumerate(op.operands)]
        if isinstance(op, tfl.Affine) and op in rounded.biases:
            operands[op.operand_positions("bias")[0]] = Tensor.of(rounded.biases[op], f32)
        if isinstance(op, tfl.Affine | tfl.BatchMatMul) and rounded.precision is not Precision.WEIGHT_ONLY:
            at = op.operand_positions("input x")[0]
            operands[at] = Tensor.of(_as_quantized(operands[at].data, isinstance(op, tfl.Convolution)), f32)
        found |= {result: tensor.data for result, tensor in zip(op.results, op.evaluate(operands), strict=False)}  # type: ignore[attr-defined]
    return found


def _as_quantized(x: Array, is_image: bool) -> Array:
    """A hybrid kernel gives each row, or each image, 8 bits over its own range."""
    along = tuple(range(1, x.ndim)) if is_image else -1
    step = np.maximum(x.max(along, keepdims=True, initial=0) - x.min(along, keepdims=True, initial=0), 1e-30) / 255
    return np.rint(x / step) * step
