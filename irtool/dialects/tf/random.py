"""Random numbers. These meanings tell the results' shapes, and draw no numbers."""

from irtool.dialects.tf.base import TFOp, declare_ops
from irtool.ir import I64, Value, f32, i64
from irtool.semantics import Tensor, checks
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


declare_ops(
    _OfShape,
    """RandomUniformInt ParameterizedTruncatedNormal StatelessParameterizedTruncatedNormal StatelessRandomBinomial
    StatelessRandomGammaV2 StatelessRandomNormal StatelessRandomNormalV2 StatelessRandomPoisson StatelessRandomUniform
    StatelessRandomUniformV2 StatelessRandomUniformInt StatelessRandomUniformIntV2 StatelessRandomUniformFullInt
    StatelessRandomUniformFullIntV2 StatelessTruncatedNormal StatelessTruncatedNormalV2""",
)
declare_ops(_ForEachParameter, "RandomGamma RandomPoisson RandomPoissonV2")
declare_ops(_Categorical, "StatelessMultinomial")
