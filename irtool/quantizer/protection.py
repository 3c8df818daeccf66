"""The ops that rounding would break, rather than merely disturb."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from irtool.analysis.names import tensor_name
from irtool.dialects import tfl
from irtool.dialects.func import Func
from irtool.dialects.quant import Scaling
from irtool.errors import Error
from irtool.ir import Array, Constant, FloatType, Op, Region, Value
from irtool.passes.quantization.exposure import LEAST_ROW
from irtool.passes.quantization.query import is_real, scaling, stored_form
from irtool.quantizer.statistics import is_clamped
from irtool.rewrite import contents
from irtool.semantics import Branch, Call, Loop

_LAYERS = tfl.Affine | tfl.BatchMatMul | tfl.Recurrent
_STEPS = tfl.Floor | tfl.Ceil | tfl.Round | tfl.FloorDiv | tfl.FloorMod | tfl.Sign | tfl.Range | tfl.Bitcast
_LOOKS = tfl.Equal | tfl.NotEqual | tfl.Where | tfl.Unique | tfl.Bucketize
_ORDERS = tfl.Comparison | tfl.ArgMax | tfl.ArgMin | tfl.TopKV2
_MAGNITUDES = (
    *(tfl.Abs, tfl.Square, tfl.SquaredDifference, tfl.Pow, tfl.Exp, tfl.Logistic, tfl.Softmax),
    *(tfl.Relu, tfl.Relu6, tfl.Relu0To1),
)

EXACT = "computes a size, an index or another whole number"
OFF_ZERO = "computes a divisor, or another value that must stay off zero"
ASKED = "is matched by --keep-float"


@dataclass
class Protection:
    reasons: dict[Op, str] = field(default_factory=dict)
    """The ops that must compute in floats."""
    constants: set[Op] = field(default_factory=set)
    """Those of them whose constants must keep every digit, too."""
    values: set[Value] = field(default_factory=set)
    """What may not be rounded even as an input or an output."""


def protect(
    module: Op,
    keep_float: Sequence[str],
    whole_arguments: Iterable[Value],
    is_clear_of_zero: Callable[[Value], bool] = lambda value: False,
) -> Protection:
    found, flow = Protection(), _Flow(module)
    ops = [op for op in module.walk(tfl.TFLOp) if not isinstance(op, Constant)]
    estimates = flow.onward((x for op in ops if _estimates(op) for x in op.results), lambda op, known: True)
    whole = flow.onward([*whole_arguments, *(x for op in ops if _makes_whole(op) for x in op.results)], _keeps_whole)

    def keep(values: Iterable[Value], reason: str, ends_at: Callable[[Op], bool]) -> None:
        for value in flow.back(values, ends_at):
            found.values.add(value)
            if isinstance(op := value.defining_op, tfl.TFLOp) and not isinstance(op, Constant):
                found.reasons.setdefault(op, reason)
                if not isinstance(op, _LAYERS) or _has_whole_weights(op):
                    found.constants.add(op)

    deciding = [op for op in ops if any(map(is_real, op.operands)) and _decides(op, estimates)]
    found.reasons |= dict.fromkeys(deciding, EXACT)
    found.constants.update(deciding)
    keep(
        (x for op in deciding for x in op.operands),
        EXACT,
        lambda op: isinstance(op, _LAYERS) and not _has_whole_weights(op),
    )
    returned = (x for function in module.walk(Func) if function.body.blocks for x in function.returned if x in whole)
    keep(returned, EXACT, lambda op: whole.isdisjoint(op.results))
    for op in ops:
        if (divisor := _divisor(op)) and is_real(divisor) and not is_clear_of_zero(divisor):
            found.reasons.setdefault(op, "has an operand that must stay off zero")
            found.constants.add(op)
            keep([divisor], OFF_ZERO, _starts_a_magnitude)
    asked = _matching(ops, keep_float)
    found.reasons |= dict.fromkeys(asked, ASKED)
    found.constants.update(asked)
    return found


def _is_float(value: Value) -> bool:
    return isinstance(value.type.element, FloatType)


def _decides(op: Op, estimates: set[Value]) -> bool:
    """Whether the least change of an operand can change the result by a whole step.

    To rank or threshold what layers have estimated is a network's ordinary work, so that does not count.
    """
    if isinstance(op, _STEPS | _LOOKS) or (isinstance(op, tfl.Cast) and not _is_float(op)):
        return True
    return isinstance(op, _ORDERS) and estimates.isdisjoint(op.operands)


def _estimates(op: Op) -> bool:
    is_lookup = isinstance(op, tfl.EmbeddingLookup)
    return isinstance(op, _LAYERS) or (
        is_lookup and isinstance(op.operands[1], Constant) and not _lists_ids(op.operands[1])
    )


def _makes_whole(op: Op) -> bool:
    if isinstance(op, tfl.Gather | tfl.GatherNd | tfl.EmbeddingLookup | tfl.Concatenation | tfl.Pack):
        return any(map(_lists_ids, op.operands))
    return isinstance(op, _STEPS) or (isinstance(op, tfl.Cast) and not _is_float(op.input))


def _lists_ids(value: Value) -> bool:
    """A table of embeddings has long rows."""
    array = contents(value) if is_real(value) else None
    return array is not None and (array.ndim < 2 or array.shape[-1] < LEAST_ROW) and looks_like_ids(array)


def looks_like_ids(array: Array) -> bool:
    """Whole numbers, other than those of a mask or a padding."""
    few = array.flat[:64]
    return bool((few == few.round()).all() and (array == array.round()).all() and 1 < abs(array).max(initial=0) < 2**24)


def _keeps_whole(op: Op, whole: set[Value]) -> bool:
    if scaling(op) is Scaling.SHARED or isinstance(op, tfl.Cast):
        return True
    is_closed = isinstance(op, tfl.Add | tfl.Sub | tfl.Mul | tfl.Neg | tfl.Abs | tfl.Sum | tfl.Cumsum)
    return is_closed and all(x in whole or not is_real(x) or _is_whole_constant(x) for x in op.operands)


def _is_whole_constant(value: Value) -> bool:
    return (array := contents(value)) is not None and bool((array == array.round()).all())


def _has_whole_weights(op: Op) -> bool:
    """Such a layer counts or selects, as one that turns a one-hot row into its id does."""
    return isinstance(op, tfl.Affine | tfl.BatchMatMul) and _is_whole_constant(
        op.filter if isinstance(op, tfl.Affine) else op.y
    )


def _divisor(op: Op) -> Value | None:
    """The operand at whose zero the op has a pole, unless the model was trained to round it."""
    exponents = contents(op.rhs) if isinstance(op, tfl.Pow) else None
    if isinstance(op, tfl.Div):
        found = op.rhs
    elif isinstance(op, tfl.Rsqrt | tfl.Log) or (
        isinstance(op, tfl.Pow) and (exponents is None or (exponents < 0).any())
    ):
        found = op.operands[0]
    else:
        return None
    return None if stored_form(found) else found


def _starts_a_magnitude(op: Op) -> bool:
    """What comes before such an op may pass through zero anyway."""
    is_square = isinstance(op, tfl.Mul) and op.lhs is op.rhs
    return is_clamped(op) or is_square or isinstance(op, (_MAGNITUDES, _LAYERS))


def _matching(ops: Sequence[Op], patterns: Sequence[str]) -> list[Op]:
    def names(op: Op) -> Iterator[str | None]:
        yield op.op_name
        for value in (*op.results, *(x for x in op.operands if isinstance(x, Constant) and is_real(x))):
            yield from (tensor_name(value), value.ssa_name)

    found = []
    for pattern in patterns:
        if not (matches := [op for op in ops if any(name and re.search(pattern, name) for name in names(op))]):
            raise Error(f"--keep-float '{pattern}' matches no op and no tensor of the optimized model")
        found += matches
    return found


class _Flow:
    """Where values come from and go to, through loops, branches, calls and variables too."""

    def __init__(self, module: Op) -> None:
        self.sources, self.targets = defaultdict[Value, list[Value]](list), defaultdict[Value, list[Value]](list)
        for op in module.walk():
            if isinstance(op, Loop):
                condition, body = op.condition_and_body()
                for state in (op.passed, _yielded(body)):
                    for takers in (condition.entry.arguments, body.entry.arguments, op.results):
                        self._link(state, takers)
            elif isinstance(op, Branch | Call):
                for region in (each for each in op.runs() if each.blocks):
                    self._link(op.passed, region.entry.arguments)
                    self._link(_yielded(region), op.results)
        reads = defaultdict[object, list[Value]](list)
        for read in module.walk(tfl.ReadVariable):
            reads[getattr(read.operands[0], "shared_name", None)].append(read)
        for write in module.walk(tfl.AssignVariable):
            for each in reads[getattr(write.operands[0], "shared_name", None)]:
                self._link(write.operands[1:], [each])

    def _link(self, sources: Sequence[Value], targets: Sequence[Value]) -> None:
        for source, target in zip(sources, targets, strict=False):
            self.sources[target].append(source)
            self.targets[source].append(target)

    def back(self, values: Iterable[Value], ends_at: Callable[[Op], bool]) -> list[Value]:
        """The floats that `values` are computed from, as far back as the results of ops that it `ends_at`."""
        found, pending = dict[Value, None](), list(values)
        while pending:
            if (value := pending.pop()) in found or not _is_float(value):
                continue
            found[value], op = None, value.defining_op
            if value in self.sources:
                pending += self.sources[value]
            elif op and not ends_at(op):
                pending += op.operands
        return list(found)

    def onward(self, values: Iterable[Value], passes: Callable[[Op, set[Value]], bool]) -> set[Value]:
        """The floats that are computed from `values` by ops that it `passes`, given those found so far."""
        found, pending = set[Value](), list(values)
        while pending:
            if (value := pending.pop()) in found or not _is_float(value):
                continue
            found.add(value)
            pending += self.targets.get(value, ())
            users = (op for op in value.users if not isinstance(op, Loop | Branch | Call))
            pending += (result for op in users if passes(op, found) for result in op.results)
        return found


def _yielded(region: Region) -> Sequence[Value]:
    return region.blocks[-1].terminator.operands
