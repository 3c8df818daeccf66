"""A graph as a module: `@main` takes its placeholders, and its library becomes private functions."""

from collections.abc import Iterable, Sequence
from typing import Any

from irtool.analysis.symbols import references_in
from irtool.dialects import builtin, func
from irtool.dialects.tf_type import FuncAttr, ShapeAttr
from irtool.formats.graphdef.attributes import attributes_of, element_of
from irtool.formats.graphdef.body import PLAIN, Style, function_of
from irtool.formats.graphdef.nodes import Node, guessed_element, members
from irtool.formats.graphdef.topology import PLACEHOLDERS, Nodes, Output, within
from irtool.ir import UNIT, Block, IntegerAttr, Op, Region, SymbolRef, TensorType, i32, verify

_LEFT_BY_FREEZING = "unused_control_flow_input"
_LEFT_BY_COND = ("/switch_t", "/switch_f", "/pred_id")


def import_graph(graph: Any, outputs: Sequence[str]) -> Op:
    nodes = Nodes.of_graph(graph)
    main = _main(nodes, outputs)
    main.sym_name = "main" if "main" not in nodes.library else "main_graph"
    verify(module := module_of(graph, [main, *library_functions(graph, nodes, nodes.library)]))
    return module


def module_of(graph: Any, functions: Iterable[func.Func]) -> builtin.Module:
    module, versions = builtin.Module(Region(Block(ops=functions))).typed(), graph.versions
    module.attributes["tf.versions"] = {
        "bad_consumers": tuple(IntegerAttr(each, i32) for each in versions.bad_consumers),
        "min_consumer": IntegerAttr(versions.min_consumer, i32),
        "producer": IntegerAttr(versions.producer, i32),
    }
    return module


def name_tensors(function: func.Func, inputs: Iterable[str], outputs: Iterable[str], targets: Iterable[str]) -> None:
    names = {"control_outputs": targets, "inputs": inputs, "outputs": outputs}
    function.attributes["tf.entry_function"] = {key: ",".join(listed) for key, listed in names.items()}


def by_index(nodes: Iterable[Node]) -> list[Node]:
    """`_Arg` and `_Retval` nodes say where they stand. The others keep their order."""

    def index(node: Node) -> int:
        return getattr(node.attributes.get("index"), "value", -1) if node.op in ("_Arg", "_Retval") else -1

    return sorted(nodes, key=index)


def _main(nodes: Nodes, names: Sequence[str]) -> func.Func:
    outputs, targets = (list(map(nodes.output, names)), []) if names else _ends(nodes)
    needed = nodes.needed_by([*(node for node, _ in outputs), *targets])
    if not names:
        kept = set(needed)
        needed = [node for node in nodes if node in kept or not node.name.startswith(_LEFT_BY_FREEZING)]
    arguments = by_index(nodes.in_order(node for node in needed if node.op in PLACEHOLDERS))
    function = function_of(nodes, arguments, outputs, targets)
    results = (f"{node.name}:{position}" if position else node.name for node, position in outputs)
    name_tensors(function, (node.name for node in arguments), results, (node.name for node in targets))
    return function


def _ends(nodes: Nodes) -> tuple[list[Output], list[Node]]:
    """The tensors that nothing uses, and the nodes without outputs on which nothing waits."""
    used = {source for node in nodes for source in nodes.sources(node)}
    ends = by_index(node for node in nodes if node not in used)
    # Freezing leaves constants and placeholders behind that nothing uses, `map_fn` an empty list, and `cond` markers.
    left_behind = (*PLACEHOLDERS, "Const", "TensorListReserve")
    ends = [node for node in ends if node.op not in left_behind and not _is_marker(node)] or ends
    for node in ends:
        node.outputs = node.outputs or ([] if node.is_known else [TensorType(None, guessed_element(node))])
    outputs = [each for node in ends for each in _outputs_of(node, nodes)]
    return outputs, [node for node in ends if not _outputs_of(node, nodes) and (node.op != "NoOp" or node.controls)]


def _is_marker(node: Node) -> bool:
    return node.op == "Identity" and node.name.endswith(_LEFT_BY_COND)


def _outputs_of(node: Node, nodes: Nodes) -> list[Output]:
    """A Merge also tells which input it took, which is no result."""
    count = 1 if node.executor_name == "Merge" else len(node.outputs)
    return nodes.inputs(node) if node.op == "_Retval" else [(node, position) for position in range(count)]


def library_functions(graph: Any, nodes: Nodes, names: Iterable[str], style: Style = PLAIN) -> list[func.Func]:
    """Those of `names` that the library has, and all that they refer to."""
    gradients = {each.function_name: str(each.gradient_func) for each in graph.library.gradient}
    functions: dict[str, func.Func] = {}
    for name in (pending := list(names)):
        if name in nodes.library and name not in functions:
            with within("function", name):
                function = functions[name] = _function(nodes.library[name], nodes, style)
            if name in gradients:
                function.attributes["tf.gradient"] = SymbolRef(gradients[name])
            pending += (each.name for each in references_in(function))
    return list(functions.values())


def _function(definition: Any, outer: Nodes, style: Style) -> func.Func:
    signature, returned = definition.signature, {each.key: str(each.value) for each in definition.ret}
    arguments = [
        Node(str(each.name), "_Arg", outputs=[TensorType(None, element_of(each.type))]) for each in signature.input_arg
    ]
    attributes = {
        f"tf.{name}": FuncAttr(value, {}) if isinstance(value, SymbolRef) else value
        for name, value in attributes_of(definition.attr).items()
    }
    if not style.as_upstream:
        attributes.pop("tf._input_shapes", None)  # they are those of the first call, and a resize would outdate them
    for node, recorded in zip(arguments, members(attributes.get("tf._input_shapes"), ShapeAttr), strict=False):
        node.outputs = [node.outputs[0].with_shape(recorded.shape)]
    nodes = Nodes(definition.node_def, outer.library, outer.producer, arguments)
    outputs = [nodes.output(returned.get(each.name, "")) for each in signature.output_arg]
    targets = [nodes.node(str(each.value)) for each in definition.control_ret]
    if not targets and signature.is_stateful:
        # Before a function could list the nodes that must run, TensorFlow ran all that have state.
        needed = set(nodes.needed_by(node for node, _ in outputs))
        targets = [node for node in nodes if node not in needed and node.definition and node.definition.is_stateful]
    function = function_of(nodes, arguments, outputs, targets, extras=nodes if style.as_upstream else (), style=style)
    function.attributes |= attributes
    if style.as_upstream:
        function.arg_attrs = _argument_attributes(definition)
    if signature.is_stateful:
        function.attributes["tf.signature.is_stateful"] = UNIT
    function.sym_name, function.sym_visibility = str(signature.name), "private"
    return function


def _argument_attributes(definition: Any) -> tuple[dict[str, Any], ...] | None:
    marks = {each.key: private_attributes(attributes_of(each.value.attr)) for each in definition.arg_attr}
    for each in definition.resource_arg_unique_id:
        marks.setdefault(each.key, {})["tf._resource_arg_unique_id"] = IntegerAttr(each.value)
    return func.dictionaries([marks.get(position) for position in range(len(definition.signature.input_arg))])


def private_attributes(attributes: dict[str, Any]) -> dict[str, Any]:
    """Those that no op defines, as marks for an argument or a result."""
    return {f"tf.{key}": value for key, value in attributes.items() if key.startswith("_") and key != "_output_shapes"}
