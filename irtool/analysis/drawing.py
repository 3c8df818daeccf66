"""Functions as Graphviz's DOT: a box for each op, with its constants inside, and a cluster for each region."""

from collections.abc import Iterable, Sequence
from itertools import count

from irtool.analysis.names import result_names, tensor_name, value_names
from irtool.analysis.symbols import argument_names, references_in
from irtool.dialects.func import Func
from irtool.dialects.quant.types import StoredType
from irtool.ir import Constant, Op, Region, TensorType, Terminator, Type, Value, none, resolve
from irtool.syntax import Wraps

_HEADER = """\
digraph model {
  graph [compound=true, fontname=Helvetica, fontsize=12, labeljust=l, nodesep=0.3, ranksep=0.3, color="#9aa5b1"]
  node [shape=box, style="filled,rounded", fontname=Helvetica, fontsize=11, fillcolor="#f1f3f5", color="#52606d"]
  edge [fontname=Helvetica, fontsize=9, color="#52606d", fontcolor="#3e4c59", arrowsize=0.7]"""
_WEIGHTED, _BOUNDARY, _CONTROL = "#cfe3f7", "#d5f0d8", "#fbe9c6"
_MOST_SHOWN_ELEMENTS = 8
_WIDEST_LINE = 48
_UNREMARKABLE = ("", "NONE", "DEFAULT", "NHWC", 0, False, (), None)


def to_dot(functions: Sequence[Func]) -> str:
    drawing = _Drawing()
    for function in functions:
        drawing.function(function, framed=len(functions) > 1)
    return "\n".join([_HEADER, *drawing.lines, *drawing.edges(), "}", ""])


class _Drawing:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.names: dict[Value, str] = {}
        self.sources: dict[Value, str] = {}
        self.flows: list[tuple[Value, str]] = []
        self.calls: list[tuple[str, object]] = []
        self.frames: dict[object, tuple[str, str]] = {}
        self.numbers = count()

    def function(self, function: Func, framed: bool) -> None:
        self.names = value_names(function)
        if framed:
            self._cluster(function, str(function.reference), function.body)
        else:
            self._region(function.body)

    def edges(self) -> Iterable[str]:
        for value, target in self.flows:
            label = _quoted([f" {_short(value.type)}"])
            style = f"label={label}" if isinstance(value.type, TensorType) else "style=dotted"
            yield f"  {self.sources[value]} -> {target} [{style}]"
        for source, called in self.calls:
            if called in self.frames:
                frame, first = self.frames[called]
                yield f"  {source} -> {first} [style=dashed, lhead={frame}]"

    def _cluster(self, key: object, title: str, region: Region) -> None:
        frame = f"cluster_{(number := next(self.numbers))}"
        self.lines.append(f"  subgraph {frame} {{\n  label={_quoted([title])}; style=rounded")
        size = len(self.lines)
        self._region(region)
        if len(self.lines) > size:
            self.frames[key] = frame, f"n{number + 1}"  # an edge to a cluster must name a node in it
        self.lines.append("  }")

    def _region(self, region: Region) -> None:
        owner = region.parent
        for block in region.blocks:
            for position, argument in enumerate(block.arguments):
                is_input = isinstance(owner, Func) and block is region.entry
                title = argument_names(owner, position)[0] if is_input else self.names.get(argument, "argument")  # type: ignore[arg-type]
                self.sources[argument] = self._node([title, _short(argument.type)], _BOUNDARY)
            for op in block:
                if isinstance(op, Terminator) and isinstance(owner, Func) and not op.successors:
                    for position, value in enumerate(op.operands):
                        title = next(iter(result_names(owner, position)), f"result {position}")
                        self._box([title], [("", value)], _BOUNDARY)
                elif not (op.results and _constant(op.results[0])):
                    self._op(op)

    def _op(self, outer: Op) -> None:
        op = _unwrapped(outer) or outer
        groups = zip(op.signature.operands, op.operand_groups(), strict=True)
        operands = [(field.spelling, value) for field, group in groups for value in group]
        operands += [("", token) for token in outer.operands if op is not outer and not _constant(token)]
        name = self.names.get(outer.results[0], "").partition("#")[0] if outer.results else ""
        sizes = (constant.type.size or 0 for _, value in operands if (constant := _constant(value)))
        color = _CONTROL if op.regions else _WEIGHTED if max(sizes, default=0) > _MOST_SHOWN_ELEMENTS else None
        tooltip = tensor_name(outer.results[0]) if outer.results else None
        node = self._box([f"{name}  {op.op_name}".strip(), *_settings(op)], operands, color, tooltip)
        self.sources.update(dict.fromkeys(outer.results, node))
        for field, region in zip([*op.signature.regions, *[None] * len(op.regions)], op.regions, strict=False):
            if region.blocks:
                self._cluster(region, f"{op.op_name}: {field.spelling if field else 'region'}", region)
                self.calls.append((node, region))
        if not op.regions:
            self.calls += [(node, resolve(reference, op)) for reference in references_in(op)]

    def _box(
        self, lines: list[str], operands: Sequence[tuple[str, Value]], color: str | None, tooltip: str | None = None
    ) -> str:
        for role, value in operands:
            if (constant := _constant(value)) and constant.type is not none:
                lines.append(f"{role}: {_contents(constant)}" if role else _contents(constant))
        node = self._node(lines, color, tooltip)
        self.flows += [(value, node) for _, value in operands if not _constant(value)]
        return node

    def _node(self, lines: Sequence[str], color: str | None, tooltip: str | None = None) -> str:
        node = f"n{next(self.numbers)}"
        shown = [each if len(each) <= _WIDEST_LINE else f"{each[: _WIDEST_LINE - 3]}..." for each in lines]
        extras = (f', fillcolor="{color}"' if color else "") + (f", tooltip={_quoted([tooltip])}" if tooltip else "")
        self.lines.append(f"  {node} [label={_quoted(shown)}{extras}]")
        return node


