"""The user's NumPy arrays as tensors, and back."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.dialects import tf_type
from irtool.errors import Error
from irtool.files import KEEPS_FILES_MAPPED, StrPath
from irtool.ir import Array, FloatType, TensorType, Type, shapes_compatible
from irtool.semantics import Tensor


def load_array(path: StrPath) -> Array:
    try:
        return np.asarray(np.lib.format.open_memmap(path, mode="r"), copy=not KEEPS_FILES_MAPPED)
    except (OSError, MemoryError):
        raise
    except Exception as error:  # NumPy reads the header as Python source, so a damaged one can raise anything
        raise Error(f"{path} is no .npy file of plain values: {error}") from None


def as_tensor(given: Any, type: Type, role: str) -> Tensor:
    """`given` as a value of `type`. An array must have its dtype; lists and numbers are converted."""
    element, wanted = type.element, _outer_dtype(type.element)
    try:
        array = np.asarray(given, None if isinstance(given, np.ndarray) or wanted.hasobject else wanted)
    except (ValueError, TypeError, OverflowError) as error:
        raise Error(f"{role} is no {type}: {error}") from None
    if element is tf_type.string and array.dtype.kind in "SUO":
        array = np.asarray(
            np.frompyfunc(lambda text: text.encode() if isinstance(text, str) else text, 1, 1)(array), object
        )
    if array.dtype.newbyteorder("=") not in (wanted, element.dtype):
        raise Error(f"{role} is a {type}, which takes {'strings' if wanted.hasobject else wanted}, not {array.dtype}")
    if not shapes_compatible(array.shape, type.shape if isinstance(type, TensorType) else ()):
        raise Error(f"{role} is a {type}, but the array has the shape {list(array.shape)}")
    return Tensor.of(array, element)


def as_array(tensor: Tensor) -> Array:
    """The contents in a dtype that a .npy file can hold. A quantized tensor gives its stored integers."""
    if tensor.element is tf_type.string:
        return tensor.data.astype(bytes)
    if tensor.element.dtype.hasobject:
        raise Error(f"a value of type {tensor.element} is no array")
    return tensor.data.astype(_outer_dtype(tensor.element))


def _outer_dtype(element: Type) -> np.DType:
    is_foreign = isinstance(element, FloatType) and element.name not in ("f16", "f32", "f64")
    return np.dtype(np.float32) if is_foreign else element.dtype
