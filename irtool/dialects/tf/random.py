"""Random numbers. Only the stateless ops draw any; the other meanings tell the results' shapes."""

from collections.abc import Sequence
from typing import ClassVar

from irtool.dialects.tf.base import TFOp, declare_ops
from irtool.ir import I64, Value, f32, i32, i64
from irtool.semantics import Kernel, Tensor, checks, philox
from irtool.semantics.operands import scalar
from irtool.semantics.tensor import as_sizes


class _OfShape(TFOp):
    """Its first operand is the result's shape."""

    only_shapes = True

    def meaning(self, shape: Tensor, *parameters: Tensor) -> Tensor:
        return Tensor(self.result_element(f32), as_sizes(shape.elements()))


class _Seeded(_OfShape):
    shape: Value
    seed: I64 = 0
    seed2: I64 = 0


class RandomUniform(_Seeded, name="tf.RandomUniform"):
    def verify(self) -> None:
        checks.require_rank(self, "shape", 1)


class RandomStandardNormal(_Seeded, name="tf.RandomStandardNormal"):
    pass


class TruncatedNormal(_Seeded, name="tf.TruncatedNormal"):
    pass


class _ForEachParameter(TFOp):
    """Draws a sample of the given shape for each element of its parameter."""

    only_shapes = True

    def meaning(self, shape: Tensor, parameter: Tensor) -> Tensor:
        return Tensor(self.result_element(parameter.element), as_sizes(shape.elements()) + parameter.dims)


class _Categorical(TFOp):
    only_shapes = True

    def meaning(self, logits: Tensor, num_samples: Tensor, *seed: Tensor) -> Tensor:
        batch, _ = logits.with_rank(2, "logits").dims
        return Tensor(self.result_element(i64), as_sizes((batch, scalar(num_samples, "a number of samples"))))


class Multinomial(_Categorical, name="tf.Multinomial"):
    logits: Value
    num_samples: Value
    seed: I64 = 0
    seed2: I64 = 0


class RandomShuffle(TFOp, name="tf.RandomShuffle"):
    only_shapes = True

    def meaning(self, value: Tensor) -> Tensor:
        return value.without_contents()


class StatelessRandomGetKeyCounter(TFOp, name="tf.StatelessRandomGetKeyCounter"):
    seed: Value

    def meaning(self, seed: Tensor) -> Sequence[Tensor]:
        return philox.key_and_counter(seed)


class StatelessRandomGetKeyCounterAlg(TFOp, name="tf.StatelessRandomGetKeyCounterAlg"):
    seed: Value

    def meaning(self, seed: Tensor) -> Sequence[Tensor]:
        return *philox.key_and_counter(seed), Tensor.of(philox.ALGORITHMS[0], i32)


class StatelessRandomGetAlg(TFOp, name="tf.StatelessRandomGetAlg"):
    def meaning(self) -> Tensor:
        return Tensor.of(philox.ALGORITHMS[0], i32)


class Stateless(TFOp):
    sample: ClassVar[Kernel]

    def _drawn(self, shape: Tensor, *operands: Tensor) -> Tensor:
        return philox.draw(type(self).sample, self.result_element(f32), as_sizes(shape.elements()), *operands)


class FromSeed(Stateless):
    def meaning(self, shape: Tensor, seed: Tensor, *ends: Tensor) -> Tensor:
        return self._drawn(shape, *philox.key_and_counter(seed), *ends)


class FromCounter(Stateless):
    def meaning(self, shape: Tensor, key: Tensor, counter: Tensor, algorithm: Tensor, *ends: Tensor) -> Tensor:
        drawn = self._drawn(shape, key, counter, *ends)
        return drawn if algorithm.is_concrete and algorithm.item() in philox.ALGORITHMS else drawn.without_contents()


_SAMPLES: dict[str, Kernel] = {
    "StatelessRandomNormal": philox.normal,
    "StatelessRandomUniform": philox.uniform,
    "StatelessRandomUniformInt": philox.integers,
    "StatelessRandomUniformFullInt": philox.integers,
}
for _name, _sample in _SAMPLES.items():
    type(_name, (FromSeed,), {"sample": _sample}, name=f"tf.{_name}")
    type(f"{_name}V2", (FromCounter,), {"sample": _sample}, name=f"tf.{_name}V2")

declare_ops(
    _OfShape,
    """RandomUniformInt ParameterizedTruncatedNormal StatelessParameterizedTruncatedNormal StatelessRandomBinomial
    StatelessRandomGammaV2 StatelessRandomPoisson StatelessTruncatedNormal StatelessTruncatedNormalV2""",
)
declare_ops(_ForEachParameter, "RandomGamma RandomPoisson RandomPoissonV2")
declare_ops(_Categorical, "StatelessMultinomial")
