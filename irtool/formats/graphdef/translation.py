"""A graph as upstream's tf-mlir-translate shows it: every node in an executor's graph, named and typed as there."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from graphlib import TopologicalSorter
from heapq import heappop, heappush
from itertools import chain, count
from typing import Any, NamedTuple

from irtool.analysis.symbols import references_in
from irtool.dialects import func, tf, tf_executor
from irtool.dialects.tfr.op_defs import registered_op
from irtool.errors import Error
from irtool.formats.graphdef.body import Style, function_of
from irtool.formats.graphdef.importer import by_index, library_functions, module_of, name_tensors, private_attributes
from irtool.formats.graphdef.messages import filled, message_maker
from irtool.formats.graphdef.nodes import Node
from irtool.formats.graphdef.topology import Nodes, Output
from irtool.ir import DenseElements, Op, Shape, TensorType, Type, verify
from irtool.records import record

_new_message = message_maker(
    {
        "Statistics": "entries=1:Entry*",
        "Entry": "name=1:string params=2:Channel*",
        "Channel": "min_max=1:Range",
        "Range": "min=1:float max=2:float",
    }
)


class Input(NamedTuple):
    name: str
    element: Type | None = None
    """By default the node's own."""
    shape: Shape | None = ()


@record
class Request:
    inputs: Sequence[Input] = ()
    outputs: Sequence[str] = ()
    control_outputs: Sequence[str] = ()
    as_function: bool = False
    """The graph's `_Arg` and `_Retval` nodes are the inputs and outputs."""
    prunes: bool = False
    infers_shapes: bool = True
    trusts_recorded_shapes: bool = False
    names_resources: bool = False
    keeps_function_names: bool = False
    """Each function has its name in the file as an attribute."""


def translate(graph: Any, request: Request) -> Op:
    """This changes `graph`."""
    _prepare(graph, request)
    nodes, style = Nodes.of_graph(graph), Style(True, request.infers_shapes, request.trusts_recorded_shapes)
    if len(set(request.control_outputs)) < len(request.control_outputs):
        raise Error("a control output is named twice")
    main = (_as_function if request.as_function else _between_arrays)(nodes, request, style)
    main.sym_name = "main"
    named = (sorted(each.name for each in references_in(op)) for op in main.walk() if not op.regions)
    module = module_of(graph, [main, *library_functions(graph, nodes, chain.from_iterable(named), style)])
    for each in module.walk(tf_executor.Graph):
        _sort_nodes(each)
    verify(module)
    return module


def _between_arrays(nodes: Nodes, request: Request, style: Style) -> func.Func:
    arguments = []
    for name, element, shape in request.inputs:
        node, position = nodes.output(name)
        arguments.append(nodes.feed(name, TensorType(shape, element or node.outputs[position].element)))
    function = _function(nodes, arguments, list(map(nodes.output, request.outputs)), request, style)
    if request.inputs or request.outputs or request.control_outputs:
        name_tensors(function, (each.name for each in request.inputs), request.outputs, request.control_outputs)
    return function


def _as_function(nodes: Nodes, request: Request, style: Style) -> func.Func:
    arguments, results = (by_index(node for node in nodes if node.op == op) for op in ("_Arg", "_Retval"))
    function = _function(nodes, arguments, [nodes.inputs(each)[0] for each in results], request, style)
    name_tensors(function, (each.name for each in arguments), (each.name for each in results), request.control_outputs)
    function.arg_attrs, function.res_attrs = (
        func.dictionaries(list(map(_marks, each))) for each in (arguments, results)
    )
    return function


def _marks(node: Node) -> dict[str, Any]:
    device = node.attributes["device"]
    return private_attributes(node.attributes) | ({"tf.device": device} if device else {})


def _function(
    nodes: Nodes, arguments: Sequence[Node], outputs: Sequence[Output], request: Request, style: Style
) -> func.Func:
    extras = [] if request.prunes else [node for node in nodes if node.op != "_Retval"]
    targets = list(map(nodes.node, request.control_outputs))
    return function_of(nodes, arguments, outputs, targets, extras=extras, style=style)


def _prepare(graph: Any, request: Request) -> None:
    """Upstream numbers each function's name, and completes each device."""
    functions = graph.library.function
    renamed = {each.signature.name: "" for each in functions}
    taken = set(renamed)
    for name in renamed:
        renamed[name] = next(new for number in count() if (new := f"{name}{number}") not in taken)
        taken.add(renamed[name])
    for owner, listed in (("", graph.node), *((each.signature.name, each.node_def) for each in functions)):
        for node in listed:
            if request.names_resources:
                _name_resource(node, owner)
            if node.device and "device:" not in node.device and "PU:" not in node.device.upper():
                node.device += "/device:CPU:0"
            node.op = renamed.get(node.op, node.op)
            for reference in _references(node.attr):
                reference.name = renamed.get(reference.name, reference.name)
    for each in functions:
        if request.keeps_function_names:
            each.attr.add(key="_original_func_name").value.s = each.signature.name.encode()
        each.signature.name = renamed[each.signature.name]
    for each in graph.library.gradient:
        each.function_name, each.gradient_func = (renamed.get(n, n) for n in (each.function_name, each.gradient_func))


def _references(attributes: Any) -> Iterator[Any]:
    for value in (each.value for each in attributes):
        for reference in [value.func] if value.HasField("func") else value.list.func:
            yield reference
            yield from _references(reference.attr)


def _name_resource(node: Any, function: str) -> None:
    """A resource that is shared under no name gets its node's, which within a function need not be unique."""
    definition = registered_op(node.op)
    if definition and "shared_name" in definition.all_attrs:
        found = next((each for each in node.attr if each.key == "shared_name"), None) or node.attr.add(
            key="shared_name"
        )
        gives_handle = any(each.key == "resource_" for each in definition.outputs)
        found.value.s = (
            found.value.s or (f"{node.name}@{function}" if function and gives_handle else node.name).encode()
        )


def _sort_nodes(graph: tf_executor.Graph) -> None:
    """Of the nodes that can come next, those on the device of the last go first, by name."""
    *nodes, fetch = graph.body.entry.ops
    numbers = {node: number for number, node in enumerate(nodes)}
    sources = ({each.defining_op for op in node.walk() for each in op.operands} for node in nodes)
    order = TopologicalSorter(
        {n: [numbers[each] for each in found if each in numbers] for n, found in enumerate(sources)}
    )
    order.prepare()
    ready: dict[Any, list[tuple[str, int]]] = defaultdict(list)
    device = None
    while order.is_active():
        for number in order.get_ready():
            op = getattr(nodes[number], "wrapped", None) or nodes[number]
            heappush(ready[op.attributes.get("device")], (op.location.label or "", number))
        device = device if ready[device] else next(each for each, waiting in ready.items() if waiting)
        _, number = heappop(ready[device])
        nodes[number].move_before(fetch)
        order.done(number)


def read_ranges(text: bytes, file: str) -> dict[str, tuple[float, float]]:
    """The least and the greatest element of each tensor that a file of statistics names."""
    entries = filled(_new_message("Statistics"), text, file, "list of ranges", as_text=True).entries
    if any(len(each.params) != 1 for each in entries):
        raise Error(f"each entry of '{file}' needs one range")
    return {each.name: (each.params[0].min_max.min, each.params[0].min_max.max) for each in entries}


def splat_constants(module: Op) -> None:
    """Fill each constant with its first element, which makes a model's text small and its results meaningless."""
    for op in module.walk(tf.Const):
        if isinstance(op.value, DenseElements) and op.value.array.size:
            op.value = DenseElements(op.value.type, op.value.array.flat[:1].reshape(()))
