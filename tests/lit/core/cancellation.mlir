// A folded product keeps the small terms that lie between large ones which cancel.
// RUN: irtool opt %s --pass canonicalize | FileCheck %s

// CHECK: dense<{{\[\[}}1.100000e+01, 0x7F800000, 0.000000e+00, 1.400000e+01]]>
func.func @cancels() -> tensor<1x4xf32> {
  %x = arith.constant dense<[[2.0, 1.0, 3.0, 2.0]]> : tensor<1x4xf32>
  %w = arith.constant dense<[[3.0e30, 5.0, 2.0, -3.0e30], [0x7F800000, 1.0, 1.0, 1.0], [0.0, 0.0, 0.0, 0.0], [1.0, 1.0, 3.0, 1.0]]> : tensor<4x4xf32>
  %none = "tfl.no_value"() {value} : () -> none
  %0 = "tfl.fully_connected"(%x, %w, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<1x4xf32>, tensor<4x4xf32>, none) -> tensor<1x4xf32>
  return %0 : tensor<1x4xf32>
}
