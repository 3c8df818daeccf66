"""The checks that hold for every dialect: signatures, terminators and dominance. Each op's `verify` does the rest."""

from collections.abc import Collection, Container, Sequence
from operator import attrgetter

from irtool.ir.changes import state_of
from irtool.ir.diagnostics import IRError
from irtool.ir.dominance import dominator_tree
from irtool.ir.editing import defining_block
from irtool.ir.generic import UnknownOp
from irtool.ir.op import Block, Effects, Op, Region, Value
from irtool.ir.registry import load_dialect
from irtool.ir.signature import Field, group_sizes
from irtool.ir.traits import Constant, Isolated, Symbol, SymbolTable, Terminator, Unordered
from irtool.ir.types import IntegerType

_type_of = attrgetter("type")


def verify(root: Op) -> None:
    """Raise IRError with the first fault of each function, if there is any.

    An op is checked again only if it, an operand's producer or a symbol has changed since it last passed.
    """
    states = {op: state_of(op) for op in root.walk()}
    changed = {op: state for op, state in states.items() if state != getattr(op, "verified_state", None)}
    if 2 * len(changed) > len(states) or any(isinstance(op, (Symbol, SymbolTable)) for op in changed):
        verifier = _Verifier(states)
    else:
        verifier = _Verifier(_affected(changed))
    # An op's own checks look at its neighbours' fields, so every op must fit its signature first.
    fitting: dict[object, Op] = {}
    for op in changed:
        if fitting.setdefault(_counts(op), op) is op:
            check_signature(op)
    verifier.check(root, set())
    if verifier.errors:
        raise IRError.of_all(verifier.errors)
    for op, state in changed.items():
        op.verified_state = state  # type: ignore[attr-defined]


def _counts(op: Op) -> object:
    """Ops for which this is equal fit their signatures alike."""
    if op.regions or op.successors or len(op.results) != 1 or len(op.signature.results) > 1:
        return op
    return type(op), len(op.operands), op.operand_sizes


def _affected(changed: Collection[Op]) -> set[Op]:
    affected = {user for op in changed for result in op.results for user in result.uses}
    affected.update(changed, (nested for op in changed if op.regions for nested in op.walk()))
    return affected


def check_signature(op: Op) -> None:
    """Raise IRError unless `op` has as many operands, results, regions and successors as its class takes."""
    signature = op.signature
    if signature.sized_operands and op.operand_sizes is None:
        raise op.error("needs the attribute 'operandSegmentSizes' to divide its operands")
    if isinstance(op, UnknownOp):
        return
    try:
        op.operand_groups()
        op.result_groups()
        group_sizes(signature.regions, len(op.regions), "region")
        group_sizes(signature.successors, len(op.successors), "successor")
    except ValueError as error:
        raise op.error(str(error)) from None


def check_types(op: Op) -> None:
    """Raise IRError unless the operands and results have types that the signature allows."""
    _check_constraints(op, "operand", op.signature.operands, op.operand_groups())
    _check_constraints(op, "result", op.signature.results, op.result_groups())


