"""The `equation` decorator, and what the matcher settles once for every equation."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from inspect import get_annotations
from typing import Any, TypeAlias, overload

from irtool.ir import IRError, Op, Value
from irtool.ir.locations import FileLocation
from irtool.ir.op import sketching
from irtool.ir.signature import REQUIRED
from irtool.rewrite.equations.building import build
from irtool.rewrite.equations.matching import could_match, is_op, matches
from irtool.rewrite.equations.sorts import Binds, sort_of
from irtool.rewrite.equations.trees import (
    Bindings,
    Formula,
    MissingOpError,
    Node,
    Variable,
    as_tree,
    evaluate,
    parts,
    reading_dialect,
    spell,
)
from irtool.rewrite.rules import Example, Rule, add_to_canonicalize, as_examples
from irtool.semantics.tensor_op import NUMERIC_TYPES

Sides: TypeAlias = tuple[Any, ...]
"""The source, the target, and any conditions."""


@dataclass(eq=False)
class Form:
    """An equation for one choice of dialect and ops."""

    source: Node
    target: Any
    conditions: Sequence[Any]
    variables: Sequence[Variable]

    def rewrite(self, op: Op) -> Value | None:
        for bindings in matches(self.source, op):
            if self._holds(bindings) and (new := build(self.target, self.source, bindings)) is not None:
                return new
        return None

    def _holds(self, bindings: Bindings) -> bool:
        ops = [bindings[node] for node in self.nodes]
        if self._is_unquantized and not all(isinstance(op.type.element, NUMERIC_TYPES) for op in ops):
            return False
        for op in map(bindings.__getitem__, self._must_die):
            # A user in another block may be in a loop, where the work would be done many times.
            if op.parent is not ops[0].parent or not all(user in ops for user in op.uses):
                return False
        return all(evaluate(condition, bindings) for condition in self.conditions)

    @cached_property
    def nodes(self) -> list[Node]:
        """The source's ops, the outermost first."""
        return list(dict.fromkeys(each for each in parts(self.source) if isinstance(each, Node)))

    @cached_property
    def _is_unquantized(self) -> bool:
        return all(each._sort.elements or each._sort.binds is Binds.ATTRIBUTE for each in self.variables)

    @cached_property
    def _must_die(self) -> list[Node]:
        """The inner ops that may have no other user, lest the program grow."""
        reached = {
            each for each in parts(self.target, lambda part: isinstance(part, Formula)) if isinstance(each, Node)
        }
        made = [node for node in reached.difference(self.nodes) if not _is_folded(node)]
        grows = len(made) > 1
        inner = self.nodes[1:]
        return [
            node for node in inner if node.single_use or (node.single_use is None and grows and node not in reached)
        ]

    def __str__(self) -> str:
        conditions = " and ".join(spell(each) for each in self.conditions if each is not True)
        sorts = [f"{each._name}: {words}" for each in self.variables if (words := _describe(each))]
        return f"{spell(self.source)} -> {spell(self.target)}{conditions and f' if {conditions}'}" + (
            f"  [{', '.join(sorts)}]" if sorts else ""
        )


@cache
def _dialects_of(cls: type) -> set[str]:
    """An mhlo op is a stablehlo op too."""
    return {vars(base).get("op_name", "").partition(".")[0] for base in cls.__mro__}


def _is_folded(node: Node) -> bool:
    return not any(isinstance(each, Variable) and each._sort.binds is Binds.VALUE for each in parts(node))


def _describe(variable: Variable) -> str:
    sort = variable._sort
    if sort.binds is Binds.VALUE:
        return "" if str(sort.elements) in ("None", "unquantized") else str(sort.elements)
    return {Binds.ARRAY: "constant", Binds.NUMBER: "scalar"}.get(sort.binds, "")


