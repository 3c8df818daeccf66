"""Of stablehlo ops, canonicalization drops only those that give back an operand."""

from irtool.rewrite import RuleSet
from irtool.rules.algebra import identities

RULES = RuleSet(identities, dialect="stablehlo")
