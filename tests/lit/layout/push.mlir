// RUN: irtool opt %s --pass tfl-push-transpose-through-ewise --validate | FileCheck %s

// CHECK-LABEL: @constant_on_the_left
// CHECK: %[[C:.*]] = arith.constant dense<{{\[\[}}1], [2]]> : tensor<2x1xi32>
// CHECK: %[[D:.*]] = tfl.sub(%[[C]], %arg0) <{fused_activation_function = "RELU"}>
// CHECK: "tfl.transpose"(%[[D]],
func.func @constant_on_the_left(%x: tensor<2x?xi32>) -> tensor<?x2xi32> {
  %swap = arith.constant dense<[1, 0]> : tensor<2xi32>
  %c = arith.constant dense<[[1, 2]]> : tensor<1x2xi32>
  %0 = "tfl.transpose"(%x, %swap) : (tensor<2x?xi32>, tensor<2xi32>) -> tensor<?x2xi32>
  %1 = "tfl.sub"(%c, %0) {fused_activation_function = "RELU"} : (tensor<1x2xi32>, tensor<?x2xi32>) -> tensor<?x2xi32>
  return %1 : tensor<?x2xi32>
}

// CHECK-LABEL: @along_a_chain
// CHECK: %[[MAX:.*]] = "tfl.maximum"(%arg0, %arg1)
// CHECK-NEXT: %[[SQUARE:.*]] = tfl.mul %[[MAX]], %[[MAX]]
// CHECK-NEXT: "tfl.transpose"(%[[SQUARE]],
func.func @along_a_chain(%x: tensor<2x3xf32>, %y: tensor<1x3xf32>) -> tensor<3x2xf32> {
  %swap = arith.constant dense<[1, 0]> : tensor<2xi32>
  %0 = "tfl.transpose"(%x, %swap) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  %1 = "tfl.transpose"(%y, %swap) : (tensor<1x3xf32>, tensor<2xi32>) -> tensor<3x1xf32>
  %2 = "tfl.maximum"(%0, %1) : (tensor<3x2xf32>, tensor<3x1xf32>) -> tensor<3x2xf32>
  %3 = tfl.mul %2, %2 {fused_activation_function = "NONE"} : tensor<3x2xf32>
  return %3 : tensor<3x2xf32>
}

// CHECK-LABEL: @the_transpose_would_grow
// CHECK: %[[T:.*]] = "tfl.transpose"(%arg0,
// CHECK: tfl.add(%[[T]],
func.func @the_transpose_would_grow(%x: tensor<1x3xf32>) -> tensor<3x2xf32> {
  %swap = arith.constant dense<[1, 0]> : tensor<2xi32>
  %c = arith.constant dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %0 = "tfl.transpose"(%x, %swap) : (tensor<1x3xf32>, tensor<2xi32>) -> tensor<3x1xf32>
  %1 = "tfl.add"(%0, %c) {fused_activation_function = "NONE"} : (tensor<3x1xf32>, tensor<1x2xf32>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// CHECK-LABEL: @the_transpose_has_another_user
// CHECK: %[[T:.*]] = "tfl.transpose"(%arg0,
// CHECK: tfl.add %[[T]], %[[T]]
func.func @the_transpose_has_another_user(%x: tensor<2x3xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %swap = arith.constant dense<[1, 0]> : tensor<2xi32>
  %0 = "tfl.transpose"(%x, %swap) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  %1 = tfl.add %0, %0 {fused_activation_function = "NONE"} : tensor<3x2xf32>
  return %0, %1 : tensor<3x2xf32>, tensor<3x2xf32>
}
