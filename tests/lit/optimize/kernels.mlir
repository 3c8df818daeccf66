// No rule makes an op that LiteRT lacks out of ops that it has.
// RUN: irtool opt %s --pass tfl-optimize --validate | FileCheck %s

// CHECK-LABEL: @difference_with_itself(
// CHECK-NEXT: tfl.zeros_like
// CHECK-NEXT: return
func.func @difference_with_itself(%x: tensor<?xi32>) -> tensor<?xi32> {
  %0 = tfl.sub %x, %x {fused_activation_function = "NONE"} : tensor<?xi32>
  return %0 : tensor<?xi32>
}

// CHECK-LABEL: @no_relu_of_halves(
// CHECK: tfl.maximum
func.func @no_relu_of_halves(%x: tensor<2xf16>) -> tensor<2xf16> {
  %zero = arith.constant dense<0.0> : tensor<f16>
  %0 = "tfl.maximum"(%x, %zero) : (tensor<2xf16>, tensor<f16>) -> tensor<2xf16>
  return %0 : tensor<2xf16>
}

// CHECK-LABEL: @only_widening_is_undone(
// CHECK-NEXT: "tfl.cast"(%arg0) {{.*}} -> tensor<2xi8>
// CHECK-NEXT: tfl.cast
// CHECK-NEXT: return
func.func @only_widening_is_undone(%x: tensor<2xi32>) -> tensor<2xi32> {
  %0 = "tfl.cast"(%x) : (tensor<2xi32>) -> tensor<2xi64>
  %1 = "tfl.cast"(%0) : (tensor<2xi64>) -> tensor<2xi32>
  %2 = "tfl.cast"(%1) : (tensor<2xi32>) -> tensor<2xi8>
  %3 = "tfl.cast"(%2) : (tensor<2xi8>) -> tensor<2xi32>
  return %3 : tensor<2xi32>
}
