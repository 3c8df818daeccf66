// RUN: irtool opt %s --pass tfl-optimize --validate | FileCheck %s

!x = tensor<4x2xf32>
!row = tensor<1x2xf32>
!pair = tensor<2xi32>

// CHECK-LABEL: @last_token(
// CHECK: "tfl.slice"(%arg0,
// CHECK: "tfl.fully_connected"{{.*}} -> tensor<1x2xf32>
func.func @last_token(%x: !x) -> !row {
  %w = arith.constant dense<[[0.5, 0.25], [0.25, -0.5]]> : tensor<2x2xf32>
  %b = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %begin = arith.constant dense<[3, 0]> : !pair
  %size = arith.constant dense<[1, 2]> : !pair
  %0 = "tfl.fully_connected"(%x, %w, %b) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (!x, tensor<2x2xf32>, tensor<2xf32>) -> !x
  %1 = tfl.add %0, %x {fused_activation_function = "NONE"} : !x
  %2 = "tfl.slice"(%1, %begin, %size) : (!x, !pair, !pair) -> !row
  return %2 : !row
}

// CHECK-LABEL: @rows_that_mix_are_all_computed(
// CHECK: "tfl.fully_connected"{{.*}} -> tensor<4x2xf32>
func.func @rows_that_mix_are_all_computed(%x: !x) -> !row {
  %w = arith.constant dense<[[0.5, 0.25], [0.25, -0.5]]> : tensor<2x2xf32>
  %b = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %begin = arith.constant dense<[3, 0]> : !pair
  %size = arith.constant dense<[1, 2]> : !pair
  %rows = arith.constant dense<0> : tensor<1xi32>
  %0 = "tfl.fully_connected"(%x, %w, %b) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (!x, tensor<2x2xf32>, tensor<2xf32>) -> !x
  %1 = "tfl.reduce_max"(%0, %rows) {keep_dims = true} : (!x, tensor<1xi32>) -> !row
  %2 = tfl.sub(%0, %1) {fused_activation_function = "NONE"} : (!x, !row) -> !x
  %3 = "tfl.slice"(%2, %begin, %size) : (!x, !pair, !pair) -> !row
  return %3 : !row
}
