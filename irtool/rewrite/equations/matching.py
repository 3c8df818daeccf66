"""Finds the ways in which the source of an equation fits an op."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Commutative, Constant, FloatType, Op, Value, none
from irtool.ir.floats import rounded
from irtool.ir.signature import Arity
from irtool.ir.types import broadcasts_into
from irtool.rewrite.constants import contents, splat
from irtool.rewrite.equations.sorts import Binds
from irtool.rewrite.equations.trees import Bindings, Filled, Node, Variable
from irtool.semantics.tensor_op import NUMERIC_TYPES

Pair = tuple[Any, Any, Op | None]
"""A part of the source, what it must fit, and the op of which that is an operand."""


def matches(source: Node, op: Op) -> Iterator[Bindings]:
    return _solve([(source, op, None)], {})


def is_op(cls: type, node: Node) -> bool:
    """Whether `cls` is the op of `node`, or its twin in another dialect."""
    if cls is node.cls or not issubclass(cls, node.cls):
        return cls is node.cls
    return cls.op_name.partition(".")[2] == node.cls.op_name.partition(".")[2]


def could_match(source: Node, operands: Sequence[type]) -> bool:
    """Whether an op whose first operands are of these classes deserves a closer look."""
    signature = source.cls.signature
    if not signature.fixed_operands:
        return True
    patterns = [source.fields[each.name] for each in signature.operands]
    return any(all(map(_could_be, order, operands)) for order in _orders(source, patterns))


def _could_be(pattern: Any, cls: type) -> bool:
    if isinstance(pattern, Node):
        return is_op(cls, pattern)
    is_value = pattern is None or (
        isinstance(pattern, Variable) and pattern._sort.binds in (Binds.VALUE, Binds.ATTRIBUTE)
    )
    return is_value or issubclass(cls, Constant)


def _orders(node: Node, operands: list[Any]) -> list[list[Any]]:
    return [operands, operands[::-1]] if len(operands) == 2 and issubclass(node.cls, Commutative) else [operands]


def _solve(pairs: list[Pair], bindings: dict[Any, Any]) -> Iterator[Bindings]:
    for position, (pattern, found, user) in enumerate(pairs):
        if isinstance(pattern, Node) and pattern not in bindings:
            if is_op(type(found), pattern) and len(found.results) == 1:
                for inner in _fields_of(pattern, found):
                    yield from _solve([*inner, *pairs[position + 1 :]], {**bindings, pattern: found})
            return
        if not _fits(pattern, found, user, bindings):
            return
    yield bindings


def _fields_of(node: Node, op: Op) -> Iterator[list[Pair]]:
    """What is left to match below `op`, for each order of its operands."""
    signature = node.cls.signature
    others: list[Pair] = [] if node.result is None else [(node.result, op.type, None)]
    for each in signature.attributes.values():
        wanted = node.fields.get(each.name, node.cls.implied_attributes.get(each.name, each.default))
        others.append((wanted, getattr(op, each.name), None))
    patterns: list[Any] = []
    operands: list[Value] = []
    for each, group in zip(signature.operands, op.operand_groups(), strict=True):
        pattern: Any = node.fields.get(each.name)
        if each.arity is Arity.VARIADIC and isinstance(pattern, Variable):
            others.append((pattern, tuple(group), None))
        elif group or pattern is not None:
            patterns += pattern if each.arity is Arity.VARIADIC else [pattern]
            operands += group
            if len(patterns) != len(operands):
                return
    for order in _orders(node, operands):
        yield [*others, *[(pattern, operand, op) for pattern, operand in zip(patterns, order, strict=True)]]


def _fits(pattern: Any, found: Any, user: Op | None, bindings: dict[Any, Any]) -> bool:
    if isinstance(pattern, Node):
        return bindings[pattern] is found
    if isinstance(pattern, Variable):
        if user and not _is_of_sort(pattern, found, user):
            return False
        return _same(bindings.setdefault(pattern, found), found, pattern)
    if user is None:
        return bool(found == (tuple(pattern) if isinstance(pattern, list) else pattern))
    if pattern is None:
        return found.type is none
    if not isinstance(found.type.element, NUMERIC_TYPES):
        return False
    if isinstance(pattern, Filled):
        return _holds(found, pattern.number)
    if isinstance(pattern, int | float):
        return _holds(found, pattern) and _stays_within(found, user)
    return (array := contents(found)) is not None and np.array_equal(array, pattern)


def _is_of_sort(variable: Variable, value: Value, user: Op) -> bool:
    sort = variable._sort
    if not sort.accepts(value.type):
        return False
    if sort.binds is Binds.NUMBER:
        return splat(value) is not None and (sort.may_enlarge or _stays_within(value, user))
    return sort.binds is not Binds.ARRAY or contents(value) is not None


def _same(first: Any, second: Any, variable: Variable) -> bool:
    if first is second or variable._sort.binds is Binds.VALUE:
        return first is second
    if variable._sort.binds is Binds.ATTRIBUTE:
        return bool(first == second)
    if variable._sort.binds is Binds.ARRAY:
        return first.type is second.type and getattr(first, "value", first) == getattr(second, "value", second)
    return len({splat(each) if isinstance(each, Value) else each for each in (first, second)}) == 1


def _holds(value: Value, number: float) -> bool:
    """The integer 0 stands for both zeros of a float, and 0.0 and -0.0 each for its own."""
    if (found := splat(value)) is None:
        return False
    if not isinstance(element := value.type.element, FloatType):
        return bool(found == number)
    is_sign_right = isinstance(number, int) or math.copysign(1, found) == math.copysign(1, number)
    nearest = rounded(float(number), element)
    return found == nearest and is_sign_right and math.isclose(nearest, number, rel_tol=2.0 ** (1 - element.precision))


def _stays_within(constant: Value, user: Op) -> bool:
    """Whether broadcasting with `constant` leaves another operand of `user` as large as it was."""
    shape = constant.type.shape
    others = [each for each in user.operands if each is not constant]
    variable = [each for each in others if splat(each) is None] or others
    return not shape or not others or any(broadcasts_into(shape, each.type.shape) for each in variable)
