"""Works out what resizing changes, before anything is changed.

The program is analysed twice. With a symbol for each size that changes, it shows where an old size was baked into a
constant. With the new sizes and those constants updated, it gives the new types.
"""

from collections.abc import Mapping, Sequence

from irtool.analysis.shapes import Facts, Inference, named_shapes
from irtool.analysis.shapes.lattice import expressions, meet_types
from irtool.dialects.func import Func
from irtool.ir import BlockArgument, Op, TensorType, Type, Value
from irtool.passes.shapes.inference.retyping import retype
from irtool.passes.shapes.resize.baked import BakedSizes
from irtool.passes.shapes.resize.building import prevented
from irtool.passes.shapes.resize.dilations import Dilations
from irtool.passes.shapes.resize.edits import Edit, GlobalPool, Repeats, Transposes
from irtool.passes.shapes.resize.images import ImageSizes, has_image_resize
from irtool.passes.shapes.resize.loops import Steps
from irtool.passes.shapes.resize.sizes import AmbiguousError, Sizes
from irtool.semantics import ControlFlow, Dims, Loop, ShapeError, Tensor
from irtool.semantics.tensor import spell
from irtool.symbolic import Dim, Expr, NotKnown, evaluate, is_known, provably_differ, symbol

_STATED_SHAPES = ("_output_shapes", "output_shapes", "tf._input_shapes")


def reject_contradictions(facts: Facts) -> None:
    for op, message in facts.contradictions.items():
        raise prevented(op, f"it {message}")


class Plan:
    def __init__(self, module: Op, entry: Func, shapes: Mapping[Value, Dims], keeps_factors: bool = True) -> None:
        """Without `keeps_factors`, an image resize keeps its size."""
        self.entry, self.keeps_factors = entry, keeps_factors
        self.sizes = Sizes()
        self.shapes = dict(named_shapes(module, {}, [entry]))
        self.shapes |= {argument: self._symbolic(argument, dims) for argument, dims in shapes.items()}

        survey = self._survey(module) if has_image_resize(module) or module.walk(Loop) else None
        finding = _Finding(module, self, survey, keeps_factors)
        self.symbolic = finding.run(entries=[entry])
        self.edits = {op: edit.at(self.sizes.new) for op, edit in finding.edits.items() if edit}
        sized = {
            argument: tuple(evaluate(dim, self.sizes.new) for dim in dims) for argument, dims in self.shapes.items()
        }
        self._retyping = _Resized(module, self, sized, self.edits)
        self.facts = self._retyping.run(entries=[entry])
        reject_contradictions(self.facts)
        self._check_dynamic_sizes_are_free()
        self._changes = {op: edit.prepare(op, self.facts) for op, edit in self.edits.items()}

    def _survey(self, module: Op) -> "_Survey":
        """Each round may show that one more loop steps through what the loop before it made."""
        last = None
        while True:
            survey = _Survey(module, self, last, self.keeps_factors)
            survey.run(entries=[self.entry])
            if survey.steps.axes.keys() == (last.steps.axes.keys() if last else set()):
                return survey
            last = survey

    def apply(self) -> None:
        affected = self._retyping.affected
        retype(self.facts, fixed=self.entry.arguments, overwritten=affected)
        # Ops are replaced last, since the other changes may read their shapes.
        for op in sorted(self._changes, key=lambda op: isinstance(self.edits[op], Transposes | GlobalPool)):
            self._changes[op]()
        for op in (op for function in affected for op in function.walk()):
            for name in _STATED_SHAPES:
                op.attributes.pop(name, None)

    def may_mix_samples(self) -> bool:
        """Whether constants change, and the batch does not keep its own axis from the arguments to the results."""
        if not self.edits or not self.sizes.batch:
            return False
        whole = set(map(symbol, self.sizes.batch))
        sizes = {dim for tensor in self.symbolic.tensors.values() for dim in tensor.shape or ()}
        merged = any(isinstance(dim, Expr) and dim.names & self.sizes.batch for dim in sizes - whole)
        if merged and len(whole) > 1:
            raise prevented(next(iter(self.edits)), "the leading sizes of the arguments change in different ways")
        dropped = any(whole.isdisjoint(self.symbolic[each].shape or ()) for each in self.entry.returned)
        moved = any(isinstance(edit, Transposes) for edit in self.edits.values())
        return len(whole) == 1 and (merged or dropped or moved)

    def old_shapes(self, batches: int = 1) -> dict[Value, Dims]:
        """The arguments' shapes before resizing, but with `batches` times the batch."""
        sizes = {name: size * batches if name in self.sizes.batch else size for name, size in self.sizes.old.items()}
        ranked = (each for each in self.entry.arguments if each in self.shapes and isinstance(each.type, TensorType))
        return {each: tuple(evaluate(dim, sizes) for dim in self.shapes[each]) for each in ranked}

    def _symbolic(self, argument: Value, dims: Dims) -> Dims:
        shape: list[Dim] = []
        for axis, (dim, old) in enumerate(zip(dims, argument.type.shape or [None] * len(dims), strict=True)):
            if old is None or old == dim:
                shape.append(dim if is_known(dim) or argument not in self.shapes else self.shapes[argument][axis])
                continue
            # Sizes that change alike are taken to be one, such as the batch of two arguments.
            name = f"_{'batch' if axis == 0 else 'size'}_{old}_to_{dim if is_known(dim) else f'any_{axis}'}"
            self.sizes.old[name], self.sizes.new[name] = old, dim if is_known(dim) else symbol(name)
            self.sizes.batch |= {name} if axis == 0 else set()
            shape.append(symbol(name))
        return tuple(shape)

    def _check_dynamic_sizes_are_free(self) -> None:
        """A size that becomes dynamic may have to be even, say, but not to be what it was."""
        probe = {
            name: new if isinstance(new, int) else 2 * self.sizes.old[name] for name, new in self.sizes.new.items()
        }
        for requirement, op in self.symbolic.requirements.items():
            if all(provably_differ(evaluate(a - b, probe), 0) for a, b in requirement.equations):
                shapes = " and ".join(spell(Tensor.of_type(each).shape) for each in op.operand_types)
                raise prevented(op, f"it does not take other sizes than it has now, which are {shapes}")


