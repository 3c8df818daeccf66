"""The checks that hold for every dialect: signatures, terminators and dominance. Each op's `verify` does the rest."""

from collections.abc import Sequence

from irtool.ir.changes import state_of
from irtool.ir.diagnostics import IRError
from irtool.ir.dominance import dominator_tree
from irtool.ir.editing import defining_block
from irtool.ir.generic import UnknownOp
from irtool.ir.op import Block, Op, Region, Value, type_of
from irtool.ir.registry import load_dialect
from irtool.ir.signature import Field, group_sizes
from irtool.ir.traits import Constant, Isolated, SymbolTable, Terminator, Unordered
from irtool.ir.types import IntegerType


def verify(root: Op) -> None:
    """Raise IRError with the first fault of each function, if there is any.

    Most ops are pure, and like an earlier one in all that their checks look at, so they pass at once. So does one that
    is as it was when it last passed, unless an op that holds it or a symbol has changed.
    """
    verifier = _Verifier()
    try:
        verifier.check_holder(root, set(), None)
        if verifier.errors:
            raise IRError.of_all(verifier.errors)
    except Exception:
        # An op's own checks look at its neighbours' fields, so one that does not fit its signature is the true fault.
        for op in root.walk():
            check_signature(op)
        raise


def check_signature(op: Op) -> None:
    """Raise IRError unless `op` has as many operands, results, regions and successors as its class takes."""
    signature = op.signature
    if signature.sized_operands and op.operand_sizes is None:
        raise op.error("needs the attribute 'operandSegmentSizes' to divide its operands")
    if isinstance(op, UnknownOp):
        return
    counts = len(op.operands), len(op.results), len(op.regions), len(op.successors)
    if signature.is_plain and counts == (len(signature.operands), 1, 0, 0) and signature.fixed_operands:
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
    if op.signature.constrains_operands:
        _check_constraints(op, "operand", op.signature.operands, op.operand_groups())
    if op.signature.constrains_results:
        _check_constraints(op, "result", op.signature.results, op.result_groups())


class _Verifier:
    """A `context` stands for all that holds an op, and for the symbols. It is a new object once they change."""

    def __init__(self) -> None:
        self.errors: list[IRError] = []
        self.well_typed: set[object] = set()
        self.accepted: dict[object, Sequence[int]] = {}
        """The likeness of each pure op that passed, with the positions of the constants that it may have read."""

    def check_holder(self, op: Op, visible: set[Value], context: object) -> None:
        state = context, _state_with_symbols(op)
        if op.verified_state is None or op.verified_state[0] != state:
            op.verified_state = state, object()
        self._check_alone(op)
        for region in op.regions:
            self._check_region(op, region, set() if isinstance(op, Isolated) else visible, op.verified_state[1])

    def _check_region(self, owner: Op, region: Region, visible: set[Value], context: object) -> None:
        unordered = len(region.blocks) == 1 and isinstance(owner, (Unordered, UnknownOp))
        # Down the tree of dominators. A list on the stack holds the values to hide on the way back up.
        dominated = dominator_tree(region)
        stack: list[Block | list[Value]] = [*region.blocks[:1]]
        while stack:
            if isinstance(step := stack.pop(), list):
                visible.difference_update(step)
            else:
                visible.update(_values_of(step) if unordered else step.arguments)
                self._check_block(owner, step, visible, context)
                if len(region.blocks) > 1 or not isinstance(owner, Isolated):
                    stack += [_values_of(step), *reversed(dominated[step])]
        if unreachable := [block for block in region.blocks if block not in dominated]:
            everything = visible.union(*map(_values_of, region.blocks))
            for block in unreachable:
                everything.difference_update(result for op in block for result in op.results)
                self._check_block(owner, block, everything, context)

    def _check_block(self, owner: Op, block: Block, visible: set[Value], context: object) -> None:
        for op in block:
            try:
                if not visible.issuperset(op.operands):
                    raise _invisible_operand(op, visible)
                if op.regions:
                    self.check_holder(op, visible, context)
                elif op.operands and not op._effects and op.next_op is not None:
                    self._check_pure(op, context)
                else:
                    self._check_alone(op)
            except IRError as error:
                if not isinstance(owner, SymbolTable):
                    raise
                self.errors.append(error)
            visible.update(op.results)

    def _check_pure(self, op: Op, context: object) -> None:
        """Its checks look at its fields, its types and its operands' classes, and may read small constants."""
        operands, fields = op.operands, (*map(vars(op).get, op.signature.attribute_names),)
        if op.attributes:
            fields += (*op.attributes, *op.attributes.values())
        kinds = *map(type, operands), *map(type_of, operands + op.results)
        likeness: object = (type(op), op.parent, op.operand_sizes, len(operands), kinds, *map(id, fields))
        if (read := self.accepted.get(outline := likeness)) is None:
            if not type(op).__module__.startswith("irtool."):  # a plug-in's checks may look at anything
                return self._check_alone(op)
            read = [at for at, operand in enumerate(operands) if _may_be_read(operand)]
        elif not read:
            return
        if read:
            fields += (constants := tuple([getattr(operands[at], "value", operands[at]) for at in read]))
            if (likeness := (outline, *map(id, constants))) in self.accepted:
                return
        # The state holds on to the objects, so that no others can come to have their identities.
        if (state := (context, likeness, fields)) != op.verified_state:
            self._check_alone(op)
            op.verified_state = state
        self.accepted[likeness] = self.accepted[outline] = read

    def _check_alone(self, op: Op) -> None:
        typing = (type(op), op.operand_sizes, len(op.operands), *map(type_of, op.operands + op.results))
        is_new = typing not in self.well_typed
        if is_new or op.regions or op.successors or not op.signature.is_plain:
            check_signature(op)
            if is_new:
                check_types(op)
                self.well_typed.add(typing)
            for region in op.regions:
                _check_terminators(op, region)
        for check in op.verifiers:
            check(op)
        if op.attributes:
            for prefix in dict.fromkeys(name.partition(".")[0] for name in op.attributes if "." in name):
                for check in load_dialect(prefix).attribute_verifiers:
                    check(op)


def _state_with_symbols(op: Op) -> object:
    if not isinstance(op, SymbolTable):
        return state_of(op)
    members = (member for region in op.regions for block in region.blocks for member in block)
    return state_of(op), [(member, _state_with_symbols(member)) for member in members]


def _may_be_read(operand: Value) -> bool:
    """Of a tensor of weights, a check sees only the type."""
    return isinstance(operand, Constant) and (isinstance(operand.type.element, IntegerType) or not operand.type.shape)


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
