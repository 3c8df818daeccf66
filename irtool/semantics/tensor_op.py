"""Ops that have a meaning. Their verifier, shape rule, folder, interpreter and cost all come from it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

import irtool.lazy_numpy as np
from irtool.errors import Error
from irtool.ir import (
    Array,
    ComplexType,
    Constant,
    DenseElements,
    FloatType,
    IndexType,
    IntegerType,
    Op,
    TensorType,
    Type,
    Value,
    create,
    f32,
    i1,
    i32,
    none,
)
from irtool.ir.elements import compact
from irtool.ir.op import from_group
from irtool.ir.registry import is_plugin
from irtool.ir.signature import Field
from irtool.ir.types import element_of_dtype
from irtool.limits import MAX_RUN_ELEMENTS
from irtool.semantics.tensor import ShapeError, Tensor, blame_elements
from irtool.symbolic import NotKnown

NUMERIC_TYPES = (FloatType, IntegerType, IndexType, ComplexType)
_READS_DATA = (
    "its meaning reads `.data`, which only constants have; to give a shape too, write"
    " `derive(x.element, shape, lambda array: ..., x)` with `derive` from irtool.semantics"
)


class TensorOp(Op):
    meaning: ClassVar[Callable[..., Any] | None] = None
    """A method from the operands to the result, or to a sequence of results, all as `Tensor`s.

    It gets a parameter for each operand field: a sequence for a variadic one, and None for one that is absent or of
    type `none`. It raises ShapeError where they do not fit, and NotKnown where they tell too little.
    """

    reads_only_shapes: ClassVar[bool] = False
    """Its result may be known though its operands' contents are not, so folding is always worth a try."""

    is_folded: ClassVar[bool] = True
    """Where this is false, no work is spent on the contents of its result in order to fold it."""

    honours_scales: ClassVar[bool] = False
    """It knows that the stored values of a quantized operand stand for other numbers."""

    takes_refined_operands: ClassVar[bool] = False
    """An operand's type may change to a compatible one without making the op invalid."""

    def evaluate(self, operands: Sequence[Tensor]) -> list[Tensor]:
        """What is known of the results, given what is known of the operands."""
        if self.meaning is None:
            raise NotKnown(f"'{self.op_name}' has no rule")
        given = iter([None if operand.element is none else operand for operand in operands])
        arguments: Any = given
        if not self.signature.fixed_operands:
            groups = [[next(given) for _ in group] for group in self.operand_groups()]
            arguments = map(from_group, self.signature.operands, groups)
        try:
            results = self.meaning(*arguments)
        except Exception as error:
            if "NoneType" in str(error) and any(each.element is none for each in operands):
                raise ShapeError("has a value of type none for an operand that it needs") from error
            if isinstance(error, NotKnown) and _is_from_reading_data(error):
                raise NotKnown(_READS_DATA) from error
            blame_elements(error, operands)
            raise
        if isinstance(results, Tensor):
            return [results]
        results = list(results) if isinstance(results, list | tuple | Iterator) else [results]
        return [each if isinstance(each, Tensor) else Tensor.of(each) for each in results]

    def evaluate_locally(self) -> list[Tensor]:
        """What the operands' types, and the contents of those that are constants, tell of the results."""
        return self.evaluate([Tensor.of_value(operand) for operand in self.operands])

    def infer_types(self) -> Sequence[Type]:
        if self.meaning is None:
            return super().infer_types()
        try:
            return [result.type for result in self.evaluate_locally()]
        except (NotKnown, ShapeError):
            return [TensorType(None, self.operands[0].type.element)] * len(self.signature.results)

    def result_element(self, default: Type | None = None, position: int = 0) -> Type:
        """The element type that a result was declared with, for ops such as casts whose operands do not tell it."""
        if default is not None and not self.is_typed:
            return default
        if not self.is_typed:
            raise TypeError(f"{self.op_name} cannot infer its result type; give it with .typed(...)")
        return self.results[position].type.element

    def constant(self, value: DenseElements, type: Type) -> Value | None:
        """The op of this dialect's choice that stands for a folded result of `type`. None forbids folding."""
        return None

    def constant_operand(self, numbers: Any, field: Field) -> Value:
        """A number or an array of floats takes the element type of the other operands. A list of integers is i32."""
        array = np.asarray(numbers)
        if array.dtype.kind not in "biufcV":
            return super().constant_operand(numbers, field)
        own = _own_element(numbers, array)
        others = [each.type.element for each in self.operands if isinstance(each, Value)]
        if array.dtype.kind == "f":
            others = [each for each in others if isinstance(each, FloatType)] or others
        elif type(numbers) not in (int, complex):
            others = []
        others = [each for each in others if isinstance(each, NUMERIC_TYPES) and each is not i1]
        allowed = (each for each in others if not field.constraint or field.constraint.accepts(TensorType(None, each)))
        return self.constant_of(array, next(allowed, own))

    def constant_of(self, array: Array, element: Type) -> Value:
        """A constant in this op's dialect, or else in arith."""
        value = DenseElements.of(array, element)
        if isinstance(element, IntegerType) and not np.array_equal(
            compact(array), compact(array).astype(element.dtype)
        ):
            raise Error(f"'{self.op_name}' is given numbers that {element} cannot hold")
        own = self.constant(value, value.type)
        return own or create("arith.constant", (), [value.type], {"value": value})


def _is_from_reading_data(error: Exception) -> bool:
    from traceback import walk_tb

    *_, (caller, _), (frame, _) = [*walk_tb(error.__traceback__)] * 2
    return frame.f_code.co_name == "data" and is_plugin(caller.f_globals.get("__name__", ""))


def _own_element(numbers: Any, array: Array) -> Type:
    if hasattr(numbers, "dtype"):
        return element_of_dtype(array.dtype)
    return {"b": i1, "i": i32, "f": f32}.get(array.dtype.kind) or element_of_dtype(array.dtype)


class TensorConstant(Constant, TensorOp):
    @property
    def contents(self) -> Array | None:
        return None if self.is_vast_splat else super().contents

    @property
    def is_vast_splat(self) -> bool:
        """Its contents count as unknown: a few bytes of text stand for more than any rule could write out."""
        value = getattr(self, "value", None)
        return isinstance(value, DenseElements) and value.is_splat and (value.type.size or 0) > MAX_RUN_ELEMENTS

    def meaning(self) -> Tensor:
        if (contents := self.contents) is not None:
            return Tensor(self.type.element, contents.shape, contents)
        return Tensor.of_type(self.type)

    def infer_types(self) -> Sequence[Type]:
        return [vars(self)["value"].type]
