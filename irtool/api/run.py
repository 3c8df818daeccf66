"""Running a function."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import irtool.lazy_numpy as np
from irtool.analysis.arrays import as_array, as_tensor
from irtool.analysis.defaults import with_defaults_fed
from irtool.analysis.interpreter import interpret
from irtool.analysis.names import find_value, result_names, value_names
from irtool.analysis.samples import random_tensor
from irtool.analysis.symbols import argument_names, argument_position, entry_function
from irtool.dialects import tf_type
from irtool.errors import Error
from irtool.ir import Array, Op, Value, clone, shapes_compatible
from irtool.rewrite import run_steps
from irtool.semantics import Tensor


def run(
    module: Op,
    inputs: Mapping[Any, Any] | None = None,
    *,
    function: str | None = None,
    shapes: Mapping[Any, Iterable[int]] | None = None,
    seed: int = 0,
    keep: Iterable[str] | Literal["all"] = (),
) -> dict[str, Array]:
    """The function's results in order, by name, and after them the values that `keep` names.

    `inputs` is keyed by an argument's position, SSA name or signature name. The other arguments are random, from
    `seed`, with the sizes that `shapes` gives or else 1 for each unknown one.
    """
    module = with_marks_followed(with_defaults_fed(module, function, [*(inputs or ()), *(shapes or ())]))
    entry, rng = entry_function(module, function), np.random.default_rng(seed)
    given = {argument_position(entry, which): array for which, array in (inputs or {}).items()}
    sizes = {argument_position(entry, which): tuple(dims) for which, dims in (shapes or {}).items()}
    if len(given.keys() | sizes.keys()) < len(inputs or ()) + len(shapes or ()):
        raise Error("an argument is given twice, under two names")
    arguments = []
    for position, type in enumerate(entry.function_type.inputs):
        role = f"argument {position} ({argument_names(entry, position)[0]}) of {entry.reference}"
        if position in given:
            arguments.append(as_tensor(given[position], type, role))
        elif shapes_compatible(sizes.get(position), type.shape):
            arguments.append(random_tensor(type.with_shape(sizes[position]) if position in sizes else type, rng, (1,)))
        else:
            raise Error(f"{role} is a {type}, which cannot have the shape {list(sizes[position])}")

    wanted = value_names(entry) if keep == "all" else {find_value(entry, name): name for name in keep}
    kept: dict[str, Array] = {}

    def observe(value: Value, tensor: Tensor) -> None:
        if value in wanted and (
            keep != "all" or tensor.element is tf_type.string or not tensor.element.dtype.hasobject
        ):
            kept[wanted[value]] = as_array(tensor)

    results: dict[str, Array] = {}
    for position, tensor in enumerate(interpret(entry, arguments, observe)):
        names = [*result_names(entry, position), f"result_{position}"]
        results[next(name for name in names if name not in results)] = as_array(tensor)
    if keep != "all" and (missed := [name for name in wanted.values() if name not in kept]):
        raise Error(f"{missed[0]} lies in a region that did not run")
    return results | kept


def with_marks_followed(module: Op) -> Op:
    """What PyTorch's exporter marks means what the mark says, here as in a converted model."""
    if any(getattr(op, "call_target_name", None) == "mark_tensor" for op in module.walk()):
        run_steps(module := clone(module), ["stablehlo-trust-marks"])
    return module
