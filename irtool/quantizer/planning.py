"""From a request and a float model to the plan of the quantized one."""

from collections import defaultdict
from collections.abc import Iterator

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.dialects.quant import Scaling
from irtool.ir import Constant, FloatType, IRError, Op, Terminator, Value
from irtool.passes.quantization.grids import Storage
from irtool.passes.quantization.query import is_real, scaling
from irtool.progress import progress
from irtool.quantizer import activations
from irtool.quantizer.bench import Bench
from irtool.quantizer.budget import fit_budget
from irtool.quantizer.building import Built, Plan, build_copy
from irtool.quantizer.protection import Protection, looks_like_ids, protect
from irtool.quantizer.recipe import Recipe
from irtool.quantizer.request import Request
from irtool.quantizer.rounding import Rounded, Rounder
from irtool.quantizer.smoothing import Noise, smooth
from irtool.quantizer.statistics import has_patches, observe
from irtool.quantizer.weights import Precision, Weights, find_weights
from irtool.targets import litert

_PREFERENCES = {
    "int4": (Precision.INT4, Precision.DYNAMIC_RANGE, Precision.WEIGHT_ONLY),
    "weight-only": (Precision.WEIGHT_ONLY,),
    "float16": (Precision.FLOAT16,),
}
_EIGHT_BITS = Precision.DYNAMIC_RANGE, Precision.WEIGHT_ONLY

_QUICK, _THOROUGH = (768, 192), (4096, 4096)
"""How many of a layer's inputs to keep, and how many of its columns may make up for each other's errors."""


class Planner:
    def __init__(self, bench: Bench, request: Request, recipe: Recipe | None) -> None:
        """It smooths the float model, and runs the samples."""
        self.bench, self.request, self.recipe = bench, request, recipe
        self.block, self.bits = recipe.block_size if recipe else request.block, request.activation_bits
        module = bench.module
        self.ids = [
            argument
            for trial in bench.trials
            for argument, arrays in zip(trial.function.arguments, zip(*trial.samples, strict=True), strict=True)
            if is_real(argument)
            and any(map(looks_like_ids, arrays[:8]))
            and all((x == x.round()).all() for x in arrays)
        ]
        """The arguments that hold whole numbers as floats."""
        self.protection = protect(module, request.keep_float, self.ids)
        self.weights = self._weights()
        if recipe:
            recipe.check(self.weights)
        patches, self.span = _QUICK if request.mode in ("int8", "float16") else _THOROUGH
        if not request.calibration:
            self.statistics = observe(bench.engine, bench.trials, (), (), 0)
            return
        if (noise := self._noise()) and smooth(
            bench.engine, bench.trials, self.weights, self.protection.reasons, noise
        ):
            self.weights = self._weights()
        layers = [op for each in self.weights for op in each.ops if has_patches(op)]
        values = activations.activations_of(module) if self.bits else []
        self.statistics = observe(bench.engine, bench.trials, values, layers, patches)

    def _weights(self) -> list[Weights]:
        def is_wanted(weights: Weights) -> bool:
            if self.request.integer_only:  # the passes give a table the one scale that an integer lookup takes
                return any(isinstance(op, tfl.Affine) for op in weights.ops)
            return weights.is_large or bool(self.bits and all(isinstance(op, tfl.Affine) for op in weights.ops))

        found = find_weights(self.bench.module, self.protection.constants)
        for each in found if self.request.integer_only else ():
            each.uses = [(op, at) for op, at in each.uses if isinstance(op, tfl.Affine)]
        return list(filter(is_wanted, found))

    def _noise(self) -> Noise | None:
        if self.bits:
            return Noise(254, 2**self.bits - 1, is_static=True)
        return {
            "int4": Noise(15, 255, block=self.block),
            "weight-only": Noise(254, None),
            "float16": None,
        }.get(self.request.mode or "", Noise(254, 255))

    def plan(self) -> tuple[Plan, Built]:
        """With a copy of the model that it describes."""
        if self.bits:
            return self._in_integers(self.bits)
        if self.request.mode == "auto" and not self.recipe:
            assert self.request.max_error
            return fit_budget(self.bench, self._rounders(), self.request.max_error)
        rounded = {each.weights: found for each in self._rounders() if (found := self._round(each))}
        plan = Plan(rounded, self.protection.constants, halves_the_rest=self.request.mode == "float16")
        return plan, build_copy(self.bench.module, plan)

    def _rounders(self) -> Iterator[Rounder]:
        for weights in progress(self.weights, "rounding the weights"):
            yield Rounder(weights, self.statistics, self.block, self.span)

    def _round(self, rounder: Rounder) -> Rounded | None:
        if self.recipe:
            return rounder.round(self.recipe.layers[rounder.weights.name])
        possible = rounder.weights.precisions(self.block)
        wanted = (each for each in _PREFERENCES.get(self.request.mode or "", _EIGHT_BITS) if each in possible)
        return next(filter(None, map(rounder.round, wanted)), None)

    def _in_integers(self, bits: int) -> tuple[Plan, Built]:
        request, statistics, module = self.request, self.statistics, self.bench.module
        broken = (value.defining_op for value, found in statistics.distributions.items() if np.isnan(found.ends).any())
        if first := next(broken, None):
            first.warn("gives NaN on the calibration data, so it stays float, with the ops that its NaNs reach")
        if request.integer_only:
            self.protection = protect(
                module, request.keep_float, self.ids, lambda x: activations.is_clear_of_zero(x, statistics, bits)
            )
        ranges = {
            x: ends
            for x, ends in activations.choose_ranges(statistics, bits).items()
            if x not in self.protection.values or _feeds_integers(x, self.protection)
        }
        weights = {
            each.weights: found
            for each in self._rounders()
            if (found := each.round(Precision.DYNAMIC_RANGE, activations.least_steps(each.weights, ranges, bits)))
        }
        entries = [trial.function for trial in self.bench.trials]
        base = Plan(weights, activation_bits=bits, ranges=ranges, ends=request.ends, entries=entries)
        ladder = activations.Ladder(self.bench, base, statistics, self.protection)
        if not request.integer_only:
            return ladder.climb(request.max_error or activations.TOLERANCES[bits], is_strict=bool(request.max_error))
        plan, built = ladder.lowest()
        _refuse_floats(built, ladder.reasons, request)
        return plan, built


