"""The flags with which upstream's translators say how to read a GraphDef."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from irtool.files import read_bytes

if TYPE_CHECKING:
    from irtool.formats.graphdef.translation import Input
    from irtool.ir import Op, Shape, Type

_TYPE = re.compile(r"DT_(\w+)(?:\((?:([^:()]*):)?(DT_\w+)\))?")


def switch(flag: str, name: str, help: str, *, default: bool = False) -> Callable[[Any], Any]:
    return click.option(f"--{flag}/--no-{flag}", name, default=default, help=help)


_OPTIONS = [
    click.option("--tf-input-arrays", "inputs", default="", metavar="NAME,..."),
    click.option("--tf-input-data-types", "types", default="", metavar="DT_FLOAT,..."),
    click.option(
        "--tf-input-shapes", "shapes", metavar="1,?,3:...", help="`*` has no rank; by default each is a scalar."
    ),
    click.option("--tf-output-arrays", "outputs", default="", metavar="NAME,..."),
    click.option("--tf-control-output-arrays", "control_outputs", default="", metavar="NAME,..."),
    switch("tf-graph-as-function", "as_function", "The _Arg and _Retval nodes are the inputs and outputs."),
    switch("tf-enable-shape-inference-on-import", "infers_shapes", "Give results their shapes.", default=True),
    switch(
        "tf-enable-unconditionally-use-set-output-shapes-on-import", "trusts_recorded_shapes", "Trust _output_shapes."
    ),
    switch("tf-set-original-tf-func-name-on-import", "keeps_function_names", "Record each function's own name."),
    switch("tf-convert-legacy-fed-inputs", "feeds_legacy_inputs", "Let a LegacyFedInput be an input."),
    click.option("-o", "--output", default="-", metavar="OUT"),
    click.option("--mlir-print-debuginfo", "debug_info", is_flag=True, help="Print locations."),
    click.option("--mlir-print-local-scope", "local_scope", is_flag=True, help="Print no aliases."),
]


def graph_flags(command: Any) -> Any:
    """The command gets `output`, `debug_info` and `local_scope`, and further keywords that are for `read_graph`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def read_graph(
    file: str,
    *,
    inputs: str,
    types: str,
    shapes: str | None,
    outputs: str,
    control_outputs: str,
    feeds_legacy_inputs: bool,
    **switches: bool,
) -> "Op":
    """The file is text, as upstream's translators take it, unless its name ends in .pb."""
    from irtool.formats.graphdef.messages import parse_graph
    from irtool.formats.graphdef.translation import Request, translate

    graph, fed = parse_graph(read_bytes(file), file, as_text=not file.endswith(".pb")), _inputs(inputs, types, shapes)
    names = {each.name for each in fed}
    if not feeds_legacy_inputs and any(each.op == "LegacyFedInput" and each.name in names for each in graph.node):
        raise click.UsageError("a LegacyFedInput can be an input only with --tf-convert-legacy-fed-inputs")
    return translate(graph, Request(fed, listed(outputs), listed(control_outputs), **switches))


def listed(text: str) -> list[str]:
    """A comma within parentheses divides nothing."""
    return re.split(r",(?![^(]*\))", text) if text else []


def _inputs(inputs: str, types: str, shapes: str | None) -> list["Input"]:
    from irtool.formats.graphdef.translation import Input

    names = listed(inputs)
    elements = [_element(each) if each else None for each in listed(types) or [""] * len(names)]
    sizes = list(map(_shape, shapes.split(":") if shapes else [""] * len(names)))
    if not len(names) == len(elements) == len(sizes):
        raise click.UsageError(f"there are {len(names)} input arrays, {len(elements)} types and {len(sizes)} shapes")
    return list(map(Input, names, elements, sizes))


def _shape(text: str) -> "Shape | None":
    if not re.fullmatch(r"\*|((\d{1,18}|\?|-1)(,|$))*", text, re.ASCII):
        raise click.UsageError(f"'{text}' is no shape; one is like 1,?,3")
    return None if text == "*" else tuple(int(each) if each.isdigit() else None for each in listed(text.rstrip(",")))


def _element(text: str) -> "Type":
    """`DT_FLOAT`, or a handle with what it holds, as in `DT_RESOURCE(2,3:DT_FLOAT)`."""
    from irtool.dialects.tf_type import HandleType
    from irtool.formats.graphdef.attributes import element_of
    from irtool.formats.graphdef.messages import DATA_TYPES
    from irtool.ir import TensorType

    if not (found := _TYPE.fullmatch(text)) or found[1] not in DATA_TYPES[1:]:
        raise click.UsageError(f"'{text}' is no data type; one is like DT_FLOAT")
    element = element_of(DATA_TYPES.index(found[1]))
    if not found[3]:
        return element
    if not isinstance(element, HandleType):
        raise click.UsageError(f"in '{text}', only a resource or a variant can hold a tensor")
    return type(element)((TensorType(_shape(found[2] or ""), _element(found[3])),))
