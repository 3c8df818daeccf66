"""The parts of an equation's trees: variables, ops, literals, and formulas over them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, TypeAlias

from irtool.ir import Op, Value, op_class
from irtool.rewrite.constants import contents, splat
from irtool.rewrite.equations.sorts import Binds, Sort

Bindings: TypeAlias = Mapping[Any, Any]
"""What each variable and each op of the source has matched."""


def _operator(function: Callable[..., Any], text: str, reflected: bool = False) -> Callable[..., Any]:
    return lambda *terms: Formula(function, terms[::-1] if reflected else terms, text)


class Term:
    """Stands for something that is known only once the source has matched. Using it gives a `Formula`."""

    __lt__, __le__ = _operator(operator.lt, "({} < {})"), _operator(operator.le, "({} <= {})")
    __gt__, __ge__ = _operator(operator.gt, "({} > {})"), _operator(operator.ge, "({} >= {})")
    __eq__, __ne__ = _operator(operator.eq, "({} == {})"), _operator(operator.ne, "({} != {})")
    __add__, __radd__ = _operator(operator.add, "({} + {})"), _operator(operator.add, "({} + {})", True)
    __sub__, __rsub__ = _operator(operator.sub, "({} - {})"), _operator(operator.sub, "({} - {})", True)
    __mul__, __rmul__ = _operator(operator.mul, "({} * {})"), _operator(operator.mul, "({} * {})", True)
    __truediv__ = _operator(operator.truediv, "({} / {})")
    __rtruediv__ = _operator(operator.truediv, "({} / {})", True)
    __and__, __or__ = _operator(operator.and_, "({} and {})"), _operator(operator.or_, "({} or {})")
    __invert__, __neg__ = _operator(operator.not_, "(not {})"), _operator(operator.neg, "-{}")
    __abs__, __getitem__ = _operator(abs, "|{}|"), _operator(operator.getitem, "{}[{}]")
    __hash__ = object.__hash__
    __array_ufunc__ = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Formula(operator.attrgetter(name), (self,), f"{{}}.{name}")

    def __call__(self, *arguments: Any) -> Any:
        text = f"{{}}({', '.join(['{}'] * len(arguments))})"
        return Formula(operator.call, (self, *arguments), text)

    def __bool__(self) -> bool:
        raise TypeError("an equation cannot branch on its variables; use &, | and ~, or where(function, ...)")

    def __iter__(self) -> Iterator[Any]:
        raise TypeError("an equation cannot loop over its variables; use computed(function, ...)")


class Variable(Term):
    def __init__(self, name: str, sort: Sort) -> None:
        self._name, self._sort = name, sort

    @property
    def operand(self) -> Any:
        """The value itself, where a formula would see a constant's numbers."""
        return Formula(None, (self,), "{}")

    @property
    def type(self) -> Any:
        return self.operand.type


class Formula(Term):
    def __init__(self, function: Callable[..., Any] | None, arguments: tuple[Any, ...], text: str) -> None:
        self._function, self._arguments, self._text = function, arguments, text


@dataclass(eq=False)
class Node:
    """An op of either side. A field holds a node, a variable, a formula, a literal, or a list of those."""

    cls: type[Op]
    fields: dict[str, Any]
    label: str
    result: Any = None
    """What `.typed(...)` gave."""
    single_use: bool | None = None
    """None leaves it to the matcher."""


@dataclass(frozen=True, eq=False)
class Filled:
    number: Any


@dataclass(frozen=True, eq=False)
class NewConstant:
    numbers: Any
    like: Any


def where(function: Callable[..., Any], *arguments: Any) -> Any:
    """A condition: `function` of what the arguments have matched. An op of the source is an argument like any other."""
    return Formula(function, arguments, f"{function.__name__.lstrip('_')}({', '.join(['{}'] * len(arguments))})")


def computed(function: Callable[..., Any], *arguments: Any) -> Any:
    """An operand, attribute or type of the target, or all of it. If `function` gives None, the rule does not fire."""
    return where(function, *arguments)


def filled(number: Any) -> Any:
    """In a source, a constant of any shape that holds only `number`, as in `Pad(x, filled(0))`."""
    return Filled(number)


def constant(numbers: Any, like: Any) -> Any:
    """In a target, a constant with the element type of `like`, which is a value or a type."""
    return NewConstant(numbers, like)


