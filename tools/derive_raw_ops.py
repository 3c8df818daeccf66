"""Derive irtool/dialects/tfr/raw_ops.jsonl from an installed TensorFlow's op registry.

A composition passes a tf op's attributes by position, and takes its results' types from them. The table covers the ops
of the tf dialect that take no references. Run this with TensorFlow's Python:

    python tools/derive_raw_ops.py > irtool/dialects/tfr/raw_ops.jsonl
"""

import json
from pathlib import Path

import tensorflow as tf
from tensorflow.python.framework import op_def_registry

SIGNATURES = Path(__file__).parent.parent / "irtool/dialects/tf/signatures.jsonl"


def argument(each):
    element = each.type_attr or each.type_list_attr or tf.as_dtype(each.type).name
    return f"{each.name}: {each.number_attr and f'{each.number_attr} * '}{element}"


def literal(value):
    match value.WhichOneof("value"):
        case ("b" | "i" | "f") as field:
            return str(getattr(value, field)).lower()
        case "s":
            return repr(value.s.decode())
        case "type" if value.type:
            return f"DT_{tf.as_dtype(value.type).name.upper()}"
        case "shape":
            return "None" if value.shape.unknown_rank else str([dim.size for dim in value.shape.dim])
        case "list":
            return str([*value.list.i, *value.list.f, *(each.decode() for each in value.list.s)])
    return None


def attribute(each):
    """Without the allowed element types, which the dialect checks."""
    kind, default = each.type, literal(each.default_value)
    if kind == "string" and each.allowed_values.list.s:
        kind = "{" + ", ".join(repr(case.decode()) for case in each.allowed_values.list.s) + "}"
    return f"{each.name}: {kind}{f' = {default}' if default else ''}"


def row(definition):
    derived = {key for each in definition.input_arg for key in (each.type_attr, each.type_list_attr, each.number_attr)}
    return [
        definition.name,
        list(map(argument, definition.input_arg)),
        [attribute(each) for each in definition.attr if each.name not in derived],
        [attribute(each) for each in definition.attr if each.name in derived],
        list(map(argument, definition.output_arg)),
    ]


def main():
    for line in SIGNATURES.read_text().splitlines():
        definition = op_def_registry.get(name := json.loads(line)[0])
        if definition and name.isalnum() and not any(x.is_ref for x in (*definition.input_arg, *definition.output_arg)):
            print(json.dumps(row(definition), separators=(",", ":")))


if __name__ == "__main__":
    main()
