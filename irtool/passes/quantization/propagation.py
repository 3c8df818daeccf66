"""Spreads the known scales to the values whose scales follow from them."""

from collections import defaultdict
from dataclasses import dataclass

from irtool.dialects import tfl
from irtool.dialects.func import Func
from irtool.dialects.quant import Quantizable, Scaling, UniformType
from irtool.ir import Constant, Op, Value, clone, insert_after, insert_before
from irtool.passes.quantization.channels import channel_axis, is_symmetric, moved_channels
from irtool.passes.quantization.grids import Storage, widened_for
from irtool.passes.quantization.query import (
    dequantize,
    finite_contents,
    grid_of,
    interpose,
    is_real,
    quantize,
    scaling,
    sole_quantize,
    sole_real_operand,
    stored_form,
)

Use = tuple[Op, int]


@dataclass(frozen=True)
class Policy:
    storage: Storage
    """Of activations."""
    per_channel: bool = True
    per_channel_dense: bool = True
    infers_constants: bool = True
    infers_output_ranges: bool = True
    bias_width: int = 32
    is_calibrated: bool = False
    """Every activation that should be quantized has its range, so one without a range is meant to stay float."""


def propagate(function: Func, policy: Policy) -> None:
    _Propagation(function, policy).run()


class _Propagation:
    """A value's grid is *given* if a quantize or dequantize beside it says so, and is *chosen* here otherwise.

    A grid is chosen once. An op that needs another gets a requantization.
    """

    def __init__(self, function: Func, policy: Policy) -> None:
        self.function, self.policy = function, policy
        self.weights: dict[Value, UniformType] = {}
        self.chosen: dict[Value, UniformType] = {}
        self.produced: dict[Value, UniformType] = {}
        self.wanted: dict[Use, UniformType] = {}
        self.pending: list[Op] = []

    def run(self) -> None:
        for constant in self.function.walk(Constant):
            if finite_contents(constant) is not None:
                self._separate_uses(constant)
        self.pending = [op for op in self.function.walk() if scaling(op) is not Scaling.NONE or op in self.weights]
        settled = set[Op]()
        while self.pending:
            if (op := self.pending.pop()) not in settled and self._visit(op):
                settled.add(op)
        self._insert_conversions()

    # Constants

    def _separate_uses(self, constant: Op) -> None:
        """Users share a constant only if they want the same grid for it, whatever their other operands are."""
        uses = [(user, at) for user in reversed(constant.users) for at, x in enumerate(user.operands) if x is constant]
        groups: dict[UniformType | Use, list[Use]] = defaultdict(list)
        grids: dict[tuple[Storage, int | None], UniformType] = {}
        values = finite_contents(constant)
        assert values is not None
        for use in uses:
            if (kind := self._own_grid(*use)) and kind not in grids:
                grids[kind] = kind[0].holding(values, kind[1])
            groups[grids[kind] if kind else use].append(use)
        keeper = next(reversed([key for key in groups if isinstance(key, UniformType)] or groups), None)
        for key, group in groups.items():
            copy = constant if key is keeper else insert_before(constant, clone(constant))
            for user, position in group if copy is not constant else ():
                user.set_operand(position, copy)
            if isinstance(key, UniformType) and self.policy.infers_constants:
                self.weights[copy] = key

    def _own_grid(self, user: Op, position: int) -> tuple[Storage, int | None] | None:
        """How to store a constant operand, if its contents decide that."""
        policy = self.policy
        if isinstance(user, tfl.Quantize) or (isinstance(user, tfl.Affine) and position == _bias_position(user)):
            return None
        if scaling(user) is Scaling.SHARED and not (policy.is_calibrated and sole_real_operand(user)):
            return None
        if not is_symmetric(user, position):
            return policy.storage, None
        per_channel = policy.per_channel and policy.storage.signed
        axis = channel_axis(user, position, dense=policy.per_channel_dense) if per_channel else None
        return policy.storage.for_weights, axis

    # What is known

    def _operand_grid(self, operand: Value) -> UniformType | None:
        return grid_of(stored_form(operand) or operand) or self.chosen.get(operand)

    def _result_grid(self, result: Value) -> UniformType | None:
        return grid_of(sole_quantize(result) or result) or self.chosen.get(result)

    def _want(self, op: Op, position: int, element: UniformType) -> None:
        operand = op.operands[position]
        if not is_real(operand):
            return
        if (known := self._operand_grid(operand)) is None:
            self.chosen[operand] = element
            self.pending += [operand.defining_op] if operand.defining_op else []
        elif known is not element:
            self.wanted[op, position] = element

    def _produce(self, result: Value, element: UniformType) -> None:
        if not is_real(result):
            return
        if (known := self._result_grid(result)) is None:
            self.chosen[result] = element
            self.pending += reversed(result.users)
        elif known is not element:
            self.produced[result] = element

    # What the ops require

    def _visit(self, op: Op) -> bool:
        """Tells whether `op` has nothing more to learn."""
        if op in self.weights:
            self._produce(op, self.weights[op])
        elif scaling(op) is Scaling.SHARED and isinstance(op, Quantizable):
            return self._share(op)
        elif isinstance(op, tfl.Affine) and scaling(op) is Scaling.OWN:
            return self._accumulate(op)
        elif isinstance(op, Quantizable) and op.output_range and self.policy.infers_output_ranges:
            self._produce(op, self.policy.storage.fixed(*op.output_range))
        return True

    def _share(self, op: Quantizable) -> bool:
        sources = list(filter(is_real, op.operands))
        if any(isinstance(source, Constant) and finite_contents(source) is None for source in sources):
            return True
        if self.policy.is_calibrated and len(sources) > 1 and not any(map(self._result_grid, op.results)):
            return True
        if (element := self._shared_grid(op)) is None:
            return False
        if element.axis is not None:
            known = self._operand_grid(sources[0]) if sources else None
            if known and known.axis is not None and (moved := moved_channels(op, known, known.axis)):
                self._produce(op, moved)
            return True
        rescales = op.rescales(element)
        for position, operand in enumerate(op.operands):
            if not (rescales and self._operand_grid(operand)):
                self._want(op, position, element)
        for result in reversed(op.results):
            if not (rescales and self._result_grid(result)):
                self._produce(result, element)
        return True

    def _shared_grid(self, op: Op) -> UniformType | None:
        """A given grid before a chosen one; among those, an only operand's, then an only result's, then the first."""
        values = [*op.operands, *op.results]
        given = [
            *(grid_of(stored_form(x) or x) for x in op.operands),
            *(grid_of(sole_quantize(x) or x) for x in op.results),
        ]
        for grids in (given, [self.chosen.get(value) for value in values]):
            preferred = grids[: len(op.operands) == 1] + grids[len(grids) - (len(op.results) == 1) :]
            if found := next(filter(None, preferred + grids), None):
                return found
        return None

    def _accumulate(self, op: tfl.Affine) -> bool:
        input, filter = self._operand_grid(op.input), self._operand_grid(op.filter)
        if input is None or filter is None:
            return False
        storage, values = self.policy.storage, finite_contents(op.bias)
        (at_filter,) = op.operand_positions("filter")
        is_like_weights = filter.width <= 8 and not (filter.signed and any(filter.zero_points))
        if self.policy.is_calibrated and filter.axis is None and not is_like_weights:
            low, high = ((bound - filter.zero_points[0]) * filter.scales[0] for bound in filter.bounds)
            self._want(op, at_filter, filter := storage.for_weights.covering(low, high))
        bias = storage.accumulator(input, filter, op.bias.type.rank or 1, self.policy.bias_width)
        # No kernel quantizes an activation to 32 bits.
        is_out_of_reach = values is None and (self.policy.is_calibrated or isinstance(op.bias, Constant))
        if bias is None or is_out_of_reach:
            return True
        if values is not None and op.filter in self.weights:
            coarser, bias = widened_for(values, input, filter, bias)
            if coarser is not filter:
                if isinstance(shared := op.filter, Constant) and not shared.has_one_use:
                    op.set_operand(at_filter, insert_after(shared, clone(shared)))
                self.chosen[op.filter] = coarser
        self._want(op, _bias_position(op), bias)
        return True

    # The result

    def _insert_conversions(self) -> None:
        for value in dict.fromkeys([*self.function.arguments, *self.chosen]):
            if value in self.chosen:
                interpose(value, dequantize(quantize(value, self.chosen[value], volatile=True)))
        for result, element in self.produced.items():
            interpose(result, quantize(result, element))
        requantized: dict[tuple[Value, UniformType], list[Use]] = defaultdict(list)
        for (op, position), element in self.wanted.items():
            requantized[op.operands[position], element].append((op, position))
        for (real, element), uses in requantized.items():
            assert isinstance(real, tfl.Dequantize)
            stored = insert_before(real, quantize(real.input, element))
            if len(uses) == sum(real.uses.values()):
                real.input = stored
                continue
            copy = insert_after(stored, dequantize(stored))
            for op, position in uses:
                op.set_operand(position, copy)


def _bias_position(op: tfl.Affine) -> int:
    return op.operand_positions("bias")[0]
