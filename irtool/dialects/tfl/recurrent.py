"""Recurrent layers. Most keep their state in operands that the runtime overwrites."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY
from functools import partial
from typing import Annotated, Any

from irtool.dialects.tfl.attributes import LSTMKernel
from irtool.dialects.tfl.base import Activation, FusesActivation, TFLOp
from irtool.dialects.tfl.operands import (
    AnyTensor,
    Matrix,
    OptionalMatrix,
    OptionalTensor,
    OptionalVector,
    Positive,
    Vector,
)
from irtool.ir import Array, Effects, Region, TensorOf, Type, Value, always, f32, kinds, none
from irtool.semantics import Tensor
from irtool.semantics.checks import checks_shapes, dims_of, require_declared
from irtool.semantics.contraction import dense
from irtool.semantics.elementwise import add_bias
from irtool.semantics.recurrence import GATES, LSTMCell, packed_lstm_step, rnn, svdf
from irtool.semantics.requirements import unify
from irtool.semantics.shaping import concatenate, expand_dims, reverse, squeeze, transpose
from irtool.semantics.state import run_state
from irtool.symbolic import NotKnown

_ClipLimit = Annotated[float, kinds.floating(f32).where("that is not negative", lambda limit: limit >= 0)]


def _kernel(wanted: LSTMKernel) -> kinds.Kind:
    return kinds.instance_of(LSTMKernel).where(f"of {wanted.value}", lambda kernel: kernel is wanted)


class BasicLSTM(TFLOp, name="tfl.basic_lstm", results="activ_output state_output concat_temp activ_temp"):
    data_input: Matrix
    prev_activ_input: Matrix
    weights_input: Matrix
    biases_input: Vector
    prev_state_input: Matrix
    fused_activation_function: Activation = always(Activation.TANH)
    cell_clip: _ClipLimit = 0.0
    proj_clip: _ClipLimit = 0.0
    kernel_type: Annotated[LSTMKernel, _kernel(LSTMKernel.BASIC)] = LSTMKernel.BASIC

    def verify(self) -> None:
        self.require_types("activ_output state_output concat_temp activ_temp", TensorOf(rank=2))

    def meaning(self, x: Tensor, hidden: Tensor, weights: Tensor, bias: Tensor, cell: Tensor) -> list[Tensor]:
        joined = concatenate([x.with_rank(2), hidden], 1)
        gates = add_bias(dense(joined, weights), bias)
        return [*packed_lstm_step(gates, cell), joined, gates]


class Recurrent(FusesActivation, effects=Effects.READS):
    """Its state operands are variables. They give the first state, and a run keeps the later ones."""

    has_hybrid_kernel = True

    @classmethod
    def complete_declaration(cls) -> None:
        cls.weight_operands = " ".join(each.name for each in cls.signature.operands if each.name.endswith("_weights"))

    @property
    def states(self) -> list[Value]:
        named = zip(self.signature.operands, self.operands, strict=True)
        return [value for field, value in named if field.name.endswith("_state")]

    def _activate(self, array: Array) -> Array:
        return self.fused_activation_function(Tensor.of(array)).data

    def _advance(self, scan: Callable[..., list[Tensor]], *state: Tensor, key: str = "") -> Tensor:
        try:
            memory = run_state()
        except NotKnown:
            memory = {}
        output, *last = scan(*memory.get((self, key), state))
        if output.is_concrete:  # else only its shape is asked for
            memory[self, key] = last
        return output

    def _given(self, operands: Sequence[Tensor | None]) -> dict[str, Tensor]:
        named = zip(self.signature.operands, operands, strict=True)
        return {field.name: tensor for field, tensor in named if tensor is not None}


def _swap_time(x: Tensor, time_major: bool) -> Tensor:
    """Between the op's layout and [time, batch, features]."""
    return x.with_rank(3, "an input") if time_major else transpose(x, (1, 0, 2))


