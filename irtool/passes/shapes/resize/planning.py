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
from irtool.passes.shapes.resize.edits import Edit, Transposes, prevented
from irtool.semantics import ControlFlow, Dims, Loop, ShapeError, Tensor
from irtool.semantics.tensor import spell
from irtool.symbolic import Dim, Expr, NotKnown, evaluate, is_known, provably_differ, symbol

_STATED_SHAPES = ("_output_shapes", "output_shapes", "tf._input_shapes")


def reject_contradictions(facts: Facts) -> None:
    for op, message in facts.contradictions.items():
        raise prevented(op, f"it {message}")


class Plan:
    def __init__(self, module: Op, entry: Func, shapes: Mapping[Value, Dims]) -> None:
        self.entry = entry
        self.old: dict[str, int] = {}
        """What each size that changes was, by its symbol's name."""
        self.new: dict[str, Dim] = {}
        self.batch: set[str] = set()
        """The names of those that lead an argument."""
        self.shapes = dict(named_shapes(module, {}, [entry]))
        self.shapes |= {argument: self._symbolic(argument, dims) for argument, dims in shapes.items()}

        finding = _Finding(module, self)
        self.symbolic = finding.run(entries=[entry])
        self.edits = {op: edit.at(self.new) for op, edit in finding.edits.items() if edit}
        sized = {argument: tuple(evaluate(dim, self.new) for dim in dims) for argument, dims in self.shapes.items()}
        self._retyping = _Resized(module, self, sized, self.edits)
        self.facts = self._retyping.run(entries=[entry])
        reject_contradictions(self.facts)
        self._check_dynamic_sizes_are_free()
        self._changes = {op: edit.prepare(op, self.facts) for op, edit in self.edits.items()}

    def apply(self) -> None:
        affected = self._retyping.affected
        retype(self.facts, fixed=self.entry.arguments, overwritten=affected)
        for change in self._changes.values():
            change()
        for op in (op for function in affected for op in function.walk()):
            for name in _STATED_SHAPES:
                op.attributes.pop(name, None)

    def may_mix_samples(self) -> bool:
        """Whether constants change, and the batch does not keep its own axis from the arguments to the results."""
        if not self.edits or not self.batch:
            return False
        whole = set(map(symbol, self.batch))
        sizes = {dim for tensor in self.symbolic.tensors.values() for dim in tensor.shape or ()}
        merged = any(isinstance(dim, Expr) and dim.names & self.batch for dim in sizes - whole)
        if merged and len(whole) > 1:
            raise prevented(next(iter(self.edits)), "the leading sizes of the arguments change in different ways")
        dropped = any(whole.isdisjoint(self.symbolic[each].shape or ()) for each in self.entry.returned)
        moved = any(isinstance(edit, Transposes) for edit in self.edits.values())
        return len(whole) == 1 and (merged or dropped or moved)

    def old_shapes(self, batches: int = 1) -> dict[Value, Dims]:
        """The arguments' shapes before resizing, but with `batches` times the batch."""
        sizes = {name: size * batches if name in self.batch else size for name, size in self.old.items()}
        ranked = (each for each in self.entry.arguments if each in self.shapes and isinstance(each.type, TensorType))
        return {each: tuple(evaluate(dim, sizes) for dim in self.shapes[each]) for each in ranked}

    def changes(self, dim: Dim) -> bool:
        return isinstance(dim, Expr) and not dim.names.isdisjoint(self.old)

    def _symbolic(self, argument: Value, dims: Dims) -> Dims:
        shape: list[Dim] = []
        for axis, (dim, old) in enumerate(zip(dims, argument.type.shape or [None] * len(dims), strict=True)):
            if old is None or old == dim:
                shape.append(dim if is_known(dim) or argument not in self.shapes else self.shapes[argument][axis])
                continue
            # Sizes that change alike are taken to be one, such as the batch of two arguments.
            name = f"_{'batch' if axis == 0 else 'size'}_{old}_to_{dim if is_known(dim) else f'any_{axis}'}"
            self.old[name], self.new[name] = old, dim if is_known(dim) else symbol(name)
            self.batch |= {name} if axis == 0 else set()
            shape.append(symbol(name))
        return tuple(shape)

    def _check_dynamic_sizes_are_free(self) -> None:
        """A size that becomes dynamic may have to be even, say, but not to be what it was."""
        probe = {name: new if isinstance(new, int) else 2 * self.old[name] for name, new in self.new.items()}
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
        return any(map(self.plan.changes, expressions(tensor))) or (isinstance(value.type, TensorType) and not covered)


class _Finding(_Resized):
    """Decides on the edits as it comes to their ops."""

    def __init__(self, module: Op, plan: Plan) -> None:
        super().__init__(module, plan, plan.shapes, {})
        self.baked = BakedSizes(plan.old, plan.batch)

    def evaluate(self, op: Op, operands: list[Tensor]) -> Sequence[Tensor]:
        try:
            if isinstance(op, Loop):
                edit = self.baked.repeats(operands, self._after_one_iteration(op, operands))
            else:
                edit = self.baked.edit(op, operands)
        except (NotKnown, ShapeError):
            return super().evaluate(op, operands)
        except ValueError as error:
            raise prevented(op, str(error)) from None
        if self.edits.setdefault(op, edit) != edit:
            raise prevented(op, "it runs on operands of several shapes, which would need different constants")
        return super().evaluate(op, operands)

    def _after_one_iteration(self, op: Loop, state: list[Tensor]) -> list[Tensor]:
        """Found on the side, since the state may yet be edited."""
        kept = self.facts, self.edits, self.results_of_calls, self.pending
        self.facts, self.edits, self.results_of_calls, self.pending = Facts(), {}, {}, []
        try:
            return self.enter(op, op.condition_and_body()[1], state)
        finally:
            self.facts, self.edits, self.results_of_calls, self.pending = kept
