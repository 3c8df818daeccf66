// RUN: irtool opt %s --pass tfl-optimize --validate | FileCheck %s

!pixels = tensor<?x1x1x2xf32>

// CHECK-LABEL: @mean_of_one_pixel(
// CHECK-NEXT: return %arg0
func.func @mean_of_one_pixel(%x: !pixels) -> !pixels {
  %axes = arith.constant dense<[1, -2]> : tensor<2xi32>
  %0 = "tfl.mean"(%x, %axes) {keep_dims = true} : (!pixels, tensor<2xi32>) -> !pixels
  return %0 : !pixels
}

// CHECK-LABEL: @mean_over_the_batch(
// CHECK: tfl.mean
func.func @mean_over_the_batch(%x: !pixels) -> !pixels {
  %axes = arith.constant dense<[1, -4]> : tensor<2xi32>
  %0 = "tfl.mean"(%x, %axes) {keep_dims = true} : (!pixels, tensor<2xi32>) -> !pixels
  return %0 : !pixels
}
