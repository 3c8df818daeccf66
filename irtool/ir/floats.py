"""Floats spelled as MLIR spells them, and read from their bits."""

from array import array
from functools import lru_cache
from math import copysign, isfinite

import irtool.lazy_numpy as np
from irtool.ir.types import FloatType, f32, f64

_SHORT_DIGITS = 6
_MOST_PADDING_ZEROS = 3


def rounded(value: float, format: FloatType) -> float:
    """The nearest value that `format` holds."""
    if format is f64:
        return value
    if format is f32:
        return array("f", [value])[0]
    with np.errstate(over="ignore"):
        return float(format.dtype.type(value))


def from_bits(bits: int, format: FloatType) -> float:
    if not 0 <= bits < 1 << format.width:
        raise ValueError(f"{bits:#x} is not the bit pattern of an {format}")
    return float(np.array(bits, f"u{format.dtype.itemsize}").view(format.dtype))


def spell_float(value: float, format: FloatType = f64) -> str:
    """Six digits if they read back the same, else all digits, else (with no point to show) the bits."""
    if value == 0:
        return "-0.000000e+00" if copysign(1, value) < 0 else "0.000000e+00"
    if isfinite(value) and (text := _decimal(abs(value), format)):
        return text if value > 0 else f"-{text}"
    return f"0x{int(np.array(value, format.dtype).view(f'u{format.dtype.itemsize}')):X}"


@lru_cache(maxsize=1 << 14)
def _decimal(value: float, format: FloatType) -> str | None:
    if format.precision < f32.precision or value < 1e-37 or rounded(float(f"{value:.5e}"), format) == value:
        digits, exponent = _digits(value, _SHORT_DIGITS)
        short = f"{digits[0]}.{digits[1:]:0<6}e{exponent + len(digits) - 1:+03}"
        if rounded(float(short), format) == value:
            return short
    precision = 2 + format.precision * 59 // 196  # 59/196 is just under log10(2)
    digits, exponent = _digits(value, precision)
    leading = exponent + len(digits) - 1
    if exponent > _MOST_PADDING_ZEROS or leading >= precision or leading < -_MOST_PADDING_ZEROS:
        return f"{digits[0]}.{digits[1:] or 0}E{leading:+}"
    if exponent >= 0:
        return None
    return f"{digits[:exponent]}.{digits[exponent:]}" if leading >= 0 else f"0.{'0' * (-leading - 1)}{digits}"


def _digits(value: float, precision: int) -> tuple[str, int]:
    """`value` as digits * 10**exponent. Like LLVM this truncates before it rounds, so it is not `%e`."""
    numerator, denominator = value.as_integer_ratio()
    exponent = 1 - denominator.bit_length()
    whole = numerator * 5**-exponent
    dropped = max(whole.bit_length() - (precision * 196 + 58) // 59, 0) * 59 // 196
    digits = str(whole // 10**dropped)
    exponent += dropped
    if len(digits) > precision:
        exponent += len(digits) - precision
        digits = str(int(digits[:precision]) + (digits[precision] >= "5"))
    significant = digits.rstrip("0")
    return significant, exponent + len(digits) - len(significant)
