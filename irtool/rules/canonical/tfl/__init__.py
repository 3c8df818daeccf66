"""The canonical forms of tfl ops."""

from irtool.rewrite import RuleSet
from irtool.rules import spelling
from irtool.rules.algebra import identities as shared_identities
from irtool.rules.algebra import shapes
from irtool.rules.canonical.tfl import control_flow, forms, identities
from irtool.rules.tfl.runnable import keep_runnable

IDENTITIES = RuleSet(spelling.move_constants_last, shared_identities, identities, dialect="tfl")
_FORMS = RuleSet(spelling.respell_constant, shapes, forms, control_flow, dialect="tfl", review=keep_runnable)
RULES = RuleSet(IDENTITIES, _FORMS)
