// Weights in fewer bits beside float activations, and the way back for back ends without hybrid kernels.
// RUN: irtool opt %s --validate \
// RUN:   --pass 'tfl-prepare-quantize-dynamic-range=min-elements-for-weights=4 enable-custom-op-quantization=Mine=1' \
// RUN:   --pass 'tfl-quantize=enable-dynamic-range-quantization=true enable-custom-op-weight-only=Mine=false' -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: irtool opt %t.mlir --pass tfl-decompose-hybrid-quantization --validate | FileCheck %s --check-prefix SPLIT
// RUN: irtool opt %s --pass tfl-prepare-quantize-dynamic-range=enable-float16-quantization=true --validate \
// RUN:   | FileCheck %s --check-prefix HALF

!real = tensor<2x2xf32>

// The lookup has no hybrid kernel, and no use for a scale in each row.
// CHECK-LABEL: @tied_weights(
// CHECK-DAG: %[[W:.*]] = "tfl.pseudo_qconst"{{.*}}f32:0, {1.000000e+00,2.000000e+00}>
// CHECK-DAG: %[[T:.*]] = "tfl.dequantize"{{.*}}f32, 2.000000e+00>
// CHECK: %[[X:.*]] = "tfl.gather"(%[[T]],
// CHECK-NEXT: "tfl.fully_connected"(%[[X]], %[[W]], %cst) <{asymmetric_quantize_inputs = true
// SPLIT-LABEL: @tied_weights(
// SPLIT: %[[W:.*]] = "tfl.dequantize"{{.*}}f32:0,
// SPLIT-NEXT: "tfl.fully_connected"(%{{.*}}, %[[W]], %cst)
// HALF-LABEL: @tied_weights(
// HALF-DAG: dense<{{.*}}> : tensor<2x2xf16>
// HALF-DAG: dense<{{.*}}> : tensor<2xf16>
func.func @tied_weights(%ids: tensor<2xi32>) -> !real {
  %w = arith.constant dense<[[127.0, -1.3], [254.0, 0.7]]> : !real
  %b = arith.constant dense<[0.1, 0.2]> : tensor<2xf32>
  %0 = "tfl.gather"(%w, %ids) {axis = 0 : i32} : (!real, tensor<2xi32>) -> !real
  %1 = "tfl.fully_connected"(%0, %w, %b) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (!real, !real, tensor<2xf32>) -> !real
  return %1 : !real
}

// CHECK-LABEL: @small_or_no_weights(
// CHECK-NOT: quant
// HALF-LABEL: @small_or_no_weights(
// HALF-NOT: f16
func.func @small_or_no_weights(%x: !real) -> tensor<2x1xf32> {
  %huge = arith.constant dense<-1.0e9> : !real
  %tiny = arith.constant dense<1.0e-9> : tensor<2x1xf32>
  %0 = tfl.add %x, %huge {fused_activation_function = "NONE"} : !real
  %1 = "tfl.batch_matmul"(%0, %tiny) : (!real, tensor<2x1xf32>) -> tensor<2x1xf32>
  return %1 : tensor<2x1xf32>
}

// The kernel takes both weights as integers or neither, and writes to its state.
// CHECK-LABEL: @recurrent(
// CHECK: "tfl.unidirectional_sequence_rnn"{{.*}} tensor<2x1x!quant{{.*}} tensor<2x2x!quant
// HALF-LABEL: @recurrent(
// HALF: %[[STATE:.*]] = arith.constant dense<0.000000e+00> : tensor<1x2xf32>
// HALF: "tfl.unidirectional_sequence_rnn"({{.*}}, %[[STATE]])
func.func @recurrent(%x: tensor<1x3x1xf32>) -> tensor<1x3x2xf32> {
  %w = arith.constant dense<[[0.3], [-0.7]]> : tensor<2x1xf32>
  %r = arith.constant dense<[[0.1, 0.2], [-0.3, 0.4]]> : !real
  %b = arith.constant dense<0.1> : tensor<2xf32>
  %state = arith.constant dense<0.0> : tensor<1x2xf32>
  %0 = "tfl.unidirectional_sequence_rnn"(%x, %w, %r, %b, %state) {fused_activation_function = "TANH", time_major = false} : (tensor<1x3x1xf32>, tensor<2x1xf32>, !real, tensor<2xf32>, tensor<1x2xf32>) -> tensor<1x3x2xf32>
  return %0 : tensor<1x3x2xf32>
}

// CHECK-LABEL: @custom(
// CHECK: "tfl.custom"{{.*}} (tensor<2x2xf32>, tensor<2x2x!quant.uniform<i8<-127:127>:f32, 1.000000e+00>>)
func.func @custom() -> !real {
  %w = arith.constant dense<127.0> : !real
  %0 = "tfl.custom"(%w, %w) {custom_code = "Mine", custom_option = #tfl<const_bytes : "0x">} : (!real, !real) -> !real
  return %0 : !real
}

// SPLIT-LABEL: @float_in_integers_out(
// SPLIT: %[[Y:.*]] = "tfl.batch_matmul"{{.*}} (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
// SPLIT-NEXT: "tfl.quantize"(%[[Y]])
// SPLIT-NEXT: "tfl.batch_matmul"{{.*}} -> tensor<2x2x!quant
!stored = tensor<2x2x!quant.uniform<i8:f32, 0.5>>
func.func @float_in_integers_out(%x: !real, %w: !stored) -> !stored {
  %0 = "tfl.batch_matmul"(%x, %w) : (!real, !stored) -> !stored
  %1 = "tfl.batch_matmul"(%0, %w) : (!stored, !stored) -> !stored
  return %1 : !stored
}
