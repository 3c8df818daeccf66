"""The features from which speech is recognized."""

from irtool.dialects.tf.base import Unlisted
from irtool.ir import F32, I64, Value
from irtool.semantics import Tensor
from irtool.semantics.audio import Cepstrum, spectrogram


class AudioSpectrogram(Unlisted, name="tf.AudioSpectrogram"):
    input: Value
    window_size: I64
    stride: I64
    magnitude_squared: bool = False

    def meaning(self, input: Tensor) -> Tensor:
        return spectrogram(input, self.window_size, self.stride, self.magnitude_squared)


class Mfcc(Unlisted, name="tf.Mfcc"):
    spectrogram: Value
    sample_rate: Value
    upper_frequency_limit: F32 = 4000.0
    lower_frequency_limit: F32 = 20.0
    filterbank_channel_count: I64 = 40
    dct_coefficient_count: I64 = 13

    @property
    def cepstrum(self) -> Cepstrum:
        limits = self.lower_frequency_limit, self.upper_frequency_limit
        return Cepstrum(*limits, self.filterbank_channel_count, self.dct_coefficient_count)

    def meaning(self, spectrogram: Tensor, sample_rate: Tensor) -> Tensor:
        return self.cepstrum(spectrogram, sample_rate)
