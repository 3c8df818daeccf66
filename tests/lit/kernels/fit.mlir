// RUN: irtool opt %s --pass tfl-fit-kernels --validate | FileCheck %s

// A sum that wraps may stay wide until something reads its value.
// CHECK-LABEL: @bytes_are_widened_once(
// CHECK:       %[[X:.*]] = "tfl.cast"(%arg0) : (tensor<4xui8>) -> tensor<4xi32>
// CHECK-NOT:   tensor<4xui8>) -> tensor<4xi32>
// CHECK:       tfl.mul {{.*}} : tensor<4xi32>
// CHECK-NEXT:  tfl.sub
// CHECK-NEXT:  (tensor<4xi32>) -> tensor<4xui8>
func.func @bytes_are_widened_once(%x: tensor<4xui8>) -> tensor<4xui8> {
  %one = arith.constant dense<1> : tensor<4xui8>
  %0 = tfl.mul %x, %x {fused_activation_function = "NONE"} : tensor<4xui8>
  %1 = tfl.sub %0, %one {fused_activation_function = "NONE"} : tensor<4xui8>
  return %1 : tensor<4xui8>
}

// CHECK-LABEL: @a_quotient_sees_the_wrapped_product(
// CHECK:       tfl.mul
// CHECK-NEXT:  (tensor<4xi32>) -> tensor<4xui8>
// CHECK-NEXT:  (tensor<4xui8>) -> tensor<4xi32>
// CHECK-NEXT:  tfl.div
func.func @a_quotient_sees_the_wrapped_product(%x: tensor<4xui8>) -> tensor<4xui8> {
  %three = arith.constant dense<3> : tensor<4xui8>
  %0 = tfl.mul %x, %x {fused_activation_function = "NONE"} : tensor<4xui8>
  %1 = tfl.div %0, %three {fused_activation_function = "NONE"} : tensor<4xui8>
  return %1 : tensor<4xui8>
}

// CHECK-LABEL: @sizes_are_divided_in_32_bits(
// CHECK:       tfl.floor_div{{.*}}tensor<1xi32>
// CHECK-NOT:   tfl.round
func.func @sizes_are_divided_in_32_bits(%x: tensor<?xf32>) -> tensor<1xi64> {
  %two = arith.constant dense<2> : tensor<1xi64>
  %0 = "tfl.shape"(%x) : (tensor<?xf32>) -> tensor<1xi64>
  %1 = tfl.floor_div %0, %two : tensor<1xi64>
  return %1 : tensor<1xi64>
}

// CHECK-LABEL: @a_relu_follows_the_wrapping(
// CHECK:       tfl.add{{.*}}"NONE"
// CHECK:       -> tensor<4xi8>
// CHECK-NEXT:  tfl.maximum
func.func @a_relu_follows_the_wrapping(%x: tensor<4xi8>) -> tensor<4xi8> {
  %0 = tfl.add %x, %x {fused_activation_function = "RELU"} : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: @unpadded_axes_are_merged(
// CHECK:       "tfl.pad"{{.*}} -> tensor<?x3x12xf32>
func.func @unpadded_axes_are_merged(%x: tensor<?x2x2x2x3x2xf32>) -> tensor<?x2x3x2x3x2xf32> {
  %margins = arith.constant dense<[[0, 0], [0, 0], [1, 0], [0, 0], [0, 0], [0, 0]]> : tensor<6x2xi32>
  %0 = "tfl.pad"(%x, %margins) : (tensor<?x2x2x2x3x2xf32>, tensor<6x2xi32>) -> tensor<?x2x3x2x3x2xf32>
  return %0 : tensor<?x2x3x2x3x2xf32>
}

// CHECK-LABEL: @what_runs_stays(
// CHECK-NEXT:  arith.constant
// CHECK-NEXT:  tfl.add %arg0, %arg0 {fused_activation_function = "RELU6"} : tensor<4xf16>
// CHECK-NEXT:  tfl.floor_div
// CHECK-NEXT:  "tfl.atan2"(%arg1, %arg1)
// CHECK-NEXT:  return
func.func @what_runs_stays(%x: tensor<4xf16>, %y: tensor<?xf32>) -> (tensor<4xf16>, tensor<?xf32>, tensor<?xf32>) {
  %two = arith.constant dense<2.0> : tensor<f32>
  %0 = tfl.add %x, %x {fused_activation_function = "RELU6"} : tensor<4xf16>
  %1 = tfl.floor_div(%y, %two) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
  %2 = "tfl.atan2"(%y, %y) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %0, %1, %2 : tensor<4xf16>, tensor<?xf32>, tensor<?xf32>
}

// CHECK-LABEL: @doubles_are_not_narrowed(
// CHECK-NEXT:  "tfl.exp"(%arg0) : (tensor<4xf64>)
func.func @doubles_are_not_narrowed(%x: tensor<4xf64>) -> tensor<4xf64> {
  %0 = "tfl.exp"(%x) : (tensor<4xf64>) -> tensor<4xf64>
  return %0 : tensor<4xf64>
}

// CHECK-LABEL: @unranked_operands_may_differ(
// CHECK-COUNT-2: "tfl.broadcast_to"
// CHECK-NEXT:    "tfl.atan2"
func.func @unranked_operands_may_differ(%y: tensor<*xf32>, %x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "tfl.atan2"(%y, %x) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