def _in_one_step(run: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    return squeeze(run(expand_dims(x.with_rank(2, "an input"), 0)), [0])


def _both_ways(run: Callable[..., Tensor], given: dict[str, Tensor], time_major: bool) -> list[Tensor]:
    """An auxiliary input with weights widens the input. One without is the backward direction's own."""
    outputs = []
    for prefix, backward in (("fw_", []), ("bw_", [0])):
        own = {name.removeprefix(prefix): tensor for name, tensor in given.items() if name.startswith(prefix)}
        extra = {name.removeprefix("aux_"): own.pop(name) for name in list(own) if name.startswith("aux_")}
        x, auxiliary = given["input"], given.get("aux_input")
        if auxiliary and extra:
            x = concatenate([x, auxiliary], 2)
            own |= {name: concatenate([own[name], more], 1) for name, more in extra.items() if name in own}
        elif auxiliary and backward:
            x = auxiliary
        output = run(reverse(_swap_time(x, time_major), backward), own, prefix)
        outputs.append(_swap_time(reverse(output, backward), time_major))
    return outputs


class _AnyLSTM(Recurrent):
    _: KW_ONLY
    cell_clip: _ClipLimit = 0.0
    proj_clip: _ClipLimit = 0.0
    asymmetric_quantize_inputs: bool | None = None

    def _run(self, x: Tensor, given: dict[str, Tensor], key: str = "") -> Tensor:
        """`given` holds the weights and the state of one direction."""
        diagonal = bool(getattr(self, "diagonal_recurrent_tensors", False))
        cell = LSTMCell(self._activate, self.cell_clip, self.proj_clip, diagonal)
        state = given.pop("input_activation_state"), given.pop("input_cell_state")
        return self._advance(partial(cell.scan, x, given), *state, key=key)

    def _verify_optional_weights(self, prefix: str = "") -> None:
        def has(name: str) -> bool:
            return getattr(self, prefix + name).type is not none

        gates = ("input", "forget", "output")[not (has("input_to_input_weights") or has("cell_to_input_weights")) :]
        peepholes = " ".join(f"{prefix}cell_to_{gate}_weights" for gate in gates)
        if len(self.named_values(peepholes)) not in (0, len(gates)):
            raise self.error(f"needs all or none of {peepholes.replace(' ', ', ')}")
        self.require_same_element(peepholes)
        if has("projection_bias") and not has("projection_weights"):
            raise self.error(f"has '{prefix}projection_bias', so it needs '{prefix}projection_weights'")


class FullLSTM(_AnyLSTM):
    input: AnyTensor
    input_to_input_weights: OptionalTensor
    input_to_forget_weights: Matrix
    input_to_cell_weights: Matrix
    input_to_output_weights: AnyTensor
    recurrent_to_input_weights: OptionalTensor
    recurrent_to_forget_weights: AnyTensor
    recurrent_to_cell_weights: AnyTensor
    recurrent_to_output_weights: AnyTensor
    cell_to_input_weights: OptionalVector
    cell_to_forget_weights: OptionalVector
    cell_to_output_weights: OptionalVector
    input_gate_bias: OptionalTensor
    forget_gate_bias: Vector
    cell_bias: Vector
    output_gate_bias: Vector
    projection_weights: OptionalMatrix
    projection_bias: OptionalVector
    input_activation_state: AnyTensor
    input_cell_state: AnyTensor
    input_layer_norm_coefficients: OptionalTensor
    forget_layer_norm_coefficients: OptionalTensor
    cell_layer_norm_coefficients: OptionalTensor
    output_layer_norm_coefficients: OptionalTensor
    input_to_input_intermediate: Type | None = None
    input_to_forget_intermediate: Type | None = None
    input_to_cell_intermediate: Type | None = None
    input_to_output_intermediate: Type | None = None
    effective_hidden_scale_intermediate: Type | None = None

    same_element = "input output"

    def verify(self) -> None:
        self._verify_optional_weights()
        if len(self.named_values("input_to_input_weights recurrent_to_input_weights input_gate_bias")) in (1, 2):
            raise self.error("needs all or none of the input gate's two weights and its bias")


class LSTM(FullLSTM, name="tfl.lstm"):
    kernel_type: Annotated[LSTMKernel, _kernel(LSTMKernel.FULL)] = LSTMKernel.FULL
    _: KW_ONLY
    internal: Sequence[Region] = ()
    """Where calibration keeps the intermediate results. It is written as one region, mostly empty."""

    def meaning(self, *operands: Tensor | None) -> Tensor:
        given = self._given(operands)
        x = given.pop("input")
        return self._run(x, given) if x.rank == 3 else _in_one_step(partial(self._run, given=given), x)

    @checks_shapes
    def verify(self) -> None:
        self.require_types(" ".join(f"recurrent_to_{gate}_weights" for gate in GATES[:3]), TensorOf(rank=2))
        x = self.input.type.static_shape
        if x is not None and len(x) < 2:
            raise self.error(f"needs an input of rank 2 or more, but it is {self.input.type}")
        weights, recurrent = self.input_to_output_weights, self.recurrent_to_output_weights
        hidden, cell = self.input_activation_state.type.size, self.input_cell_state.type.size
        if x is None or hidden is None or cell is None or None in (weights.type.size, recurrent.type.size):
            return
        (cells, features), (rows, outputs) = dims_of(weights, 2, "weights"), dims_of(recurrent, 2, "recurrent weights")
        unify(features, x[-1], "the features of the weights and of the input")
        unify(rows, cells, "the cells of the input weights and of the recurrent ones")
        unify(hidden, x[-2] * outputs, "the size of the activation state and batch * outputs")
        unify(cell, x[-2] * cells, "the size of the cell state and batch * cells")
        if self.forget_layer_norm_coefficients.type is not none:
            unify(dims_of(self.forget_layer_norm_coefficients, 1, "coefficients")[0], cells, "coefficients and cells")


class UnidirectionalSequenceLSTM(FullLSTM, name="tfl.unidirectional_sequence_lstm"):
    _: KW_ONLY
    time_major: bool
    diagonal_recurrent_tensors: bool | None = None

    def meaning(self, *operands: Tensor | None) -> Tensor:
        given = self._given(operands)
        return _swap_time(self._run(_swap_time(given.pop("input"), self.time_major), given), self.time_major)

    @checks_shapes
    def verify(self) -> None:
        self.require_types("input_to_input_weights input_to_output_weights", TensorOf(rank=2))
        self.require_types(" ".join(f"recurrent_to_{gate}_weights" for gate in GATES), TensorOf(rank=range(3)))
        self.require_types("input_gate_bias", TensorOf(rank=1))
        leading = dims_of(self.input, 3, "an input")[:2]
        outputs = dims_of(self.input_activation_state, 2, "an activation state")[1]
        if self.input.type.rank and self.input_activation_state.type.rank:
            require_declared(self, (*leading, outputs))


class BidirectionalSequenceLSTM(_AnyLSTM, name="tfl.bidirectional_sequence_lstm", results="fw_output bw_output"):
    input: AnyTensor
    fw_input_to_input_weights: OptionalMatrix
    fw_input_to_forget_weights: Matrix
    fw_input_to_cell_weights: Matrix
    fw_input_to_output_weights: Matrix
    fw_recurrent_to_input_weights: OptionalMatrix
    fw_recurrent_to_forget_weights: Matrix
    fw_recurrent_to_cell_weights: Matrix
    fw_recurrent_to_output_weights: Matrix
    fw_cell_to_input_weights: OptionalVector
    fw_cell_to_forget_weights: OptionalVector
    fw_cell_to_output_weights: OptionalVector
    fw_input_gate_bias: OptionalVector
    fw_forget_gate_bias: Vector
    fw_cell_bias: Vector
    fw_output_gate_bias: Vector
    fw_projection_weights: OptionalMatrix
    fw_projection_bias: OptionalVector
    bw_input_to_input_weights: OptionalMatrix
    bw_input_to_forget_weights: Matrix
    bw_input_to_cell_weights: Matrix
    bw_input_to_output_weights: Matrix
    bw_recurrent_to_input_weights: OptionalMatrix
    bw_recurrent_to_forget_weights: Matrix
    bw_recurrent_to_cell_weights: Matrix
    bw_recurrent_to_output_weights: Matrix
    bw_cell_to_input_weights: OptionalVector
    bw_cell_to_forget_weights: OptionalVector
    bw_cell_to_output_weights: OptionalVector
    bw_input_gate_bias: OptionalVector
    bw_forget_gate_bias: Vector
    bw_cell_bias: Vector
    bw_output_gate_bias: Vector
    bw_projection_weights: OptionalMatrix
    bw_projection_bias: OptionalVector
    fw_input_activation_state: AnyTensor
    fw_input_cell_state: AnyTensor
    bw_input_activation_state: AnyTensor
    bw_input_cell_state: AnyTensor
    aux_input: OptionalTensor
    fw_aux_input_to_input_weights: OptionalTensor
    fw_aux_input_to_forget_weights: OptionalTensor
    fw_aux_input_to_cell_weights: OptionalTensor
    fw_aux_input_to_output_weights: OptionalTensor
    bw_aux_input_to_input_weights: OptionalTensor
    bw_aux_input_to_forget_weights: OptionalTensor
    bw_aux_input_to_cell_weights: OptionalTensor
    bw_aux_input_to_output_weights: OptionalTensor
    merge_outputs: bool
    time_major: bool

    same_element = "input fw_output"

    def verify(self) -> None:
        self.require_types("input", TensorOf(rank=3))
        self._verify_optional_weights("fw_")
        self._verify_optional_weights("bw_")

    def meaning(self, *operands: Tensor | None) -> list[Tensor]:
        forward, backward = _both_ways(self._run, self._given(operands), self.time_major)
        return [concatenate([forward, backward], 2) if self.merge_outputs else forward, backward]


class _AnyRNN(Recurrent):
    _: KW_ONLY
    asymmetric_quantize_inputs: bool | None = None

    def _run(
        self, x: Tensor, weights: Tensor, recurrent: Tensor, bias: Tensor, hidden: Tensor, key: str = ""
    ) -> Tensor:
        named = {"input": weights, "recurrent": recurrent, "bias": bias}
        return self._advance(partial(rnn, x, named, activation=self._activate), hidden, key=key)


class _OneWayRNN(_AnyRNN):
    input: AnyTensor
    input_to_input_weights: AnyTensor
    recurrent_to_input_weights: AnyTensor
    input_gate_bias: AnyTensor
    hidden_state: Matrix

    same_element = "input output"

    def verify(self) -> None:
        self.require_same_element("input_to_input_weights recurrent_to_input_weights")


class RNN(_OneWayRNN, name="tfl.rnn"):
    def meaning(self, x: Tensor, *others: Any) -> Tensor:
        return _in_one_step(lambda row: self._run(row, *others), x)


class UnidirectionalSequenceRNN(_OneWayRNN, name="tfl.unidirectional_sequence_rnn"):
    time_major: bool

    def meaning(self, x: Tensor, *others: Any) -> Tensor:
        return _swap_time(self._run(_swap_time(x, self.time_major), *others), self.time_major)


class BidirectionalSequenceRNN(_AnyRNN, name="tfl.bidirectional_sequence_rnn", results="*outputs"):
    input: AnyTensor
    fw_weights: AnyTensor
    fw_recurrent_weights: AnyTensor
    fw_bias: AnyTensor
    fw_hidden_state: AnyTensor
    bw_weights: AnyTensor
    bw_recurrent_weights: AnyTensor
    bw_bias: AnyTensor
    bw_hidden_state: AnyTensor
    aux_input: OptionalTensor
    fw_aux_weights: OptionalTensor
    bw_aux_weights: OptionalTensor
    time_major: bool = False
    merge_outputs: bool = False

    has_hybrid_kernel = False  # LiteRT has one, but its results are often far off

    def meaning(self, *operands: Tensor | None) -> list[Tensor]:
        def run(x: Tensor, own: dict[str, Tensor], key: str) -> Tensor:
            return self._run(x, own["weights"], own["recurrent_weights"], own["bias"], own["hidden_state"], key)

        outputs = _both_ways(run, self._given(operands), self.time_major)
        return [concatenate(outputs, 2)] if self.merge_outputs else outputs


class SVDF(Recurrent, name="tfl.svdf"):
    input: AnyTensor
    feature_weights: AnyTensor
    time_weights: AnyTensor
    input_gate_bias: OptionalTensor
    activation_state: AnyTensor
    rank: Positive
    asymmetric_quantize_inputs: bool | None = None

    same_element = "input output"

    def meaning(self, x: Tensor, feature: Tensor, time: Tensor, bias: Tensor | None, state: Tensor) -> Tensor:
        named = {"feature": feature, "time": time} | ({"bias": bias} if bias else {})

        def run(row: Tensor) -> Tensor:
            return self._advance(partial(svdf, row, named, rank=self.rank, activation=self._activate), state)

        return _in_one_step(run, x)
