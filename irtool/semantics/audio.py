"""Spectrograms and mel-frequency cepstral coefficients, as TensorFlow's audio ops define them."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.ir import Array
from irtool.records import record
from irtool.semantics.tensor import ShapeError, Tensor, affordable, derive
from irtool.symbolic import maximum

LEAST_ENERGY = 1e-12
"""Keeps the logarithm of a silent band finite."""


def hann_window(size: int) -> Any:
    return 0.5 - 0.5 * np.cos(2 * np.pi * np.arange(*affordable([size])) / size)


def transform_length(window: int) -> int:
    return 1 << (window - 1).bit_length()


def spectrogram(x: Tensor, window: int, stride: int, squared: bool) -> Tensor:
    """From samples by channels to channels by frames by frequencies."""
    if window < 2 or stride < 1:
        raise ShapeError(f"needs a window of 2 or more and a positive stride, but has {window} and {stride}")
    samples, channels = x.with_rank(2, "an input").dims
    frames: Any = maximum((samples - window) // stride + 1, 0)

    def kernel(array: Array) -> Any:
        cut = array.T[:, np.arange(frames)[:, None] * stride + np.arange(window)]
        return np.abs(np.fft.rfft(cut * hann_window(window), transform_length(window))) ** (1 + squared)

    return derive(x.element, (channels, frames, transform_length(window) // 2 + 1), kernel, x)


@record
class Cepstrum:
    lowest: float
    highest: float
    bands: int
    coefficients: int

    def __post_init__(self) -> None:
        if not (0 <= self.lowest < self.highest and 0 < self.coefficients <= self.bands):
            raise ShapeError("needs rising frequency limits, and from one coefficient to one for each band")

    def filters(self, bins: int, sample_rate: int) -> Array:
        """A row for each frequency and a column for each band: triangles that are evenly spaced in mels."""
        affordable((bins, self.bands))
        spacing = sample_rate / 2 / max(bins - 1, 1)
        if spacing <= 0 or int(self.highest / spacing) >= bins:
            raise ShapeError(f"needs frequencies up to {self.highest:g} Hz, but has a sample rate of {sample_rate}")
        low, high, mels = (np.log1p(each / 700) for each in (self.lowest, self.highest, np.arange(bins) * spacing))
        places = (mels - low) / (high - low) * (self.bands + 1)
        triangles = np.maximum(1 - np.abs(places[:, None] - np.arange(1, self.bands + 1)), 0)
        triangles[: int(1.5 + self.lowest / spacing)] = 0
        return triangles

    def cosines(self) -> Any:
        affordable((self.bands, self.coefficients))
        angles = np.outer(np.arange(self.bands) + 0.5, np.arange(self.coefficients)) * np.pi / self.bands
        return np.sqrt(2 / self.bands) * np.cos(angles)

    def __call__(self, powers: Tensor, sample_rate: Tensor) -> Tensor:
        def kernel(array: Array, rate: Array) -> Any:
            energies = np.sqrt(array) @ self.filters(array.shape[-1], rate.item())
            return np.log(np.maximum(energies, LEAST_ENERGY)) @ self.cosines()

        shape = (*powers.with_rank(3, "a spectrogram").dims[:2], self.coefficients)
        return derive(powers.element, shape, kernel, powers, sample_rate.with_rank(0, "a sample rate"))
