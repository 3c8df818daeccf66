"""Random numbers."""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any

import irtool.lazy_numpy as np
from irtool.dialects.hlo.attributes import RngAlgorithm, RngDistribution, spelled
from irtool.dialects.hlo.base import Computes, Operand, require_one_element
from irtool.dialects.hlo.syntax import Clause, Listed
from irtool.ir import Array, Effects, FloatType, ui64
from irtool.semantics import Tensor, random_bits
from irtool.semantics.state import is_running, run_state
from irtool.semantics.tensor import as_sizes, derive
from irtool.symbolic import NotKnown


class Rng(Listed, Computes, name="stablehlo.rng", effects=Effects.READS):
    """Uniform in [a, b), or normal with the mean a and the deviation b. Every run draws the same numbers."""

    a: Operand
    b: Operand
    shape: Operand
    rng_distribution: Annotated[RngDistribution, spelled(RngDistribution)]

    clauses = (Clause("distribution", "rng_distribution", RngDistribution.read),)

    def meaning(self, a: Tensor, b: Tensor, shape: Tensor) -> Tensor:
        require_one_element(a.with_rank(0, "'a'"), b.with_rank(0, "'b'"))
        sizes: Any = as_sizes(shape.elements())
        if not is_running():
            return Tensor(a.element, sizes)
        rng = run_state().setdefault(Rng, np.random.default_rng(0))

        def kernel(first: Array, second: Array) -> Any:
            if self.rng_distribution is RngDistribution.NORMAL:
                return float(first) + float(second) * rng.standard_normal(sizes)
            if not first < second:
                raise NotKnown(f"no number lies in [{first}, {second})")
            if not isinstance(a.element, FloatType):
                return rng.integers(int(first), int(second), sizes, first.dtype)
            drawn = np.asarray(rng.uniform(float(first), float(second), sizes)).astype(first.dtype)
            return np.where(drawn < second, drawn, first)

        return derive(a.element, sizes, kernel, a, b)


def generate_bits(algorithm: RngAlgorithm, state: Tensor, like: Tensor) -> list[Tensor]:
    """The next state, and random bits in the type of `like`. The default algorithm is Philox, as on XLA's CPU."""
    is_threefry = algorithm is RngAlgorithm.THREE_FRY
    if state.element is not ui64 or state.shape not in ((2,), (3,)) or like.element.dtype.kind in "bcO":
        return [state.without_contents(), like]
    generator, dtype = random_bits.threefry if is_threefry else random_bits.philox, like.element.dtype
    once = cache(lambda: generator(state.data, like.type.static_shape or (), dtype.itemsize == 8))
    if not like.is_static:
        return [state.without_contents(), like]
    return [
        derive(ui64, state.shape, lambda *_: once()[0], state, derive(like.element, like.shape, lambda: 0)),
        derive(like.element, like.shape, lambda _: once()[1].astype(f"u{dtype.itemsize}").view(dtype), state),
    ]


class RngBitGenerator(Listed, Computes, name="stablehlo.rng_bit_generator", results="output_state output"):
    initial_state: Operand
    rng_algorithm: Annotated[RngAlgorithm, spelled(RngAlgorithm)]

    clauses = (Clause("algorithm", "rng_algorithm", RngAlgorithm.read),)

    def meaning(self, initial_state: Tensor) -> Sequence[Tensor]:
        return generate_bits(self.rng_algorithm, initial_state, Tensor.of_type(self.result_types[1]))
