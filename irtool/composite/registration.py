"""The op class of a composite. Its meaning is that of its decomposition, so the two cannot disagree."""

from collections.abc import Hashable, Sequence
from types import new_class
from typing import ClassVar

from irtool.dialects import tfr
from irtool.dialects.func import Func
from irtool.dialects.tf import TFOp
from irtool.dialects.tfr.op_defs import ArgumentDef, OpDef
from irtool.ir import (
    Effects,
    IRError,
    Op,
    Speller,
    TensorOf,
    TensorType,
    Type,
    Value,
    all_attributes,
    clone,
    hash_key,
    op_class,
    verify,
)
from irtool.ir.op import field_name
from irtool.ir.signature import REQUIRED, Arity, Field, Role, Signature
from irtool.limits import MAX_RUN_ELEMENTS
from irtool.passes.tfr.keys import derive_keys
from irtool.passes.tfr.library import Library
from irtool.passes.tfr.to_tf import lower_function
from irtool.semantics import ShapeChecked, ShapeError, Tensor, TensorOp
from irtool.symbolic import provably_le


class _Typed(TFOp):
    """Checks the element types and counts, before `ShapeChecked` relies on them."""

    definition: ClassVar[OpDef]

    @classmethod
    def complete_declaration(cls) -> None:
        definition = cls.definition

        def name_for(spelling: str) -> str:
            return f"{spelling}_" if hasattr(cls, spelling) else field_name(spelling)

        def tensors(each: ArgumentDef, role: Role) -> Field:
            allowed = [each.element] if isinstance(each.element, Type) else definition.all_attrs[each.element].choices
            return Field(name_for(each.name), role, Arity.VARIADIC if each.is_list else Arity.ONE, TensorOf(*allowed))

        fields = [tensors(each, Role.OPERAND) for each in definition.inputs]
        for each in definition.all_attrs.values():
            is_derived = each.name in definition.keys or each in definition.derived_attrs
            default = None if is_derived else REQUIRED if each.default is None else each.field_kind.unwrap(each.default)
            fields.append(
                Field(name_for(each.name), Role.ATTRIBUTE, kind=each.field_kind, default=default, keyword_only=True)
            )
        results = tuple(tensors(each, Role.RESULT) for each in definition.outputs)
        lengths = {each.length or each.key for each in definition.inputs if each.is_list}
        cls.signature = Signature({each.name: each for each in fields}, results, equal_groups=len(lengths) < 2)

    def verify(self) -> None:
        spell, stated = Speller().attribute, all_attributes(self)
        arguments = (*self.definition.inputs, *self.definition.outputs)
        for argument, group in zip(arguments, (*self.operand_groups(), *self.result_groups()), strict=True):
            if argument.length and len({each.type.element for each in group}) > 1:
                raise self.error(f"needs the tensors of '{argument.name}' to have one element type")
            for key, found in derive_keys([argument.type], [group]).items():
                if (wanted := stated.setdefault(key, found)) != found:
                    raise self.error(f"has {key} = {spell(wanted)}, but '{argument.name}' makes it {spell(found)}")
                if (known := self.definition.all_attrs.get(key)) and not known.field_kind.accepts(found):
                    raise self.error(f"needs {key} to be {known.field_kind.description}, but it is {spell(found)}")


class CompositeOp(ShapeChecked, _Typed, tfr.Composed):
    decompositions: ClassVar[dict[Hashable, Func]]

    def meaning(self, *groups: Tensor | Sequence[Tensor]) -> list[Tensor]:
        operands = [x for group in groups for x in ([group] if isinstance(group, Tensor) else group)]
        function = self._decomposition([TensorType(None, x.element) for x in operands])
        known: dict[Value, Tensor] = dict(zip(function.arguments, operands, strict=True))
        for op in function.body.entry.ops[:-1]:
            known.update(zip(op.results, _evaluate(op, [known[each] for each in op.operands]), strict=False))
        return [known[each] for each in function.returned]

    def infer_types(self) -> Sequence[Type]:
        return Op.infer_types(self)

    def _decomposition(self, types: Sequence[Type]) -> Func:
        """It holds for every shape, so few are ever made."""
        results = [type.with_shape(None) for type in self.result_types]
        key = (tuple(types), tuple(results), self.operand_sizes, hash_key(self.written_fields()))
        if key not in self.decompositions:
            function, op = Func.declare("decomposition", types), clone(self).typed(*results)
            op.set_operands(function.arguments)
            op.attributes = {}
            function.body.entry.append(op)
            try:
                lower_function(function.returns(*op.results), Library(function))
                verify(function)
            except IRError as error:
                raise ShapeError(f"cannot be decomposed: {error.diagnostics[0].message}") from None
            self.decompositions[key] = function
        return self.decompositions[key]


def _evaluate(op: Op, operands: list[Tensor]) -> list[Tensor]:
    assert isinstance(op, TensorOp)
    try:
        results = op.evaluate(operands)
    except ShapeError as error:
        raise ShapeError(f"is composed of a '{op.op_name}' that {error}") from None
    for each in results:
        if each.is_concrete and provably_le(each.size, MAX_RUN_ELEMENTS):
            each.data  # noqa: B018  (computed now, since a long chain of pending kernels would recurse)
    return results


def register(definition: OpDef, composition: tfr.Func, callees: Sequence[OpDef]) -> None:
    members = {"definition": definition, "composition": composition, "declaration": definition.declaration}
    effects = max(((op_class(each.op_name) or Op)._effects for each in callees), default=Effects.NONE)
    keywords = {"name": definition.op_name, "effects": min(effects, Effects.WRITES)}
    new_class(definition.name, (CompositeOp,), keywords, lambda body: body.update(members, decompositions={}))
