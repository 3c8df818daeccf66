// Ops absorb the conversions around them.
// RUN: irtool opt %s --pass tfl-quantize=locs-blocklist=delicate --validate | FileCheck %s
// RUN: irtool opt %s --pass 'tfl-quantize=numeric-verify=true whole-model-verify=true ops-blocklist=tfl.abs' \
// RUN:   | FileCheck %s --check-prefix VERIFY

!real = tensor<2x2xf32>
!fine = tensor<2x2x!quant.uniform<i8:f32, 0.25>>
!coarse = tensor<2x2x!quant.uniform<i8:f32, 0.5>>

// CHECK-LABEL: @chain(
// CHECK-NEXT: %[[C:.*]] = "tfl.pseudo_qconst"{{.*}} dense<{{..}}1, -1], [2, 127]]>
// CHECK-NEXT: %[[M:.*]] = tfl.mul(%arg0, %[[C]])
// CHECK-NEXT: %[[R:.*]] = "tfl.relu"(%[[M]])
// CHECK-NEXT: return %[[R]]
// VERIFY-LABEL: @chain(
// VERIFY: %[[M:.*]] = tfl.mul(%arg0,
// VERIFY-NEXT: %[[REAL:.*]] = tfl.mul {{.*}} : tensor<2x2xf32>
// VERIFY-NEXT: "tfl.NumericVerify"(%[[M]], %[[REAL]])
// VERIFY: "tfl.relu"(%[[REAL]])
func.func @chain(%q: !fine) -> !coarse {
  %c = arith.constant dense<[[0.25, -0.25], [1.1, 1000.0]]> : !real
  %cq = "tfl.quantize"(%c) {qtype = !coarse} : (!real) -> !coarse
  %y = "tfl.dequantize"(%cq) : (!coarse) -> !real
  %x = "tfl.dequantize"(%q) : (!fine) -> !real
  %0 = tfl.mul %x, %y {fused_activation_function = "NONE"} : !real
  %1 = "tfl.quantize"(%0) {qtype = !coarse} : (!real) -> !coarse
  %2 = "tfl.dequantize"(%1) : (!coarse) -> !real
  %3 = "tfl.relu"(%2) : (!real) -> !real
  %4 = "tfl.quantize"(%3) {qtype = !coarse} : (!real) -> !coarse
  return %4 : !coarse
}

// CHECK-LABEL: @blocked(
// CHECK: "tfl.abs"{{.*}} -> tensor<2x2xf32>
// VERIFY-LABEL: @blocked(
// VERIFY-NOT: NumericVerify
// VERIFY: return
func.func @blocked(%q: !fine) -> !fine {
  %x = "tfl.dequantize"(%q) : (!fine) -> !real
  %0 = "tfl.abs"(%x) : (!real) -> !real loc("delicate")
  %1 = "tfl.quantize"(%0) {qtype = !fine} : (!real) -> !fine
  return %1 : !fine
}

// CHECK-LABEL: @scales_that_the_kernel_needs_equal(
// CHECK: "tfl.maximum"{{.*}} -> tensor<2x2xf32>
func.func @scales_that_the_kernel_needs_equal(%a: !fine, %b: !coarse) -> !fine {
  %x = "tfl.dequantize"(%a) : (!fine) -> !real
  %y = "tfl.dequantize"(%b) : (!coarse) -> !real
  %0 = "tfl.maximum"(%x, %y) : (!real, !real) -> !real
  %1 = "tfl.quantize"(%0) {qtype = !fine} : (!real) -> !fine
  return %1 : !fine
}

// CHECK-LABEL: @constant_of_a_float_op(
// CHECK-NEXT: %[[C:.*]] = "tfl.pseudo_const"() <{value = dense<1.100000e+00>
// CHECK-NEXT: tfl.add %arg0, %[[C]]
func.func @constant_of_a_float_op(%x: !real) -> !real {
  %c = arith.constant dense<1.1> : !real
  %cq = "tfl.quantize"(%c) {qtype = !coarse} : (!real) -> !coarse
  %y = "tfl.dequantize"(%cq) : (!coarse) -> !real
  %0 = tfl.add %x, %y {fused_activation_function = "NONE"} : !real
  return %0 : !real
}

// The hybrid kernel reads no zero point.
// CHECK-LABEL: @transposed_convolutions(
// CHECK: %[[W:.*]] = "tfl.dequantize"(%arg2)
// CHECK-NEXT: "tfl.transpose_conv"(%{{.*}}, %arg1,
// CHECK-NEXT: "tfl.transpose_conv"(%{{.*}}, %[[W]],
!image = tensor<1x1x1x1xf32>
!centered = tensor<1x1x1x1x!quant.uniform<i8:f32, 0.5>>
!shifted = tensor<1x1x1x1x!quant.uniform<i8:f32, 0.5:3>>
func.func @transposed_convolutions(%x: !image, %a: !centered, %b: !shifted) -> !image {
  %shape = arith.constant dense<1> : tensor<4xi32>
  %none = "tfl.no_value"() {value} : () -> none
  %v = "tfl.dequantize"(%a) : (!centered) -> !image
  %w = "tfl.dequantize"(%b) : (!shifted) -> !image
  %0 = "tfl.transpose_conv"(%shape, %v, %x, %none) {fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32} : (tensor<4xi32>, !image, !image, none) -> !image
  %1 = "tfl.transpose_conv"(%shape, %w, %0, %none) {fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32} : (tensor<4xi32>, !image, !image, none) -> !image
  return %1 : !image
}

// CHECK-LABEL: @custom_op_with_float_results(
// CHECK-NEXT: %[[Y:.*]] = "tfl.custom_tf"(%arg0)
// CHECK: -> tensor<2x2xf32>
// CHECK: "tfl.quantize"(%[[Y]])
func.func @custom_op_with_float_results(%q: !fine) -> !fine {
  %x = "tfl.dequantize"(%q) : (!fine) -> !real
  %0 = "tfl.custom_tf"(%x) ({
  ^bb0(%inner: !real):
    %1 = "tf.Decode"(%inner) {_output_quantized = true, _support_output_type_float_in_quantized_op = true} : (!real) -> !real
    "tfl.yield"(%1) : (!real) -> ()
  }) {_output_quantized = true, _support_output_type_float_in_quantized_op = true} : (!real) -> !real
  %2 = "tfl.quantize"(%0) {qtype = !fine} : (!real) -> !fine
  return %2 : !fine
}

// CHECK-LABEL: @bias_that_overflows(
// CHECK: "tfl.fully_connected"{{.*}} -> tensor<2x2xf32>
!sums = tensor<2x!quant.uniform<i32:f32, 0.0625>>
func.func @bias_that_overflows(%q: !fine) -> !coarse {
  %c = arith.constant dense<[1.0, 1.0e9]> : tensor<2xf32>
  %cq = "tfl.quantize"(%c) {qtype = !sums} : (tensor<2xf32>) -> !sums
  %b = "tfl.dequantize"(%cq) : (!sums) -> tensor<2xf32>
  %x = "tfl.dequantize"(%q) : (!fine) -> !real
  %0 = "tfl.fully_connected"(%x, %x, %b) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (!real, !real, tensor<2xf32>) -> !real
  %1 = "tfl.quantize"(%0) {qtype = !coarse} : (!real) -> !coarse
  return %1 : !coarse
}
