"""TensorFlow's stateless random numbers: Philox 4x32 with ten rounds, and how its words become a distribution."""

from collections.abc import Callable
from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array, FloatType, Type, f64, ui64
from irtool.semantics.tensor import Dims, ShapeError, Tensor, derive, product

ROUNDS = 10
MULTIPLIERS = 0xD2511F53, 0xCD9E8D57
KEY_STEPS = 0x9E3779B9, 0xBB67AE85
SEEDING_KEY = 0x3EC8F720, 0x02461E29
"""A seed is scrambled by taking it as a counter under this key."""
LEAST_UNIFORM = 1e-7
"""Keeps the logarithm in a normal number finite."""

ALGORITHMS = 1, 3
"""Philox, and the device's own choice, which on a CPU is Philox."""


def words(key: Array, counter: Array, groups: int) -> Array:
    """Four random words for each of `groups` counters from `counter` on. Key and counter are 64-bit words."""
    low = counter[0] + np.arange(groups, dtype=np.uint64)
    state = np.stack([low, counter[1] + (low < counter[0])], -1).view(np.uint32)
    even, odd, halves = state[:, ::2], state[:, 1::2], np.array(key[:1]).view(np.uint32)
    for _ in range(ROUNDS):
        products = (even * np.array(MULTIPLIERS, np.uint64))[:, ::-1]
        even, odd = (products >> 32).astype(np.uint32) ^ odd ^ halves, products.astype(np.uint32)
        halves = halves + np.array(KEY_STEPS, np.uint32)
    return np.stack([even, odd], -1).reshape(-1)


def key_and_counter(seed: Tensor) -> tuple[Tensor, Tensor]:
    def scrambled(array: Array) -> Array:
        if array.shape != (2,):
            raise ShapeError(f"needs a seed of two numbers, but has a {seed.type}")
        return words(np.array(SEEDING_KEY, np.uint32).view(np.uint64), array.astype(np.uint64), 1).view(np.uint64)

    both = derive(ui64, [2], scrambled, seed)
    return derive(ui64, [1], lambda mix: mix[:1], both), derive(ui64, [2], lambda mix: mix * [False, True], both)


def words_in(element: Type) -> int:
    return 1 + (element.dtype.itemsize > 4)


def draw(sample: Callable[..., Any], element: Type, shape: Dims, key: Tensor, counter: Tensor, *ends: Tensor) -> Tensor:
    """Each element is made of one word, or an integer of 64 bits of two. Floats of 64 bits stay unknown."""
    if element is f64:
        return Tensor(element, shape)
    count: Any = product(shape)
    width = words_in(element)

    def kernel(key: Array, counter: Array, *ends: Array) -> Any:
        if key.ndim != 1 or counter.ndim != 1 or key.size < 1 or counter.size < 2:
            raise ShapeError(f"needs a key of 1 word and a counter of 2, but has {key.size} and {counter.size}")
        bits = words(key, counter, -(-count * width // 4)).view(f"u{4 * width}")
        return sample(bits, element, *ends)[:count].reshape(shape)

    return derive(element, shape, kernel, key, counter, *ends)


def uniform(bits: Array, element: FloatType) -> Any:
    levels = 1 << element.precision - 1
    return (bits % levels / levels).astype(np.float32)


def normal(bits: Array, element: Type) -> Any:
    """Two numbers from each two words, by Box and Muller's transform."""
    first, second = uniform(bits, FloatType("f32")).reshape(-1, 2).T
    radius, angle = np.sqrt(-2 * np.log(np.maximum(first, LEAST_UNIFORM))), 2 * np.pi * second
    return np.stack([np.sin(angle) * radius, np.cos(angle) * radius], -1).reshape(-1)


def integers(bits: Array, element: Type, *ends: Array) -> Any:
    """From the first end up to the second, or all that there are."""
    if not ends:
        return bits
    low, high = (int(end.item()) for end in ends)
    if low >= high:
        raise ShapeError(f"needs a minimum below its maximum, but has {low} and {high}")
    return low + (bits.astype(np.uint64) % (high - low)).view(np.int64)
