"""The canonical forms of tf ops."""

from irtool.ir import Constant, Op
from irtool.rewrite import RuleSet
from irtool.rules import algebra, spelling
from irtool.rules.canonical.tf import arithmetic, arrays, control_flow, hoisting, identities, successors
from irtool.rules.canonical.tf.placement import placed_like


def _place(old: Op, new: Op) -> None:
    if not isinstance(new, Constant):
        placed_like(old, new)


_OWN = identities, arithmetic, arrays, control_flow, hoisting, successors
RULES = RuleSet(spelling.move_constants_last, algebra, _OWN, dialect="tf", review=_place)
