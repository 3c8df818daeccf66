"""Generators for tfl's recurrent layers on quantized tensors, made of the float ones."""

import numpy as np

from irtool.dialects.quant import UniformType
from irtool.dialects.tfl import Activation
from irtool.ir import TensorType, op_class
from irtool.semantics import Tensor
from irtool.semantics.recurrence import GATES
from tools.differential.generators import Draw, Fixed, Use, all_generators, fixed
from tools.differential.integer_ops import I8, I16, I32, U8, element, hybrid, integer, stored, uniform, weights


def _float_use(draw: Draw) -> tuple[Use, dict[str, Tensor | None]]:
    """With its operands by name."""
    draw.op_name = draw.op_name.partition(":")[0]
    use, fields = all_generators()[draw.op_name](draw), op_class(draw.op_name).signature.operands
    tensors = (each.tensor if isinstance(each, Fixed) else each for each in use.operands)
    return use, dict(zip((field.name for field in fields), tensors, strict=True))


@hybrid("lstm unidirectional_sequence_lstm bidirectional_sequence_lstm")
@hybrid("rnn unidirectional_sequence_rnn bidirectional_sequence_rnn svdf")
def _hybrid(draw: Draw) -> Use:
    use, named = _float_use(draw)
    use.operands = tuple(
        None if "aux_" in name else fixed(weights(draw, x.dims)) if x and name.endswith("weights") else given
        for (name, x), given in zip(named.items(), use.operands, strict=True)
    )
    use.fields["asymmetric_quantize_inputs"] = draw.flag()
    if draw.op_name == "tfl.bidirectional_sequence_rnn" and use.fields["time_major"]:
        # With the time first, LiteRT's hybrid kernel gives wrong numbers or crashes.
        use.operands = Tensor.of(named["input"].data.swapaxes(0, 1)), *use.operands[1:]
        use.fields["time_major"] = False
    return use


def _state(x: Tensor, type: UniformType) -> Fixed:
    return fixed(Tensor.of(np.full(x.dims, type.zero_points[0]), type))


def _bias(draw: Draw, x: Tensor, scale: float = 1e-4) -> Fixed:
    return fixed(Tensor.of(draw.rng.integers(-5000, 5000, x.dims), uniform(I32, scale)))


@integer("lstm unidirectional_sequence_lstm")
def _lstm(draw: Draw) -> Use:
    use, named = _float_use(draw)
    if named["input_activation_state"].dims != named["input_cell_state"].dims:
        # LiteRT's integer kernel takes the number of outputs for the length of the peepholes.
        named |= {name: None for name in named if name.startswith("cell_to")}
    output = uniform(I8, draw.rng.uniform(0.004, 0.01), draw.integer(-20, 20))

    def quantized(name: str, x: Tensor | None) -> Tensor | Fixed | None:
        if x is None or name == "input":
            return x and stored(draw, x.dims, element(draw, I8, 4))
        if name.endswith("state"):
            return _state(x, uniform(I16, 2.0 ** -draw.integer(9, 15)) if "cell" in name else output)
        if name.endswith("bias"):
            return _bias(draw, x)
        return fixed(weights(draw, x.dims, I8 if x.rank == 2 else I16))

    use.operands, use.results = tuple(map(quantized, named, named.values())), [output]
    inner = {f"input_to_{gate}": element(draw, I16) for gate in GATES}
    inner["effective_hidden_scale"] = element(draw, I8, 2) if named["projection_weights"] else output
    use.fields |= {f"{name}_intermediate": TensorType((0,), type) for name, type in inner.items()}
    use.fields["fused_activation_function"] = Activation.TANH
    return use


@integer("svdf")
def _svdf(draw: Draw) -> Use:
    use, named = _float_use(draw)
    x, feature, time, bias, state = named.values()
    filters = fixed(weights(draw, feature.dims)), fixed(weights(draw, time.dims, I16))
    memory = _state(state, element(draw, I16, 64))
    operands = stored(draw, x.dims, element(draw, I8)), *filters, bias and _bias(draw, bias), memory
    return Use(*operands, results=[element(draw, I8)], **use.fields | {"fused_activation_function": Activation.RELU})


@integer("basic_lstm")
def _basic_lstm(draw: Draw) -> Use:
    x, hidden, matrix, bias, cell = _float_use(draw)[1].values()
    activations, state, matrix = uniform(U8, 2**-7, 128), uniform(I16, 2**-11), weights(draw, matrix.dims, U8)
    inputs = (stored(draw, each.dims, activations) for each in (x, hidden))
    bias = _bias(draw, bias, matrix.element.scales[0] / 128)
    results = activations, state, activations, uniform(I16, 2**-12)
    return Use(*inputs, fixed(matrix), bias, stored(draw, cell.dims, state), results=results)
