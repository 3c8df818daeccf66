"""Turns the calls that are left of compositions into tf ops."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from irtool.dialects import tf, tfr
from irtool.dialects.func import Func
from irtool.errors import counted
from irtool.ir import UNKNOWN, IRError, Location, Op, TensorType, Type, Value, create, insert_before, op_class
from irtool.passes.tfr.expansion import expand
from irtool.passes.tfr.keys import derive_keys, elements_for, fixed_keys
from irtool.passes.tfr.library import Library
from irtool.rewrite import register_pass, rule
from irtool.rules.build.tf import cast
from irtool.rules.canonical.tfr.attributes import attribute_of, elements_of
from irtool.rules.canonical.tfr.casts import builtin_tensor
from irtool.rules.tfr import stored


@register_pass("tfr-raise-to-tf")
def raise_to_tf(root: Op, *, library: tuple[Path, ...] = ()) -> None:
    """Replace each `tfr.call` whose arguments are known by the tf op that it names, with unranked results.

    The signature of `@tf__my_op` is the `tfr.func @tf__my_op_` of the module or of a `library` file. TensorFlow's own
    ops need none.
    """
    found = Library(root, library)
    for function in root.walk(Func):
        expand(function, found, raise_call.given(library=found))


_EXAMPLE = """func.func @main(%x: tensor<2xf32>) -> !tfr.tensor {
  %0 = "tfr.cast"(%x) : (tensor<2xf32>) -> !tfr.tensor
  %1 = tfr.call @tf__neg(%0) : (!tfr.tensor) -> !tfr.tensor
  return %1 : !tfr.tensor
}"""


@rule(example=_EXAMPLE)
def raise_call(op: tfr.Call, *, library: Library) -> Sequence[Value] | None:
    """call @tf__op(cast(x), constant) -> cast(tf.Op(x) {attribute})"""
    if library.composition(op.callee.name) or (signature := library.declaration(op.callee.name)) is None:
        return None
    parameters, outputs = list(signature.parameters), signature.function_type.results
    if len(op.inputs) > len(parameters) or any(each.default is None for each in parameters[len(op.inputs) :]):
        raise op.error(f"gives {counted(len(op.inputs), 'argument')} to {op.callee}, which takes {len(parameters)}")
    if list(map(type, op.result_types)) != list(map(type, outputs)):
        raise op.error(f"has other results than {op.callee}, which gives ({', '.join(map(str, outputs))})")
    operands, attributes = [], {each.name: each.default for each in parameters[len(op.inputs) :]}
    for position, (parameter, value) in enumerate(zip(parameters, op.inputs, strict=False)):
        if not (tfr.an_attribute.accepts(value.type) if parameter.name else parameter.type.is_compatible(value.type)):
            raise op.error(f"gives {value.type} as argument {position} to {op.callee}, which takes {parameter.type}")
        if parameter.name:
            attribute = attribute_of(value)
            attributes[parameter.name] = elements_of(attribute) if parameter.kind == "tensor" else attribute
        elif (tensors := _tensors(value)) is None:
            return None
        else:
            operands.append(tensors)
    if None in attributes.values():
        return None

    raised, groups = instantiate(signature, operands, attributes, op.location)
    insert_before(op, raised).attributes.update(op.attributes)
    return [
        tfr.BuildList([tfr.Cast(each).typed(tfr.tensor) for each in group])
        if isinstance(type, tfr.ListType)
        else tfr.Cast(group[0])
        for type, group in zip(outputs, groups, strict=True)
    ]


def instantiate(
    signature: tfr.Func,
    operands: Sequence[Sequence[Value]],
    attributes: Mapping[str, Any],
    location: Location = UNKNOWN,
) -> tuple[Op, list[Sequence[Value]]]:
    """The pending op that `signature` declares, and its results in a group for each of the signature's."""
    name, type = tfr.composed_name(signature.sym_name.removesuffix("_")), signature.function_type
    fixed, cls = fixed_keys(signature), op_class(name)
    if cls:  # TensorFlow's ops know no quantized types
        operands = [list(map(stored, group)) for group in operands]
    operands = [_conformed(group, each, fixed) for group, each in zip(operands, type.inputs, strict=False)]
    known = derive_keys(type.inputs, operands) | fixed | dict(attributes)
    results = []
    for each in type.results:
        if (elements := elements_for(each, known)) is None:
            raise IRError(f"'{name}' gives {each}, but no operand or attribute tells what type that is", location)
        results.append([TensorType(None, element) for element in elements])

    if cls:  # the dialect keeps no attribute that the types tell
        implied = signature.attributes.keys() - cls.signature.attributes.keys()
        attributes = {
            key: value for key, value in (known | dict(attributes)).items() if key not in implied | fixed.keys()
        }
    flat = [each for group in operands for each in group]
    op = create(name, flat, [each for group in results for each in group], attributes, location=location)
    if isinstance(op, tf.Const) and hasattr(op.value, "type"):
        op.typed(op.value.type)
    if op.signature.sized_operands:
        op.operand_sizes = tuple(map(len, operands))
    remaining = iter(op.results)
    return op, [[next(remaining) for _ in group] for group in results]


def _tensors(value: Value) -> list[Value] | None:
    members = value.members if isinstance(value, tfr.BuildList) else [value]
    tensors = [x for x in map(builtin_tensor, members) if x]
    return tensors if len(tensors) == len(members) else None


def _conformed(group: Sequence[Value], type: Type, fixed: Mapping[str, Type]) -> Sequence[Value]:
    """Tensors take the type that their parameter fixes; in a list of one type, that of the first."""
    match type:
        case tfr.AnyTensorType(keys=(key,)) | tfr.ListType(keys=(_, key)):
            return [cast(x, fixed.get(key, group[0].type.element)) for x in group]
    return group
