"""The programs on which a rule is checked: its examples, and random instances of an equation's source."""

import inspect
import re
from collections.abc import Sequence
from random import Random
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects.func import Func
from irtool.formats.text import parse
from irtool.ir import (
    Array,
    Constant,
    DenseElements,
    FloatAttr,
    FloatType,
    IntegerAttr,
    Op,
    TensorType,
    Type,
    Value,
    bf16,
    complex64,
    create,
    f16,
    f32,
    f64,
    i1,
    i8,
    i16,
    i32,
    i64,
    none,
    op_class,
    ui8,
    ui32,
    verify,
)
from irtool.ir.signature import REQUIRED, Arity, Field, Role
from irtool.ir.types import Shape
from irtool.rewrite.equations.equation import Form
from irtool.rewrite.equations.sorts import Binds
from irtool.rewrite.equations.trees import Filled, Node, Variable, parts
from irtool.rewrite.rules import Example
from irtool.syntax import parse_attribute
from irtool.testing.rules.catalogue import module_of

ELEMENTS: Sequence[Type] = (f32, f16, f64, bf16, i32, i8, ui8, i16, i64, ui32, i1, complex64)
_SHAPES = [(), (5,), (2, 3), (3, 3), (4, 1), (2, 3, 4), (2, 1, 3, 2)]
_INTEGERS = [0, 1, -1, 2, -2, 3, 6, 7, -5]
_FRACTIONS = [0.5, -0.5, 0.25, 0.1, -0.3, 1.5, 1e-3, 1e3, -0.0]
_EXTREMES = [1e-30, -1e30, 1e30, float("inf"), float("-inf"), float("nan")]


class NoInstanceError(Exception):
    """The random choices do not fit together."""


def example_program(example: Example) -> Op:
    if isinstance(example, str):
        return parse(example, "<example>")
    defaults = [each.default for each in inspect.signature(example).parameters.values()]
    function = Func.declare("main", [read_type(each if isinstance(each, str) else "2x3xf32") for each in defaults])
    results = example(*function.arguments)
    return _program(function, results if isinstance(results, tuple | list) else [results])


def read_type(text: str) -> Type:
    found = parse_attribute(text if text.startswith(("tensor<", "!")) or text == "index" else f"tensor<{text}>")
    assert isinstance(found, Type)
    return found


def _program(function: Func, results: Sequence[Value]) -> Op:
    values = [value for each in results for value in (each.results if isinstance(each, Op) else [each])]
    verify(module := module_of(function.returns(*values)))
    return module


