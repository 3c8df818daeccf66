"""Builds a composition's body from *terms*: Python values, IR values, and lists and tuples of both."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

import irtool.lazy_numpy as np
from irtool.composite.arrays import leaves, regrouped
from irtool.composite.raw import (
    OpFunction,
    as_elements,
    bundle,
    literal_element,
    members_of,
    own_element,
    raw_ops,
    takes_sibling_type,
)
from irtool.dialects import arith, scf, tfr
from irtool.dialects.tfr.attribute_defs import AttributeDef, as_attribute
from irtool.dialects.tfr.op_defs import ArgumentDef, OpDef
from irtool.errors import Error
from irtool.ir import UNKNOWN, Block, Location, Region, SymbolRef, Type, Value, f32, f64, i1, i64, index, place

Term = Any
_WORDS: dict[Type, str] = {
    tfr.tensor: "a tensor",
    tfr.tensor_list: "a list of tensors",
    tfr.attr: "a string, type or list",
    i1: "a bool",
    i64: "an int",
    f32: "a float",
}


def is_static(*terms: Term) -> bool:
    """Whether they are known now, and not only once the op has attributes and operands."""
    return not any(isinstance(each, Value) for each in leaves(terms))


def type_of(term: Term) -> Type:
    """Of the IR value that would stand for `term`."""
    match term:
        case Value():
            return term.type
        case np.ndarray():
            return tfr.tensor
        case bool() | np.bool_():
            return i1
        case Real():
            return i64 if isinstance(term, Integral) else f32
        case list() | tuple() if any(type_of(each) in (tfr.tensor, tfr.tensor_list) for each in term):
            return tfr.tensor_list
    return tfr.attr


def words_for(term: Term) -> str:
    return _WORDS[type_of(term)] if not is_static(term) or isinstance(term, np.ndarray) else repr(term)


def common_type(*terms: Term) -> Type:
    types = set(map(type_of, terms))
    if types == {i64, f32}:
        return f32
    if len(types) > 1 or any(each is None for each in terms):
        raise Error(" on one path and ".join(map(words_for, terms)) + " on another")
    return types.pop()


class Builder:
    def __init__(self, block: Block) -> None:
        self.block = block
        self.location: Location = UNKNOWN
        self.callees: dict[OpDef, None] = {}
        self.attribute_defs: dict[Value, AttributeDef] = {}
        """What is known of the values that stand for attributes, beyond their types."""

    def emit(self, value: Value) -> Value:
        place([value], self.block, location=self.location)
        return value

    @contextmanager
    def within(self, block: Block) -> Iterator[None]:
        outer, self.block = self.block, block
        try:
            yield
        finally:
            self.block = outer

    def value(self, term: Term, type: Type | None = None) -> Value:
        """`term` as an IR value, of `type` if that is given. Numbers widen as they do in Python."""
        own = type_of(term)
        type = type or own
        if type is index:
            return self.emit(arith.IndexCast(self.value(term, i64)).typed(index))
        if type is tfr.tensor_list and isinstance(term, list | tuple):
            return self.emit(tfr.BuildList([self.value(each, tfr.tensor) for each in term]).typed(type))
        if own is not type and (own, type) not in ((i1, i64), (i64, f32)):
            raise Error(f"{words_for(term)} stands where {_WORDS[type]} must")
        if isinstance(term, Value):
            return term if own is type else self.emit((arith.ExtUI if own is i1 else arith.SIToFP)(term).typed(type))
        if type is tfr.tensor:
            return self._constant_tensor(term, own_element(term))
        if not is_static(term):
            return self.emit(tfr.BuildList([self.value(each) for each in term]).typed(type))
        try:
            attribute = as_attribute(term)
        except TypeError as error:
            raise Error(str(error)) from None
        return self.emit(tfr.Constant(attribute) if type is tfr.attr else arith.scalar_constant(term, type))

    # Control flow

    def branch(self, condition: Value, *arms: Callable[[], Term], merge: Callable[..., Term]) -> Term:
        """`arms[0]() if condition else arms[1]()`.

        `merge` gets `join` and the two terms. Like `join`, it gives a function to call once the `scf.if` exists.
        """
        location, blocks, terms = self.location, [Block(), Block()], []
        for block, arm in zip(blocks, arms, strict=True):
            with self.within(block):
                terms.append(arm())
        self.location = location
        pairs: list[list[Value]] = []

        def join(a: Term, b: Term) -> Callable[[], Term]:
            if a is b or (type(a) is type(b) and isinstance(a, int | float | str) and a == b):
                return lambda: a
            if isinstance(a, list | tuple) and type(a) is type(b) and len(a) == len(b):
                members = list(map(join, a, b))
                return lambda: regrouped(a, (member() for member in members))
            common, pair, position = common_type(a, b), [], len(pairs)
            for block, term in zip(blocks, (a, b), strict=True):
                with self.within(block):
                    pair.append(self.value(term, common))
            pairs.append(pair)
            return lambda: op.results[position]

        joined = merge(join, *terms)
        for side, block in enumerate(blocks):
            place([scf.Yield([pair[side] for pair in pairs])], block, location=location)
        op = scf.If(condition, *map(Region, blocks)).typed(*(pair[0].type for pair in pairs))
        self.emit(op)
        return joined()

    # Calls

    def call(self, callee: OpFunction, *arguments: Term, **keywords: Term) -> Term:
        definition = callee.definition
        given = definition.bind(arguments, keywords)
        inputs = [self._input(definition, each, given) for each in definition.inputs]
        inputs += [self._attribute(each, given[each.name]) for each in definition.attrs]
        self.callees[definition] = None
        call = tfr.Call(SymbolRef(tfr.function_name(definition.op_name)), inputs)
        self.emit(call.typed(*(tfr.tensor_list if each.is_list else tfr.tensor for each in definition.outputs)))
        return bundle(definition, call.results)

    def _attribute(self, definition: AttributeDef, term: Term) -> Value:
        if is_static(term):
            wrapped = definition.wrap(term)
            return self.emit(tfr.Constant(wrapped) if definition.type is tfr.attr else arith.Constant(wrapped))
        if type_of(term) in (tfr.tensor, tfr.tensor_list):
            raise Error(f"'{definition.name}' is an attribute, so it cannot be {words_for(term)}")
        if definition.is_list and isinstance(term, list | tuple):
            term = [self.value(each, definition.member_type) for each in term]
        return self.value(term, definition.type)

    def _input(self, definition: OpDef, input: ArgumentDef, given: Mapping[str, Term]) -> Value:
        if input.is_list and isinstance(whole := given[input.name], Value):
            return self.value(whole, tfr.tensor_list)
        kin = [given[each.name] for each in definition.inputs if each.key == input.key and takes_sibling_type(input)]
        sibling = next((each for each in leaves(kin) if type_of(each) in (tfr.tensor, tfr.tensor_list)), None)
        members = [self._tensor(definition, input, each, sibling) for each in members_of(input, given[input.name])]
        return self.value(members, tfr.tensor_list) if input.is_list else members[0]

    def _tensor(self, definition: OpDef, input: ArgumentDef, term: Term, sibling: Term) -> Value:
        """Numbers, and lists of them, become tensors of the type that the op takes there."""
        if type_of(term) is tfr.tensor:
            return self.value(term)
        if type_of(term) is tfr.tensor_list:
            raise Error(f"'{input.name}' is one tensor, but is given a list of them; stack them with raw_ops.Pack")
        if is_static(term):
            element = literal_element(definition, input, term)
            if sibling is None:
                return self._constant_tensor(term, element)
            tensor = self._constant_tensor(term, f64 if element is f32 else element)
        else:
            types = {self.member_type(each) for each in leaves(term)}
            element = literal_element(definition, input, 0.0 if f32 in types else True if types == {i1} else 0)
            tensor = self.emit(tfr.ConstantTensor(self._widened(term, f32 if f32 in types else None)).typed(tfr.tensor))
        return self.call(raw_ops.Cast, tensor, element if sibling is None else self.element_type(sibling))

    def _widened(self, term: Term, type: Type | None) -> Value:
        if isinstance(term, list | tuple):
            return self.value([self._widened(each, type) for each in term])
        return self.value(term, None if type_of(term) is tfr.attr else type)

    def _constant_tensor(self, literal: Any, element: Type) -> Value:
        return self.emit(tfr.Cast(arith.Constant(as_elements(literal, element))).typed(tfr.tensor))

    # Tensors and lists

    def member_type(self, term: Term) -> Type:
        """Of the numbers in an attribute, whether it is one or a list of them."""
        known = self.attribute_defs.get(term) if isinstance(term, Value) else None
        return known.member_type if known else type_of(term)

    def element_type(self, tensors: Term) -> Value:
        tensor = self.element(tensors, 0) if type_of(tensors) is tfr.tensor_list else self.value(tensors)
        return self.emit(tfr.GetElementType(tensor).typed(tfr.attr))

    def length(self, sequence: Term) -> Term:
        if isinstance(sequence, list | tuple):
            return len(sequence)
        self._member_of(sequence)
        return self.emit(arith.IndexCast(tfr.GetLength(sequence).typed(index)).typed(i64))

    def element(self, sequence: Term, position: Term) -> Value:
        """A negative position counts from the end."""
        type, whole = self._member_of(sequence), self.value(sequence)
        if not is_static(position) or type_of(position) is not i64 or position < 0:
            position, length = self.value(position, i64), self.value(self.length(sequence))
            is_negative = arith.CmpI(list(arith.CmpI.kernels).index("slt"), position, self.value(0))
            position = self.emit(arith.Select(is_negative, arith.AddI(position, length), position))
        return self.emit(tfr.GetElement(whole, self.value(position, index)).typed(type))

    def _member_of(self, sequence: Term) -> Type:
        if type_of(sequence) is tfr.tensor_list:
            return tfr.tensor
        if isinstance(sequence, list | tuple) and sequence:
            return common_type(*sequence)
        if isinstance(sequence, Value) and (known := self.attribute_defs.get(sequence)) and known.is_list:
            return known.member_type
        advice = "; use a raw op, such as StridedSlice or Shape" if type_of(sequence) is tfr.tensor else ""
        raise Error(f"{words_for(sequence)} is not known to be a list{advice}")

    def unpack(self, sequence: Term, count: int) -> Sequence[Term]:
        if isinstance(sequence, Value):
            return [self.element(sequence, position) for position in range(count)]
        if not isinstance(sequence, Sequence) or len(sequence) != count:
            raise Error(f"cannot unpack this into {count} names")
        return sequence
