"""Each op of TensorFlow's registry, in the words of `REGISTER_OP`."""

import tensorflow as tf
from tensorflow.core.framework import op_def_pb2
from tensorflow.python.client import pywrap_tf_session


def registry():
    listed = op_def_pb2.OpList.FromString(pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList()))
    return {each.name: each for each in listed.op}


def argument(each):
    element = each.type_attr or each.type_list_attr or tf.as_dtype(each.type).name
    return f"{each.name}: {each.number_attr and f'{each.number_attr} * '}{element}"


def literal(field, value):
    match field:
        case "b" | "i" | "f":
            return str(value).lower()
        case "s":
            return repr(value.decode())
        case "type" if value:
            return f"DT_{tf.as_dtype(value).name.upper()}"
        case "shape":
            return "None" if value.unknown_rank else str([dim.size for dim in value.dim])
        case "list":
            members = [literal(kind.name, each) for kind, listed in value.ListFields() for each in listed]
            return None if None in members else f"[{', '.join(members)}]"
    return None


def attribute(each):
    """Without the allowed element types, which the dialect checks."""
    kind, field = each.type, each.default_value.WhichOneof("value")
    default = field and literal(field, getattr(each.default_value, field))
    if kind == "string" and each.allowed_values.list.s:
        kind = "{" + ", ".join(repr(case.decode()) for case in each.allowed_values.list.s) + "}"
    return f"{each.name}: {kind}{f' = {default}' if default else ''}"


def cell(definition):
    derived = {key for each in definition.input_arg for key in (each.type_attr, each.type_list_attr, each.number_attr)}
    has_references = any(each.is_ref for each in (*definition.input_arg, *definition.output_arg))
    return [
        list(map(argument, definition.input_arg)),
        [attribute(each) for each in definition.attr if each.name not in derived],
        [attribute(each) for each in definition.attr if each.name in derived],
        list(map(argument, definition.output_arg)),
        ["stateful"] * definition.is_stateful + ["references"] * has_references,
    ]


def column(registry):
    return {name: cell(definition) for name, definition in registry.items()}
