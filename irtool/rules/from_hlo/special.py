"""The special functions that tf has no lowering for, as formulas that are accurate to about a float's rounding.

Their polynomials are fitted, when first needed, to the kernels that define the functions.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache

import irtool.lazy_numpy as np
from irtool.dialects import chlo
from irtool.dialects.tf import (
    Abs,
    AddV2,
    Cos,
    Div,
    Equal,
    Less,
    Log,
    LogicalAnd,
    Maximum,
    Minimum,
    Mul,
    Round,
    SelectV2,
    Sin,
    Sqrt,
    Sub,
)
from irtool.ir import Array, Value, f32, f64
from irtool.rules.build.tf import cast, scalar_like
from irtool.semantics import kernels, special

_FIT_ERROR = 3e-7
_STIRLING_FROM = 4
"""From here on, three terms of Stirling's series are exact to a float's rounding."""


def _horner(x: Value, coefficients: Sequence[float]) -> Value:
    """The constant term comes first."""
    total = scalar_like(coefficients[-1], x)
    for coefficient in coefficients[-2::-1]:
        total = AddV2(Mul(x, total), scalar_like(coefficient, x)).typed(x.type)
    return total


@cache
def _fit(function: Callable[[Array], Array], low: float, high: float) -> list[float]:
    """The shortest polynomial in t - (low + high) / 2 that is near enough to `function` of t."""
    points = np.linspace(low, high, 257)[1::2]
    for degree in range(2, 24):
        series = np.polynomial.Chebyshev.interpolate(function, degree, domain=[low, high])
        if (abs(series(points) / function(points) - 1) < _FIT_ERROR).all():
            break
    half = (high - low) / 2
    return list(series.convert(domain=[low, high], kind=np.polynomial.Polynomial, window=[-half, half]).coef)


def _fitted(function: Callable[[Array], Array], low: float, high: float, t: Value) -> Value:
    return _horner(Sub(t, (low + high) / 2), _fit(function, low, high))


def _lgamma_without_zeros(log: Array) -> Array:
    z = np.exp(log)
    return kernels.lgamma(z) / ((z - 1) * (z - 2))


def _lgamma(x: Value) -> Value:
    """Below 1/2 it is log(pi / |sin(pi x)|) - lgamma(1 - x). The zeros at 1 and 2 are factors, so they keep digits."""
    z = Maximum(x, Sub(1, x))
    log, inverse = Log(z), Div(1, z)
    near = Mul(Mul(Sub(z, 1), Sub(z, 2)), _fitted(_lgamma_without_zeros, -0.7, math.log(_STIRLING_FROM), log))
    series = Mul(inverse, _horner(Mul(inverse, inverse), [1 / 12, -1 / 360, 1 / 1260]))
    far = AddV2(Mul(Sub(z, 0.5), Sub(log, 1)), AddV2(series, (math.log(2 * math.pi) - 1) / 2))
    upper = SelectV2(Less(z, _STIRLING_FROM), near, far)
    sine = Abs(Sin(Mul(Sub(x, Round(x)), math.pi)))
    is_reflected = LogicalAnd(Less(x, 0.5), Less(z, math.inf))
    return SelectV2(is_reflected, Sub(Sub(math.log(math.pi), Log(sine)), upper), upper)


def _digamma(x: Value) -> Value:
    """Below 1/2 it is digamma(1 - x) - pi cot(pi x). Each step toward Stirling's series takes off a reciprocal."""
    z = Maximum(x, Sub(1, x))
    steps: Value = Div(1, z)
    for step in range(1, _STIRLING_FROM):
        steps = AddV2(steps, Div(1, AddV2(z, step)))
    inverse = Div(1, far := AddV2(z, _STIRLING_FROM))
    series = Mul(inverse, AddV2(Mul(inverse, _horner(Mul(inverse, inverse), [1 / 12, -1 / 120, 1 / 252])), 0.5))
    upper = Sub(Sub(Log(far), series), steps)
    angle = Mul(Sub(x, Round(x)), math.pi)
    reflected = Sub(upper, Div(Mul(Cos(angle), math.pi), Sin(angle)))
    return SelectV2(Less(x, 0.5), SelectV2(Equal(angle, 0), math.nan, reflected), upper)


def _erf_inv_ratio(root: Array) -> Array:
    x = np.sqrt(-np.expm1(2 - root**2))
    return special.erfinv(x) / x


def _erf_inv(x: Value) -> Value:
    """erf_inv(x) / x is nearly a straight line in sqrt(2 - log(1 - x^2))."""
    rest = Mul(Sub(1, x), AddV2(x, 1))
    ratio = _fitted(_erf_inv_ratio, math.sqrt(2), 4.25, Sqrt(Sub(2, Log(rest))))
    return Mul(x, SelectV2(Equal(rest, 0), math.inf, ratio))


def _bessel_ratio(v: Array) -> Array:
    x = 4 / v - 4
    return special.bessel_i1e(x) / (x * v**1.5)


def _bessel_i1e(x: Value) -> Value:
    """It is x v^1.5 times a smooth function of v = 4 / (|x| + 4)."""
    x = Minimum(Maximum(x, -1e38), 1e38)
    v = Div(4, AddV2(Abs(x), 4))
    return Mul(Mul(Mul(x, v), Sqrt(v)), _fitted(_bessel_ratio, 0, 1, v))


def _in_single_precision(formula: Callable[[Value], Value]) -> Callable[[Value], Value | None]:
    return lambda x: None if x.type.element is f64 else cast(formula(cast(x, f32)), x.type.element)


FORMULAS: dict[type, Callable[..., Value | None]] = {
    chlo.BesselI1e: _in_single_precision(_bessel_i1e),
    chlo.Digamma: _in_single_precision(_digamma),
    chlo.ErfInv: _in_single_precision(_erf_inv),
    chlo.Lgamma: _in_single_precision(_lgamma),
}
