"""The part of `convert` that quantizes."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import irtool.lazy_numpy as np
from irtool.analysis.calibration import Samples, observe_ranges, read_samples
from irtool.analysis.layer_errors import LayerError, layer_errors, tracing_layers
from irtool.analysis.samples import random_tensor
from irtool.analysis.symbols import entry_function
from irtool.api.opt import opt
from irtool.dialects.func import Func
from irtool.ir import Op
from irtool.passes.quantization import model

_RANDOM_SAMPLES = 4
_MOST_COMPARED_SAMPLES = 32


def quantize_model(
    module: Op,
    mode: str,
    calibration: Mapping[Any, Any] | None,
    io_type: str,
    function: str | None,
    *,
    report: bool,
) -> list[LayerError]:
    model.start_from_floats(module)
    passes = model.passes_for(mode, float_ends=io_type == "float")
    if not (calibration or report):
        opt(module, *passes)
        return []
    entry = entry_function(module, function)
    samples = read_samples(entry, calibration) if calibration else _random_samples(entry)
    with tracing_layers(module, entry) if report else nullcontext() as trace:
        if mode == "int8":
            model.record_ranges(observe_ranges(entry, samples))
        opt(module, *passes)
    if io_type != "float":
        model.warn_of_float_ends(entry)
    if io_type == "uint8":
        model.make_ends_unsigned(entry)
    return layer_errors(trace[0], entry, trace[1], samples[:_MOST_COMPARED_SAMPLES]) if trace else []


def _random_samples(function: Func) -> Samples:
    rng, types = np.random.default_rng(0), function.function_type.inputs
    return [[random_tensor(type, rng).data for type in types] for _ in range(_RANDOM_SAMPLES)]
