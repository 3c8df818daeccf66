"""The ops of TensorFlow's MLIR dialect.

The headers that it ships tell which ops the dialect registers, and their operands, attributes and traits. Its op
registry tells the element types and defaults.
"""

import re
from pathlib import Path

import tensorflow as tf
from tensorflow.python.framework import op_def_registry

HEADERS = Path(tf.sysconfig.get_include()) / "tensorflow/compiler/mlir/tensorflow/ir"
ELEMENTS = {"bool": "i1", "float16": "f16", "bfloat16": "bf16", "float32": "f32", "float64": "f64"}
KINDS = {
    "BoolAttr": "bool",
    "IntegerAttr": "integer",
    "FloatAttr": "float",
    "StringAttr": "string",
    "SymbolRefAttr": "symbol",
    "FlatSymbolRefAttr": "symbol",
    "TypeAttr": "type",
    "UnitAttr": "flag",
    "ArrayAttr": "array",
}
REGISTRY_KINDS = {"int": "i64", "float": "f32", "list(int)": "i64s", "list(float)": "f32s", "list(string)": "strings"}
TRAITS = {
    "IsCommutative": "commutative",
    "NoConstantFold": "unfoldable",
    "CannotDuplicate": "unique",
    "IsIdempotent": "idempotent",
    "IsInvolution": "involution",
    "LayoutAgnostic": "layout_agnostic",
    "ResultsBroadcastableShape": "broadcasts",
    "SameOperandsAndResultTypeResolveRef": "same_type",
    "SameOperandsAndResultElementTypeResolveRef": "same_element",
    "SameOperandsAndResultShape": "same_shape",
    "OperandsSameAsResultsTypeOrRef": "drops_ref",
    "AlwaysSpeculatableImplTrait": "pure",
}
# The headers do not tell which effects an op has. These ops only read state, or allocate it.
READS = re.compile(
    r"Anonymous\w+|Dummy\w+|(Mutable\w*)?HashTable\w*|(MultiDevice)?Iterator(V2|(To|From)StringHandle(V2)?)?"
    r"|LookupTable(Export|Find|Size)(V2)?|ResourceGather(Nd)?|TensorArray(Concat|Gather|Read|Size)?V3|StackV2"
    r"|VarHandleOp|ReadVariableOp|VarIsInitializedOp|VariableShape|MlirLocalVarOp|SerializeIterator|SummaryWriter"
    r"|GlobalIterId"
)


def camel(name):
    return re.sub(r"(?:^|_)([a-z])", lambda found: found[1].upper(), name)


def element(number):
    name = tf.as_dtype(number).base_dtype.name
    return ELEMENTS.get(name) or re.sub(r"^(u?)int", r"\1i", name)


def allowed_elements(argument, definition):
    """The element types of an operand or result, joined by `|`; nothing for any."""
    if argument.type:
        return element(argument.type)
    attribute = next(each for each in definition.attr if each.name == (argument.type_attr or argument.type_list_attr))
    return "|".join(sorted(map(element, attribute.allowed_values.list.type)))


def groups(body, definition, registered, accessor):
    """Operands or results as `name`, `*name` if variadic, with `:elements` where the registry restricts them."""
    pattern = rf"  (\S[^\n]*) get(\w+)\(\) \{{\n\s+(?:auto \w+ =|return) [^\n]*{accessor}\(\d+\)"
    spellings = {camel(name): name for name in re.findall(r"odsIndex_(\w+)", body)}
    by_name = {camel(each.name): each for each in registered}
    found = []
    for returned, getter in re.findall(pattern, body):
        argument = by_name.get(getter)
        name = spellings.get(getter) or (argument.name if argument else getter.lower())
        elements = allowed_elements(argument, definition) if argument else ""
        found.append(("*" if "_range" in returned else "") + name + (f":{elements}" if elements else ""))
    return found


def default_of(attribute):
    value = attribute.default_value
    match value.WhichOneof("value"), attribute.type:
        case ((("b" | "i" | "f") as field), _):
            return getattr(value, field)
        case "s", _:
            return value.s.decode()
        case "list", "list(int)":
            return list(value.list.i)
        case "list", "list(float)":
            return list(value.list.f)
        case "list", "list(string)":
            return [each.decode() for each in value.list.s]
    return None


def attributes(body, adaptor, definition):
    registered = {each.name: each for each in definition.attr} if definition else {}
    found = {}
    for name, storage in re.findall(r"using (\w+)Ty = ::mlir::(\w+);", adaptor):
        entry, known = {"kind": KINDS.get(storage, "any")}, registered.get(name)
        if known and entry["kind"] in ("integer", "float", "array"):
            entry["kind"] = REGISTRY_KINDS.get(known.type, entry["kind"])
        if known and known.has_minimum and entry["kind"] in ("i64", "i64s", "strings", "array") and known.minimum:
            entry["least"] = known.minimum
        if entry["kind"] == "string" and known and known.allowed_values.list.s:
            entry["cases"] = [each.decode() for each in known.allowed_values.list.s]
        if f"dyn_cast_or_null<::mlir::{storage}>(getProperties().{name})" in body:
            entry["default"] = default_of(known) if known else None
            if "populateDefaultProperties" in body and entry["default"] is not None:
                entry["always"] = True
        found[name] = entry
    return found


def signatures(header):
    classes = dict(re.findall(r"^class (\w+)( [^;]*?\{\n.*?)^\};", header, re.DOTALL | re.MULTILINE))
    for class_name, body in classes.items():
        if not (name := re.search(r'StringLiteral\("tf\.([\w.]+)"\)', body)):
            continue
        definition, bases = op_def_registry.get(name[1]), body.partition("\n")[0]
        row = {
            "operands": groups(body, definition, definition.input_arg if definition else (), "getODSOperands"),
            "results": groups(body, definition, definition.output_arg if definition else (), "getODSResults"),
            "attributes": attributes(body, classes[f"{class_name}GenericAdaptorBase"], definition),
            "traits": [ours for theirs, ours in TRAITS.items() if re.search(rf"::{theirs}\b", bases)],
            "regions": re.findall(r"::mlir::Region &get(\w+)\(\)", body),
        }
        if READS.fullmatch(name[1]):
            row["traits"].append("reads")
        for sized in ("Operand", "Result"):
            if f"AttrSized{sized}Segments" in bases:
                row["traits"].append(f"sized_{sized.lower()}s")
        yield name[1], {key: value for key, value in row.items() if value}


def column():
    headers = ("tf_all_ops.h.inc", "host_runtime/tfrt_ops.h.inc")
    return dict(each for header in headers for each in signatures((HEADERS / header).read_text()))
