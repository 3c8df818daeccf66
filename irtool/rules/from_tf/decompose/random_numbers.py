"""Stateless random numbers, bit for bit as `semantics.philox` draws them. Words are held as i32."""

import math
from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tf
from irtool.ir import Op, Value, f32, f64, i32, i64, ui32, ui64
from irtool.rewrite import rule, splat
from irtool.rules.build.tf import as_i32, bitcast, cast, expanded, gathered, reshape, sliced, unstacked, up_to
from irtool.rules.build.tfl import constant
from irtool.semantics import philox


@rule(
    on=(tf.StatelessRandomGetKeyCounter, tf.StatelessRandomGetKeyCounterAlg),
    example=lambda seed="2xi32": tf.StatelessRandomGetKeyCounter(seed).results,
)
def scramble_seed(op: Op) -> list[Value]:
    """The key and the counter are one block of random words."""
    key, counter = _key_and_counter(op.operands[0])
    return [bitcast(key, ui64), bitcast(counter, ui64), constant(philox.ALGORITHMS[0])][: len(op.results)]


@rule(example=lambda: tf.StatelessRandomGetAlg())
def choose_algorithm(op: tf.StatelessRandomGetAlg) -> Value:
    """The algorithm is Philox."""
    return constant(philox.ALGORITHMS[0])


@rule(
    example=(
        lambda seed="2xi32": tf.StatelessRandomUniform([2, 3], seed),
        lambda key="1xui64", counter="2xui64": tf.StatelessRandomNormalV2([5], key, counter, constant(1)),
    )
)
def draw(op: tf.Stateless) -> Value | None:
    """Ten rounds of products and exclusive ors give four words for each counter, and each word a number."""
    shape, *operands = op.operands
    if op.type.element is f64 or (isinstance(op, tf.FromCounter) and splat(operands[2]) not in philox.ALGORITHMS):
        return None
    if isinstance(op, tf.FromSeed):
        (key, counter), ends = _key_and_counter(operands[0]), operands[1:]
    else:
        key, counter, ends = bitcast(operands[0], i64), bitcast(operands[1], i64), operands[3:]
    count = tf.Prod(as_i32(shape), [0], keep_dims=True)
    each = 4 // philox.words_in(op.type.element)
    words = _words(key, _counting_up(counter, tf.FloorDiv(tf.AddV2(reshape(count, []), each - 1), each)))
    samples = _SAMPLES[type(op).sample](words, op.type.element, *ends)
    return tf.Reshape(cast(tf.Slice(samples, [0], count), op.type.element), shape)


def _key_and_counter(seed: Value) -> tuple[Value, Value]:
    """As one and two i64."""
    key = constant(np.array(philox.SEEDING_KEY, np.uint32).view(np.int64), i64)
    mix = bitcast(reshape(_words(key, reshape(cast(seed, i64), [1, 2])), [2, 2]), i64)
    return sliced(mix, 0, 0, 1), tf.Mul(mix, constant([0, 1], i64))


def _counting_up(counter: Value, count: Value) -> Value:
    """A row for each of the 128-bit numbers from `counter` on."""
    first, high = (gathered(counter, constant(half)) for half in (0, 1))
    low = tf.AddV2(cast(up_to(count), i64), first)
    carry = tf.LogicalAnd(tf.GreaterEqual(low, 0), tf.Less(first, 0))
    return tf.Pack([low, tf.AddV2(cast(carry, i64), high)], axis=-1)


def _words(key: Value, counters: Value) -> Value:
    """A vector with four words for each row of `counters`."""
    even, odd = unstacked(bitcast(counters, i32), 2)
    steps = np.outer(range(philox.ROUNDS), philox.KEY_STEPS).astype(np.uint32).view(np.int32)
    keys = tf.AddV2(expanded(reshape(bitcast(sliced(key, 0, 0, 1), i32), [2]), -1), constant(steps.T))
    for round_key in unstacked(keys, philox.ROUNDS):
        products = tf.Mul(_unsigned(tf.ReverseV2(even, [1])), constant(philox.MULTIPLIERS[::-1], i64))
        low, high = unstacked(bitcast(products, i32), 2)
        even, odd = tf.BitwiseXor(tf.BitwiseXor(high, odd), round_key), low
    return reshape(tf.Pack([even, odd], axis=-1), [None])


def _unsigned(words: Value) -> Value:
    return cast(bitcast(words, ui32), i64)


def _uniform(words: Value, element: Any) -> Value:
    levels = 1 << element.precision - 1
    return tf.Mul(cast(tf.FloorMod(words, levels), f32), 1 / levels)


def _normal(words: Value, element: Any) -> Value:
    first, second = unstacked(reshape(_uniform(words, f32), [None, 2]), 2)
    radius, angle = tf.Sqrt(tf.Mul(tf.Log(tf.Maximum(first, philox.LEAST_UNIFORM)), -2)), tf.Mul(second, 2 * math.pi)
    return reshape(tf.Mul(tf.Pack([tf.Sin(angle), tf.Cos(angle)], axis=-1), expanded(radius, -1)), [None])


def _integers(words: Value, element: Any, *ends: Value) -> Value:
    is_wide = philox.words_in(element) > 1
    words = reshape(words, [None, 2]) if is_wide else words
    if not ends:
        return bitcast(words, element)
    low, high = (cast(end, i64) for end in ends)
    if is_wide:
        return tf.AddV2(bitcast(tf.FloorMod(bitcast(words, ui64), bitcast(tf.Sub(high, low), ui64)), i64), low)
    return tf.AddV2(tf.FloorMod(_unsigned(words), tf.Sub(high, low)), low)


_SAMPLES: dict[Any, Any] = {philox.uniform: _uniform, philox.normal: _normal, philox.integers: _integers}
