"""How much the error that arises in one place changes the outputs."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TypeVar

import irtool.lazy_numpy as np
from irtool.dialects import tfl
from irtool.ir import Array, Constant, Op, Value
from irtool.passes.quantization.query import is_real
from irtool.progress import progress
from irtool.quantizer.engines import Engine
from irtool.quantizer.trials import Trial, deviations
from irtool.semantics import Tensor

Key = TypeVar("Key", bound=Hashable)
Known = Callable[[Value], Tensor]
"""The float model's values on one sample."""
Change = Callable[[Known], Mapping[Value, Array]]
"""What some results would be instead."""


def can_be_disturbed(op: Op, trial: Trial) -> bool:
    """What lies in a loop or a branch has no one value for a sample."""
    results_fit = all(is_real(x) and x.type.rank is not None and x.type.rank <= 6 for x in op.results)
    return (
        op.parent_op is trial.function
        and results_fit
        and not op.regions
        and not isinstance(op, tfl.Custom | tfl.Recurrent)
    )


def harms(
    engine: Engine, trial: Trial, indices: Sequence[int], ops: Sequence[Op], changes: Mapping[Key, Change]
) -> dict[Key, Array]:
    """For each change of `ops` alone in the float model, the squared relative error of each output."""
    disturbed = [result for op in ops for result in op.results]
    read = [x for op in ops for x in op.operands if not isinstance(x, Constant)]
    runner = engine.load(trial.function, trial.samples, [*read, *disturbed], disturbed)
    results: dict[Key, dict[int, list[Array]]] = {key: {} for key in changes}
    for index in progress(indices, "weighing the layers, on sample"):
        tensors: dict[Value, Tensor] = {}

        def keep(value: Value, array: Array, tensors: dict[Value, Tensor] = tensors) -> None:
            tensors[value] = Tensor.of(np.array(array), value.type.element)

        def known(value: Value, tensors: dict[Value, Tensor] = tensors) -> Tensor:
            return tensors[value] if value in tensors else Tensor.of_value(value)

        runner.run(trial.samples[index], keep)
        for key in progress(changes, "change"):
            with np.errstate(invalid="ignore"):
                added = {
                    x: np.where(np.isfinite(old := known(x).data), new - old, 0)
                    for x, new in changes[key](known).items()
                }
            is_idle = not any(each.any() for each in added.values())
            results[key][index] = trial.expected[index] if is_idle else runner.run(trial.samples[index], added=added)
    return {key: np.array([each.relative**2 for each in deviations(trial, found)]) for key, found in results.items()}
