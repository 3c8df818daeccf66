"""Any op seen as MLIR's generic form has it: a name, operands and attributes. Formats enter and leave the IR here."""

from collections.abc import Mapping, Sequence
from typing import Any

from irtool.errors import did_you_mean
from irtool.ir.attributes import Attribute, DenseArray, Speller
from irtool.ir.locations import UNKNOWN, Location
from irtool.ir.op import Op, Region, Value
from irtool.ir.registry import load_dialect, op_class
from irtool.ir.signature import REQUIRED
from irtool.ir.types import Type, i32

_OPERAND_SIZES = "operandSegmentSizes"
_OLD_SPELLINGS = {"operand_segment_sizes": _OPERAND_SIZES, "result_segment_sizes": "resultSegmentSizes"}


class UnknownOp(Op, results="*results"):
    """An op of no registered class. It passes through unchanged, and may have any effect."""

    operands_: Sequence[Value]
    properties: dict[str, Any] | None = None


def create(
    name: str,
    operands: Sequence[Value] = (),
    result_types: Sequence[Type] = (),
    attributes: Mapping[str, Attribute] | None = None,
    regions: Sequence[Region] = (),
    location: Location = UNKNOWN,
    properties: Mapping[str, Attribute] | None = None,
) -> Op:
    """A pending op of the class that `name` stands for. Attributes that are its fields are unwrapped into them."""
    cls = op_class(name) or UnknownOp
    op = cls.__new__(cls)
    op.operands, op.location = tuple(operands), location
    op.typed(*result_types)
    if regions:
        op.set_regions(regions)
    if isinstance(op, UnknownOp):
        op.op_name, op.attributes = name, dict(attributes or ())
        op.properties = dict(properties) if properties else None
        _warn_of_unknown(op)
        return op
    for given in (attributes, properties):
        for key, attribute in given.items() if given else ():
            set_attribute(op, key, attribute)
    held = vars(op)
    for field in cls.signature.attributes.values():
        if field.default is REQUIRED and field.name not in held:
            raise op.error(f"needs the attribute '{field.spelling}' ({field.kind.description})")
    return op


def set_attribute(op: Op, name: str, attribute: Attribute) -> None:
    signature = op.signature
    if field := signature.attributes.get(name) or signature.attributes.get(_OLD_SPELLINGS.get(name, "")):
        if not field.kind.accepts(attribute):
            found = Speller().attribute(attribute)[:100]
            raise op.error(f"needs '{name}' to be {field.kind.description}, but it is {found}")
        setattr(op, field.name, field.kind.unwrap(attribute))
    elif signature.sized_operands and _OLD_SPELLINGS.get(name, name) == _OPERAND_SIZES:
        if not isinstance(attribute, DenseArray) or attribute.element is not i32:
            raise op.error(f"needs '{name}' to be an array<i32: ...>")
        op.operand_sizes = attribute.values
    else:
        op.attributes[name] = attribute


def properties_of(op: Op) -> dict[str, Attribute]:
    """The op's own attributes, wrapped: what stands in `<{...}>`."""
    if isinstance(op, UnknownOp):
        return dict(op.properties or ())
    held, properties = vars(op), {}
    for name, field in op.signature.attributes.items():
        value = held.get(field.name, field.default if field.always_written else None)
        if value is not None and (attribute := field.kind.wrap(value)) is not None:
            properties[name] = attribute
    if op.operand_sizes is not None:
        properties[_OPERAND_SIZES] = DenseArray(i32, op.operand_sizes)
    return properties


def all_attributes(op: Op) -> dict[str, Attribute]:
    return op.attributes | properties_of(op)


def _warn_of_unknown(op: Op) -> None:
    owner = load_dialect(op.op_name.partition(".")[0])
    if owner.complete:
        op.warn(f"is not an op of the {owner.name} dialect{did_you_mean(op.op_name, owner.op_names())}")
