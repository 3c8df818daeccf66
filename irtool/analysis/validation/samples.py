"""The user's own inputs for the entry function."""

from collections.abc import Mapping, Sequence
from typing import Any

import irtool.lazy_numpy as np
from irtool.analysis.arrays import as_tensor
from irtool.analysis.calibration import runs_of
from irtool.analysis.equivalence import Trial
from irtool.analysis.interpreter import CannotRunError, interpret
from irtool.analysis.symbols import entry_function
from irtool.dialects.func import Func
from irtool.errors import Error
from irtool.ir import Array, IRError, Op, Type, shapes_compatible
from irtool.records import record
from irtool.semantics import Tensor


@record
class UserSamples:
    name: str | None = None
    runs: Sequence[Sequence[Tensor]] = ()

    @staticmethod
    def read(module: Op, given: Mapping[Any, Any] | None, function: str | None) -> "UserSamples":
        """`given` has an array for each argument: one value of it, or a value or an item of its batch in each row."""
        if not given:
            return UserSamples()
        entry = entry_function(module, function)
        return UserSamples(entry.sym_name, runs_of(entry, given, "--sample", "samples", _tensors))

    def of(self, function: Func) -> Sequence[Sequence[Tensor]]:
        """Those that still fit it, which after quantization they may not."""
        types = function.function_type.inputs
        fits = self.runs and [x.element for x in self.runs[0]] == [type.element for type in types]
        return self.runs if fits and function.sym_name == self.name else []

    def check_all_ran(self, function: Func, trials: Sequence[Trial]) -> None:
        """A seeded input on which the source fails is skipped, but one of the user's is an error."""
        ran = {id(trial.arguments) for trial in trials}
        for number, arguments in enumerate(self.of(function)):
            try:
                id(arguments) in ran or interpret(function, arguments)
            except CannotRunError as error:
                cause = error.diagnostics[0]
                raise IRError(
                    f"{function.reference} fails on sample {number}: {cause.message}", cause.location
                ) from None


def _tensors(given: Any, type: Type, role: str) -> list[Tensor]:
    return [as_tensor(each, type, role) for each in _values(given, type, role)]


def _values(given: Any, type: Type, role: str) -> list[Array]:
    rows, shape = np.asarray(given), type.shape if type.element is not type else ()
    if shapes_compatible(rows.shape, shape):
        return [given]
    if rows.ndim and len(rows) and shapes_compatible(rows.shape[1:], shape):
        return [np.asarray(row) if isinstance(given, np.ndarray) else row for row in given]
    if shape and shape[0] and rows.size and shapes_compatible(rows.shape[1:], shape[1:]) and not len(rows) % shape[0]:
        return [given[start : start + shape[0]] for start in range(0, len(rows), shape[0])]
    raise Error(f"{role} is a {type}, but its samples have the shape {list(rows.shape)}")
