"""Derive irtool/formats/graphdef/ops.jsonl from an installed TensorFlow's op registry.

A node of a GraphDef does not say what its outputs are, and may leave out attributes that have defaults. Run this with
TensorFlow's Python:

    python tools/derive_graphdef_ops.py > irtool/formats/graphdef/ops.jsonl
"""

import json
import math

from tensorflow.core.framework import op_def_pb2
from tensorflow.python.client import pywrap_tf_session


def output(argument):
    """Its name, its type or the attribute that holds its types, and the attribute that counts it."""
    row = [argument.name, argument.type or argument.type_attr or argument.type_list_attr]
    return [*row, argument.number_attr] if argument.number_attr else row


def default(attribute):
    value = attribute.default_value
    match value.WhichOneof("value"), attribute.type:
        case (("b" | "i" | "type") as field, _):
            return getattr(value, field)
        case "f", _ if math.isfinite(value.f):
            return value.f
        case "s", _:
            return value.s.decode()
        case "list", "list(int)":
            return list(value.list.i)
    return None


def row(definition):
    arguments = (*definition.input_arg, *definition.output_arg)
    implied = {name for each in arguments for name in (each.type_attr, each.type_list_attr, each.number_attr) if name}
    defaults = {each.name: value for each in definition.attr if (value := default(each)) is not None}
    return [definition.name, list(map(output, definition.output_arg)), sorted(implied), defaults]


def main():
    registry = op_def_pb2.OpList.FromString(pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList()))
    for definition in sorted(registry.op, key=lambda each: each.name):
        print(json.dumps(row(definition), separators=(",", ":")))


if __name__ == "__main__":
    main()