def once(op: Any) -> Any:
    """An op of the source that nothing else may use, as where the target does its work again."""
    vars(op)["single_use"] = True
    return op


def shared(op: Any) -> Any:
    """An op of the source that others may use too, though the program then grows."""
    vars(op)["single_use"] = False
    return op


class MissingOpError(Exception):
    """The dialect lacks an op of the equation."""


reading_dialect: ContextVar[str] = ContextVar("reading_dialect")


@dataclass(init=False)
class Alike:
    """An op that several dialects have: `Alike("add", tf="AddV2")`. Only the dialect in question is imported."""

    label: str
    names: dict[str, str | None] = field(default_factory=dict)

    def __init__(self, label: str, **names: str | None) -> None:
        self.label, self.names = label, names

    def __call__(self, *arguments: Any, **fields: Any) -> Any:
        dialect = reading_dialect.get()
        name = self.names.get(dialect, self.label)
        if (cls := op_class(f"{dialect}.{name}") if name else None) is None:
            raise MissingOpError
        op = cls(*arguments, **fields)
        vars(op)["label"] = self.label
        return op


def as_tree(part: Any, nodes: dict[Op, Node]) -> Any:
    """`part` with a `Node` for each op that the equation's function built."""
    if isinstance(part, Op):
        if part not in nodes:
            held = vars(part)
            fields = {name: as_tree(each, nodes) for name, each in part.sketch.items()}
            result = as_tree(held.get("type"), nodes)
            nodes[part] = Node(type(part), fields, held.get("label", part.op_name), result, held.get("single_use"))
        return nodes[part]
    if isinstance(part, Formula):
        return Formula(part._function, as_tree(part._arguments, nodes), part._text)
    if isinstance(part, NewConstant):
        return NewConstant(as_tree(part.numbers, nodes), as_tree(part.like, nodes))
    return type(part)(as_tree(each, nodes) for each in part) if type(part) in (list, tuple) else part


def parts(tree: Any, stop: Callable[[Any], bool] = lambda _: False) -> Iterator[Any]:
    """`tree` and all that is in it, but not what lies below a part that satisfies `stop`."""
    yield tree
    if stop(tree):
        return
    if isinstance(tree, Node):
        children = [*tree.fields.values(), tree.result]
    elif isinstance(tree, Formula):
        children = list(tree._arguments)
    elif isinstance(tree, NewConstant):
        children = [tree.numbers, tree.like]
    else:
        children = list(tree) if type(tree) in (list, tuple) else []
    for child in children:
        yield from parts(child, stop)


def evaluate(term: Any, bindings: Bindings) -> Any:
    """What a part of a formula is, in plain Python."""
    if isinstance(term, Formula):
        if term._function is None:
            return bindings[term._arguments[0]]
        return term._function(*[evaluate(each, bindings) for each in term._arguments])
    if isinstance(term, Variable):
        bound, binds = bindings[term], term._sort.binds
        if not isinstance(bound, Value):
            return bound
        return splat(bound) if binds is Binds.NUMBER else contents(bound) if binds is Binds.ARRAY else bound
    if isinstance(term, Node):
        return bindings[term]
    return type(term)(evaluate(each, bindings) for each in term) if type(term) in (list, tuple) else term


def spell(term: Any) -> str:
    text = _spelled(term)
    return text[1:-1] if isinstance(term, Formula) and term._text.startswith("(") else text


def _spelled(term: Any) -> str:
    match term:
        case Variable():
            return term._name
        case Formula():
            return term._text.format(*map(_spelled, term._arguments))
        case Node():
            operands = {each.name for each in term.cls.signature.operands}
            names = [name for name in term.cls.signature.fields if name in term.fields]
            fields = [("" if name in operands else f"{name}=") + spell(term.fields[name]) for name in names]
            return f"{term.label}({', '.join(fields)})" + ("" if term.result is None else f": {spell(term.result)}")
        case Filled():
            return f"filled({spell(term.number)})"
        case NewConstant():
            return spell(term.numbers)
        case list() | tuple():
            return f"[{', '.join(map(spell, term))}]"
        case Enum():
            return str(term.value)
        case float():
            return f"{term:.7g}"
    return getattr(term, "op_name", None) or getattr(term, "__name__", None) or str(term)
