"""Canonical forms of structured control flow."""

from collections.abc import Sequence

from irtool.dialects import scf
from irtool.ir import Value
from irtool.rewrite import contents, rule
from irtool.rules.build.regions import spliced
from irtool.rules.canonical import examples


@rule(example=examples.STRUCTURED)
def take_known_branch(op: scf.If) -> Sequence[Value] | None:
    """if (true) a else b -> a"""
    if (condition := contents(op.condition)) is None:
        return None
    taken = op.then if condition else op.otherwise
    return spliced(taken.entry, op) if taken.blocks else []


@rule(example=examples.STRUCTURED)
def skip_empty_loop(op: scf.For) -> Sequence[Value] | None:
    """for (i = a; i < b) with b <= a -> the initial values"""
    start, stop = contents(op.start), contents(op.stop)
    return op.initial if op.start is op.stop or (start is not None and stop is not None and stop <= start) else None
