"""Puts the bodies of functions in place of the calls to them."""

from collections import Counter
from collections.abc import Sequence

from irtool.analysis.symbols import references_in
from irtool.dialects import cf, tf
from irtool.dialects.func import Call, Func, Return
from irtool.ir import Block, Op, Region, SymbolRef, Type, UnknownOp, Value, clone_region, insert_before, resolve
from irtool.passes.core.symbol_dce import symbol_dce
from irtool.rewrite import register_pass, run_steps
from irtool.rules.build.regions import spliced

_MAX_INLINED_OPS = 2_000_000
"""Functions that each call the next one twice grow exponentially when inlined."""


@register_pass("inline")
def inline(
    root: Op, *, default_pipeline: str = "canonicalize", respect_noinline: bool = True, copy_unknown_ops: bool = False
) -> None:
    """Inline calls, erase the private functions that nothing refers to, and then run `default-pipeline`.

    Recursive functions stay. So do those marked `tf._noinline`, unless `respect-noinline` is false, and those
    that have an unknown op and several callers, unless `copy-unknown-ops` is set.
    """
    inliner = _Inliner(root, respect_noinline, copy_unknown_ops)
    pending = [function for function in root.walk(Func) if function.sym_visibility != "private" or function is root]
    done, has_others = set(pending), len(pending) < len(root.walk(Func))
    # Callers come first, so each op is copied straight to its final place.
    while pending:
        inliner.expand(function := pending.pop())
        for reference in references_in(function) if has_others else ():
            if isinstance(named := resolve(reference, function), Func) and named not in done:
                done.add(named)
                pending.append(named)
    symbol_dce(root)
    if default_pipeline:
        run_steps(root, [default_pipeline])


def callee_of_call(op: Op) -> Func | None:
    """The function that `op` calls, if it is a plain call to one with a body."""
    reference = op.callee if isinstance(op, Call) else op.f if isinstance(op, tf.FunctionCall) else None
    found = resolve(reference, op) if isinstance(reference, SymbolRef) else None
    return found if isinstance(found, Func) and found.body.blocks else None


def inline_region(region: Region, op: Op, arguments: Sequence[Value]) -> list[Op]:
    """Replace `op` with a copy of `region` run on `arguments`, and give the ops of the copy.

    A tf.Cast stands wherever two types differ. A region of several blocks can only go where blocks may be added.
    """
    copy = clone_region(region)
    for parameter, argument in zip(copy.entry.arguments, arguments, strict=True):
        if parameter.uses:
            parameter.replace_uses(_as_type(argument, parameter.type, op))
    inlined = copy.walk()
    if len(copy.blocks) == 1:
        results: Sequence[Value] = spliced(copy.entry, op)
        copy.entry.terminator.erase()
    else:
        results = _splice_blocks(copy, op)
    for old, new in zip(op.results, results, strict=True):
        if old.uses:
            old.replace_uses(_as_type(new, old.type, op))
    op.erase()
    return [each for each in inlined if each.parent]


def _as_type(value: Value, type: Type, anchor: Op) -> Value:
    return value if value.type is type else insert_before(anchor, tf.Cast(value, Truncate=False).typed(type))


def _splice_blocks(body: Region, anchor: Op) -> Sequence[Value]:
    """Split the block of `anchor` before it, and let each return of `body` jump to the second half."""
    head = anchor.parent
    assert head and head.parent
    returns = [block.terminator for block in body.blocks if isinstance(block.terminator, Return)]
    tail = Block(returns[0].operand_types if returns else anchor.result_types)
    ops = head.ops
    for op in ops[ops.index(anchor) :]:
        tail.append(op)
    for exit in returns:
        insert_before(exit, cf.Branch(exit.operands, tail))
        exit.erase()
    for op in body.entry:
        head.append(op)
    position = head.parent.blocks.index(head) + 1
    head.parent.blocks[position:position] = added = [*body.blocks[1:], tail]
    for block in added:
        block.parent = head.parent
    return tail.arguments


class _Inliner:
    def __init__(self, root: Op, respect_noinline: bool, copy_unknown_ops: bool) -> None:
        self.respect_noinline, self.copy_unknown_ops = respect_noinline, copy_unknown_ops
        self.references = Counter(reference.name for reference in references_in(root))
        self.recursive = _recursive_functions(root.walk(Func))
        self.allowance = _MAX_INLINED_OPS

    def expand(self, function: Func) -> None:
        pending: list[Op] = function.walk(Call | tf.FunctionCall)  # type: ignore[arg-type]
        while pending:
            call = pending.pop()
            if (callee := callee_of_call(call)) and self._may_inline(call, callee):
                inlined = inline_region(callee.body, call, call.operands)
                _inherit_device(call, inlined)
                pending += inlined
                self.allowance -= len(inlined)
                if self.allowance < 0:
                    raise function.error(f"{function.reference} would grow past {_MAX_INLINED_OPS} ops when inlined")

    def _may_inline(self, call: Op, callee: Func) -> bool:
        type = callee.function_type
        if callee in self.recursive or (self.respect_noinline and callee.attributes.get("tf._noinline") is True):
            return False
        if not _fit(call.operand_types, type.inputs) or not _fit(call.result_types, type.results):
            return False
        if len(callee.body.blocks) > 1 and not isinstance(call.parent_op, Func):
            return False
        is_moved = callee.sym_visibility == "private" and self.references[callee.sym_name] == 1
        # An op of which nothing is known may count on being the only one of its kind.
        return is_moved or self.copy_unknown_ops or not any(map(_may_have_state, callee.walk(UnknownOp)))


def _fit(given: Sequence[Type], wanted: Sequence[Type]) -> bool:
    return len(given) == len(wanted) and all(a.is_compatible(b) for a, b in zip(given, wanted, strict=True))


def _may_have_state(op: Op) -> bool:
    return op.attributes.get("is_stateless") is not True


def _inherit_device(call: Op, inlined: Sequence[Op]) -> None:
    if device := call.attributes.get("device"):
        for op in inlined:
            if op.op_name.startswith("tf.") and not op.attributes.get("device"):
                op.attributes["device"] = device


def _recursive_functions(functions: Sequence[Func]) -> set[Func]:
    """Those on a cycle of calls, by Kosaraju's algorithm."""
    callees = {f: {callee for op in f.walk() if (callee := callee_of_call(op))} for f in functions}
    callers: dict[Func, set[Func]] = {function: set() for function in functions}
    for function, called in callees.items():
        for callee in called & callers.keys():
            callers[callee].add(function)
    seen = set[Func]()
    finished = [each for function in functions for each in _postorder(function, callees, seen)]
    seen.clear()
    components = [_postorder(function, callers, seen) for function in reversed(finished)]
    return {f for component in components for f in component if len(component) > 1 or f in callees.get(f, ())}


def _postorder(start: Func, edges: dict[Func, set[Func]], seen: set[Func]) -> list[Func]:
    order, stack = [], [(start, False)]
    while stack:
        function, is_finished = stack.pop()
        if is_finished:
            order.append(function)
        elif function not in seen:
            seen.add(function)
            stack += [(function, True), *((each, False) for each in edges.get(function, ()))]
    return order
