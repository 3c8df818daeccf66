"""What all tf ops share. A class declares what code reads of its op; the table supplies the rest."""

from __future__ import annotations

from collections.abc import Sized
from dataclasses import replace
from enum import StrEnum
from itertools import combinations, pairwise
from types import new_class
from typing import ClassVar

from irtool.dialects.tf.table import at_least, row_of
from irtool.dialects.tf_type import compatible, held_type, verify_compatible, verify_no_new_ref
from irtool.ir import Commutative, DenseElements, Effects, Op, Type, Value, op_class, shapes_compatible
from irtool.ir.signature import Signature
from irtool.semantics import TensorOp
from irtool.semantics.checks import verify_broadcast


class DataFormat(StrEnum):
    NHWC = "NHWC"
    NCHW = "NCHW"


class TFOp(TensorOp):
    traits: ClassVar[frozenset[str]] = frozenset()
    """From the table: `idempotent`, `involution`, `layout_agnostic`, `same_type`, `unfoldable` and so on."""

    takes_refined_operands = True

    @classmethod
    def complete_declaration(cls) -> None:
        if (row := row_of(cls.op_name)) is None:
            return
        declared, fields = cls.signature, dict(cls.signature.fields)
        if not declared.operands:
            fields = {each.name: each for each in row.operands} | fields
        for own, listed in zip(declared.operands, row.operands, strict=False):
            fields[own.name] = replace(own, constraint=own.constraint or listed.constraint)
        for each in row.others:
            if each.name not in fields and not (declared.regions and each.role is declared.regions[0].role):
                fields[each.name] = each
        fields |= {name: at_least(fields[name], least) for name, least in row.minimums.items()}
        cls.signature = Signature(fields, tuple(row.results), equal_groups="sized_operands" not in row.traits)
        cls.traits = row.traits
        if row.traits & {"pure", "reads"} and "_effects" not in vars(cls):
            cls._effects = Effects.NONE if "pure" in row.traits else Effects.READS

    def constant(self, value: DenseElements, type: Type) -> Value | None:
        const = op_class("tf.Const")
        return None if const is None or "unfoldable" in self.traits else const(value).typed(type)

    def verify(self) -> None:
        if not self.traits & {"same_type", "same_element", "same_shape", "broadcasts", "drops_ref"}:
            return
        if "drops_ref" in self.traits:
            verify_compatible(self, operand=self.operand_types, result=self.result_types)
            verify_no_new_ref(self, self.operands[0].type, self.type)
        for a, b in combinations(dict.fromkeys((*self.operand_types, *self.result_types)), 2):
            if self.traits & {"same_type", "same_element"} and not compatible(a.element, b.element):
                raise self.error(f"needs operands and results of one element type, but has {a} and {b}")
            if self.traits & {"same_type", "same_shape"} and not shapes_compatible(a.shape, b.shape):
                raise self.error(f"needs operands and results of one shape, but has {a} and {b}")
        if "broadcasts" in self.traits:
            verify_broadcast(self)

    def require_one_subtype(self) -> None:
        if held_type(self.type) is None:
            raise self.error(f"needs its result's type to name the one type that it holds, but it is {self.type}")

    def require_one_each(self, **groups: Sized) -> None:
        """The operands, results or array attributes that the keywords name must be equally many."""
        for (first, these), (second, those) in pairwise(groups.items()):
            if len(these) != len(those):
                raise self.error(f"needs as many '{second}' as '{first}', but has {len(those)} and {len(these)}")


class Unlisted(TFOp, effects=Effects.NONE):
    """An op of TensorFlow that upstream's dialect lacks, so that all its attributes stand in the plain dictionary."""

    has_properties = False


def define_op(name: str) -> type[Op] | None:
    if (row := row_of(name)) is None:
        return None
    bases = (TFOp, Commutative) if "commutative" in row.traits else (TFOp,)
    return new_class(name.removeprefix("tf."), bases, {"name": name})


def declare_ops(family: type[TFOp], names: str) -> None:
    """Declare the ops that differ from `family` only by their rows of the table."""
    for name in names.split():
        new_class(name, (family,), {"name": f"tf.{name}"})
