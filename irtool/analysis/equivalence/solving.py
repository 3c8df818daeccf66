"""Finds sizes that a function takes, from what shape analysis says that it requires."""

from collections.abc import Iterator, Mapping

from irtool.analysis.equivalence.inputs import Shape, shape_for
from irtool.analysis.shapes import infer_symbolically
from irtool.dialects.func import Func
from irtool.semantics.requirements import Requirement
from irtool.symbolic import Dim, Expr, evaluate, is_known

_SIZES = (2, 3, 4, 1, *range(5, 1025))
_MOST_ATTEMPTS = 20_000


def required_shapes(function: Func) -> Iterator[tuple[Shape, ...]]:
    """Small shapes for the arguments that meet every requirement and leave no value empty, if a search finds any."""
    facts = infer_symbolically(function.parent_op or function, None, function, confined=True)
    shapes = [facts[each].shape for each in function.arguments]
    names = list(dict.fromkeys(name for dims in shapes for dim in dims or () for name in _names(dim)))
    sizes = {dim for x in facts.tensors.values() for dim in x.shape or () if _names(dim) and is_known(dim)}
    conditions: list[Requirement | Dim] = [*facts.requirements, *sizes]
    # Each is tested as soon as the last of its symbols has a size.
    due: dict[str, list[Requirement | Dim]] = {name: [] for name in names}
    for each in conditions:
        dims = [dim for pair in each.equations for dim in pair] if isinstance(each, Requirement) else [each]
        if (used := {name for dim in dims for name in _names(dim)}) and used <= due.keys():
            due[max(used, key=names.index)].append(each)
    for limit in (16, len(_SIZES)):
        if (found := _search(names, due, _SIZES[:limit])) is not None:
            yield tuple(
                shape_for(argument.type.with_shape(_number(dim, found) for dim in dims) if dims else argument.type)
                for argument, dims in zip(function.arguments, shapes, strict=True)
            )
            return


def _search(names: list[str], due: Mapping[str, list[Requirement | Dim]], sizes: Shape) -> dict[str, int] | None:
    chosen: dict[str, int] = {}
    untried = [iter(sizes)]
    for _ in range(_MOST_ATTEMPTS):
        if not 0 < len(untried) <= len(names):
            break
        name = names[len(untried) - 1]
        if (size := next(untried[-1], None)) is None:
            untried.pop()
            continue
        chosen[name] = size
        if all(_holds(each, chosen) for each in due[name]):
            untried.append(iter(sizes))
    return chosen if len(untried) > len(names) else None


def _holds(condition: Requirement | Dim, sizes: Mapping[str, int]) -> bool:
    try:
        if isinstance(condition, Requirement):
            return any(evaluate(a, sizes) == evaluate(b, sizes) for a, b in condition.equations)
        return _number(condition, sizes) > 0
    except ZeroDivisionError:
        return False


def _names(dim: Dim) -> list[str]:
    return sorted(dim.names) if isinstance(dim, Expr) else []


def _number(dim: Dim, sizes: Mapping[str, int]) -> int:
    return size if isinstance(size := evaluate(dim, sizes), int) else 1
