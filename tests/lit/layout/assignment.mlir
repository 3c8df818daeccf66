// RUN: irtool opt %s --pass tf-layout-assignment=force-data-format=NCHW --validate | FileCheck %s

// CHECK-LABEL: @convolution
// CHECK: %[[FORTH:.*]] = "tf.Const"() <{value = dense<[0, 3, 1, 2]>
// CHECK: %[[X:.*]] = "tf.Transpose"(%arg0, %[[FORTH]])
// CHECK: %[[Y:.*]] = "tf.Conv2D"(%[[X]], %arg1) <{data_format = "NCHW", dilations = [1, 1, 1, 2],
// CHECK-SAME: explicit_paddings = [0, 0, 0, 0, 1, 0, 2, 1], padding = "EXPLICIT", strides = [1, 1, 2, 1]}>
// CHECK-SAME: -> tensor<?x4x3x8xf32>
// CHECK: %[[BACK:.*]] = "tf.Const"() <{value = dense<[0, 2, 3, 1]>
// CHECK: "tf.Transpose"(%[[Y]], %[[BACK]])
func.func @convolution(%x: tensor<?x6x7x3xf32>, %w: tensor<2x2x3x4xf32>) -> tensor<?x3x8x4xf32> {
  %0 = "tf.Conv2D"(%x, %w) {strides = [1, 2, 1, 1], dilations = [1, 1, 2, 1], padding = "EXPLICIT", explicit_paddings = [0, 0, 1, 0, 2, 1, 0, 0]} : (tensor<?x6x7x3xf32>, tensor<2x2x3x4xf32>) -> tensor<?x3x8x4xf32>
  return %0 : tensor<?x3x8x4xf32>
}

// The sizes of an input follow the format. Those of a filter do not.
// CHECK-LABEL: @gradients
// CHECK: %[[SIZES:.*]] = "tf.DataFormatVecPermute"
// CHECK: "tf.Conv2DBackpropInput"(%[[SIZES]], {{.*}} "NCHW"
// CHECK-NOT: DataFormatVecPermute
// CHECK: %[[DW:.*]] = "tf.Conv2DBackpropFilter"{{.*}} "NCHW"
// CHECK-NEXT: return %{{.*}}, %[[DW]]
func.func @gradients(%x: tensor<1x5x6x3xf32>, %w: tensor<2x2x3x4xf32>, %dy: tensor<1x4x5x4xf32>) -> (tensor<1x5x6x3xf32>, tensor<2x2x3x4xf32>) {
  %x_sizes = "tf.Const"() {value = dense<[1, 5, 6, 3]> : tensor<4xi32>} : () -> tensor<4xi32>
  %w_sizes = "tf.Const"() {value = dense<[2, 2, 3, 4]> : tensor<4xi32>} : () -> tensor<4xi32>
  %dx = "tf.Conv2DBackpropInput"(%x_sizes, %w, %dy) {strides = [1, 1, 1, 1], padding = "VALID"} : (tensor<4xi32>, tensor<2x2x3x4xf32>, tensor<1x4x5x4xf32>) -> tensor<1x5x6x3xf32>
  %dw = "tf.Conv2DBackpropFilter"(%x, %w_sizes, %dy) {strides = [1, 1, 1, 1], padding = "VALID"} : (tensor<1x5x6x3xf32>, tensor<4xi32>, tensor<1x4x5x4xf32>) -> tensor<2x2x3x4xf32>
  return %dx, %dw : tensor<1x5x6x3xf32>, tensor<2x2x3x4xf32>
}

// CHECK-LABEL: @statistics_have_no_layout
// CHECK: "tf.FusedBatchNormV2"{{.*}} "NCHW"
// CHECK: %[[Y:.*]] = "tf.Transpose"(%y,
// CHECK-NEXT: return %[[Y]], %batch_mean
func.func @statistics_have_no_layout(%x: tensor<2x4x5x3xf32>, %v: tensor<3xf32>) -> (tensor<2x4x5x3xf32>, tensor<3xf32>) {
  %0:5 = "tf.FusedBatchNormV2"(%x, %v, %v, %v, %v) : (tensor<2x4x5x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> (tensor<2x4x5x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>)
  return %0#0, %0#1 : tensor<2x4x5x3xf32>, tensor<3xf32>
}

// CHECK-LABEL: @bias_that_may_not_be_on_an_image
// CHECK-NOT: Transpose
func.func @bias_that_may_not_be_on_an_image(%x: tensor<2x3xf32>, %y: tensor<*xf32>, %b: tensor<3xf32>) -> (tensor<2x3xf32>, tensor<*xf32>) {
  %0 = "tf.BiasAdd"(%x, %b) : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  %1 = "tf.BiasAdd"(%y, %b) : (tensor<*xf32>, tensor<3xf32>) -> tensor<*xf32>
  return %0, %1 : tensor<2x3xf32>, tensor<*xf32>
}
