"""What a quantization chose and measured."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from irtool.quantizer.layer_errors import LayerError
    from irtool.quantizer.recipe import Recipe


@dataclass(frozen=True)
class OutputError:
    signature: str
    position: int
    error: float
    """The relative RMS error; or if it `is_discrete`, the share of its elements that differ."""
    is_discrete: bool
    samples: int
    is_held_out: bool
    """No weight was fitted to the samples."""


@dataclass(frozen=True)
class Choice:
    name: str
    op: str
    precision: str
    size: int
    """In bytes."""


class Outcome(list["LayerError"]):
    """As a list, the rows of the report, if one was asked for."""

    outputs: Sequence[OutputError] = ()
    float_ops: Sequence[str] = ()
    """The names of the ops that compute in floats, in a model of integers."""
    choices: Sequence[Choice] = ()
    recipe: Recipe | None = None