class _Resized(Inference):
    """Runs a program whose declared sizes are out of date, with `edits` made."""

    def __init__(self, module: Op, plan: Plan, shapes: Mapping[Value, Dims], edits: Mapping[Op, Edit | None]) -> None:
        super().__init__(module, shapes, closed=True)
        self.plan, self.edits = plan, dict(edits)
        self.affected = set(self.reachable(plan.entry))
        self.stale = {op for function in self.affected for op in function.walk() if op.operands or op.regions}

    def declared(self, value: Value) -> Type:
        op = value.block.parent_op if isinstance(value, BlockArgument) else value.defining_op
        if op not in self.stale or not isinstance(value.type, TensorType) or value.type.rank is None:
            return value.type
        return value.type.with_shape([None] * value.type.rank)

    def next_state(self, loop: Loop, state: list[Tensor], given: list[Tensor]) -> list[Tensor]:
        """A buffer whose rows the body replaces keeps its length, as its old static type shows."""
        edit = self.edits.get(loop)
        return [
            Tensor(new.element, [b if is_known(b) else a for a, b in zip(old.dims, new.dims, strict=True)])
            if isinstance(edit, Repeats) and at in edit.shapes and type.static_shape and new.shape
            else new
            for at, (old, new, type) in enumerate(zip(state, given, loop.result_types, strict=True))
        ]

    def evaluate(self, op: Op, operands: list[Tensor]) -> Sequence[Tensor]:
        edit = self.edits.get(op)
        try:
            return super().evaluate(*edit.preview(op, operands) if edit else (op, operands))
        except NotKnown as error:
            if op not in self.stale or isinstance(op, ControlFlow):
                raise
            states_sizes = any(any(type.shape or ()) for type in op.result_types)
            if states_sizes and any(map(self._differs, op.operands, operands)):
                raise prevented(op, f"its operands change, and {error}") from None
            self.facts.obstacles[op] = str(error)
            return [Tensor.of_type(type) for type in op.result_types]

    def _differs(self, value: Value, tensor: Tensor) -> bool:
        covered = meet_types(value.type, tensor.type).shape == tensor.type.shape
        return any(map(self.plan.sizes.changes, expressions(tensor))) or (
            isinstance(value.type, TensorType) and not covered
        )


