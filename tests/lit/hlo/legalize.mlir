// RUN: irtool opt %s --pass tf-legalize-hlo --validate | FileCheck %s

!x = tensor<1x4x4x2xf32>
!f = tensor<f32>

// CHECK-LABEL: @same_padding(
// CHECK-NEXT: "tf.Conv2D"(%arg0, %arg1) {{.*}}padding = "SAME"
func.func @same_padding(%x: !x, %kernel: tensor<3x3x2x2xf32>) -> !x {
  %0 = stablehlo.convolution(%x, %kernel) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1, feature_group_count = 1} : (!x, tensor<3x3x2x2xf32>) -> !x
  return %0 : !x
}

// CHECK-LABEL: @one_axis_of_any_batch(
// CHECK: dense<[-1, 5, 2, 1]>
// CHECK: "tf.DepthwiseConv2dNative"
func.func @one_axis_of_any_batch(%x: tensor<?x5x2xf32>, %kernel: tensor<2x1x4xf32>) -> tensor<?x4x4xf32> {
  %0 = mhlo.convolution(%x, %kernel) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1, feature_group_count = 2} : (tensor<?x5x2xf32>, tensor<2x1x4xf32>) -> tensor<?x4x4xf32>
  return %0 : tensor<?x4x4xf32>
}

// CHECK-LABEL: @dilated_input(
// CHECK: "tf.ReverseV2"
// CHECK: "tf.Conv2DBackpropInput"{{.*}}strides = [1, 2, 2, 1]
func.func @dilated_input(%x: !x) -> tensor<1x8x8x3xf32> {
  %kernel = stablehlo.iota dim = 1 : tensor<2x2x2x3xf32>
  %0 = stablehlo.convolution(%x, %kernel) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {pad = [[1, 1], [1, 1]], lhs_dilate = [2, 2]} {batch_group_count = 1, feature_group_count = 1} : (!x, tensor<2x2x2x3xf32>) -> tensor<1x8x8x3xf32>
  return %0 : tensor<1x8x8x3xf32>
}

// CHECK-LABEL: @channels_first_average(
// CHECK-NEXT: "tf.AvgPool"(%arg0) <{data_format = "NCHW", ksize = [1, 1, 2, 2], padding = "VALID"
func.func @channels_first_average(%x: !x) -> tensor<1x4x3x1xf32> {
  %zero = stablehlo.constant dense<0.0> : !f
  %four = stablehlo.constant dense<4.0> : tensor<1x4x3x1xf32>
  %0 = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%a: !f, %b: !f):
    %r = stablehlo.add %a, %b : !f
    stablehlo.return %r : !f
  }) {window_dimensions = array<i64: 1, 1, 2, 2>} : (!x, !f) -> tensor<1x4x3x1xf32>
  %1 = stablehlo.divide %0, %four : tensor<1x4x3x1xf32>
  return %1 : tensor<1x4x3x1xf32>
}

// CHECK-LABEL: @maximum_with_a_floor_stays(
// CHECK: stablehlo.reduce_window
// CHECK: stablehlo.maximum
func.func @maximum_with_a_floor_stays(%x: !x, %floor: !f) -> tensor<1x3x3x2xf32> {
  %0 = "stablehlo.reduce_window"(%x, %floor) ({
  ^bb0(%a: !f, %b: !f):
    %r = stablehlo.maximum %a, %b : !f
    stablehlo.return %r : !f
  }) {window_dimensions = array<i64: 1, 2, 2, 1>} : (!x, !f) -> tensor<1x3x3x2xf32>
  return %0 : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: @by_element_type(
// CHECK-NEXT: "tf.LogicalAnd"
// CHECK-NEXT: "tf.BitwiseAnd"
// CHECK: "tf.LeftShift"
// CHECK: "tf.SelectV2"
func.func @by_element_type(%p: tensor<3xi1>, %n: tensor<3xi32>) -> (tensor<3xi1>, tensor<3xi32>) {
  %0 = stablehlo.and %p, %p : tensor<3xi1>
  %1 = stablehlo.and %n, %n : tensor<3xi32>
  // tf would clamp a count past the width.
  %2 = stablehlo.shift_left %1, %n : tensor<3xi32>
  return %0, %2 : tensor<3xi1>, tensor<3xi32>
}