class Equation:
    def __init__(self, definition: Callable[..., Sides], rows: Sequence[Any], dialects: Sequence[str]) -> None:
        self.definition, self.dialects = definition, dialects
        self.rows = [row if isinstance(row, tuple) else (row,) for row in rows] or [()]
        self._by_dialect: dict[str, list[Form]] = {}
        self._by_class: dict[type, list[Form]] = {}

    def __call__(self, op: Op) -> Value | None:
        for form in self.forms_for(type(op)):
            if (new := form.rewrite(op)) is not None:
                return new
        return None

    def admits(self, cls: type[Op], operands: Sequence[type]) -> bool:
        return any(could_match(form.source, operands) for form in self.forms_for(cls))

    @property
    def forms(self) -> list[Form]:
        return [form for dialect in self.dialects or [""] for form in self._forms_in(dialect)]

    def forms_for(self, cls: type[Op]) -> list[Form]:
        if (found := self._by_class.get(cls)) is None:
            own = _dialects_of(cls)  # type: ignore[arg-type]
            dialects = [each for each in self.dialects if each in own] if self.dialects else [""]
            forms = (form for dialect in dialects for form in self._forms_in(dialect))
            found = self._by_class[cls] = [form for form in forms if is_op(cls, form.source)]
        return found

    def _forms_in(self, dialect: str) -> list[Form]:
        if dialect not in self._by_dialect:
            self._by_dialect[dialect] = [form for row in self.rows if (form := self._read(row, dialect))]
        return self._by_dialect[dialect]

    @cached_property
    def _variables(self) -> list[Variable]:
        code, annotations = self.definition.__code__, get_annotations(self.definition, eval_str=True)
        variables = []
        for name in code.co_varnames[len(self.rows[0]) : code.co_argcount]:
            if (sort := sort_of(annotations.get(name))) is None:
                raise self._error(f"must say what '{name}' is, as in '{name}: Float'")
            variables.append(Variable(name, sort))
        return variables

    def _read(self, row: tuple[Any, ...], dialect: str) -> Form | None:
        tokens = sketching.set(True), reading_dialect.set(dialect)
        try:
            sides = self.definition(*row, *self._variables)
        except MissingOpError:
            return None
        finally:
            sketching.reset(tokens[0])
            reading_dialect.reset(tokens[1])
        if not isinstance(sides, tuple) or len(sides) < 2 or not isinstance(sides[0], Op):
            raise self._error("must give a source that is an op, a target, and any conditions")
        source, target, *conditions = as_tree(sides, {})
        bound = {each for each in parts(source) if isinstance(each, Variable)}
        form = Form(source, target, conditions, [each for each in self._variables if each in bound])
        self._check(form, bound)
        return form

    def _check(self, form: Form, bound: set[Variable]) -> None:
        if any(isinstance(each, Formula) for each in parts(form.source)):
            raise self._error("has a formula in its source; capture the value, and compare it in a condition")
        for each in parts([form.target, form.conditions]):
            if isinstance(each, Variable) and each not in bound:
                raise self._error(f"uses '{each._name}', which its source does not have")
        for node in form.nodes:
            for name, field in node.cls.signature.fields.items():
                if field.default is REQUIRED and name not in node.fields and name not in node.cls.implied_attributes:
                    raise self._error(f"must give or capture '{name}' of {node.cls.op_name}")

    def _error(self, message: str) -> IRError:
        code = self.definition.__code__
        return IRError(
            f"the equation '{code.co_name}' {message}", FileLocation(code.co_filename, code.co_firstlineno, 1)
        )

    def __str__(self) -> str:
        return "\n".join(dict.fromkeys(map(str, self.forms)))


@overload
def equation(definition: Callable[..., Any], /) -> Rule: ...
@overload
def equation(
    *, each: Iterable[Any] = (), dialects: str = "", example: Example | Sequence[Example] = (), canonical: bool = False
) -> Callable[[Callable[..., Any]], Rule]: ...
def equation(
    definition: Any = None,
    /,
    *,
    each: Iterable[Any] = (),
    dialects: str = "",
    example: Example | Sequence[Example] = (),
    canonical: bool = False,
) -> Any:
    """Make a rule of a function that gives a source, a target and any conditions.

    It holds for `each` row of a table, which fills its first parameters: `each=[(Add, 0), (Mul, 1)]`. With `dialects`,
    such as "tf tfl", its ops are `Alike`s. An `example` helps where `irtool rules --check` cannot guess operands that
    fit. With `canonical`, a plug-in's equation joins the rules of `canonicalize`.
    """
    if definition is None:
        return partial(equation, each=each, dialects=dialects, example=example, canonical=canonical)
    read = Equation(definition, list(each), dialects.split())
    made = Rule(read, (Op,), definition, examples=as_examples(example), equation=read)
    if canonical:
        add_to_canonicalize(made)
    return made