class _Finding(_Resized):
    """Decides on the edits as it comes to their ops."""

    def __init__(self, module: Op, plan: Plan, survey: "_Finding | None", keeps_factors: bool) -> None:
        super().__init__(module, plan, plan.shapes, {})
        self.baked = BakedSizes(plan.sizes)
        self.images = ImageSizes(plan.sizes, survey.facts if survey else None, keeps_factors)
        self.dilations = Dilations(plan.sizes)
        self.steps = Steps(plan.sizes)
        self.steps.axes = {loop: set(axes) for loop, axes in survey.steps.axes.items()} if survey else {}
        self.loops: list[tuple[Loop, list[Tensor]]] = []
        """Those that it is in, each with its first state."""

    def refuse(self, op: Op, why: str) -> None:
        raise prevented(op, why)

    def evaluate(self, op: Op, operands: list[Tensor]) -> Sequence[Tensor]:
        if not isinstance(op, Loop):
            results = self._with_edit(op, operands)
            if self.loops:
                self.steps.note_read(self.loops[-1][0], op, operands, results)
            return results
        self.loops.append((op, operands))
        try:
            results = self._with_edit(op, operands)
            self.steps.check_follows(op)
        except AmbiguousError as error:
            self.refuse(op, str(error))
        finally:
            self.loops.pop()
        return results

    def _with_edit(self, op: Op, operands: list[Tensor]) -> Sequence[Tensor]:
        try:
            edit = self._edit(op, operands)
            if self.edits.setdefault(op, edit) != edit:
                raise AmbiguousError("it runs on operands of several shapes, which would need different constants")
        except (NotKnown, ShapeError):
            pass
        except AmbiguousError as error:
            self.refuse(op, str(error))
        results = super().evaluate(op, operands)
        if isinstance(op, ControlFlow) or all(is_known(dim) for each in results for dim in each.shape or ()):
            return results
        # A broadcast of (n + 1) // 2 with n // 2 has no formula, and would hide from all that follows that it changes.
        return super().evaluate(op, self.plan.sizes.aligned(operands))

    def _edit(self, op: Op, operands: list[Tensor]) -> Edit | None:
        if isinstance(op, Loop):
            buffers = self.steps.buffers(op, operands)
            state = [Tensor(x.element, buffers[at]) if at in buffers else x for at, x in enumerate(operands)]
            shapes = buffers | self.baked.repeats(state, self._after_one_iteration(op, state))
            return Repeats(shapes) if shapes else None
        if op.op_name == "tf_executor.LoopCond" and self.plan.sizes.old.keys() - self.plan.sizes.batch:
            raise AmbiguousError("a loop of Switch and Merge nodes takes only a new batch; convert the model first")
        self.baked.is_in_loop = bool(self.loops)
        edit = self.baked.edit(op, operands) or self.images.edit(op, operands, self.facts)
        edit = edit or self.dilations.edit(op, operands)
        if not edit and self.loops:
            loop, state = self.loops[-1]
            is_test = loop.condition_and_body()[0] in self.active
            edit = (
                self.steps.in_condition(loop, state, op, operands)
                if is_test
                else self.steps.in_body(loop, op, operands)
            )
        return edit or self.steps.of_list(op, operands)

    def _after_one_iteration(self, op: Loop, state: list[Tensor]) -> list[Tensor]:
        """Found on the side, since the state may yet be edited."""
        kept = self.facts, self.edits, self.results_of_calls, self.pending
        self.facts, self.edits, self.results_of_calls, self.pending = Facts(), {}, {}, []
        try:
            return self.enter(op, op.condition_and_body()[1], state)
        finally:
            self.facts, self.edits, self.results_of_calls, self.pending = kept


class _Survey(_Finding):
    """A first look, which tells the ops what comes after them."""

    def refuse(self, op: Op, why: str) -> None:
        pass