class Instance:
    """One random program of an equation's form. Most of its values have `element`, and shapes that broadcast."""

    def __init__(self, form: Form, element: Type, rng: Random, shape: Shape | None = None) -> None:
        """With `shape`, every argument has that one."""
        self.form, self.element, self.rng, self.is_fixed = form, element, rng, shape is not None
        self.shape = rng.choice(_SHAPES) if shape is None else shape
        self.is_dynamic = not self.is_fixed and rng.random() < 0.3
        self.is_uniform = self.is_fixed or rng.random() < 0.4
        self.function = Func.declare("main", [])
        self.made: dict[Any, Any] = {}
        self.literals = [each for each in parts([form.source, form.conditions]) if type(each) in (int, float)]

    def program(self) -> Op:
        return _program(self.function, [self._op(self.form.source)])

    def _op(self, node: Node) -> Op:
        if node not in self.made:
            fields = {name: self._field(node, node.cls.signature.fields[name]) for name in node.fields}
            op = self.made[node] = node.cls(**fields)
            self._spread_literals(node, op)
            if node.result is not None:
                op.typed(self._result(node.result, op))
            elif not _infers_its_type(op):
                op.typed(self._any_result(op))
        return self.made[node]

    def _field(self, node: Node, field: Field) -> Any:
        term = node.fields[field.name]
        if field.role is not Role.OPERAND:
            return self._attribute(term, field) if isinstance(term, Variable) else term
        if field.arity is not Arity.VARIADIC:
            return None if term is None and field.arity is Arity.OPTIONAL else self._operand(term, node)
        if isinstance(term, Variable):
            return self.made.setdefault(term, [self._argument(term) for _ in range(self.rng.randint(1, 3))])
        return [self._operand(each, node) for each in term]

    def _operand(self, term: Any, user: Node) -> Any:
        if isinstance(term, Node):
            return self._op(term)
        if isinstance(term, Variable):
            if term not in self.made:
                is_constant = term._sort.binds in (Binds.ARRAY, Binds.NUMBER)
                self.made[term] = self._constant(term, user) if is_constant else self._argument(term)
            return self.made[term]
        if term is None:
            absent = op_class("tfl.no_value")
            assert absent
            return absent(True).typed(none)
        return term.number if isinstance(term, Filled) else term

    def _spread_literals(self, node: Node, op: Op) -> None:
        """The constructor made scalars of the numbers. Give them other shapes too."""
        for field in op.signature.operands:
            term, scalar = node.fields.get(field.name), getattr(op, field.name)
            if (type(term) in (int, float, bool) or isinstance(term, Filled)) and isinstance(scalar, Constant):
                shape, element = self._shape(), scalar.type.element
                if isinstance(term, Filled):
                    rank = op.operands[0].type.rank or 0
                    shape, element = self.rng.choice([(shape, element), ((rank,), i32), ((rank, 2), i32), ((), i32)])
                setattr(
                    op, field.name, _constant_for(node, np.broadcast_to(np.asarray(scalar.contents), shape), element)
                )

    def _element(self, variable: Variable) -> Type:
        if variable._sort.accepts(self.element):
            return self.element
        return self.rng.choice([each for each in ELEMENTS if variable._sort.accepts(each)] or [self.element])

    def _shape(self) -> tuple[int, ...]:
        full = tuple(dim or 1 for dim in self.shape)
        if self.is_uniform:
            return full
        with_ones = tuple(self.rng.choice([dim, 1]) for dim in full)
        return self.rng.choice([full, full, (), (), with_ones, full[1:], full[-1:], (2, *full), (1, *full)])

    def _argument(self, variable: Variable) -> Value:
        if samples := variable._sort.samples:
            return self.function.body.entry.add_argument(read_type(self.rng.choice(samples)))
        shape: Shape = self._shape() if self.rng.random() < 0.4 else self.shape
        if self.is_dynamic:
            shape = tuple(self.rng.choice([dim, None]) for dim in shape)
        is_unranked = self.is_dynamic and self.rng.random() < 0.1
        return self.function.body.entry.add_argument(
            TensorType(None if is_unranked else shape, self._element(variable))
        )

    def _constant(self, variable: Variable, user: Node) -> Value:
        element, sort = self._element(variable), variable._sort
        if sort.samples:
            array = np.asarray(self.rng.choice(sort.samples))
            is_index = array.dtype.kind == "i" and (sort.binds is Binds.ARRAY or array.ndim)
            element = i32 if is_index and sort.accepts(i32) else element
            return _constant_for(
                user, np.broadcast_to(array, array.shape or self.rng.choice([(), self._shape()])), element
            )
        shape = () if self.is_fixed and self.rng.random() < 0.7 else self._shape()
        count = 1 if sort.binds is Binds.NUMBER or self.is_fixed or self.rng.random() < 0.3 else int(np.prod(shape))
        numbers = np.array([self._number(element, extremes=0.25 / count) for _ in range(count)], element.dtype)
        return _constant_for(user, np.broadcast_to(numbers.reshape(() if count == 1 else shape), shape), element)

    def _number(self, element: Type, extremes: float = 0) -> Any:
        dtype, is_extreme = element.dtype, self.rng.random() < extremes
        if element is i1:
            return self.rng.random() < 0.5
        if isinstance(element, FloatType) or dtype.kind == "c":
            largest = [float(np.finfo(dtype).max), float(np.finfo(dtype).min)] if dtype.kind == "f" else []
            return self.rng.choice(_EXTREMES + largest if is_extreme else _INTEGERS + _FRACTIONS + 3 * self.literals)
        limits = np.iinfo(dtype)
        whole = [int(each) for each in _INTEGERS + 3 * self.literals if limits.min <= each <= limits.max]
        return self.rng.choice([limits.min, limits.max, limits.max // 2 + 1] if is_extreme else whole)

    def _attribute(self, variable: Variable, field: Field) -> Any:
        if variable not in self.made:
            cases = re.findall(r'"(\w+)"', field.kind.description)
            numbers = [IntegerAttr(number, type) for number in range(-1, 4) for type in (i32, i64)]
            guesses = [True, False, *cases, *numbers, FloatAttr(float(np.float32(self._number(f32))), f32)]
            fitting = [field.kind.unwrap(each) for each in guesses if field.kind.accepts(each)]
            choices = variable._sort.samples or [*fitting, *[field.default] * (field.default is not REQUIRED)]
            if not choices:
                raise NoInstanceError
            self.made[variable] = self.rng.choice(choices)
        return self.made[variable]

    def _result(self, term: Any, op: Op) -> Type:
        if not isinstance(term, Variable):
            return term
        if term not in self.made:
            if term._sort.samples:
                self.made[term] = read_type(self.rng.choice(term._sort.samples))
            else:
                self.made[term] = op.infer_types()[0] if _infers_its_type(op) else self._any_result(op)
        return self.made[term]

    def _any_result(self, op: Op) -> Type:
        return op.operands[0].type.with_element(self.rng.choice([*ELEMENTS, *[self.element] * 6]))


def _infers_its_type(op: Op) -> bool:
    try:
        return len(op.infer_types()) == 1
    except TypeError:
        return False


def _constant_for(user: Node, array: Array, element: Type) -> Value:
    value = DenseElements.of(array, element)
    name = "tf.Const" if user.cls.op_name.startswith("tf.") else "arith.constant"
    return create(name, (), [value.type], {"value": value})
