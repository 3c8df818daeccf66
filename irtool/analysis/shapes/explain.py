"""Why a value has its shape."""

from collections.abc import Iterable

from irtool.analysis.shapes.facts import Facts
from irtool.analysis.shapes.lattice import expressions, is_determined, unknowns
from irtool.dialects.func import Func
from irtool.ir import BlockArgument, Constant, TensorType, Value
from irtool.semantics import Branch, Loop


def explain(facts: Facts, value: Value) -> list[tuple[Value, str | None]]:
    """The chain from an input to `value`. A link at which sizes were lost comes with the reason."""
    chain, seen = [value], {value}
    while sources := [each for each in _sources(facts, chain[-1]) if each not in seen]:
        chain.append(max(sources, key=lambda source: _relevance(facts, source, chain[-1])))
        seen.add(chain[-1])
    chain.reverse()
    lost = [each for each in chain if not is_determined(facts[each])]
    reasons = {each: _reason(facts, each) for each in lost}
    if lost and not reasons[lost[0]]:
        reasons[lost[0]] = _fallback_reason(facts, lost[0])
    return [(each, reasons.get(each)) for each in chain]


def _sources(facts: Facts, value: Value) -> Iterable[Value]:
    op = value.defining_op
    return (each for each in facts.sources.get(value, op.operands if op else ()) if isinstance(each.type, TensorType))


def _relevance(facts: Facts, source: Value, value: Value) -> tuple[bool, bool, bool, int, int]:
    """What was lost matters most, then what the two shapes share."""
    given, made = facts[source], facts[value]
    names = [{name for dim in expressions(each) for name in dim.names} for each in (given, made)]
    return (
        bool(unknowns(given) & unknowns(made)),
        not is_determined(made) and not is_determined(given),
        not isinstance(source, Constant),
        len(names[0] & names[1]),
        len(given.shape or ()),
    )


def _reason(facts: Facts, value: Value) -> str | None:
    op = value.defining_op
    if op in facts.contradictions:
        return f"it {facts.contradictions[op]}"
    if op in facts.obstacles:
        return facts.obstacles[op]
    known = all(unknowns(facts[each]).isdisjoint(unknowns(facts[value])) for each in _sources(facts, value))
    return "it depends on data" if op in facts.first_losses and value not in facts.sources and known else None


def _fallback_reason(facts: Facts, value: Value) -> str:
    """For the first value of a chain that is not determined, where no op's rule is at fault."""
    holder = value.block.parent_op if isinstance(value, BlockArgument) else value.defining_op
    if value not in facts.sources:
        return "its type is all that is known of it" if isinstance(value, BlockArgument) else "it depends on data"
    if isinstance(holder, Func):
        return "it differs between calls or iterations"
    if isinstance(holder, Loop):
        return "it changes from one iteration to the next"
    return "it differs between the branches" if isinstance(holder, Branch) else "it differs between the ways here"
