// RUN: irtool opt %s --pass tfl-legalize-tf --validate | FileCheck %s

// CHECK-LABEL: @counterparts(
// CHECK: tfl.logistic
// CHECK: tfl.add
// CHECK: tfl.div
// CHECK: tfl.softmax{{.*}}beta = 1.0
func.func @counterparts(%arg0: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %0 = "tf.Sigmoid"(%arg0) : (tensor<?x3xf32>) -> tensor<?x3xf32>
  %cst = "tf.Const"() <{value = dense<[4.0, 5.0, 6.0]> : tensor<3xf32>}> : () -> tensor<3xf32>
  %1 = "tf.BiasAdd"(%arg0, %cst) : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
  %2 = "tf.RealDiv"(%0, %1) : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  %3 = "tf.Softmax"(%2) : (tensor<?x3xf32>) -> tensor<?x3xf32>
  return %3 : tensor<?x3xf32>
}

// CHECK-LABEL: @attributes_carry_over(
// CHECK: alpha = 2.500000e-01
// CHECK: tfl.cumsum{{.*}}exclusive = true, reverse = true
func.func @attributes_carry_over(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "tf.LeakyRelu"(%arg0) <{alpha = 0.25 : f32}> : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %cst = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %1 = "tf.Cumsum"(%0, %cst) <{exclusive = true, reverse = true}> : (tensor<2x3xf32>, tensor<i32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @wide_bounds_saturate(
// CHECK: dense<2147483647> : tensor<1xi32>
// CHECK: tfl.strided_slice
func.func @wide_bounds_saturate(%arg0: tensor<4xf32>) -> tensor<3xf32> {
  %cst = "tf.Const"() <{value = dense<1> : tensor<1xi64>}> : () -> tensor<1xi64>
  %cst_0 = "tf.Const"() <{value = dense<9223372036854775807> : tensor<1xi64>}> : () -> tensor<1xi64>
  %cst_1 = "tf.Const"() <{value = dense<1> : tensor<1xi64>}> : () -> tensor<1xi64>
  %0 = "tf.StridedSlice"(%arg0, %cst, %cst_0, %cst_1) : (tensor<4xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: @square_matmul(
// CHECK: %[[ROWS:.*]] = "tfl.transpose"(%arg1
// CHECK: "tfl.fully_connected"(%arg0, %[[ROWS]]
func.func @square_matmul(%arg0: tensor<2x2xf32>, %arg1: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = "tf.MatMul"(%arg0, %arg1) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// CHECK-LABEL: @transposed_convolution(
// CHECK: dense<[2, 0, 1, 3]>
// CHECK: tfl.transpose_conv
func.func @transposed_convolution(%arg0: tensor<1x2x2x2xf32>) -> tensor<1x4x4x2xf32> {
  %cst = "tf.Const"() <{value = dense<[1, 4, 4, 2]> : tensor<4xi32>}> : () -> tensor<4xi32>
  %cst_0 = "tf.Const"() <{value = dense<[[[[-1.25, 0.5], [-0.5, 1.25]], [[0.25, -0.75], [1.0, 0.0]]], [[[-1.0, 0.75], [-0.25, -1.25]], [[0.5, -0.5], [1.25, 0.25]]]]> : tensor<2x2x2x2xf32>}> : () -> tensor<2x2x2x2xf32>
  %0 = "tf.Conv2DBackpropInput"(%cst, %cst_0, %arg0) <{padding = "SAME", strides = [1, 2, 2, 1]}> : (tensor<4xi32>, tensor<2x2x2x2xf32>, tensor<1x2x2x2xf32>) -> tensor<1x4x4x2xf32>
  return %0 : tensor<1x4x4x2xf32>
}

// CHECK-LABEL: @channels_first_pool(
// CHECK: tfl.transpose
// CHECK: tfl.max_pool_2d{{.*}}filter_height = 2 : i32, filter_width = 3
// CHECK: tfl.transpose
func.func @channels_first_pool(%arg0: tensor<?x2x4x6xf32>) -> tensor<?x2x2x4xf32> {
  %0 = "tf.MaxPool"(%arg0) <{data_format = "NCHW", ksize = [1, 1, 2, 3], padding = "VALID", strides = [1, 1, 2, 1]}> : (tensor<?x2x4x6xf32>) -> tensor<?x2x2x4xf32>
  return %0 : tensor<?x2x2x4xf32>
}

// CHECK-LABEL: @pool_across_channels(
// CHECK-NEXT: tf.MaxPool
func.func @pool_across_channels(%arg0: tensor<1x2x2x4xf32>) -> tensor<1x2x2x2xf32> {
  %0 = "tf.MaxPool"(%arg0) <{ksize = [1, 1, 1, 2], padding = "VALID", strides = [1, 1, 1, 2]}> : (tensor<1x2x2x4xf32>) -> tensor<1x2x2x2xf32>
  return %0 : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: @bias_along_another_axis(
// CHECK-NEXT: tf.BiasAdd
func.func @bias_along_another_axis(%arg0: tensor<1x2x2x2xf32>, %arg1: tensor<2xf32>) -> tensor<1x2x2x2xf32> {
  %0 = "tf.BiasAdd"(%arg0, %arg1) <{data_format = "NCHW"}> : (tensor<1x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return %0 : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: @unknown_sizes_may_broadcast(
// CHECK: tfl.select_v2
func.func @unknown_sizes_may_broadcast(%arg0: tensor<?xi1>, %arg1: tensor<?xf32>) -> tensor<?xf32> {
  %0 = "tf.Neg"(%arg1) : (tensor<?xf32>) -> tensor<?xf32>
  %1 = "tf.SelectV2"(%arg0, %arg1, %0) : (tensor<?xi1>, tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: @equal_sizes_do_not(
// CHECK: "tfl.select"
func.func @equal_sizes_do_not(%arg0: tensor<2xi1>, %arg1: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "tf.Neg"(%arg1) : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "tf.SelectV2"(%arg0, %arg1, %0) : (tensor<2xi1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: @broadcast_beyond_the_kernel(
// CHECK-COUNT-2: tfl.broadcast_to
// CHECK-NEXT: tfl.less
func.func @broadcast_beyond_the_kernel(%arg0: tensor<2x1x2x1x2xf32>, %arg1: tensor<2x1xf32>) -> tensor<2x1x2x2x2xi1> {
  %0 = "tf.Less"(%arg0, %arg1) : (tensor<2x1x2x1x2xf32>, tensor<2x1xf32>) -> tensor<2x1x2x2x2xi1>
  return %0 : tensor<2x1x2x2x2xi1>
}

// CHECK-LABEL: @type_without_a_kernel(
// CHECK-NEXT: tf.Tanh
func.func @type_without_a_kernel(%arg0: tensor<2xf64>) -> tensor<2xf64> {
  %0 = "tf.Tanh"(%arg0) : (tensor<2xf64>) -> tensor<2xf64>
  return %0 : tensor<2xf64>
}

// CHECK-LABEL: @integer_relu(
// CHECK: tfl.maximum
func.func @integer_relu(%arg0: tensor<4xi32>) -> tensor<4xi32> {
  %0 = "tf.Relu"(%arg0) : (tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: @five_bits_keep_their_grid(
// CHECK: tfl.maximum
// CHECK: tfl.minimum
// CHECK: tfl.floor
// CHECK-NOT: tfl.quantize
func.func @five_bits_keep_their_grid(%arg0: tensor<8xf32>) -> tensor<8xf32> {
  %0 = "tf.FakeQuantWithMinMaxArgs"(%arg0) <{max = 0.9375 : f32, min = -1.0 : f32, num_bits = 5 : i64}> : (tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @diagonal_beside_the_main_one(
// CHECK: tf.MatrixDiagV3
func.func @diagonal_beside_the_main_one(%arg0: tensor<2xf32>) -> tensor<3x3xf32> {
  %cst = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %cst_0 = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %cst_1 = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %cst_2 = "tf.Const"() <{value = dense<0.0> : tensor<f32>}> : () -> tensor<f32>
  %0 = "tf.MatrixDiagV3"(%arg0, %cst, %cst_0, %cst_1, %cst_2) : (tensor<2xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<f32>) -> tensor<3x3xf32>
  return %0 : tensor<3x3xf32>
}

// CHECK-LABEL: @selection_loses_its_padding(
// CHECK: tfl.non_max_suppression_v4
// CHECK: tfl.slice
func.func @selection_loses_its_padding(%arg0: tensor<4x4xf32>, %arg1: tensor<4xf32>) -> (tensor<?xi32>, tensor<i32>) {
  %cst = "tf.Const"() <{value = dense<3> : tensor<i32>}> : () -> tensor<i32>
  %cst_0 = "tf.Const"() <{value = dense<0.5> : tensor<f32>}> : () -> tensor<f32>
  %cst_1 = "tf.Const"() <{value = dense<0.0> : tensor<f32>}> : () -> tensor<f32>
  %selected_indices, %valid_outputs = "tf.NonMaxSuppressionV4"(%arg0, %arg1, %cst, %cst_0, %cst_1) : (tensor<4x4xf32>, tensor<4xf32>, tensor<i32>, tensor<f32>, tensor<f32>) -> (tensor<?xi32>, tensor<i32>)
  return %selected_indices, %valid_outputs : tensor<?xi32>, tensor<i32>
}

// CHECK-LABEL: @transposed_volume(
// CHECK: tfl.no_value
// CHECK: tfl.cast
// CHECK: tfl.conv_3d_transpose
func.func @transposed_volume(%x: tensor<1x2x2x2x3xf32>, %w: tensor<1x1x1x2x3xf32>, %like: tensor<1x2x2x2x2xf32>) -> tensor<1x2x2x2x2xf32> {
  %sizes = "tf.Shape"(%like) : (tensor<1x2x2x2x2xf32>) -> tensor<5xi64>
  %0 = "tf.Conv3DBackpropInputV2"(%sizes, %w, %x) {padding = "VALID", strides = [1, 1, 1, 1, 1]} : (tensor<5xi64>, tensor<1x1x1x2x3xf32>, tensor<1x2x2x2x3xf32>) -> tensor<1x2x2x2x2xf32>
  return %0 : tensor<1x2x2x2x2xf32>
}
