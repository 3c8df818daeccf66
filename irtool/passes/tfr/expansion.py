"""Specializes compositions where they are called: inlines them, folds their attributes and unrolls their loops."""

from collections.abc import Sequence

from irtool.dialects import arith, scf, tfr
from irtool.errors import counted
from irtool.ir import Block, Op, Type, Value, clone, index, insert_before
from irtool.limits import MAX_NESTING
from irtool.passes.tfr.library import Library
from irtool.rewrite import Rule, RuleSet, apply_rules, fold, ints, rule
from irtool.rules.canonical import scf as scf_rules
from irtool.rules.canonical import tfr as tfr_rules
from irtool.rules.canonical.tfr.attributes import attribute_of, constant_of

_MOST_GROWTH = 50_000
"""How many ops one op may become. A composition that calls itself twice grows exponentially."""
_SIMPLIFICATIONS = RuleSet(rule(on=[arith.ArithOp])(fold.function), scf_rules, tfr_rules)


def expand(function: Op, library: Library, *more_rules: Rule) -> None:
    """A round folds before it inlines, so a composition may call itself in a branch that ends up not taken."""
    rules, expansion = RuleSet(_SIMPLIFICATIONS, more_rules), _Expansion(library)
    for _ in range(MAX_NESTING):
        apply_rules(function, rules)
        if not (expanded := [op for op in function.walk() if op.parent and expansion.visit(op)]):
            return
    raise expanded[0].error(f"nests compositions and loops deeper than the limit of {MAX_NESTING}")


def is_inherited(attribute_name: str) -> bool:
    """Whether an attribute is about where or how an op runs, so that the ops of its composition get it too."""
    return attribute_name == "device" or attribute_name.startswith("_") or "." in attribute_name


class _Expansion:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.growth: dict[Op, list[int]] = {}
        """The ops that one op became share one counter."""

    def visit(self, op: Op) -> bool:
        if isinstance(op, tfr.Call) and (callee := self.library.composition(op.callee.name)):
            results = self._inline(op, callee)
        elif isinstance(op, scf.For) and all(bounds := [ints(each) for each in op.operands[:3]]):
            results = self._unroll(op, *(each[0] for each in bounds if each))
        else:
            return False
        for old, new in zip(op.results, results, strict=True):
            old.replace_uses(_as_type(new, old.type, op))
        op.erase()
        return True

    def _inline(self, call: tfr.Call, callee: tfr.Func) -> Sequence[Value]:
        parameters, given = list(callee.parameters), list(call.inputs)
        defaults = [
            constant_of(each.default, each.type) for each in parameters[len(given) :] if each.default is not None
        ]
        given += [insert_before(call, each) for each in defaults if isinstance(each, Op)]
        if len(given) != len(parameters):
            raise call.error(
                f"gives {counted(len(call.inputs), 'argument')} to {callee.reference}, which takes {len(parameters)}"
            )
        if len(callee.body.blocks) != 1:
            raise callee.error(f"{callee.reference} has several blocks; a composition branches with 'scf.if'")
        if len(callee.returned) != len(call.results):
            raise call.error(
                f"has {counted(len(call.results), 'result')}, but {callee.reference} returns {len(callee.returned)}"
            )
        arguments = [_as_type(value, each.type, call) for value, each in zip(given, parameters, strict=True)]
        return self._copy(callee.body.entry, arguments, call)

    def _unroll(self, loop: scf.For, start: int, stop: int, step: int) -> Sequence[Value]:
        if step <= 0:
            raise loop.error(f"needs a positive step, not {step}")
        carried = loop.initial
        for count in range(start, stop, step):
            counter = insert_before(loop, arith.scalar_constant(count, loop.start.type))
            carried = self._copy(loop.body.entry, [counter, *carried], loop)
        return carried

    def _copy(self, block: Block, arguments: Sequence[Value], anchor: Op) -> list[Value]:
        mapping: dict[Value, Value] = dict(zip(block.arguments, arguments, strict=True))
        inherited = {name: value for name, value in anchor.attributes.items() if is_inherited(name)}
        *body, end = block.ops
        copies = [nested for op in body for nested in insert_before(anchor, clone(op, mapping)).walk()]
        growth = self.growth.setdefault(anchor, [0])
        growth[0] += len(copies) + 1
        if growth[0] > _MOST_GROWTH:
            raise anchor.error(f"would grow past the limit of {_MOST_GROWTH} ops")
        for copy in copies:
            self.growth[copy], copy.location = growth, anchor.location
            for result in copy.results:
                result.ssa_name = None
            if isinstance(copy, tfr.Call):
                copy.attributes = inherited | copy.attributes
        return [mapping.get(each, each) for each in end.operands]


def _as_type(value: Value, type: Type, anchor: Op) -> Value:
    if value.type is type:
        return value
    converted: Value | None = None
    if type.is_compatible(value.type):
        converted = tfr.Cast(value).typed(type)
    elif (attribute := attribute_of(value)) is not None:
        converted = constant_of(attribute, type)
    elif type.dtype.kind == value.type.dtype.kind == "i":
        is_index = index in (type, value.type)
        is_wider = type.dtype.itemsize > value.type.dtype.itemsize
        converted = (arith.IndexCast if is_index else arith.ExtSI if is_wider else arith.TruncI)(value).typed(type)
    if not isinstance(converted, Op):
        raise anchor.error(f"has a value of type {value.type} where its callee has {type}")
    return insert_before(anchor, converted)
