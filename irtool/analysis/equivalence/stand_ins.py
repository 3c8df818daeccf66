"""Results for the ops that irtool cannot run: random ones, and those with no meaning.

The source's run draws them. Any later run gets the same results from the same op, so that what goes into such an op,
and what is made of its results, can still be compared.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import irtool.lazy_numpy as np
from irtool.analysis.equivalence.comparison import distance
from irtool.analysis.equivalence.inputs import Shape, shape_for
from irtool.analysis.equivalence.structure import structure
from irtool.analysis.shapes.tabulated import tabulated_results
from irtool.errors import Error
from irtool.ir import Effects, Op, Type, none, shapes_compatible
from irtool.ir.generic import UnknownOp
from irtool.semantics import Tensor, TensorOp
from irtool.symbolic import NotKnown

_MOST_EVENTS = 1000


class CannotCompareError(Error):
    """Running the two functions tells nothing of whether they agree."""


def plain_name(op: Op) -> str:
    """The same for the ops of one name in any dialect, such as `tf.FloorDiv` and `tfl.floor_div`."""
    return op.op_name.partition(".")[2].replace("_", "").lower()


@dataclass
class Event:
    """One execution of an op that got stand-in results."""

    op: Op
    operands: Sequence[Tensor]
    results: Sequence[Tensor]

    @property
    def is_pure(self) -> bool:
        return self.op.side_effects() is Effects.NONE

    @property
    def is_random(self) -> bool:
        return any(word in plain_name(self.op) for word in ("random", "multinomial", "truncatednormal", "rng"))

    @property
    def has_effect(self) -> bool:
        return self.op.side_effects() is Effects.WRITES and not self.is_random

    @cached_property
    def settings(self) -> object:
        """What the op is told besides its operands, without the notes that passes leave on ops."""
        given = self.op.written_fields() | (self.op.attributes if isinstance(self.op, UnknownOp) else {})
        told = {name: each for name, each in given.items() if name != "device" and name[0] != "_" and "." not in name}
        return told, [structure(region) for region in self.op.regions]

    @cached_property
    def contents(self) -> object:
        arrays = (each.data for each in self.operands if each.element is not none)
        return [(each.shape, each.tolist() if each.dtype.hasobject else each.tobytes()) for each in arrays]

    def gap_to(self, other: "Event") -> float:
        if [each.shape for each in self.operands] != [each.shape for each in other.operands]:
            return float("inf")
        pairs = zip(self.operands, other.operands, strict=True)
        return sum(float(np.minimum(distance(a, b), 1e30).sum(dtype=float)) for a, b in pairs if a.element is not none)


class Recorder:
    """Draws stand-ins. A pure op gives the same ones for the same operands."""

    def __init__(self, draw: Callable[[Type, Shape, bool], Tensor]) -> None:
        self.draw = draw
        self.events: list[Event] = []
        self.used: list[tuple[int, Event]] = []

    def results(self, op: Op, operands: list[Tensor]) -> Sequence[Tensor]:
        if len(self.events) == _MOST_EVENTS:
            raise NotKnown(f"ops that irtool cannot run are met more than {_MOST_EVENTS} times")
        event = Event(op, operands, ())
        twins = (each for each in self.events if each.op.op_name == op.op_name) if event.is_pure else ()
        for twin in twins:
            if twin.settings == event.settings and twin.contents == event.contents:
                return twin.results
        shapes = zip(op.result_types, _result_shapes(op, operands), strict=True)
        event.results = [self.draw(type.element, shape, event.is_random) for type, shape in shapes]
        self.used.append((len(self.events), event))
        self.events.append(event)
        return event.results


class Replayer:
    """Gives each op the results of the recorded event that is most like it."""

    def __init__(self, events: Sequence[Event]) -> None:
        self.events = events
        self.used: list[tuple[int, Event]] = []
        self.left: dict[str, dict[int, Event]] = defaultdict(dict)
        for number, event in enumerate(events):
            self.left[plain_name(event.op)][number] = event

    def results(self, op: Op, operands: list[Tensor]) -> Sequence[Tensor]:
        event, left = Event(op, operands, ()), self.left[plain_name(op)]
        alike = [n for n, each in left.items() if each.op.op_name != op.op_name or each.settings == event.settings]
        if not alike:
            how = "has other attributes or regions than before" if left else "is run where the source did not run it"
            raise CannotCompareError(f"'{op.op_name}', which irtool cannot run, {how}")
        if event.is_pure:
            same = [each for each in alike if left[each].contents == event.contents]
            number = same[0] if same else min(alike, key=lambda each: left[each].gap_to(event))
        else:
            number = next((each for each in alike if left[each].op.location == op.location), alike[0])
        recorded = left[number] if left[number].is_pure else left.pop(number)
        if len(recorded.operands) != len(operands):
            raise CannotCompareError(f"'{op.op_name}', which irtool cannot run, has other operands than before")
        if len(recorded.results) != len(op.results) or not all(
            x.element.is_compatible(type.element) and shapes_compatible(x.type.shape, type.shape)
            for x, type in zip(recorded.results, op.result_types, strict=True)
        ):
            raise CannotCompareError(f"'{op.op_name}', which irtool cannot run, has other result types than before")
        self.used.append((number, event))
        return recorded.results


def _result_shapes(op: Op, operands: list[Tensor]) -> list[Shape]:
    """As far as the op's shape rule and its types tell. The rest is taken from an operand."""
    try:
        known = op.evaluate(operands) if isinstance(op, TensorOp) and op.meaning else tabulated_results(op, operands)
    except NotKnown:
        known = []
    shapes = []
    for position, type in enumerate(op.result_types):
        likely = [each.type for each in (*known[position : position + 1], *operands)]
        fitting = (each for each in likely if each.rank is not None and shapes_compatible(each.shape, type.shape))
        model = next(fitting, type) if type.static_shape is None and type.element is not type else type
        shapes.append(shape_for(type, shape_for(model) or (2,), len(shape_for(model))))
    return shapes
