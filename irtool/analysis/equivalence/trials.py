"""Records what a function does on many inputs, and judges another function by that."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import cycle, product

import irtool.lazy_numpy as np
from irtool.analysis.equivalence.comparison import float_part
from irtool.analysis.equivalence.inputs import (
    FLOATS,
    INTEGERS,
    Constants,
    Draw,
    Shape,
    likely_shapes,
    shapes_with_ones,
    varied_shapes,
)
from irtool.analysis.equivalence.rounding import DisturbedRun, ExactRun, ExactValues, is_step
from irtool.analysis.equivalence.runs import Inputs, Run, any_tensor
from irtool.analysis.equivalence.solving import required_shapes
from irtool.analysis.equivalence.stand_ins import CannotCompareError
from irtool.analysis.equivalence.tolerance import Tolerance
from irtool.analysis.interpreter import CannotRunError, EndlessLoopError
from irtool.analysis.shapes.lattice import meet_types
from irtool.dialects.func import Func
from irtool.ir import FloatType, Op, Type, clone, shapes_compatible
from irtool.limits import MAX_LOOP_ITERATIONS
from irtool.semantics import Tensor
from irtool.semantics.tensor import spell

_MOST_INPUT_ELEMENTS = 1 << 26
_WORK = 1 << 25
"""What the trials of one function may cost together, in the units of `Run.work`."""
_FEWEST_TRIALS = 5


class Trial:
    """What the source did on one input. It keeps the source, which must not change, to measure tolerances later."""

    def __init__(self, source: Func, inputs: Inputs, description: str) -> None:
        self.source, self.inputs, self.description = source, inputs, description
        self.run = Run(inputs).call(source)
        self.arguments, self.results = inputs.arguments, self.run.results
        self._tolerance = Tolerance(source, self.run, self._disturbed)

    def fits(self, function: Func) -> bool:
        types = function.function_type.inputs
        return len(self.arguments) == len(types) and all(
            x.element.is_compatible(type.element) and shapes_compatible(x.type.shape, type.shape)
            for x, type in zip(self.arguments, types, strict=True)
        )

    def difference(self, function: Func, ran: set[Op | None] | None = None) -> str | None:
        """How `function` departs from the source on this input."""
        try:
            run = Run(self.inputs, self.run.stand_ins.events).call(function)
        except CannotRunError as error:
            return f"it no longer runs, since {error.diagnostics[0].message}"
        if ran is not None:
            ran |= run.entered
        if len(run.results) != len(self.results):
            return f"it gives {len(run.results)} results instead of {len(self.results)}"
        found = self._other_effects(run) or self._other_state(run) or self._tolerance.departure(run.seen)
        if found and (replaced := self._replaced_ops(run)):
            raise CannotCompareError(f"it removes or rewrites '{replaced[0].op_name}', which irtool cannot run")
        return found

    def _disturbed(self, number: int) -> Run | None:
        return DisturbedRun(self.inputs, self.run.stand_ins.events, self._exact, number) if self._has_floats else None

    @cached_property
    def _ops(self) -> list[Op]:
        return [op for root in {self.source, *self.run.entered} if isinstance(root, Func) for op in root.walk()]

    @cached_property
    def _has_floats(self) -> bool:
        return any(float_part(type.element) for op in self._ops for type in op.operand_types)

    @cached_property
    def _exact(self) -> ExactValues:
        if not any(map(is_step, self._ops)):
            return {}
        run = ExactRun(self.inputs, self.run.stand_ins.events)
        run.call(self.source)
        return run.found

    def _other_effects(self, run: Run) -> str | None:
        events = self.run.stand_ins.events
        wanted = [number for number, event in enumerate(events) if event.has_effect]
        got = [number for number, _ in run.stand_ins.used if events[number].has_effect]
        if got == wanted:
            return None
        if dropped := sorted({*wanted} - {*got}):
            return f"it no longer runs '{events[dropped[0]].op.op_name}', which may have effects"
        moved = next(a for a, b in zip(got, wanted, strict=True) if a != b)
        return f"it runs '{events[moved].op.op_name}' before another op that may have effects"

    def _other_state(self, run: Run) -> str | None:
        if lost := [label for label in self.run.required if label not in run.seen]:
            return f"{lost[0]} is no longer set"
        added = [label for label in run.required if label not in self.run.seen]
        return f"{added[0]} is set, which it was not" if added else None

    def _replaced_ops(self, run: Run) -> list[Op]:
        used = {number for number, _ in run.stand_ins.used}
        events = enumerate(self.run.stand_ins.events)
        return [event.op for number, event in events if number not in used and not event.is_random]


def compare(before: Func, after: Func, inputs: Iterable[Sequence[Tensor]] = (), rounds: int | None = 1) -> str | None:
    """How `after` departs from `before`, if it does. The parameters are those of `record_trials`."""
    return difference(after, record_trials(before, inputs, rounds, copy=False))


def record_trials(
    function: Func,
    inputs: Iterable[Sequence[Tensor]] = (),
    rounds: int | None = 1,
    *,
    copy: bool = True,
    like: Func | None = None,
) -> list[Trial]:
    """What `function` does on `inputs`, and on `rounds` seeded inputs of each kind, but for those on which it fails.

    With None, small arguments get several rounds. A costly function gets only the first kinds. Without `copy`, the
    function must not change while the trials are in use. Raises the first error if it runs on nothing.
    The inputs also fit `like`, whose arguments may have narrower types.
    """
    search = _Search(_snapshot(function) if copy else function)
    if like and len(narrower := like.function_type.inputs) == len(search.types):
        search.types = list(map(meet_types, search.types, narrower))
    for number, arguments in enumerate(inputs):
        search.attempt(Inputs(arguments, search.constants, iterations=MAX_LOOP_ITERATIONS), f"sample {number}")
    if rounds != 0:
        search.draw_all_kinds(rounds)
    if not search.trials:
        raise search.errors[0] if search.errors else CannotCompareError("there are no inputs to try")
    return search.trials


def difference(function: Func, trials: Sequence[Trial], ran: set[Op | None] | None = None) -> str | None:
    """How `function` departs from `trials`, if it does. Raises CannotCompareError where they tell nothing.

    The functions that it calls on the way are added to `ran`.
    """
    fitting = [trial for trial in trials if trial.fits(function)]
    if not fitting:
        raise CannotCompareError("its arguments have changed")
    for trial in fitting:
        if found := trial.difference(function, ran):
            return f"{found}, {describe(trial)}"
    if any(float_part(each.element) for each in fitting[0].arguments):
        for label in fitting[0].run.seen:
            if all(_is_all_nan(trial.run.seen.get(label)) for trial in fitting):
                raise CannotCompareError(f"{label} is NaN for every input that was tried")
    return None


def describe(trial: Trial) -> str:
    if not trial.arguments:
        return "with no arguments"
    arrays = [each.data for each in trial.arguments if each.is_concrete]
    if sum(each.size for each in arrays) <= 8:
        return (
            f"for the arguments {', '.join(' '.join(np.array2string(each, separator=', ').split()) for each in arrays)}"
        )
    shapes = ", ".join(spell(each.shape) for each in trial.arguments[:4])
    return f"for {trial.description} ({shapes}{', ...' * (len(trial.arguments) > 4)})"


def _is_all_nan(x: Tensor | None) -> bool:
    return x is None or (isinstance(x.element, FloatType) and x.size != 0 and bool(np.isnan(x.data).all()))


def _snapshot(function: Func) -> Func:
    root: Op = function
    while root.parent_op:
        root = root.parent_op
    return clone(root).walk(Func)[root.walk(Func).index(function)]


class _Search:
    """Looks for inputs of each kind that the function accepts."""

    def __init__(self, function: Func) -> None:
        self.function = function
        self.types: Sequence[Type] = function.function_type.inputs
        self.constants = Constants(function)
        self.rng = np.random.default_rng(0)
        self.trials: list[Trial] = []
        self.errors: list[CannotRunError] = []
        self.iterations = 1000

    def attempt(self, inputs: Inputs, description: str) -> Trial | None:
        try:
            self.trials.append(Trial(self.function, inputs, description))
        except CannotRunError as error:
            self.errors.append(error)
            return None
        return self.trials[-1]

    def draw_all_kinds(self, rounds: int | None) -> None:
        if sum(type.size or 0 for type in self.types) > _MOST_INPUT_ELEMENTS:
            raise CannotCompareError(f"its inputs hold more than {_MOST_INPUT_ELEMENTS} elements")
        if not (first := self._first_trial()):
            return
        if not (self.types or first.run.stand_ins.events or first.run.has_state):
            return
        # A count that is an argument shall not keep a loop going for long.
        self.iterations = min(self.iterations, 4 * (first.run.iterations - first.run.iterations_left) + 100)
        accepted = tuple(each.type.static_shape or () for each in first.arguments)
        likely = likely_shapes(self.types)
        affordable = _WORK // (first.run.work + 1)
        if rounds is None:
            rounds = 4 if min((each.type.size or 0 for each in first.arguments), default=0) < 16 or likely[1:] else 1
            rounds = max(1, min(rounds, affordable // (4 * len(FLOATS))))
        count = min(rounds * len(FLOATS), max(_FEWEST_TRIALS, affordable))
        for shapes in shapes_with_ones(self.types, accepted)[: max(2, affordable // 4)] if likely[1:] else ():
            self._try(shapes, first.inputs.floats, first.inputs.integers)
        for number, (floats, integers) in zip(range(1, count), self._kinds(), strict=False):
            shapes = accepted
            if likely[1:] and number % 2:
                shapes = likely[number // 4 % len(likely)] if number % 8 == 7 else accepted
                shapes = varied_shapes(self.types, shapes, self.rng)
            # One argument that must be a valid index or size shall not keep the others from their turn.
            _ = (
                self._try(shapes, floats, integers)
                or (shapes != accepted and self._try(accepted, floats, integers))
                or any(self._try(accepted, floats, integers, first, share) for share in self._shares())
            )

    def _kinds(self) -> Iterator[tuple[str, str]]:
        """The pairs shift from round to round."""
        for shift in cycle(range(len(INTEGERS))):
            pairs = zip(FLOATS, [*INTEGERS][shift:] + [*INTEGERS] * 2, strict=False)
            yield from [*pairs][not shift :]

    def _shares(self) -> tuple[float, ...]:
        integers = sum(not float_part(type.element) for type in self.types)
        return (0.5, 0.5, 1) if integers > 1 else (1,) if integers else ()

    def _first_trial(self) -> Trial | None:
        likely = likely_shapes(self.types)
        if self.trials:
            likely.insert(0, tuple(each.type.static_shape or () for each in self.trials[0].arguments))
        has_integers = self._shares() or not self.types
        kinds = ("ordinary", "binary", "one", "zero", "nonzero", "constant", "ordinary") if has_integers else ("one",)
        if found := self._try(likely[0], "ordinary", kinds[0]):
            return found
        if likely[1:]:
            likely[:0] = required_shapes(self.function)
        endless = []
        for floats, integers, shapes in product(("ordinary", "fractional"), kinds, likely):
            if found := self._try(shapes, floats, integers):
                return found
            if isinstance(self.errors[-1], EndlessLoopError):
                endless.append((shapes, floats, integers))
                if len(endless) == len(kinds):
                    break
        if self.trials or not endless:
            return self.trials[0] if self.trials else None
        self.iterations = MAX_LOOP_ITERATIONS
        return self._try(*endless[0])

    def _try(
        self, shapes: Sequence[Shape], floats: str, integers: str, accepted: Trial | None = None, share: float = 0
    ) -> Trial | None:
        """About `share` of the arguments that are no floats are taken from `accepted`."""
        arguments = [
            accepted.arguments[position]
            if accepted and not float_part(type.element) and self.rng.random() < share
            else any_tensor(type.element, Draw(self.rng, shape, self.constants), floats, integers, f"%arg{position}")
            for position, (type, shape) in enumerate(zip(self.types, shapes, strict=True))
        ]
        inputs = Inputs(arguments, self.constants, floats, integers, len(self.trials), self.iterations)
        if accepted and share == 1:
            inputs = replace(inputs, integers=accepted.inputs.integers)
        has_floats = any(float_part(type.element) for type in self.types)
        return self.attempt(inputs, f"{floats if has_floats else integers} inputs")
