"""The features from which speech is recognized."""

from irtool.dialects import tf
from irtool.ir import Value
from irtool.rewrite import rule, splat
from irtool.rules.build.tf import expanded, gathered, size_along, transpose, up_to
from irtool.rules.build.tfl import constant
from irtool.semantics import ShapeError
from irtool.semantics.audio import LEAST_ENERGY, hann_window, transform_length
from irtool.symbolic import NotKnown

_MAX_WINDOW = 1 << 22


@rule(example=lambda x="9x2xf32": tf.AudioSpectrogram(tf.Tanh(x), 3, 2, magnitude_squared=True))
def spectrogram(op: tf.AudioSpectrogram) -> Value | None:
    """spectrogram(x) -> |rfft(frames(x) * window)|"""
    x, window = op.input, op.window_size
    if x.type.rank != 2 or not 2 <= window <= _MAX_WINDOW or op.stride < 1:
        return None
    starts = tf.Range(constant(0), tf.Maximum(tf.Sub(size_along(x, 0), window - 1), 0), constant(op.stride))
    frames = gathered(transpose(x, (1, 0)), tf.AddV2(expanded(starts, 1), up_to(window)), 1)
    sizes = tf.ComplexAbs(tf.RFFT(tf.Mul(frames, hann_window(window)), [transform_length(window)]))
    return tf.Square(sizes) if op.magnitude_squared else sizes


@rule(example=lambda x="1x2x9xf32": tf.Mfcc(tf.Sigmoid(x), constant(8000), 4000.0, 20.0, 4, 3))
def cepstrum(op: tf.Mfcc) -> Value | None:
    """mfcc(x) -> log(sqrt(x) @ filters) @ cosines, for a constant sample rate"""
    bins, rate = (op.spectrogram.type.shape or [None])[-1], splat(op.sample_rate)
    if not bins or rate is None:
        return None
    try:
        filters, cosines = op.cepstrum.filters(bins, rate), op.cepstrum.cosines()
    except (NotKnown, ShapeError):
        return None
    energies = tf.BatchMatMulV2(tf.Sqrt(op.spectrogram), filters)
    return tf.BatchMatMulV2(tf.Log(tf.Maximum(energies, LEAST_ENERGY)), cosines)