class _Verifier:
    def __init__(self, suspects: Container[Op]) -> None:
        self.suspects = suspects
        self.errors: list[IRError] = []
        self.accepted: set[object] = set()

    def check(self, op: Op, visible: set[Value]) -> None:
        typing = (type(op), op.operand_sizes, op.result_types, *map(_type_of, op.operands))
        if op.operands and op._effects is Effects.NONE and not op.regions and op.next_op:
            if (likeness := (typing, *_likeness(op))) in self.accepted:
                return
            self._check_alone(op, typing)
            self.accepted.add(likeness)
            return
        self._check_alone(op, typing)
        for region in op.regions:
            self._check_region(op, region, set() if isinstance(op, Isolated) else visible)

    def _check_alone(self, op: Op, typing: object) -> None:
        if typing not in self.accepted:
            check_types(op)
            self.accepted.add(typing)
        for region in op.regions:
            _check_terminators(op, region)
        for check in op.verifiers:
            check(op)
        if op.attributes:
            for prefix in dict.fromkeys(name.partition(".")[0] for name in op.attributes if "." in name):
                for check in load_dialect(prefix).attribute_verifiers:
                    check(op)

    def _check_region(self, owner: Op, region: Region, visible: set[Value]) -> None:
        unordered = len(region.blocks) == 1 and isinstance(owner, Unordered | UnknownOp)
        # Down the tree of dominators. A list on the stack holds the values to hide on the way back up.
        dominated = dominator_tree(region)
        stack: list[Block | list[Value]] = [*region.blocks[:1]]
        while stack:
            if isinstance(step := stack.pop(), list):
                visible.difference_update(step)
            else:
                visible.update(_values_of(step) if unordered else step.arguments)
                self._check_block(owner, step, visible)
                stack += [_values_of(step), *reversed(dominated[step])]
        if unreachable := [block for block in region.blocks if block not in dominated]:
            everything = visible.union(*map(_values_of, region.blocks))
            for block in unreachable:
                everything.difference_update(result for op in block for result in op.results)
                self._check_block(owner, block, everything)

    def _check_block(self, owner: Op, block: Block, visible: set[Value]) -> None:
        for op in block:
            try:
                if not visible.issuperset(op.operands):
                    raise _invisible_operand(op, visible)
                if op.regions or op in self.suspects or op.next_op is None:
                    self.check(op, visible)
            except IRError as error:
                if not isinstance(owner, SymbolTable):
                    raise
                self.errors.append(error)
            visible.update(op.results)


def _likeness(op: Op) -> list[object]:
    """With the types, all that a pure op's checks look at. Of a tensor of weights they see only the type."""
    likeness: list[object] = [op.parent, *map(id, map(vars(op).get, op.signature.attribute_names))]
    if op.attributes:
        likeness += [*op.attributes, *map(id, op.attributes.values())]
    for operand in op.operands:
        is_read = isinstance(operand, Constant) and (
            isinstance(operand.type.element, IntegerType) or not operand.type.shape
        )
        likeness.append(id(getattr(operand, "value", operand)) if is_read else type(operand))
    return likeness


def _check_constraints(op: Op, noun: str, fields: Sequence[Field], groups: Sequence[Sequence[Value]]) -> None:
    for field, group in zip(fields, groups, strict=True):
        for value in group:
            if field.constraint and not field.constraint.accepts(value.type):
                raise op.error(f"needs its {noun} '{field.spelling}' to be {field.constraint}, but it is {value.type}")


def _check_terminators(owner: Op, region: Region) -> None:
    for block in region.blocks:
        last = block.last_op
        if last and region.entry in last.successors:
            raise last.error("jumps to the entry block, which may have no predecessor")
        if len(region.blocks) == 1 and isinstance(owner, Unordered | UnknownOp):
            continue
        if last is None:
            raise owner.error("has an empty block, which needs at least a terminator")
        if not isinstance(last, Terminator | UnknownOp):
            raise last.error(f"ends a block of '{owner.op_name}', but is no terminator")


def _invisible_operand(op: Op, visible: set[Value]) -> IRError:
    position, value = next((i, value) for i, value in enumerate(op.operands) if value not in visible)
    why = "that is in no block" if defining_block(value) is None else "whose definition does not dominate this use"
    return op.error(f"has as operand {position} a value {f'({value.ssa_name}) ' if value.ssa_name else ''}{why}")


def _values_of(block: Block) -> list[Value]:
    return [*block.arguments, *[result for op in block for result in op.results]]


def predecessors(region: Region) -> dict[Block, list[Block]]:
    found: dict[Block, list[Block]] = {block: [] for block in region.blocks}
    for block in region.blocks:
        for successor in block.last_op.successors if block.last_op else ():
            found[successor].append(block)
    return found
