"""What a variable of an equation may stand for. Its annotation says so: `Float`, or `Annotated[Float, f32]`."""

from dataclasses import replace
from enum import Enum, auto
from typing import Annotated, Any

from irtool.ir import ComplexType, Constraint, FloatType, IndexType, IntegerType, Type, i1
from irtool.ir.constraints import one_of
from irtool.records import record
from irtool.semantics.tensor_op import NUMERIC_TYPES


class Binds(Enum):
    VALUE = auto()
    ARRAY = auto()
    NUMBER = auto()
    ATTRIBUTE = auto()


class Like:
    """What `irtool rules --check` tries for a variable: types such as "2x?xf32" for a value, else its contents."""

    def __init__(self, *samples: Any) -> None:
        self.samples = samples


@record
class Sort:
    binds: Binds
    elements: Constraint | None = None
    """None takes quantized types, strings and handles too."""
    may_enlarge: bool = True
    samples: tuple[Any, ...] = ()

    def accepts(self, type: Type) -> bool:
        return self.elements is None or self.elements.accepts(type.element)


def sort_of(annotation: Any) -> Sort | None:
    sort, *details = getattr(annotation, "__metadata__", [None])
    if not isinstance(sort, Sort):
        return None
    if allowed := [each for each in details if isinstance(each, Type | Constraint)]:
        sort = replace(sort, elements=one_of(*allowed))
    return replace(sort, samples=tuple(sample for each in details if isinstance(each, Like) for sample in each.samples))


def _of(description: str, *kinds: type) -> Constraint:
    return Constraint(description, lambda element: isinstance(element, kinds) and element is not i1)


_UNQUANTIZED = Constraint("unquantized", lambda element: isinstance(element, NUMERIC_TYPES))
_INTEGER = _of("integer", IntegerType, IndexType)
_SIGNED = Constraint("signed", lambda element: _INTEGER.accepts(element) and not str(element).startswith("u"))

Anything = Annotated[Any, Sort(Binds.VALUE)]
Unquantized = Annotated[Any, Sort(Binds.VALUE, _UNQUANTIZED)]
Number = Annotated[Any, Sort(Binds.VALUE, _of("number", FloatType, IntegerType, IndexType, ComplexType))]
Real = Annotated[Any, Sort(Binds.VALUE, _of("real", FloatType, IntegerType, IndexType))]
Float = Annotated[Any, Sort(Binds.VALUE, _of("float", FloatType))]
Integer = Annotated[Any, Sort(Binds.VALUE, _INTEGER)]
Signed = Annotated[Any, Sort(Binds.VALUE, _SIGNED)]
Bool = Annotated[Any, Sort(Binds.VALUE, Constraint("boolean", lambda element: element is i1))]

Const = Annotated[Any, Sort(Binds.ARRAY, _UNQUANTIZED)]
"""A constant. In a formula it is its array."""
Scalar = Annotated[Any, Sort(Binds.NUMBER, _UNQUANTIZED, may_enlarge=False)]
"""A constant of one number, which does not enlarge the result by broadcasting. In a formula it is that number."""
Splat = Annotated[Any, Sort(Binds.NUMBER, _UNQUANTIZED)]
"""Like `Scalar`, but of any shape."""
Captured = Annotated[Any, Sort(Binds.ATTRIBUTE)]
"""An attribute, the result type in `.typed(t)`, or all the values of a variadic operand."""
