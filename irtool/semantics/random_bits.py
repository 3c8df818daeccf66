"""The counter-based generators Threefry and Philox (Salmon et al., 2011), with their bits laid out as XLA does.

A state is a vector of 64-bit words: the key, then the counter. Each generator gives the next state, and an unsigned
integer for each element of `shape`, which has 64 random bits if `wide` and otherwise 32.
"""

import math

import irtool.lazy_numpy as np
from irtool.ir import Array

_LOW = 0xFFFFFFFF
_ROTATIONS = (13, 15, 26, 6), (17, 29, 16, 24)


def _threefry_2x32(key: int, counters: Array) -> tuple[Array, Array]:
    keys = [key & _LOW, key >> 32, (key ^ key >> 32 ^ 0x1BD11BDA) & _LOW]
    x: Array
    y: Array
    x, y = counters.astype(np.uint32) + keys[0], (counters >> 32).astype(np.uint32) + keys[1]
    for turn in range(1, 6):
        for distance in _ROTATIONS[(turn - 1) % 2]:
            x = x + y
            y = (y << distance | y >> 32 - distance) ^ x
        x, y = x + keys[turn % 3], y + keys[(turn + 1) % 3] + turn
    return x, y


def threefry(state: Array, shape: tuple[int, ...], wide: bool) -> tuple[Array, Array]:
    # A counter gives two words. They go to neighbours along the first even axis, or else the longest.
    sizes = shape or (1,)
    axis = next((axis for axis, size in enumerate(sizes) if size % 2 == 0), sizes.index(max(sizes)))
    halved = sizes if wide else (*sizes[:axis], (sizes[axis] + 1) // 2, *sizes[axis + 1 :])
    x, y = _threefry_2x32(int(state[0]), state[1:2] + np.arange(math.prod(halved), dtype=np.uint64))
    following = state.copy()
    following[1:2] += len(x)
    if wide:
        return following, (x | y.astype(np.uint64) << 32).reshape(shape)
    pairs = np.stack([x.reshape(halved), y.reshape(halved)], axis + 1)
    merged = pairs.reshape(*sizes[:axis], 2 * halved[axis], *sizes[axis + 1 :])
    return following, merged.take(range(sizes[axis]), axis).reshape(shape)


def _philox_4x32(key: int, low: Array, high: Array) -> Array:
    a, b, c, d = low & _LOW, low >> 32, high & _LOW, high >> 32
    for turn in range(10):
        keys = (key + turn * 0x9E3779B9) & _LOW, ((key >> 32) + turn * 0xBB67AE85) & _LOW
        first, second = a * 0xD2511F53, c * 0xCD9E8D57
        a, b, c, d = second >> 32 ^ b ^ keys[0], second & _LOW, first >> 32 ^ d ^ keys[1], first & _LOW
    return np.stack([a, b, c, d], -1).astype(np.uint32).reshape(-1)


def philox(state: Array, shape: tuple[int, ...], wide: bool) -> tuple[Array, Array]:
    """The counter has two words. In a state of two, the key serves as the high one."""
    size = math.prod(shape)
    low = state[1:2] + np.arange(-(-size // (2 if wide else 4)) + 1, dtype=np.uint64)
    high = state[2 % len(state)] + (low < state[1])
    words = _philox_4x32(int(state[0]), low[:-1], high[:-1])
    following = np.array([state[0], low[-1], high[-1]])[: len(state)]
    return following, (words.view(np.uint64) if wide else words)[:size].reshape(shape)
