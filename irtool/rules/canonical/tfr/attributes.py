"""Folds what compositions compute on attributes and lists."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import arith, tf, tf_type, tfr
from irtool.ir import (
    Constant,
    DenseElements,
    FloatAttr,
    FloatType,
    IntegerAttr,
    TensorType,
    Type,
    Value,
    hash_key,
    i1,
    i64,
)
from irtool.ir.attributes import to_bytes
from irtool.ir.elements import VectorElements
from irtool.rewrite import ints, rule
from irtool.rules.canonical import examples


def attribute_of(value: Value) -> Any:
    """The attribute that `value` stands for, if it is known."""
    return getattr(value, "value", None) if isinstance(value, Constant) else None


def constant_of(attribute: Any, type: Type) -> Value | None:
    """The value of `type` that stands for `attribute`, if there is one."""
    if not tfr.is_number(type):
        return tfr.Constant(attribute) if type is tfr.attr else None
    if isinstance(attribute, FloatAttr):
        return arith.scalar_constant(attribute.value, type) if isinstance(type, FloatType) else None
    if not isinstance(attribute, IntegerAttr | bool):
        return None
    number = getattr(attribute, "value", attribute)
    fits = isinstance(type, FloatType) or np.array(number).astype(type.dtype) == number
    return arith.scalar_constant(number, type) if fits else None


def elements_of(attribute: Any) -> DenseElements | None:
    """The tensor for a number or a string, or for nested arrays of those that have one type and one shape."""
    match attribute:
        case DenseElements():
            return attribute
        case VectorElements():
            return attribute.as_tensor
        case bool():
            return DenseElements.of(attribute, i1)
        case str():
            return DenseElements.of(np.array(to_bytes(attribute), object), tf_type.string)
        case IntegerAttr() | FloatAttr():
            return DenseElements.of(attribute.value, attribute.type)
        case ():
            return DenseElements.of([], i64)
        case tuple():
            rows = [row for row in map(elements_of, attribute) if row]
            if len(rows) == len(attribute) and len({row.type for row in rows}) == 1:
                return DenseElements.of(np.stack([row.array for row in rows]), rows[0].type.element)
    return None


def tensor_of(elements: DenseElements, type: Type = tfr.tensor) -> Value:
    return tf.Const(elements).typed(type) if isinstance(type, TensorType) else tfr.Cast(tf.Const(elements)).typed(type)


@rule(example=examples.TFR)
def fold_constant_tensor(op: tfr.ConstantTensor) -> Value | None:
    """constant_tensor(constant) -> cast(tf.Const)"""
    elements = elements_of(attribute_of(op.arg))
    return tensor_of(elements, op.type) if elements else None


@rule(example=examples.TFR)
def fold_equal(op: tfr.Equal) -> Value | None:
    """equal(constant, constant) -> true or false"""
    lhs, rhs = attribute_of(op.lhs), attribute_of(op.rhs)
    return None if lhs is None or rhs is None else arith.Constant(hash_key(lhs) == hash_key(rhs))


@rule(example=examples.TFR)
def fold_array(op: tfr.BuildList) -> Value | None:
    """build_list(constants) -> constant"""
    members = tuple(map(attribute_of, op.members))
    return tfr.Constant(members) if op.type is tfr.attr and None not in members else None


@rule(example=examples.TFR)
def fold_length(op: tfr.GetLength) -> Value | None:
    """get_length([a, b, c]) -> 3"""
    members = _members(op.sequence)
    return None if members is None else arith.scalar_constant(len(members), op.type)


@rule(example=examples.TFR)
def pick_element(op: tfr.GetElement) -> Value | None:
    """get_element([a, b, c], 1) -> b"""
    members, position = _members(op.sequence), ints(op.position)
    if members is None or position is None or not 0 <= position[0] < len(members):
        return None
    member = members[position[0]]
    return member if isinstance(member, Value) else constant_of(member, op.type)


def _members(sequence: Value) -> tuple[Any, ...] | None:
    members = sequence.operands if isinstance(sequence, tfr.BuildList) else attribute_of(sequence)
    return members if isinstance(members, tuple) else None
