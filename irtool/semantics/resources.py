"""Variables and hash tables. A handle holds the name under which the run's state keeps its resource."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Type
from irtool.semantics.elementwise import same_shape
from irtool.semantics.state import is_running, run_state
from irtool.semantics.tensor import Tensor
from irtool.symbolic import NotKnown


def handle(type: Type, name: str) -> Tensor:
    shape = type.static_shape or ()
    return Tensor(type.element, shape, np.full(shape, name, object)) if is_running() else Tensor.of_type(type)


def is_initialized(variable: Tensor) -> bool:
    return ("variable", variable.item()) in run_state()


def read_variable(variable: Tensor, declared: Type | None) -> Tensor:
    """The variable's value. Outside a run, all that is known of it is its `declared` type."""
    if not is_running():
        if declared is None:
            raise NotKnown("the handle's type does not tell what it holds")
        return Tensor.of_type(declared)
    if not is_initialized(variable):
        raise NotKnown(f"nothing was assigned to the variable '{variable.item()}'")
    return run_state()["variable", variable.item()]


def assign_variable(variable: Tensor, value: Tensor) -> None:
    run_state()["variable", variable.item()] = Tensor(value.element, value.shape, value.data)


def table_entries(table: Tensor) -> dict[Any, Any]:
    return run_state().setdefault(("table", table.item()), {})


def insert_entries(table: Tensor, keys: Tensor, values: Tensor) -> None:
    entries = table_entries(table)
    same_shape([keys.shape, values.shape], "the shapes of the keys and the values")
    entries.update(zip(keys.data.reshape(-1).tolist(), values.data.reshape(-1).tolist(), strict=True))


def look_up(table: Tensor, keys: Tensor, default: Tensor) -> Tensor:
    if not is_running():
        return Tensor(default.element, keys.shape)
    entries, missing = table_entries(table), default.item()
    found = [entries.get(key, missing) for key in keys.data.reshape(-1).tolist()]
    return Tensor.of(np.array(found, default.data.dtype).reshape(keys.data.shape), default.element)
