"""Puts compositions in place of the tf ops that they define."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from irtool.dialects import arith, tfr
from irtool.dialects.func import Func
from irtool.errors import did_you_mean
from irtool.ir import Op, Speller, TensorType, UnknownOp, Value, all_attributes, index, insert_before
from irtool.passes.tfr.expansion import expand, is_inherited
from irtool.passes.tfr.keys import derive_keys, divide
from irtool.passes.tfr.library import Library
from irtool.rewrite import apply_rules, register_pass
from irtool.rules.canonical.tfr.attributes import constant_of
from irtool.rules.tfr import resolve_activation_range


@register_pass("tfr-decompose")
def decompose(root: Op, *, library: tuple[Path, ...] = ()) -> None:
    """Replace each composite op by its composition, specialized for its attributes.

    `tf.MyOp` is composed by the `tfr.func @tf__my_op` of the module, else of a `library` file, else of a loaded
    `@Composite`. The ops within it stay as `tfr.call`, for tfr-raise-to-tf.
    """
    found = Library(root, library)
    for function in root.walk(Func):
        decompose_function(function, found)


def decompose_function(function: Func, library: Library) -> None:
    for op in function.walk():
        is_open = isinstance(op, UnknownOp | tfr.Composed) and op.op_name.startswith("tf.") and not op.regions
        if is_open and (composition := library.composition(tfr.function_name(op.op_name))):
            _call_composition(op, composition, library.declaration(composition.sym_name) or composition)
    expand(function, library)
    apply_rules(function, resolve_activation_range)


def _call_composition(op: Op, composition: tfr.Func, signature: tfr.Func) -> None:
    attributes, parameters = all_attributes(op), list(composition.parameters)
    defined = {*signature.attributes, *(each.name for each in (*parameters, *signature.parameters))}
    for name in sorted(attributes.keys() - defined - {"operandSegmentSizes"}):
        if not is_inherited(name):
            raise op.error(
                f"has the attribute '{name}', which {composition.reference} lacks{did_you_mean(name, defined)}"
            )
    if not all(isinstance(type, TensorType) for type in (*op.operand_types, *op.result_types)):
        raise op.error("is a composite op, so it takes and gives only tensors")

    inputs = [each.type for each in parameters if isinstance(each.type, tfr.Keyed)]
    outputs = composition.function_type.results
    keyed = (signature if _sorts(signature) == _sorts(composition) else composition).function_type
    is_divided = isinstance(op, tfr.Composed) and op.composition is composition
    operands = op.operand_groups() if is_divided else divide(op, "operand", keyed.inputs[: len(inputs)], attributes)
    known = derive_keys(keyed.inputs, operands) | attributes
    results = divide(op, "result", keyed.results, known)
    known = derive_keys(keyed.results, results) | known

    arguments = list(map(_tfr_value, inputs, operands))
    arguments += [_attribute_value(op, each, known) for each in parameters[len(inputs) :]]
    call = insert_before(op, tfr.Call(composition.reference, arguments).typed(*outputs))
    call.attributes = {name: value for name, value in attributes.items() if is_inherited(name)}
    for given, group in zip(call.results, results, strict=True):
        for position, result in enumerate(group):
            member = given
            if isinstance(given.type, tfr.ListType):
                member = tfr.GetElement(given, arith.scalar_constant(position, index)).typed(tfr.tensor)
            result.replace_uses(insert_before(op, tfr.Cast(member).typed(result.type)))
    op.erase()


def _sorts(function: tfr.Func) -> list[list[type]]:
    """Which of its inputs and results are tensors, and which lists."""
    signature = function.function_type
    return [
        [type(each) for each in side if isinstance(each, tfr.Keyed)] for side in (signature.inputs, signature.results)
    ]


def _tfr_value(type: tfr.Keyed, group: Sequence[Value]) -> Value:
    if isinstance(type, tfr.ListType):
        return tfr.BuildList([tfr.Cast(each).typed(tfr.tensor) for each in group]).typed(type)
    return tfr.Cast(group[0]).typed(type)


def _attribute_value(op: Op, parameter: tfr.Parameter, known: dict[str, Any]) -> Value:
    attribute = known.get(parameter.name, parameter.default)
    if attribute is None and parameter.name == "out_type" and op.results:  # the tf dialect leaves it to the result
        attribute = op.results[0].type.element
    if attribute is None:
        raise op.error(f"needs the attribute '{parameter.name}'")
    if (value := constant_of(attribute, parameter.type)) is None:
        raise op.error(f"needs '{parameter.name}' to fit {parameter.type}, but it is {Speller().attribute(attribute)}")
    return value
