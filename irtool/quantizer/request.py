"""What the user asks of the quantizer."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from irtool.errors import UsageError
from irtool.files import StrPath

MODES = ("int8", "int16x8", "dynamic-range", "weight-only", "int4", "float16", "auto")
IO_TYPES = ("float", "int8", "uint8", "int16")
_ACTIVATION_BITS = {"int8": 8, "int16x8": 16}
_LEAST_BLOCK = 32
"""XNNPACK, which alone runs blocks quickly, takes only multiples of this."""


@dataclass(frozen=True)
class Request:
    mode: str | None = None
    calibration: Mapping[Any, Any] | None = None
    io_type: str | None = None
    report: bool = False
    keep_float: Sequence[str] = ()
    integer_only: bool = False
    block_size: int | None = None
    max_error: float | None = None
    recipe: StrPath | None = None
    save_recipe: StrPath | None = None

    @property
    def activation_bits(self) -> int | None:
        """None where the activations stay float."""
        return _ACTIVATION_BITS.get(self.mode or "")

    @property
    def ends(self) -> str:
        """The type of the inputs and outputs."""
        return self.io_type or (f"int{self.activation_bits}" if self.integer_only else "float")

    @property
    def block(self) -> int:
        return self.block_size or _LEAST_BLOCK

    def check(self) -> None:
        self._check_values()
        mode, is_integer = self.mode, bool(self.activation_bits)
        samples = "samples of each input: add --calibration 0=samples.npy"
        has_byte_ends = mode and self.io_type in ("int8", "uint8")
        needs = [
            ("--calibration", self.calibration, mode, "--quantize"),
            ("--report", self.report, mode, "--quantize"),
            ("--keep-float", self.keep_float, mode, "--quantize"),
            ("--max-error", self.max_error, mode, "--quantize"),
            ("--max-error", self.max_error, self.calibration, samples),
            ("--integer-only", self.integer_only, is_integer, "--quantize int8 or int16x8"),
            ("--block-size", self.block_size, mode in ("int4", "auto"), "--quantize int4 or auto"),
            ("--recipe", self.recipe, mode == "auto", "--quantize auto"),
            ("--save-recipe", self.save_recipe, mode == "auto", "--quantize auto"),
            ("--quantize auto", mode == "auto", self.max_error or self.recipe, "--max-error, or a --recipe"),
            (f"--quantize {mode}", is_integer, self.calibration, samples),
            (f"--io-type {self.io_type}", has_byte_ends, mode == "int8", "--quantize int8"),
            ("--io-type int16", self.io_type == "int16", mode == "int16x8", "--quantize int16x8"),
        ]
        for option, is_given, is_met, need in needs:
            if is_given and not is_met:
                raise UsageError(f"{option} needs {need}")

    def _check_values(self) -> None:
        for option, given, choices in (("--quantize", self.mode, MODES), ("--io-type", self.io_type, IO_TYPES)):
            if given and given not in choices:
                raise UsageError(f"{option} is one of {', '.join(choices)}, not '{given}'")
        if self.block_size is not None and (self.block_size <= 0 or self.block_size % _LEAST_BLOCK):
            raise UsageError(f"--block-size is a positive multiple of {_LEAST_BLOCK}, not {self.block_size}")
        if self.max_error is not None and not 0 < self.max_error < math.inf:
            raise UsageError(f"--max-error is a positive number such as 0.05, not {self.max_error}")
        for pattern in self.keep_float:
            try:
                re.compile(pattern)
            except re.error as error:
                raise UsageError(f"--keep-float '{pattern}' is no regular expression: {error}") from None