def _constant(value: Value) -> Constant | None:
    """Freezing a graph leaves an identity behind each variable's constant, so one is looked through."""
    op = _unwrapped(value.defining_op)
    if op and op.op_name == "tf.Identity":
        op = _unwrapped(op.operands[0].defining_op)
    return op if isinstance(op, Constant) else None


def _unwrapped(op: Op | None) -> Op | None:
    return (op.wrapped or op) if isinstance(op, Wraps) else op


def _settings(op: Op) -> list[str]:
    """The attributes that say something, two to a line."""
    told = [
        f"{name}={_spelled(value)}"
        for name, value in op.written_fields().items()
        if value not in (*_UNREMARKABLE, op.signature.fields[name].default)
        and not (isinstance(value, Type) or _is_unit_step(name, value))
    ]
    lines: list[str] = []
    for each in told:
        fits = lines and len(lines[-1]) + len(each) < _WIDEST_LINE - 8
        lines[len(lines) - bool(fits) :] = [f"{lines[-1]}  {each}" if fits else each]
    return lines


def _is_unit_step(name: str, value: object) -> bool:
    steps = value if isinstance(value, tuple) else (value,)
    return name.startswith(("stride", "dilation", "depth_multiplier")) and all(step == 1 for step in steps)


def _contents(constant: Constant) -> str:
    if (array := constant.contents) is not None:
        if array.dtype.kind == "f" and array.size == 1:
            return f"{array.item():g}"
        if array.dtype.kind in "biu" and array.size <= _MOST_SHOWN_ELEMENTS:
            return str(array.tolist())
    return _short(constant.type)


def _short(type: Type) -> str:
    element = type.element
    name = f"q{element.storage}" if isinstance(element, StoredType) else str(element).partition("<")[0]
    dims = (
        "*"
        if type.shape is None
        else "\N{MULTIPLICATION SIGN}".join("?" if dim is None else str(dim) for dim in type.shape)
    )
    return f"{dims} {name}".strip() if isinstance(type, TensorType) else name


def _quoted(lines: Iterable[str]) -> str:
    """Graphviz reads escapes and entities in a string, but a model's names must stay text."""
    escapes = {ord("\\"): "\\\\", ord('"'): '\\"', ord("&"): "&amp;"}
    printable = ("".join(each if each.isprintable() else "?" for each in line[:1000]) for line in lines)
    return '"' + "\\n".join(line.translate(escapes) for line in printable) + '"'


def _spelled(setting: object) -> str:
    if isinstance(setting, tuple):
        return ",".join(map(_spelled, setting))
    return f"{setting:g}" if isinstance(setting, float) else str(setting)
