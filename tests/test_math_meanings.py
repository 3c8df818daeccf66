"""The corners of arithmetic, and shape computations that must stay symbolic."""

import numpy as np
import pytest

from irtool.dialects import tf, tfl
from irtool.ir import UNIT, Block, DenseElements, TensorType, bf16, f16, f32, i1, i8, i32, i64, ui8
from irtool.semantics import Tensor
from irtool.symbolic import NotKnown, maximum, symbol

B, T = symbol("B"), symbol("T")
INF, NAN = np.inf, np.nan
LEAST, GREATEST = -(2**31), 2**31 - 1


def evaluate(kind, *operands, to=None, **fields):
    op = kind(*Block([each.type for each in operands]).arguments, **fields)
    return (op.typed(TensorType(None, to)) if to else op).evaluate(operands)


def ints(*values):
    return Tensor.of_dims(values, i32)


@pytest.mark.parametrize(
    ("kind", "element", "operands", "expected"),
    [
        (tf.Div, i32, ([7, -7, 7], [2, 2, -2]), [3, -3, -3]),
        (tf.FloorDiv, i32, ([7, -7, 7], [2, 2, -2]), [3, -4, -4]),
        (tf.FloorDiv, f32, ([1, -1], [0.1, INF]), [10, -0.0]),
        (tf.FloorMod, f32, ([-4, -5, 5], [2, 3, -3]), [-0.0, 1, -1]),
        (tf.Mod, i32, ([-5, 5], [3, -3]), [-2, 2]),
        (tf.AddV2, i8, ([127], [1]), [-128]),
        (tf.Round, f32, ([0.5, 1.5, -2.5],), [0, 2, -2]),
        (tf.Maximum, f32, ([NAN, 1], [1, NAN]), [NAN, NAN]),
        (tf.MulNoNan, f32, ([INF, 0], [0, INF]), [0, NAN]),
        (tf.LeftShift, i8, ([1, 1], [-3, 100]), [1, -128]),
        (tf.Sigmoid, f16, ([-12],), [6.14e-6]),
        (tf.Lgamma, f32, ([0, -2, 1],), [INF, INF, 0]),
        (tf.Sign, f32, ([NAN],), [NAN]),
        (tfl.Sign, f32, ([NAN],), [NAN]),
        (tfl.Pow, i32, ([2, -1, 1, 3], [-1, -3, -2, 2]), [0, -1, 1, 9]),
    ],
)
def test_corners(kind, element, operands, expected):
    (result,) = evaluate(kind, *(Tensor.of(each, element) for each in operands))
    assert repr(result.data.tolist()) == repr(np.array(expected, element.dtype).tolist())


@pytest.mark.parametrize("kind", [tf.Div, tf.FloorDiv, tf.FloorMod, tf.TruncateMod, tfl.FloorDiv, tfl.FloorMod])
def test_an_integer_divided_by_zero_has_a_shape_but_no_value(kind):
    (result,) = evaluate(kind, ints(1, 2), ints(1, 0))
    assert result.shape == (2,)
    with pytest.raises(NotKnown, match="by zero"):
        result.ints()


def test_casts():
    floats = Tensor.of([-1.9, 3e38, -INF, NAN], f32)
    assert evaluate(tf.Cast, floats, to=i32)[0].ints() == (-1, GREATEST, LEAST, 0)
    assert evaluate(tf.Cast, Tensor.of([-1, 300], f32), to=ui8)[0].ints() == (255, 44)
    almost_two = Tensor.of(1.999, f32)
    assert evaluate(tf.Cast, almost_two, to=bf16)[0].item() == 2
    assert evaluate(tf.Cast, almost_two, to=bf16, Truncate=True)[0].item() == 2 - 2**-7


def test_reductions():
    nothing = Tensor.of(np.zeros(0), f32)
    assert evaluate(tf.Max, nothing, ints(0))[0].item() == -INF
    assert np.isnan(evaluate(tf.Mean, nothing, ints(0))[0].item())
    assert evaluate(tf.Mean, ints(GREATEST, GREATEST), ints(0))[0].item() == GREATEST
    assert evaluate(tf.Mean, ints(-3, -4), ints(0))[0].item() == -3
    assert evaluate(tf.Cumsum, ints(1, 2, 3), Tensor.of(0, i32), exclusive=True, reverse=True)[0].ints() == (5, 3, 0)
    values, indices = evaluate(tf.TopKV2, ints(LEAST, 5, 5, 9), Tensor.of(3, i32))
    assert (values.ints(), indices.ints()) == ((9, 5, 5), (3, 1, 2))


@pytest.mark.parametrize(
    ("kind", "operands", "expected"),
    [
        (tf.Prod, (ints(B, T, 3), ints(0)), [3 * B * T]),
        (tf.Sum, (ints(B, T), ints(0)), [B + T]),
        (tf.Max, (ints(B, T, 1), ints(0)), [maximum(B, T)]),
        (tf.Cumprod, (ints(B, 2), Tensor.of(0, i32)), [B, 2 * B]),
        (tf.FloorDiv, (ints(4 * T), ints(2)), [2 * T]),
        (tf.Div, (ints(-T), ints(2)), [-(T // 2)]),
        (tf.FloorMod, (ints(2 * T + 1), ints(2)), [1]),
        (tf.Abs, (ints(-T),), [T]),
        (tf.Relu, (ints(T, -T),), [T, 0]),
        (tf.Greater, (ints(T, -T), ints(0)), [True, False]),
        (tf.Equal, (ints(T, T), ints(T, -1)), [True, False]),
        (tfl.NotEqual, (ints(T), ints(0)), [True]),
        (tf.SelectV2, (Tensor.of([True, False]), ints(B, B), ints(T)), [B, T]),
        (tfl.Select, (Tensor.of(False), ints(B), ints(T)), [T]),
    ],
)
def test_shape_computations_stay_symbolic(kind, operands, expected):
    assert list(evaluate(kind, *operands)[0].elements()) == expected


def test_casts_keep_symbols():
    assert evaluate(tf.Cast, ints(B, 2), to=i64)[0].elements() == (B, 2)
    assert evaluate(tf.Cast, ints(B, 0), to=i1)[0].ints() == (1, 0)


@pytest.mark.parametrize("kind", [tf.Equal, tf.NotEqual, tf.Less])
def test_an_unprovable_comparison_has_no_value(kind):
    assert not evaluate(kind, ints(B), ints(T))[0].is_concrete


def test_a_state_starts_at_zero_and_is_no_constant():
    state = tfl.Const(DenseElements.of([7, 7], f32)).with_attributes({"tfl.is_variable": UNIT})
    assert state.contents is None
    assert state.evaluate([])[0].data.tolist() == [0, 0]
