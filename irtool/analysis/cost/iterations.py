"""How often a loop runs, where it counts up to a limit."""

from functools import reduce

from irtool.analysis.shapes import Facts
from irtool.ir import Op, Value
from irtool.semantics import Call, Loop
from irtool.symbolic import Dim, ceil_div, is_known, maximum, minimum

_IDENTITIES = ("tf.Identity", "tf.ToBool")
_CONJUNCTIONS = ("tf.LogicalAnd", "tfl.logical_and", "stablehlo.and")
_LESS = ("tf.Less", "tfl.less")
_GREATER = ("tf.Greater", "tfl.greater")
_ADDITIONS = ("tf.Add", "tf.AddV2", "tfl.add", "stablehlo.add")


def iterations(loop: Loop, facts: Facts) -> Dim | None:
    """None unless the condition is `counter < limit`, or several of those at once."""
    condition, body = loop.condition_and_body()
    if len(condition.blocks) != 1 or len(body.blocks) != 1 or not condition.entry.terminator.operands:
        return None
    counts, tests = [], [_origin(condition.entry.terminator.operands[0], facts)]
    for test in tests:
        if isinstance(test, Op) and test.op_name in _CONJUNCTIONS:
            tests += [each for operand in test.operands if (each := _origin(operand, facts)) not in tests]
        elif (count := _steps_while(test, loop, facts)) is not None:
            counts.append(count)
        else:
            return None
    return reduce(minimum, counts)


def _steps_while(test: Value, loop: Loop, facts: Facts) -> Dim | None:
    if not isinstance(test, Op) or not (pair := _as_less(test)):
        return None
    condition, body = (region.entry for region in loop.condition_and_body())
    if (counter := _origin(pair[0], facts)) not in condition.arguments or len(condition.terminator.operands) > 1:
        return None
    position = condition.arguments.index(counter)
    following = _origin(body.terminator.operands[position], facts)
    if not isinstance(following, Op) or following.op_name not in _ADDITIONS:
        return None
    others = [each for each in following.operands if _origin(each, facts) is not body.arguments[position]]
    if len(others) != 1 or getattr(following, "fused_activation_function", "NONE") != "NONE":
        return None
    start, limit, step = (_scalar(each, facts) for each in (loop.passed[position], pair[1], others[0]))
    if start is None or limit is None or not isinstance(step, int) or step < 1:
        return None
    return maximum(ceil_div(limit - start, step), 0)


def _as_less(test: Op) -> tuple[Value, ...] | None:
    direction = getattr(getattr(test, "comparison_direction", None), "name", None)
    if test.op_name in _LESS or direction == "LT":
        return test.operands
    return test.operands[::-1] if test.op_name in _GREATER or direction == "GT" else None


def _scalar(value: Value, facts: Facts) -> Dim | None:
    """What it is in every iteration."""
    tensor = facts[value]
    return dim if tensor.can_hold_dims and tensor.size == 1 and is_known(dim := tensor.elements()[0]) else None


def _origin(value: Value, facts: Facts) -> Value:
    """Past identities, and into and out of calls; not around a loop."""
    seen = set()
    while value not in seen:
        seen.add(value)
        op, sources = value.defining_op, list(facts.sources.get(value, ()))
        if op and op.op_name in _IDENTITIES:
            value = op.operands[0]
        elif len(sources) == 1 and (isinstance(op, Call) if op else _only_calls_pass(sources[0])):
            value = sources[0]
    return value


def _only_calls_pass(value: Value) -> bool:
    return not any(isinstance(user, Loop) for user in value.uses)