def _feeds_integers(value: Value, protection: Protection) -> bool:
    """A protected value may be rounded for its other users, but not as an input or an output."""
    is_returned = any(isinstance(user, Terminator) for user in value.users)
    return not is_returned and any(user not in protection.reasons for user in value.users)


def float_ops(module: Op) -> list[Op]:
    """Those that compute with floats, rather than convert them or pass them on."""
    return [
        op
        for op in module.walk(tfl.TFLOp)
        if not isinstance(op, Constant | Terminator | tfl.Quantize | tfl.Dequantize)
        and not (op.reads_only_shapes or op.regions)
        and any(isinstance(x.type.element, FloatType) for x in (*op.operands, *op.results))
    ]


def _refuse_floats(built: Built, reasons: dict[Op, str], request: Request) -> None:
    carriers = [
        op for op in built.module.walk(tfl.TFLOp) if op.regions and any(map(is_real, (*op.operands, *op.results)))
    ]
    ops = [built.origins.get(op, op) for op in (*float_ops(built.module), *carriers)]
    # The others are float only since these are.
    causes = [op for op in ops if op in reasons or not _has_integer_kernel(op, request)] or ops
    places = defaultdict[str, list[Op]](list)
    for op in causes:
        why = reasons.get(op, f"has no {request.mode} kernel for these operands")
        places[f"'{op.op_name}' prevents --integer-only: it {why}"].append(op)
    if places:
        raise IRError.of_all(
            [IRError(text + f" ({len(at)} ops)" * (len(at) > 1), at[0].location) for text, at in places.items()]
        )


def _has_integer_kernel(op: Op, request: Request) -> bool:
    element = Storage(request.activation_bits or 8, signed=True).grid(1.0)
    return scaling(op) in (Scaling.OWN, Scaling.SHARED) and (
        isinstance(op, tfl.Affine) or litert.takes(type(op), element)
    )
