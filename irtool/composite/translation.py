"""Runs a Python function on terms. What is known is computed now, and the rest becomes the ops of a composition."""

import ast
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from itertools import islice
from types import FunctionType
from typing import Any

from irtool.composite import operators
from irtool.composite.builder import Builder, Term, is_static, type_of, words_for
from irtool.composite.raw import OpFunction
from irtool.composite.source import PythonFunction
from irtool.dialects import arith, scf, tfr
from irtool.errors import Error, did_you_mean
from irtool.ir import Block, IRError, Region, Value, f32, i64, index

_MOST_NESTED_CALLS = 16
_MOST_UNROLLED = 10_000
_PURE_PACKAGES = ("builtins", "math", "numpy")
_FALLS_THROUGH: Any = object()


@dataclass(frozen=True)
class _Unusable:
    """A variable whose use is an error."""

    why: str


@dataclass(frozen=True)
class _Range:
    start: Term
    stop: Term
    step: Term = 1


def translate_call(builder: Builder, function: FunctionType, *arguments: Term) -> Term:
    """What `function` returns. Raises IRError at the place of what cannot be translated."""
    return _Frame(builder, function, arguments, {}, depth=0).run()


class _Frame:
    def __init__(
        self, builder: Builder, function: FunctionType, arguments: Sequence[Term], keywords: dict[str, Term], depth: int
    ) -> None:
        if depth > _MOST_NESTED_CALLS:
            raise Error(f"calls of Python functions nest deeper than the limit of {_MOST_NESTED_CALLS}")
        self.builder, self.depth, self.function = builder, depth, PythonFunction(function)
        bound = inspect.signature(function, follow_wrapped=False).bind(*arguments, **keywords)
        bound.apply_defaults()
        self.names: dict[str, Term] = dict(bound.arguments)

    def run(self) -> Term:
        return self.rest(self.function.tree.body)

    @contextmanager
    def at(self, node: ast.stmt | ast.expr) -> Iterator[None]:
        """The place of the ops that are built, and of errors. Those include what the user's own constants raise."""
        outer, self.builder.location = self.builder.location, self.function.place(node)
        try:
            yield
        except IRError:
            raise
        except Exception as error:
            message = str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"
            raise IRError(message, self.function.place(node)) from None
        finally:
            self.builder.location = outer

    # Statements

    def rest(self, statements: Sequence[ast.stmt]) -> Term:
        """What the function returns, if `statements` are all that is left of it."""
        returned = self.block(statements, may_return=True)
        return None if returned is _FALLS_THROUGH else returned

    def block(self, statements: Sequence[ast.stmt], may_return: bool = False) -> Term:
        for position, node in enumerate(statements):
            with self.at(node):
                match node:
                    case ast.Return(value=value) if may_return:
                        return value and self.term(value)
                    case ast.If() if may_return and any(isinstance(each, ast.Return) for each in ast.walk(node)):
                        return self._returning_if(node, statements[position + 1 :])
                    case _:
                        self._statement(node)
        return _FALLS_THROUGH

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign(targets=targets, value=value):
                term = self.term(value)
                for target in targets:
                    self._assign(target, term)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                self._assign(target, self.term(value))
            case ast.AugAssign(target=target, op=op, value=value):
                self._assign(target, operators.apply(self.builder, type(op), self.term(target), self.term(value)))
            case ast.If():
                self._if(node)
            case ast.For(orelse=[]):
                self._for(node)
            case ast.Pass() | ast.Expr(value=ast.Constant()):
                pass
            case ast.Expr():
                raise Error("cannot translate a statement that is only run for its effect")
            case ast.Return():
                raise Error("cannot translate a return from within a loop")
            case _:
                raise Error(f"cannot translate this '{ast.unparse(node).split()[0].rstrip(':')}' statement")

    def _assign(self, target: ast.expr, term: Term) -> None:
        match target:
            case ast.Name(id=name):
                self.names[name] = term
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                for each, member in zip(targets, self.builder.unpack(term, len(targets)), strict=True):
                    self._assign(each, member)
            case _:
                raise Error("a composition can assign only to names")

    def _returning_if(self, node: ast.If, following: Sequence[ast.stmt]) -> Term:
        before = self.names

        def arm(statements: list[ast.stmt]) -> Term:
            self.names = dict(before)
            return self.rest([*statements, *following])

        return self._choose(self.test(node.test), partial(arm, node.body), partial(arm, node.orelse), "it returns")

    def _if(self, node: ast.If) -> None:
        condition, before = self.test(node.test), self.names

        def arm(statements: list[ast.stmt]) -> dict[str, Term]:
            self.names = dict(before)
            self.block(statements)
            return self.names

        if is_static(condition):
            self.block(node.body if condition else node.orelse)
        else:
            arms = partial(arm, node.body), partial(arm, node.orelse)
            self.names = self.builder.branch(condition, *arms, merge=_merge_names)

    def _for(self, node: ast.For) -> None:
        builder, sequence = self.builder, self.term(node.iter)
        if not isinstance(sequence, Value | _Range):
            for member in _unrolled(sequence):
                self._assign(node.target, member)
                self.block(node.body)
            return
        span = sequence if isinstance(sequence, _Range) else _Range(0, builder.length(sequence))
        assigned = {
            each.id: None
            for each in ast.walk(node)
            if isinstance(getattr(each, "ctx", None), ast.Store) and isinstance(each, ast.Name)
        }
        targets = {each.id for each in ast.walk(node.target) if isinstance(each, ast.Name)}
        carried = [
            n for n in assigned if n in self.names and n not in targets and not isinstance(self.names[n], _Unusable)
        ]
        initial = [builder.value(self.names[name]) for name in carried]
        bounds = [builder.value(each, index) for each in (span.start, span.stop, span.step)]
        with builder.within(body := Block([index, *(each.type for each in initial)])):
            counter, *arguments = body.arguments
            self.names.update(zip(carried, arguments, strict=True))
            count = builder.emit(arith.IndexCast(counter).typed(i64))
            self._assign(node.target, count if span is sequence else builder.element(sequence, count))
            self.block(node.body)
            for name, first in zip(carried, initial, strict=True):
                if type_of(self._variable(name)) is not first.type:
                    raise Error(f"the loop changes '{name}' from {words_for(first)} to {words_for(self.names[name])}")
            builder.emit(scf.Yield([builder.value(self.names[name]) for name in carried]))
        builder.emit(loop := scf.For(*bounds, initial, Region(body)).typed(*(each.type for each in initial)))  # type: ignore[call-arg, arg-type]
        self.names |= dict.fromkeys(assigned, _Unusable("is set in a loop that may not run"))
        self.names.update(zip(carried, loop.results, strict=True))

    # Expressions

    def term(self, node: ast.expr) -> Term:
        with self.at(node):
            return self._expression(node)

    def test(self, node: ast.expr) -> Term:
        """`bool(node)`"""
        with self.at(node):
            if isinstance(node, ast.BoolOp):
                return self._short_circuit(isinstance(node.op, ast.And), [partial(self.test, x) for x in node.values])
            return operators.truth(self.builder, self.term(node))

    def _expression(self, node: ast.expr) -> Term:
        builder = self.builder
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Name(id=name):
                return self._variable(name)
            case ast.List(elts=members):
                return self._members(members)
            case ast.Tuple(elts=members) | ast.Set(elts=members):
                return tuple(self._members(members))
            case ast.ListComp(elt=member, generators=[ast.comprehension(target=target, iter=sequence, ifs=[])]):
                return self._comprehension(member, target, self.term(sequence))
            case ast.Attribute(value=owner, attr=name):
                return self._attribute(self.term(owner), name)
            case ast.Subscript(value=owner, slice=position):
                whole, which = self.term(owner), self.term(position)
                return (
                    whole[which] if is_static(which) and not isinstance(whole, Value) else builder.element(whole, which)
                )
            case ast.Slice(lower=lower, upper=upper, step=step):
                return slice(*(each and self.term(each) for each in (lower, upper, step)))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return operators.negate(builder, self.test(operand))
            case ast.UnaryOp(op=op, operand=operand):
                return operators.apply(builder, type(op), self.term(operand))
            case ast.BinOp(left=left, op=op, right=right):
                return operators.apply(builder, type(op), self.term(left), self.term(right))
            case ast.Compare(left=left, ops=ops, comparators=others):
                terms = list(map(self.term, [left, *others]))
                links = [partial(operators.apply, builder, type(op), *terms[i : i + 2]) for i, op in enumerate(ops)]
                return self._short_circuit(True, links)
            case ast.BoolOp(op=op, values=values):
                return self._short_circuit(isinstance(op, ast.And), [partial(self.term, each) for each in values])
            case ast.IfExp(test=test, body=then, orelse=otherwise):
                return self._choose(self.test(test), partial(self.term, then), partial(self.term, otherwise))
            case ast.Call(func=callee, args=arguments, keywords=keywords) if all(each.arg for each in keywords):
                function, given = self.term(callee), self._members(arguments)
                return self._call(function, given, {str(each.arg): self.term(each.value) for each in keywords}, callee)
        raise Error(f"cannot translate this expression ({type(node).__name__})")

    def _variable(self, name: str) -> Term:
        names = self.names if name in self.names or name in self.function.local_names else self.function.outer_names
        if name not in names:
            raise Error(f"'{name}' is not defined yet{did_you_mean(name, [*self.names, *names])}")
        if isinstance(term := names[name], _Unusable):
            raise Error(f"'{name}' {term.why}")
        return term

    def _members(self, nodes: Sequence[ast.expr]) -> list[Term]:
        groups = (_unrolled(self.term(n.value)) if isinstance(n, ast.Starred) else [self.term(n)] for n in nodes)
        return [member for group in groups for member in group]

    def _comprehension(self, member: ast.expr, target: ast.expr, sequence: Term) -> list[Term]:
        outer, self.names, members = self.names, dict(self.names), []
        for each in _unrolled(sequence):
            self._assign(target, each)
            members.append(self.term(member))
        self.names = outer
        return members

    def _attribute(self, owner: Term, name: str) -> Term:
        if not isinstance(owner, Value):
            return getattr(owner, name)
        if owner.type is tfr.tensor and name == "dtype":
            return self.builder.element_type(owner)
        advice = "; use a raw op, such as Shape, Rank or Transpose" if owner.type is tfr.tensor else ""
        raise Error(f"cannot translate '.{name}' of {words_for(owner)}{advice}")

    def _choose(
        self, condition: Term, then: Callable[[], Term], other: Callable[[], Term], what: str = "it is"
    ) -> Term:
        def merge(join: Callable[..., Term], a: Term, b: Term) -> Term:
            try:
                return join(a, b)
            except Error as error:
                raise Error(f"{what} {error}") from None

        if is_static(condition):
            return then() if condition else other()
        return self.builder.branch(condition, then, other, merge=merge)

    def _short_circuit(self, is_and: bool, operands: Sequence[Callable[[], Term]]) -> Term:
        first = operands[0]()
        if len(operands) == 1:
            return first
        arms: list[Callable[[], Term]] = [partial(self._short_circuit, is_and, operands[1:]), lambda: first]
        return self._choose(operators.truth(self.builder, first), arms[not is_and], arms[is_and])

    def _call(self, callee: Any, arguments: list[Term], keywords: dict[str, Term], node: ast.expr) -> Term:
        builder, name = self.builder, ast.unparse(node)
        if isinstance(callee, OpFunction):
            return builder.call(callee, *arguments, **keywords)
        is_pure = str(getattr(callee, "__module__", None) or type(callee).__module__).split(".")[0] in _PURE_PACKAGES
        if not is_pure and isinstance(callee, FunctionType):
            return _Frame(builder, callee, arguments, keywords, self.depth + 1).run()
        given = [*arguments, *keywords.values()]
        only_regroups = callee in (len, list, tuple, zip, enumerate, reversed)
        if is_pure and (is_static(given) or (only_regroups and not any(isinstance(x, Value) for x in given))):
            result = callee(*arguments, **keywords)
            return _unrolled(result) if isinstance(result, Iterator) else result
        match None if keywords else arguments:
            case [sequence] if callee is len:
                return builder.length(sequence)
            case [number] if callee is float:
                return builder.value(number, f32)
            case [number] if callee is int:
                is_float = type_of(number) is f32
                return builder.emit(arith.FPToSI(number).typed(i64)) if is_float else builder.value(number, i64)
            case [_, _, *_] if callee in (min, max):
                return reduce(partial(operators.apply, builder, callee), arguments)
            case [_, _, step] if callee is range and is_static(step) and step <= 0:
                raise Error("a range that depends on attributes needs a positive step")
            case [*bounds] if callee is range and len(bounds) <= 3:
                return _Range(*bounds) if bounds[1:] else _Range(0, *bounds)
        raise Error(f"cannot translate this call of '{name}'; a composition computes with raw_ops and other composites")


def _unrolled(sequence: Term) -> list[Term]:
    if isinstance(sequence, Value | _Range):
        raise Error("the length of this list depends on the op, so only a `for` statement can go through it")
    members = list(islice(sequence, _MOST_UNROLLED + 1))
    if len(members) > _MOST_UNROLLED:
        raise Error(f"this has more members than the limit of {_MOST_UNROLLED}")
    return members


def _merge_names(join: Callable[..., Term], a: dict[str, Term], b: dict[str, Term]) -> Callable[[], dict[str, Term]]:
    """Two branches may disagree on a variable, as long as nothing reads it afterwards."""
    unset = _Unusable("is not set on every path")
    joined, unusable = {}, {}
    for name in a | b:
        pair = a.get(name, unset), b.get(name, unset)
        if fault := next((each for each in pair if isinstance(each, _Unusable)), None):
            unusable[name] = fault
            continue
        try:
            joined[name] = join(*pair)
        except Error as error:
            unusable[name] = _Unusable(f"is {error}")
    return lambda: {name: term() for name, term in joined.items()} | unusable
