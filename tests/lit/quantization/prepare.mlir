// Scales spread from those that the model has.
// RUN: irtool opt %s --pass 'tfl-prepare-quantize=quantize-signed=true quantize-allowlist=pixels' --validate | FileCheck %s

!real = tensor<2x2xf32>
!fine = tensor<2x2x!quant.uniform<i8:f32, 0.25>>
!coarse = tensor<2x2x!quant.uniform<i8:f32, 0.5>>

// CHECK-LABEL: @pixels(
// CHECK-NEXT: "tfl.quantize"(%arg0) {{.*}}<i8:f32, 1.000000e+00:-128>
// CHECK-NEXT: %[[X:.*]] = "tfl.dequantize"
// CHECK-NEXT: return %[[X]], %arg1
func.func @pixels(%x: !real, %n: tensor<i32>) -> (!real, tensor<i32>) {
  return %x, %n : !real, tensor<i32>
}

// CHECK-LABEL: @unsigned_becomes_signed(
// CHECK-NEXT: "tfl.quantize"(%arg0) {{.*}}<i8:f32, 5.000000e-01:-28>
!unsigned = tensor<2x2x!quant.uniform<u8:f32, 0.5:100>>
func.func @unsigned_becomes_signed(%x: !real) -> !real {
  %0 = "tfl.quantize"(%x) {qtype = !unsigned} : (!real) -> !unsigned
  %1 = "tfl.dequantize"(%0) : (!unsigned) -> !real
  return %1 : !real
}

// The second channel's bias would overflow, so its weights get a coarser scale.
// CHECK-LABEL: @weights_and_bias(
// CHECK-DAG: <i8<-127:127>:f32:0, {2.000000e+00,8.0000000074505806}>
// CHECK-DAG: <i32:f32:0, {5.000000e-01,2.0000000018626451}>
func.func @weights_and_bias(%q: !fine) -> !real {
  %w = arith.constant dense<[[254.0, -3.0], [0.0, 0.0]]> : !real
  %b = arith.constant dense<[1.0, 2147483648.0]> : tensor<2xf32>
  %x = "tfl.dequantize"(%q) : (!fine) -> !real
  %0 = "tfl.fully_connected"(%x, %w, %b) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (!real, !real, tensor<2xf32>) -> !real
  return %0 : !real
}

// An add cannot take a scale for each channel, so it gets its own copy of the weights.
// CHECK-LABEL: @shared_constant(
// CHECK-DAG: %[[W:.*]] = "tfl.dequantize"({{.*}}<i8<-127:127>:f32:0, {1.000000e+00,2.000000e+00}>
// CHECK-DAG: %[[C:.*]] = "tfl.dequantize"({{.*}}<i8:f32, 1.000000e+00:-127>
// CHECK: %[[Y:.*]] = "tfl.fully_connected"(%arg0, %[[W]],
// CHECK-NEXT: tfl.add %[[Y]], %[[C]]
func.func @shared_constant(%x: !real) -> !real {
  %w = arith.constant dense<[[127.0, -1.0], [254.0, 0.0]]> : !real
  %none = "tfl.no_value"() {value} : () -> none
  %0 = "tfl.fully_connected"(%x, %w, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (!real, !real, none) -> !real
  %1 = tfl.add %0, %w {fused_activation_function = "NONE"} : !real
  return %1 : !real
}

// Only the user that needs another scale gets the requantized value.
// CHECK-LABEL: @requantized_for_one_user(
// CHECK: %[[R:.*]] = "tfl.quantize"(%arg1) {{.*}} -> tensor<2x2x!quant.uniform<i8:f32, 5.000000e-01>>
// CHECK-NEXT: %[[Y:.*]] = "tfl.dequantize"(%[[R]])
// CHECK-NEXT: %[[SAME:.*]] = "tfl.dequantize"(%arg1)
// CHECK-NEXT: "tfl.maximum"(%{{.*}}, %[[Y]])
// CHECK: return %{{.*}}, %[[SAME]]
func.func @requantized_for_one_user(%a: !coarse, %b: !fine) -> (!real, !real) {
  %x = "tfl.dequantize"(%a) : (!coarse) -> !real
  %y = "tfl.dequantize"(%b) : (!fine) -> !real
  %0 = "tfl.maximum"(%x, %y) : (!real, !real) -> !real
  return %0, %y : !real, !real
}

// CHECK-LABEL: @fixed_output_range(
// CHECK: %[[T:.*]] = "tfl.tanh"
// CHECK-NEXT: %[[K:.*]] = "tfl.quantize"(%[[T]]) {{.*}}<i8:f32, 7.812500e-03>
// CHECK-NEXT: "tfl.quantize"(%[[K]]) {{.*}} -> tensor<2x2x!quant.uniform<i8:f32, 5.000000e-01>>
func.func @fixed_output_range(%x: !real) -> !coarse {
  %0 = "tfl.tanh"(%x) : (!real) -> !real
  %1 = "tfl.quantize"(%0) {qtype = !coarse} : (!real) -> !coarse
  return %1 : !coarse
}

// CHECK-LABEL: @channels_follow_their_axis(
// CHECK: tfl.transpose
// CHECK-NEXT: tfl.quantize{{.*}}<i8:f32:1, {5.000000e-01,2.500000e-01}>
// CHECK: tfl.reshape
// CHECK-NEXT: tfl.quantize{{.*}}<i8:f32:2, {5.000000e-01,2.500000e-01}>
// CHECK: tfl.reshape
// CHECK-NEXT: return
!rows = tensor<2x2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>
func.func @channels_follow_their_axis(%q: !rows) -> tensor<4xf32> {
  %order = arith.constant dense<[1, 0]> : tensor<2xi32>
  %deeper = arith.constant dense<[1, 2, 2]> : tensor<3xi32>
  %flat = arith.constant dense<4> : tensor<1xi32>
  %x = "tfl.dequantize"(%q) : (!rows) -> !real
  %0 = "tfl.transpose"(%x, %order) : (!real, tensor<2xi32>) -> !real
  %1 = "tfl.reshape"(%0, %deeper) : (!real, tensor<3xi32>) -> tensor<1x2x2xf32>
  %2 = "tfl.reshape"(%1, %flat) : (tensor<1x2x2xf32>, tensor<1xi32>) -> tensor<4xf32>
  return %2 : tensor<4xf32>
}

// CHECK-LABEL: @infinity_has_no_scale(
// CHECK-NOT: tfl.quantize
func.func @infinity_has_no_scale(%q: !fine) -> !real {
  %c = arith.constant dense<[[0.0, 0xFF800000], [0.0, 0.0]]> : !real
  %x = "tfl.dequantize"(%q) : (!fine) -> !real
  %0 = "tfl.minimum"(%x, %c) : (!real, !real) -> !real
  return %0 : !real
}
