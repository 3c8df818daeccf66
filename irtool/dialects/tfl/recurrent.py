"""Recurrent layers. Most keep their state in operands that the runtime overwrites."""

from collections.abc import Sequence
from dataclasses import KW_ONLY

from irtool.dialects.tfl.attributes import LSTMKernel
from irtool.dialects.tfl.base import Activation, FusesActivation, TFLOp
from irtool.ir import F32, I32, Effects, Region, Type, Value, always


class BasicLSTM(TFLOp, name="tfl.basic_lstm", results="activ_output state_output concat_temp activ_temp"):
    data_input: Value
    prev_activ_input: Value
    weights_input: Value
    biases_input: Value
    prev_state_input: Value
    fused_activation_function: Activation = always(Activation.TANH)
    cell_clip: F32 = 0.0
    proj_clip: F32 = 0.0
    kernel_type: LSTMKernel = LSTMKernel.BASIC


class FullLSTM(FusesActivation, effects=Effects.READS):
    input: Value
    input_to_input_weights: Value
    input_to_forget_weights: Value
    input_to_cell_weights: Value
    input_to_output_weights: Value
    recurrent_to_input_weights: Value
    recurrent_to_forget_weights: Value
    recurrent_to_cell_weights: Value
    recurrent_to_output_weights: Value
    cell_to_input_weights: Value
    cell_to_forget_weights: Value
    cell_to_output_weights: Value
    input_gate_bias: Value
    forget_gate_bias: Value
    cell_bias: Value
    output_gate_bias: Value
    projection_weights: Value
    projection_bias: Value
    input_activation_state: Value
    input_cell_state: Value
    input_layer_norm_coefficients: Value
    forget_layer_norm_coefficients: Value
    cell_layer_norm_coefficients: Value
    output_layer_norm_coefficients: Value
    cell_clip: F32 = 0.0
    proj_clip: F32 = 0.0
    asymmetric_quantize_inputs: bool | None = None
    input_to_input_intermediate: Type | None = None
    input_to_forget_intermediate: Type | None = None
    input_to_cell_intermediate: Type | None = None
    input_to_output_intermediate: Type | None = None
    effective_hidden_scale_intermediate: Type | None = None


class LSTM(FullLSTM, name="tfl.lstm"):
    kernel_type: LSTMKernel = LSTMKernel.FULL
    _: KW_ONLY
    internal: Sequence[Region] = ()
    """Where calibration keeps the intermediate results. It is written as one region, mostly empty."""


class UnidirectionalSequenceLSTM(FullLSTM, name="tfl.unidirectional_sequence_lstm"):
    _: KW_ONLY
    time_major: bool
    diagonal_recurrent_tensors: bool | None = None


class BidirectionalSequenceLSTM(
    FusesActivation, name="tfl.bidirectional_sequence_lstm", results="fw_output bw_output", effects=Effects.READS
):
    input: Value
    fw_input_to_input_weights: Value
    fw_input_to_forget_weights: Value
    fw_input_to_cell_weights: Value
    fw_input_to_output_weights: Value
    fw_recurrent_to_input_weights: Value
    fw_recurrent_to_forget_weights: Value
    fw_recurrent_to_cell_weights: Value
    fw_recurrent_to_output_weights: Value
    fw_cell_to_input_weights: Value
    fw_cell_to_forget_weights: Value
    fw_cell_to_output_weights: Value
    fw_input_gate_bias: Value
    fw_forget_gate_bias: Value
    fw_cell_bias: Value
    fw_output_gate_bias: Value
    fw_projection_weights: Value
    fw_projection_bias: Value
    bw_input_to_input_weights: Value
    bw_input_to_forget_weights: Value
    bw_input_to_cell_weights: Value
    bw_input_to_output_weights: Value
    bw_recurrent_to_input_weights: Value
    bw_recurrent_to_forget_weights: Value
    bw_recurrent_to_cell_weights: Value
    bw_recurrent_to_output_weights: Value
    bw_cell_to_input_weights: Value
    bw_cell_to_forget_weights: Value
    bw_cell_to_output_weights: Value
    bw_input_gate_bias: Value
    bw_forget_gate_bias: Value
    bw_cell_bias: Value
    bw_output_gate_bias: Value
    bw_projection_weights: Value
    bw_projection_bias: Value
    fw_input_activation_state: Value
    fw_input_cell_state: Value
    bw_input_activation_state: Value
    bw_input_cell_state: Value
    aux_input: Value
    fw_aux_input_to_input_weights: Value
    fw_aux_input_to_forget_weights: Value
    fw_aux_input_to_cell_weights: Value
    fw_aux_input_to_output_weights: Value
    bw_aux_input_to_input_weights: Value
    bw_aux_input_to_forget_weights: Value
    bw_aux_input_to_cell_weights: Value
    bw_aux_input_to_output_weights: Value
    merge_outputs: bool
    time_major: bool
    cell_clip: F32 = 0.0
    proj_clip: F32 = 0.0
    asymmetric_quantize_inputs: bool | None = None


class UnidirectionalSequenceRNN(FusesActivation, name="tfl.unidirectional_sequence_rnn", effects=Effects.READS):
    input: Value
    input_to_input_weights: Value
    recurrent_to_input_weights: Value
    input_gate_bias: Value
    hidden_state: Value
    time_major: bool
    asymmetric_quantize_inputs: bool | None = None


class SVDF(FusesActivation, name="tfl.svdf", effects=Effects.READS):
    input: Value
    feature_weights: Value
    time_weights: Value
    input_gate_bias: Value
    activation_state: Value
    rank: I32
    asymmetric_quantize_inputs: bool | None = None
