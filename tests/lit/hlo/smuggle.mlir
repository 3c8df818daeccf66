// RUN: irtool opt %s --pass smuggle-disallowed-ops-pass | FileCheck %s

// CHECK-LABEL: @only_resizes(
// CHECK-NEXT: stablehlo.custom_call @tf.ResizeNearestNeighbor(%arg0, %arg1) {align_corners = true}
// CHECK-NEXT: "tf.Relu"
func.func @only_resizes(%x: tensor<1x2x2x3xf32>, %size: tensor<2xi32>) -> tensor<1x?x?x3xf32> {
  %0 = "tf.ResizeNearestNeighbor"(%x, %size) {align_corners = true} : (tensor<1x2x2x3xf32>, tensor<2xi32>) -> tensor<1x?x?x3xf32>
  %1 = "tf.Relu"(%0) : (tensor<1x?x?x3xf32>) -> tensor<1x?x?x3xf32>
  return %1 : tensor<1x?x?x3xf32>
}
