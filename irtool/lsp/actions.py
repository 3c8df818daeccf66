"""Running a pass on one function of a document."""

from collections.abc import Sequence

from lsprotocol.types import TextEdit

from irtool.api.opt import opt
from irtool.dialects.func import Func
from irtool.errors import Error
from irtool.formats.text import parse, parse_source
from irtool.ir import IRError, Op, all_attributes
from irtool.ir.locations import Place
from irtool.ir.traits import symbol_name
from irtool.lsp.document import Part
from irtool.lsp.outline import Statement
from irtool.lsp.reprinting import reprint
from irtool.rewrite.pipeline import Step, parse_steps
from irtool.syntax import PrintOptions, print_op

_FOR_HLO = ("stablehlo-simplify", "stablehlo-to-tf")
_OFFERED = {
    "func": ("canonicalize", "cse", "inline", "tf-shape-inference"),
    "tf": ("tf-to-tfl", "tfl-prepare-tf", "tfl-legalize-tf"),
    "tf_executor": ("tf-executor-graph-pruning", "tf-executor-to-functional-conversion"),
    "tfl": ("tfl-optimize", "tfl-minimize-transposes"),
    "stablehlo": _FOR_HLO,
    "mhlo": _FOR_HLO,
}
Replacement = tuple[int, int, str]


def function_at(part: Part, offset: int) -> Statement | None:
    functions = (each for each in reversed(part.outline.statements) if each.name == Func.op_name and each.symbol)
    return next((each for each in functions if each.start <= offset <= each.end), None)


def offered_passes(part: Part, function: Statement) -> list[str]:
    """Those that suit the function's dialects."""
    within = [each for each in part.outline.statements if function.start <= each.start < function.end]
    dialects = {each.name.partition(".")[0] for each in within} if within[1:] else set()
    return list(dict.fromkeys(name for dialect, names in _OFFERED.items() if dialect in dialects for name in names))


def run_pass(part: Part, statement: Statement, pipeline: str) -> list[TextEdit]:
    """No edits, if the pass changes nothing. Other functions change only if they must follow this one."""
    module = parse_source(part.analysis.source)
    function = next(op for op in module.walk(Func) if _offset(op) == statement.name_start)
    table, name = function.parent_op, function.sym_name
    assert table
    before = {key: (_offset(op), _spelled(op)) for key, op in _symbols(table).items()}
    state = _shared_state(function, table)
    _transform(table, function, parse_steps([pipeline]))
    after = _symbols(table)
    if name not in after:
        raise Error(f"'{pipeline}' removes @{name}, so it is not applied")
    changed = {key: op for key, op in after.items() if key not in before or before[key][1] != _spelled(op)}
    if name not in changed:
        return []
    statements = {each.name_start: each for each in part.outline.statements}
    places = {key: statements[offset] for key, (offset, _) in before.items()}
    own = {key: op for key, op in changed.items() if key == name or key not in before}
    own = own if state <= _state(after[name]) else changed
    try:
        replacements = _checked(part, _replacements(part, own, places, statement))
    except IRError:
        replacements = _checked(part, _replacements(part, changed, places, statement))
    return [part.edit(*each) for each in replacements]


def _transform(table: Op, function: Func, steps: Sequence[Step]) -> None:
    """A pass over whole programs takes the function for an entry, so that it is kept."""
    visibility, function.sym_visibility = function.sym_visibility, None
    for step in steps:
        opt(function if step.pass_.anchor is Func and not step.nesting else table, step)
    if isinstance(kept := _symbols(table).get(function.sym_name), Func):
        kept.sym_visibility = visibility


def _replacements(part: Part, ops: dict[str, Op], places: dict[str, Statement], home: Statement) -> list[Replacement]:
    """New symbols go after `home`."""
    texts = {}
    for name, op in ops.items():
        start = places.get(name, home).start
        margin = part.text[part.text.rfind("\n", 0, start) + 1 : start]
        indent = margin if margin.isspace() else ""
        op.detach()  # or the printer would number the whole module for each
        texts[name] = ("" if name in places else f"\n{indent}") + reprint(op, part, places.get(name), indent)
    added = "".join(text for name, text in texts.items() if name not in places)
    kept = ((places[name], text) for name, text in texts.items() if name in places)
    return sorted((place.start, place.end, text + added if place is home else text) for place, text in kept)


def _checked(part: Part, replacements: list[Replacement]) -> list[Replacement]:
    text = part.text
    for start, end, new in reversed(replacements):
        text = text[:start] + new + text[end:]
    parse(text)
    return replacements


def _state(op: Op) -> set[tuple[str, object]]:
    """The variables and tables that it names, each with the kind of op that does."""
    return {(each.op_name, name) for each in op.walk() if (name := all_attributes(each).get("shared_name"))}


def _shared_state(function: Func, table: Op) -> set[tuple[str, object]]:
    """If a pass lowers one of these, the other functions that use it must not be left behind."""
    return _state(function) & {each for op in table.regions[0].entry if op is not function for each in _state(op)}


def _symbols(table: Op) -> dict[str, Op]:
    return {name: op for op in table.regions[0].entry if (name := symbol_name(op)) is not None}


def _offset(op: Op) -> int:
    return op.location.offset if isinstance(op.location, Place) else -1


def _spelled(op: Op) -> str:
    block, following = op.parent, op.next_op
    assert block
    op.detach()
    text = print_op(op, PrintOptions(local_scope=True))
    block.insert(op, following)
    return text
