"""One graph of a SavedModel as a module."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import irtool.passes  # noqa: F401  (announces the passes)
from irtool.analysis.symbols import DEFAULT_SIGNATURE, EXPORTED_NAMES, references_in
from irtool.dialects import func, tf, tf_type
from irtool.errors import Error
from irtool.formats.graphdef.attributes import shape_of
from irtool.formats.graphdef.body import function_of
from irtool.formats.graphdef.importer import library_functions, module_of, name_tensors
from irtool.formats.graphdef.messages import filled
from irtool.formats.graphdef.nodes import Node
from irtool.formats.graphdef.topology import PLACEHOLDERS, Nodes, Output, within
from irtool.formats.saved_model.first_values import first_values
from irtool.formats.saved_model.freezing import settle_state
from irtool.formats.saved_model.messages import new_message
from irtool.ir import UNIT, Op, Value, all_attributes, place, shapes_compatible, verify
from irtool.rewrite import run_steps

_INIT_SIGNATURE, _TRAIN_SIGNATURE = "__saved_model_init_op", "__saved_model_train_op"
_INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op")
_ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
"""The name by which TensorFlow asks for a resource that is shared with no other."""

# After these, each use of a variable or a table has the op that makes its handle as its operand.
_EXPOSE_STATE = [
    *("tf-functionalize-control-flow", "tf-executor-to-functional-conversion"),
    "tf-functional-control-flow-to-regions",
    "inline=default-pipeline= respect-noinline=false copy-unknown-ops=true",
    *("tf-references-to-resources", "tf-forward-handles", "tf-tensor-arrays-to-lists"),
]


def import_meta_graph(meta_graph: Any, folder: Path, keys: Sequence[str]) -> Op:
    importer = _Importer(meta_graph, folder)
    served = [importer.signature(key) for key in importer.chosen(keys)]
    start, stages = importer.start()
    graph, functions = meta_graph.graph_def, [*served, start, *stages]
    called = [each.name for function in functions for each in references_in(function)]
    module = module_of(graph, [*functions, *library_functions(graph, Nodes.of_graph(graph), called)])
    module.attributes["tf_saved_model.semantics"] = UNIT
    verify(module)
    run_steps(module, _EXPOSE_STATE)
    _share_equal_functions(served)
    # Besides the signatures, these are the functions that could not be inlined.
    serving = [each for each in module.walk(func.Func) if each is not start]
    values = first_values(start, serving, folder, importer.assets.values())
    start.erase()
    settle_state(module, serving, values)
    run_steps(module, ["tf-shape-inference=keep-shape-invariants=false", "tf-remove-identity", "symbol-dce"])
    for cast in module.walk(tf.Cast):  # inlining put them between types that inference has made equal
        if cast.type is cast.operands[0].type:
            cast.replace_uses(cast.operands[0])
            cast.erase()
    return module


class _Importer:
    def __init__(self, meta_graph: Any, folder: Path) -> None:
        self.meta_graph = meta_graph
        self.signatures = {str(each.key): each.value for each in meta_graph.signature_def}
        self.collections = {each.key: each.value for each in meta_graph.collection_def}
        packed = (
            self.collections["saved_model_assets"].any_list.value if "saved_model_assets" in self.collections else ()
        )
        listed = meta_graph.asset_file_def or [filled(new_message("Asset"), each.value, "", "asset") for each in packed]
        # The graph takes the path of each of its files as an input.
        self.assets = {_node_of(a.tensor_info.name): folder / "assets" / Path(str(a.filename)).name for a in listed}
        self.paths = {_node_of(meta_graph.saver_def.filename_tensor_name): folder / "variables" / "variables"}
        self.paths |= self.assets
        self.twins = _saved_twins(meta_graph)

    def chosen(self, keys: Sequence[str]) -> list[str]:
        known = sorted(self.signatures.keys() - {_INIT_SIGNATURE, _TRAIN_SIGNATURE})
        known.sort(key=lambda key: key != DEFAULT_SIGNATURE)
        if not known:
            raise Error("the model has no signature; give `signatures` to tf.saved_model.save")
        for key in keys:
            if key not in known:
                raise Error(f"there is no signature '{key}'; the model has {', '.join(known)}")
        return list(dict.fromkeys(keys)) or known

    def signature(self, key: str) -> func.Func:
        nodes, signature = Nodes.of_graph(self.meta_graph.graph_def), self.signatures[key]
        with within("signature", key):
            inputs, outputs = _tensors(signature.inputs), _tensors(signature.outputs)
            arguments = [_fed(nodes, each) for each in inputs.values()]
            if len(set(arguments)) < len(arguments):
                raise Error("two of its inputs are one tensor")
            function = self._function(nodes, arguments, [nodes.output(each.name) for each in outputs.values()])
        function.sym_name, function.attributes[EXPORTED_NAMES] = key, (key,)
        function.arg_attrs, function.res_attrs = (
            func.dictionaries([{"tf_saved_model.index_path": (name,)} for name in names]) for names in (inputs, outputs)
        )
        name_tensors(function, (each.name for each in inputs.values()), (each.name for each in outputs.values()), ())
        return function

    def start(self) -> tuple[func.Func, list[func.Func]]:
        """A function that does what loading the model does, and those that it calls to restore and to initialize."""
        listed = (name for key in _INIT_COLLECTIONS if key in self.collections for name in self._collection(key))
        outputs = self.signatures[_INIT_SIGNATURE].outputs if _INIT_SIGNATURE in self.signatures else ()
        initializer = next((each.value.name for each in outputs), next(listed, ""))
        start, stages = func.Func.declare("__start", []), []
        for role, name in (("restore", self.meta_graph.saver_def.restore_op_name), ("initializer", initializer)):
            if name:
                nodes = Nodes.of_graph(self.meta_graph.graph_def)
                stages.append(stage := self._function(nodes, [], [], [nodes.node(_node_of(name))]))
                stage.sym_name, stage.sym_visibility = f"__{role}", "private"
                start.body.entry.append(func.Call(stage.reference, []).typed())
        return start.returns(), stages

    def _collection(self, key: str) -> Sequence[str]:
        return list(self.collections[key].node_list.value)

    def _function(
        self, nodes: Nodes, arguments: list[Node], outputs: Sequence[Output], targets: Sequence[Node] = ()
    ) -> func.Func:
        needed = nodes.needed_by([*(node for node, _ in outputs), *targets])
        paths = [node for node in needed if node.name in self.paths and node not in arguments]
        for node in needed:
            if node.op in PLACEHOLDERS and node not in (*arguments, *paths):
                raise Error(f"it needs the placeholder '{node.name}', which is none of its inputs")
            if node.name in self.twins:
                node.attributes["shared_name"] = self.twins[node.name]
            if node.op.startswith(("Var", "HashTable", "Mutable")) and node.definition:
                _name_resource(node)
        function = function_of(nodes, [*arguments, *paths], outputs, targets)
        entry = function.body.entry
        for node in reversed(paths):
            place([path := tf.const(bytes(self.paths[node.name]), tf_type.string)], entry, entry.first_op)
            _substitute(entry.arguments.pop(), path)
        function.update_type()
        return function


def _saved_twins(meta_graph: Any) -> dict[str, str]:
    """The name under which each variable is restored that is not restored under its own.

    Given a Keras 3 model, tf.saved_model.save writes each weight as two variables. The signatures read the first. Only
    the second is in the checkpoint, and its initial value, which no loader computes, is that of the first.
    """
    if not meta_graph.HasField("object_graph_def") or not (restore := meta_graph.saver_def.restore_op_name):
        return {}
    nodes = Nodes.of_graph(meta_graph.graph_def)
    restored, twins = set(nodes.needed_by([nodes.node(_node_of(restore))])), {}
    for message in meta_graph.graph_def.node:
        if message.op == "AssignVariableOp" and len(operands := nodes.inputs(nodes.node(message.name))) == 2:
            (second, _), (value, _) = operands
            for first, _ in nodes.inputs(value) if value.op == "ReadVariableOp" else ():
                if second in restored and first not in restored and first.op == second.op == "VarHandleOp":
                    _name_resource(second)
                    twins[first.name] = second.attributes["shared_name"]
    return twins


def _substitute(argument: Value, path: Op) -> None:
    assert path.parent
    place([typed := tf.Identity(path).typed(argument.type)], path.parent, path.next_op)
    argument.replace_uses(typed)


def _name_resource(node: Node) -> None:
    """Each function gets its own copy of the node, and the name is what makes them one resource."""
    assert node.definition
    if "shared_name" in node.definition.all_attrs and node.attributes.get("shared_name", "") in ("", _ANONYMOUS):
        node.attributes["shared_name"] = node.name


def _node_of(tensor: str) -> str:
    return str(tensor).partition(":")[0]


def _tensors(named: Iterable[Any]) -> Mapping[str, Any]:
    """The file keeps no order, so they are sorted by name, with `output_2` before `output_10`."""
    tensors = {str(each.key): each.value for each in named}
    for name, tensor in tensors.items():
        if not tensor.name or not isinstance(tensor.name, str):
            raise Error(f"'{name}' is sparse or ragged, and irtool takes only dense tensors")
    order = sorted(tensors, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
    return {name: tensors[name] for name in order}


def _fed(nodes: Nodes, tensor: Any) -> Node:
    node, position = nodes.output(tensor.name)
    type, shape = node.outputs[position], shape_of(tensor.tensor_shape)
    is_stated = tensor.HasField("tensor_shape") and shape is not None and shapes_compatible(shape, type.shape)
    return nodes.feed(tensor.name, type.with_shape(shape) if is_stated else type)


def _share_equal_functions(functions: Sequence[func.Func]) -> None:
    """Keras exports one computation under two signatures. It becomes one function with both names."""
    firsts: list[tuple[list[Any], func.Func]] = []
    for function in functions:
        outline = _outline(function)
        if first := next((each for other, each in firsts if other == outline), None):
            first.attributes[EXPORTED_NAMES] += function.attributes[EXPORTED_NAMES]
            function.erase()
        else:
            firsts.append((outline, function))


def _outline(function: func.Func) -> list[Any]:
    """Equal for functions that differ only in their names."""
    numbers: dict[Value, int] = {each: number for number, each in enumerate(function.arguments)}
    outline: list[Any] = [function.function_type, function.arg_attrs, function.res_attrs]
    for op in function.body.walk():
        arguments = [each for region in op.regions for block in region.blocks for each in block.arguments]
        for value in (*op.results, *arguments):
            numbers[value] = len(numbers)
        types = [each.type for each in (*op.results, *arguments)]
        outline.append((op.op_name, [numbers[each] for each in op.operands], types, all_attributes(op)))
    return outline
