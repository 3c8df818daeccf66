"""Generators for the ops that draw random numbers. Of those whose meaning draws none, only the shapes are compared."""

from irtool.ir import f32, i32, i64, ui64
from tools.differential.generators import Draw, Use, both, fixed

_SEED = fixed([1, 2])
_KEY_AND_COUNTER = fixed([1], ui64), fixed([2, 3], ui64), fixed(1)
_RANGE = fixed(0), fixed(9)
_TRUNCATED = tuple(fixed(each, f32) for each in (0, 1, -2, 2))
_AFTER_THE_SHAPE = {
    "RandomUniform RandomStandardNormal TruncatedNormal": (),
    "RandomUniformInt": _RANGE,
    "ParameterizedTruncatedNormal": _TRUNCATED,
    "RandomGamma RandomPoisson RandomPoissonV2": (fixed([[1, 2]], f32),),
    "StatelessRandomUniform StatelessRandomNormal StatelessTruncatedNormal StatelessRandomUniformFullInt": (_SEED,),
    "StatelessRandomUniformV2 StatelessRandomNormalV2 StatelessTruncatedNormalV2": _KEY_AND_COUNTER,
    "StatelessRandomUniformFullIntV2": _KEY_AND_COUNTER,
    "StatelessRandomUniformInt": (_SEED, *_RANGE),
    "StatelessRandomUniformIntV2": (*_KEY_AND_COUNTER, *_RANGE),
    "StatelessParameterizedTruncatedNormal": (_SEED, *_TRUNCATED),
    "StatelessRandomGammaV2 StatelessRandomPoisson": (_SEED, fixed(2, f32)),
    "StatelessRandomBinomial": (_SEED, fixed(9, f32), fixed(0.5, f32)),
}

for _names, _others in _AFTER_THE_SHAPE.items():

    @both(_names, "" if _others else "random_uniform random_standard_normal")
    def _sample(draw: Draw, others: tuple[object, ...] = _others) -> Use:
        return Use(draw.given(draw.shape(1)), *others, results=[i32 if "Int" in draw.op_name else f32])


@both("Multinomial StatelessMultinomial", "multinomial")
def _categorical(draw: Draw) -> Use:
    seed = [_SEED] * ("Stateless" in draw.op_name)
    return Use(draw.tensor(draw.shape(2, 2)), draw.given(draw.integer(1, 4)), *seed, results=[i64])


both("StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg")(lambda draw: Use(draw.awkward([2], i64)))
both("StatelessRandomGetAlg")(lambda draw: Use())
both("RandomShuffle")(lambda draw: Use(draw.tensor(draw.shape())))
