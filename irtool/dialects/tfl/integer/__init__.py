"""What tfl ops compute on quantized tensors: the arithmetic of LiteRT's reference kernels, bit for bit.

An op's meaning gives its shapes. This package gives the contents, and is loaded when the first are wanted.
"""

from irtool.dialects.tfl.integer import activations, arithmetic, linear, movement, recurrent, reductions, tables  # noqa: F401
