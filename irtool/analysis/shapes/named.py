"""Shapes in terms of named sizes, as they are shown to the user."""

from collections.abc import Mapping

from irtool.analysis.shapes.facts import Facts
from irtool.analysis.shapes.inference import Inference
from irtool.analysis.shapes.inputs import Inputs, named_shapes, refining_shapes
from irtool.dialects.func import Func
from irtool.errors import Error
from irtool.ir import Op, Value
from irtool.ir.crashes import internal_error
from irtool.semantics import Branch, Dims, Loop
from irtool.symbolic import Dim, Expr, evaluate, symbol


def infer_symbolically(module: Op, inputs: Inputs | None, entry: Func | None, *, confined: bool) -> Facts:
    """With a symbol for each size that `inputs` leave open. If `confined`, only what `entry` runs is looked at.

    Of symbols that are required to be equal, all but the arguments' shapes use the first.
    """
    entries = [entry] if entry else []
    shapes = named_shapes(module, refining_shapes(entry, inputs) if entry and inputs else {}, entries)

    def analyse(shapes: Mapping[Value, Dims]) -> tuple[Facts, list[Func]]:
        inference = Inference(module, shapes, closed=True)
        if entry and confined:
            inference.confine(entry)
        try:
            return inference.run(entries=entries), inference.entries
        except (Error, MemoryError):
            raise
        except Exception as error:
            raise internal_error(error, "shape analysis") from error

    first, outermost = analyse(shapes)
    if not (equal := _equal_symbols(first, shapes, outermost)):
        return first
    facts, _ = analyse({value: tuple(evaluate(dim, equal) for dim in dims) for value, dims in shapes.items()})
    stated = {each: op for each, op in first.requirements.items() if _equates_symbols(each.equations)}
    facts.requirements = stated | facts.requirements
    facts.tensors |= {each: first[each] for function in outermost for each in function.arguments}
    return facts


def _name(dim: Dim) -> str | None:
    return str(dim) if isinstance(dim, Expr) and str(dim) in dim.names else None


def _equates_symbols(equations: tuple[tuple[Dim, Dim], ...]) -> bool:
    return len(equations) == 1 and all(map(_name, equations[0]))


def _equal_symbols(facts: Facts, shapes: Mapping[Value, Dims], entries: list[Func]) -> dict[str, Dim]:
    """From the ops that every run meets."""
    order = {name: at for at, name in enumerate(dict.fromkeys(_name(dim) for dims in shapes.values() for dim in dims))}
    earlier: dict[str, str] = {}

    def first(name: str) -> str:
        while name in earlier:
            name = earlier[name]
        return name

    for requirement, op in facts.requirements.items():
        is_met = op.ancestor(Func) in entries and not op.ancestor(Branch) and not op.ancestor(Loop)
        if is_met and _equates_symbols(requirement.equations):
            a, b = sorted((first(str(dim)) for dim in requirement.equations[0]), key=order.__getitem__)
            if a != b:
                earlier[b] = a
    return {name: symbol(first(name)) for name in earlier}
