"""Expressions over sizes behave as the integers that they stand for."""

import operator
import random

import pytest

from irtool.symbolic import (
    NotKnown,
    bounds,
    ceil_div,
    evaluate,
    is_known,
    maximum,
    minimum,
    provably_differ,
    provably_le,
    symbol,
    unknown,
)
from irtool.symbolic.equations import spell_equation

B, H, T = map(symbol, "BHT")
OPERATIONS = [
    *((each, each) for each in (operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod)),
    (minimum, min),
    (maximum, max),
]


def random_expression(rng, points, depth):
    """An expression, and what plain integer arithmetic gives for it at each point."""
    if depth == 0 or rng.random() < 0.15:
        leaf = rng.choice([*"BHTBHT", -3, -1, 0, 1, 2, 2, 3, 4, 6])
        return (
            (symbol(leaf), [point[leaf] for point in points]) if isinstance(leaf, str) else (leaf, [leaf] * len(points))
        )
    symbolic, plain = rng.choice(OPERATIONS)
    a, xs = random_expression(rng, points, depth - 1)
    b, ys = random_expression(rng, points, rng.choice([0, depth - 1]))
    if plain in (operator.floordiv, operator.mod) and 0 in ys:
        return a, xs
    return symbolic(a, b), list(map(plain, xs, ys))


def random_points(rng):
    return [
        dict.fromkeys("BHT", 1),
        *({name: rng.randint(1, top) for name in "BHT"} for top in (2, 3, 5, 9, 9, 40, 40)),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_an_expression_evaluates_prints_and_is_bounded_as_the_integers_are(seed):
    rng = random.Random(seed)
    for _ in range(250):
        points = random_points(rng)
        dim, values = random_expression(rng, points, 4)
        assert [evaluate(dim, point) for point in points] == values, dim
        assert [eval(str(dim), dict(point)) for point in points] == values, dim
        low, high = bounds(dim)
        assert low <= min(values) and max(values) <= high, dim


@pytest.mark.parametrize("seed", range(4))
def test_what_is_proven_holds_and_an_equation_is_spelled_truly(seed):
    rng, proofs = random.Random(seed), 0
    for _ in range(250):
        points = random_points(rng)
        (a, xs), (b, ys) = (random_expression(rng, points, 3) for _ in range(2))
        if provably_le(a, b):
            proofs += 1
            assert all(map(operator.le, xs, ys)), (a, b)
        if provably_differ(a, b):
            assert all(map(operator.ne, xs, ys)), (a, b)
        equation = spell_equation(a, b)
        assert [eval(equation, dict(point)) for point in points] == list(map(operator.eq, xs, ys)), (a, b)
    assert proofs > 25


@pytest.mark.parametrize(
    ("dim", "text"),
    [
        (B * T * 32 // 32, "B*T"),
        ((B * T + B) // B, "T+1"),
        (ceil_div(ceil_div(H, 2), 2), "(H+3)//4"),
        ((H - 3) // 1 + 1, "H-2"),
        ((4 * H + 6) % 2, "0"),
        (minimum(B * T, B), "B"),
        (maximum(H - 1, 0), "H-1"),
    ],
)
def test_expressions_simplify(dim, text):
    assert str(dim) == text


@pytest.mark.parametrize(
    ("a", "b", "text"), [(32 * B * T, 224 * B, "T == 7"), (H // 2 * 2, H, "H % 2 == 0"), (minimum(T, 64), T, "T <= 64")]
)
def test_equations_simplify(a, b, text):
    assert spell_equation(a, b) == text


def test_a_divisor_that_is_zero_for_some_sizes_is_left_as_it_is():
    assert spell_equation(3 % (B % 6), 1) == "3 % (B % 6) == 1"


def test_an_unknown_equals_only_itself():
    a, b = unknown(), unknown()
    assert a - a == 0
    assert a != b and not provably_differ(a, b)
    assert not is_known(a + B)
    with pytest.raises(NotKnown):
        bool(a < b)
