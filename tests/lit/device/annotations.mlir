// RUN: irtool opt %s --pass tfl-target-annotation=device-specs=gpu --pass tfl-get-op-cost --pass tfl-get-arithmetic-count | FileCheck %s

!f = tensor<5x4xf32>
!q = tensor<5x4x!quant.uniform<i8:f32, 0.5>>
!u = tensor<5x4x!quant.uniform<u8:f32, 0.5>>
!wide = tensor<5x4x!quant.uniform<i16:f32, 0.5>>

// CHECK-LABEL: @floats(
func.func @floats(%x: !f, %w: tensor<3x4xf32>, %bias: tensor<3xf32>, %open: tensor<?x4xf32>) {
  // CHECK-NEXT: tfl.no_value
  // CHECK-NOT: tac.
  %none = "tfl.no_value"() {value} : () -> none
  // CHECK: tfl.fully_connected
  // CHECK-SAME: _arithmetic_count = 135 : i64, tac.cost = 2.700000e+01 : f32, tac.device = "GPU", tac.inference_type = "FLOAT"
  %0 = "tfl.fully_connected"(%x, %w, %bias) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (!f, tensor<3x4xf32>, tensor<3xf32>) -> tensor<5x3xf32>
  // CHECK-NEXT: _arithmetic_count = 120 : i64
  %1 = "tfl.fully_connected"(%x, %w, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (!f, tensor<3x4xf32>, none) -> tensor<5x3xf32>
  // CHECK-NEXT: _arithmetic_count = 1280 : i64, tac.cost = 0.000000e+00 : f32, tac.device = "GPU"
  %2 = "tfl.tanh"(%x) : (!f) -> !f
  // CHECK-NEXT: _arithmetic_count = 40 : i64, tac.cost = 1.000000e+06 : f32, tac.device = "CPU"
  %3 = "tfl.add_n"(%x, %x, %x) : (!f, !f, !f) -> !f
  // CHECK-NEXT: _arithmetic_count = -1 : i64, {{.*}}tac.cost = 1.000000e+04 : f32
  %4 = tfl.mul %open, %open {fused_activation_function = "NONE"} : tensor<?x4xf32>
  // CHECK-NEXT: {tac.cost = 2.000000e+01 : f32, tac.device = "CPU"
  %5 = "tfl.pack"(%x, %x) {axis = 0 : i32, values_count = 2 : i32} : (!f, !f) -> tensor<2x5x4xf32>
  // CHECK-NEXT: {tac.skip_target_annotation} :
  %6 = "tfl.abs"(%x) {tac.skip_target_annotation} : (!f) -> !f
  // CHECK-NEXT: return{{$}}
  return
}

// CHECK-LABEL: @quantized(
func.func @quantized(%x: !f, %q: !q, %u: !u, %wide: !wide) {
  // CHECK-NEXT: tac.cost = 6.000000e+00 : f32, tac.device = "CPU", tac.inference_type = "QUANTIZED_INT8"
  %0 = tfl.add %q, %q {fused_activation_function = "NONE"} : !q
  // CHECK-NEXT: tac.device = "CPU", tac.inference_type = "QUANTIZED_UINT8"
  %1 = tfl.add %u, %u {fused_activation_function = "NONE"} : !u
  // CHECK-NEXT: tac.device = "CPU", tac.inference_type = "UNKNOWN"
  %2 = tfl.add %wide, %wide {fused_activation_function = "NONE"} : !wide
  %none = "tfl.no_value"() {value} : () -> none
  // CHECK: tac.cost = 2.000000e+02 : f32, tac.device = "CPU", tac.inference_type = "HYBRID"
  %3 = "tfl.fully_connected"(%x, %q, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (!f, !q, none) -> tensor<5x5xf32>
  // CHECK-NEXT: "tfl.dequantize"(%arg1) :
  %4 = "tfl.dequantize"(%q) : (!q) -> !f
  return
}
