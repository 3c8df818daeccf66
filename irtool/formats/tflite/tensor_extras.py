"""What a file says of a tensor beyond its type, its name and its contents."""

from typing import Any

import irtool.lazy_numpy as np
from irtool.formats.extras import Extras
from irtool.formats.tflite.differences import attribute_of, differences, restore, value_of
from irtool.formats.tflite.schema import listed, schema

SHARED_NAME = b"?"
"""What counts as derived for a tensor that has no name of its own, since the exporter would make one up."""


def tensor_extras(original: Any, derived: Any) -> Extras:
    """`derived.buffer` is the start of the original's, or else what the exporter would write."""
    ours, theirs = (each.quantization or schema.QuantizationParametersT() for each in (derived, original))
    data, kept = original.buffer, derived.buffer
    is_padded = kept is not None and data is not None and len(kept) < len(data) and np.may_share_memory(kept, data)
    extras = differences(original, derived, ["quantization", *["buffer"] * is_padded])
    if is_padded:
        extras["padding"] = attribute_of(data[len(kept) :])
    if "buffer" in extras:
        extras["buffer_for"] = _form(derived)
    return extras | differences(theirs, ours)


def restore_tensor(tensor: Any, extras: object) -> None:
    if not isinstance(extras, dict) or not extras:
        return
    quantization, outdated = tensor.quantization or schema.QuantizationParametersT(), set[str]()
    if extras.get("buffer_for") != _form(tensor):
        outdated.add("buffer")
    if len(listed(quantization.scale)) > 1 and len(tensor.shape) > 1:
        outdated.add("quantized_dimension")
    extras = {key: value for key, value in extras.items() if key not in outdated}
    restore(tensor, extras)
    restore(quantization, extras)
    if tensor.quantization is None and differences(quantization, schema.QuantizationParametersT()):
        tensor.quantization = quantization
    if tensor.buffer is not None and isinstance(padding := value_of(extras.get("padding", "")), np.ndarray):
        tensor.buffer = np.concatenate([tensor.buffer, padding])


def _form(tensor: Any) -> Any:
    return attribute_of([tensor.type, *listed(tensor.shape)])
