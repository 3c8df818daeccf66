// RUN: irtool opt %s --pass tfl-prepare-tf --validate | FileCheck %s

// CHECK-LABEL: @square_filter_turns_to_ohwi(
// CHECK: dense<{{\[+}}1.000000e+00, 3.000000e+00]]], {{\[+}}2.000000e+00, 4.000000e+00]]]]>
// CHECK: tfl.conv_2d
func.func @square_filter_turns_to_ohwi(%arg0: tensor<?x3x3x2xf32>) -> tensor<?x3x3x2xf32> {
  %cst = "tf.Const"() <{value = dense<[[[[1.0, 2.0], [3.0, 4.0]]]]> : tensor<1x1x2x2xf32>}> : () -> tensor<1x1x2x2xf32>
  %0 = "tf.Conv2D"(%arg0, %cst) <{padding = "SAME", strides = [1, 1, 1, 1]}> : (tensor<?x3x3x2xf32>, tensor<1x1x2x2xf32>) -> tensor<?x3x3x2xf32>
  return %0 : tensor<?x3x3x2xf32>
}

// CHECK-LABEL: @shared_filter_keeps_its_layout_for_the_other_user(
// CHECK: tfl.conv_2d
// CHECK: tf.Mul
func.func @shared_filter_keeps_its_layout_for_the_other_user(%arg0: tensor<1x3x3x2xf32>) -> (tensor<1x3x3x2xf32>, tensor<2x2x2x2xf32>) {
  %cst = "tf.Const"() <{value = dense<[[[[-1.25, 0.5], [-0.5, 1.25]], [[0.25, -0.75], [1.0, 0.0]]], [[[-1.0, 0.75], [-0.25, -1.25]], [[0.5, -0.5], [1.25, 0.25]]]]> : tensor<2x2x2x2xf32>}> : () -> tensor<2x2x2x2xf32>
  %0 = "tf.Conv2D"(%arg0, %cst) <{padding = "SAME", strides = [1, 1, 1, 1]}> : (tensor<1x3x3x2xf32>, tensor<2x2x2x2xf32>) -> tensor<1x3x3x2xf32>
  %cst_0 = "tf.Const"() <{value = dense<[0, 1, 2, 3]> : tensor<4xi32>}> : () -> tensor<4xi32>
  %1 = "tf.Sum"(%arg0, %cst_0) : (tensor<1x3x3x2xf32>, tensor<4xi32>) -> tensor<f32>
  %2 = "tf.Mul"(%cst, %1) : (tensor<2x2x2x2xf32>, tensor<f32>) -> tensor<2x2x2x2xf32>
  return %0, %2 : tensor<1x3x3x2xf32>, tensor<2x2x2x2xf32>
}

// CHECK-LABEL: @depth_multiplier(
// CHECK: tfl.depthwise_conv_2d{{.*}}depth_multiplier = 3{{.*}}stride_h = 2 : i32, stride_w = 1{{.*}}tensor<1x2x2x6xf32>
func.func @depth_multiplier(%arg0: tensor<?x4x4x2xf32>) -> tensor<?x2x3x6xf32> {
  %cst = "tf.Const"() <{value = dense<[[[[-1.25, 0.5, -0.5], [1.25, 0.25, -0.75]], [[1.0, 0.0, -1.0], [0.75, -0.25, -1.25]]], [[[0.5, -0.5, 1.25], [0.25, -0.75, 1.0]], [[0.0, -1.0, 0.75], [-0.25, -1.25, 0.5]]]]> : tensor<2x2x2x3xf32>}> : () -> tensor<2x2x2x3xf32>
  %0 = "tf.DepthwiseConv2dNative"(%arg0, %cst) <{padding = "VALID", strides = [1, 2, 1, 1]}> : (tensor<?x4x4x2xf32>, tensor<2x2x2x3xf32>) -> tensor<?x2x3x6xf32>
  return %0 : tensor<?x2x3x6xf32>
}

// CHECK-LABEL: @groups(
// CHECK: tfl.conv_2d{{.*}}tensor<4x1x1x2xf32>
func.func @groups(%arg0: tensor<1x3x3x4xf32>) -> tensor<1x3x3x4xf32> {
  %cst = "tf.Const"() <{value = dense<[[[[-1.25, 0.5, -0.5, 1.25], [0.25, -0.75, 1.0, 0.0]]]]> : tensor<1x1x2x4xf32>}> : () -> tensor<1x1x2x4xf32>
  %0 = "tf.Conv2D"(%arg0, %cst) <{padding = "SAME", strides = [1, 1, 1, 1]}> : (tensor<1x3x3x4xf32>, tensor<1x1x2x4xf32>) -> tensor<1x3x3x4xf32>
  return %0 : tensor<1x3x3x4xf32>
}

// CHECK-LABEL: @unknown_channels_hide_the_groups(
// CHECK: tf.Conv2D
func.func @unknown_channels_hide_the_groups(%arg0: tensor<1x3x3x?xf32>) -> tensor<1x3x3x2xf32> {
  %cst = "tf.Const"() <{value = dense<[[[[-1.25, 0.5], [-0.5, 1.25]]]]> : tensor<1x1x2x2xf32>}> : () -> tensor<1x1x2x2xf32>
  %0 = "tf.Conv2D"(%arg0, %cst) <{padding = "SAME", strides = [1, 1, 1, 1]}> : (tensor<1x3x3x?xf32>, tensor<1x1x2x2xf32>) -> tensor<1x3x3x2xf32>
  return %0 : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: @explicit_padding_that_is_same(
// CHECK-NOT: tf.Pad
// CHECK: tfl.conv_2d{{.*}}"SAME"
func.func @explicit_padding_that_is_same(%arg0: tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32> {
  %cst = "tf.Const"() <{value = dense<[[[[-1.25]], [[0.5]], [[-0.5]]], [[[1.25]], [[0.25]], [[-0.75]]], [[[1.0]], [[0.0]], [[-1.0]]]]> : tensor<3x3x1x1xf32>}> : () -> tensor<3x3x1x1xf32>
  %0 = "tf.Conv2D"(%arg0, %cst) <{explicit_paddings = [0, 0, 1, 1, 1, 1, 0, 0], padding = "EXPLICIT", strides = [1, 1, 1, 1]}> : (tensor<1x4x4x1xf32>, tensor<3x3x1x1xf32>) -> tensor<1x4x4x1xf32>
  return %0 : tensor<1x4x4x1xf32>
}

// With a stride of 2, SAME would pad only at the end.
// CHECK-LABEL: @explicit_padding_that_only_looks_same(
// CHECK: tf.Pad
// CHECK: tfl.conv_2d{{.*}}"VALID"
func.func @explicit_padding_that_only_looks_same(%arg0: tensor<1x4x4x1xf32>) -> tensor<1x2x2x1xf32> {
  %cst = "tf.Const"() <{value = dense<[[[[-1.25]], [[0.5]], [[-0.5]]], [[[1.25]], [[0.25]], [[-0.75]]], [[[1.0]], [[0.0]], [[-1.0]]]]> : tensor<3x3x1x1xf32>}> : () -> tensor<3x3x1x1xf32>
  %0 = "tf.Conv2D"(%arg0, %cst) <{explicit_paddings = [0, 0, 1, 1, 1, 1, 0, 0], padding = "EXPLICIT", strides = [1, 2, 2, 1]}> : (tensor<1x4x4x1xf32>, tensor<3x3x1x1xf32>) -> tensor<1x2x2x1xf32>
  return %0 : tensor<1x2x2x1xf32>
}

// CHECK-LABEL: @batch_norm(
// CHECK: "tf.Mul"(%arg0
// CHECK-NEXT: tf.Add
// CHECK-NEXT: return
func.func @batch_norm(%arg0: tensor<?x2x2x2xf32>) -> tensor<?x2x2x2xf32> {
  %cst = "tf.Const"() <{value = dense<[2.0, 3.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %cst_0 = "tf.Const"() <{value = dense<[0.5, -1.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %cst_1 = "tf.Const"() <{value = dense<[1.0, 0.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %cst_2 = "tf.Const"() <{value = dense<[4.0, 0.25]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %y, %batch_mean, %batch_variance, %reserve_space_1, %reserve_space_2, %reserve_space_3 = "tf.FusedBatchNormV3"(%arg0, %cst, %cst_0, %cst_1, %cst_2) <{data_format = "NHWC", is_training = false}> : (tensor<?x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<?x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<*xf32>)
  return %y : tensor<?x2x2x2xf32>
}

// CHECK-LABEL: @batch_norm_along_the_second_axis(
// CHECK: tf.Transpose
// CHECK-NEXT: tf.Mul
func.func @batch_norm_along_the_second_axis(%arg0: tensor<?x2x2x2xf32>) -> tensor<?x2x2x2xf32> {
  %cst = "tf.Const"() <{value = dense<[2.0, 3.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %cst_0 = "tf.Const"() <{value = dense<[0.5, -1.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %cst_1 = "tf.Const"() <{value = dense<[1.0, 0.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %cst_2 = "tf.Const"() <{value = dense<[4.0, 0.25]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %y, %batch_mean, %batch_variance, %reserve_space_1, %reserve_space_2, %reserve_space_3 = "tf.FusedBatchNormV3"(%arg0, %cst, %cst_0, %cst_1, %cst_2) <{data_format = "NCHW", is_training = false}> : (tensor<?x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<?x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<*xf32>)
  return %y : tensor<?x2x2x2xf32>
}

// CHECK-LABEL: @batch_norm_in_training(
// CHECK: tf.Mean
// CHECK: tf.SquaredDifference
func.func @batch_norm_in_training(%arg0: tensor<3x2x2x2xf32>) -> tensor<3x2x2x2xf32> {
  %cst = "tf.Const"() <{value = dense<[2.0, 3.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %cst_0 = "tf.Const"() <{value = dense<[0.5, -1.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %cst_1 = "tf.Const"() <{value = dense<[1.0, 0.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %cst_2 = "tf.Const"() <{value = dense<[4.0, 0.25]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %y, %batch_mean, %batch_variance, %reserve_space_1, %reserve_space_2, %reserve_space_3 = "tf.FusedBatchNormV3"(%arg0, %cst, %cst_0, %cst_1, %cst_2) <{data_format = "NHWC", is_training = true}> : (tensor<3x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<3x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<*xf32>)
  return %y : tensor<3x2x2x2xf32>
}

// CHECK-LABEL: @batch_norm_whose_statistics_are_used(
// CHECK: tf.FusedBatchNormV3
func.func @batch_norm_whose_statistics_are_used(%arg0: tensor<3x2x2x2xf32>) -> (tensor<3x2x2x2xf32>, tensor<2xf32>) {
  %cst = "tf.Const"() <{value = dense<[2.0, 3.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %cst_0 = "tf.Const"() <{value = dense<[0.5, -1.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %cst_1 = "tf.Const"() <{value = dense<[1.0, 0.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %cst_2 = "tf.Const"() <{value = dense<[4.0, 0.25]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %y, %batch_mean, %batch_variance, %reserve_space_1, %reserve_space_2, %reserve_space_3 = "tf.FusedBatchNormV3"(%arg0, %cst, %cst_0, %cst_1, %cst_2) <{data_format = "NHWC", is_training = true}> : (tensor<3x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<3x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<*xf32>)
  return %y, %batch_mean : tensor<3x2x2x2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @matmul_with_weights_by_rows(
// CHECK-DAG: "tf.Transpose"(%arg0
// CHECK-DAG: "tf.Transpose"(%arg1
// CHECK: tf.MatMul{{.*}}transpose_a = false, transpose_b = true
func.func @matmul_with_weights_by_rows(%arg0: tensor<2x2xf32>, %arg1: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = "tf.MatMul"(%arg0, %arg1) <{transpose_a = true}> : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// CHECK-LABEL: @batch_unfolds_with_broadcasting(
// CHECK-COUNT-4: tf.MatMul
// CHECK-NEXT: tf.Pack
func.func @batch_unfolds_with_broadcasting(%arg0: tensor<2x1x2x3xf32>, %arg1: tensor<2x3x2xf32>) -> tensor<2x2x2x2xf32> {
  %0 = "tf.BatchMatMulV2"(%arg0, %arg1) : (tensor<2x1x2x3xf32>, tensor<2x3x2xf32>) -> tensor<2x2x2x2xf32>
  return %0 : tensor<2x2x2x2xf32>
}

// CHECK-LABEL: @dynamic_batch_stays(
// CHECK-NEXT: tf.BatchMatMulV2
func.func @dynamic_batch_stays(%arg0: tensor<?x2x3xf32>, %arg1: tensor<?x3x2xf32>) -> tensor<?x2x2xf32> {
  %0 = "tf.BatchMatMulV2"(%arg0, %arg1) : (tensor<?x2x3xf32>, tensor<?x3x2xf32>) -> tensor<?x2x2xf32>
  return %0 : tensor<?x2x2xf32>
}

// CHECK-LABEL: @ellipsis_shifts_the_masks(
// CHECK: begin_mask = 3 : i64, ellipsis_mask = 0 : i64, end_mask = 3 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 4
func.func @ellipsis_shifts_the_masks(%arg0: tensor<2x3x4xf32>) -> tensor<2x3xf32> {
  %cst = "tf.Const"() <{value = dense<[0, 1]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %cst_0 = "tf.Const"() <{value = dense<[0, 2]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %cst_1 = "tf.Const"() <{value = dense<1> : tensor<2xi32>}> : () -> tensor<2xi32>
  %0 = "tf.StridedSlice"(%arg0, %cst, %cst_0, %cst_1) <{ellipsis_mask = 1 : i64, shrink_axis_mask = 2 : i64}> : (tensor<2x3x4xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: @new_axis_becomes_a_reshape(
// CHECK: tf.Reshape{{.*}}tensor<?x1x3xf32>
// CHECK-NEXT: new_axis_mask = 0
func.func @new_axis_becomes_a_reshape(%arg0: tensor<?x3xf32>) -> tensor<?x1x2xf32> {
  %cst = "tf.Const"() <{value = dense<[0, 0, 1]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %cst_0 = "tf.Const"() <{value = dense<[0, 0, 3]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %cst_1 = "tf.Const"() <{value = dense<1> : tensor<3xi32>}> : () -> tensor<3xi32>
  %0 = "tf.StridedSlice"(%arg0, %cst, %cst_0, %cst_1) <{begin_mask = 1 : i64, end_mask = 1 : i64, new_axis_mask = 2 : i64}> : (tensor<?x3xf32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>) -> tensor<?x1x2xf32>
  return %0 : tensor<?x1x2xf32>
}

// CHECK-LABEL: @new_axis_among_two_unknown_sizes(
// CHECK-NOT: tf.Reshape
// CHECK: new_axis_mask = 1
func.func @new_axis_among_two_unknown_sizes(%arg0: tensor<?x?xf32>) -> tensor<1x?x?xf32> {
  %cst = "tf.Const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %cst_0 = "tf.Const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %cst_1 = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %0 = "tf.StridedSlice"(%arg0, %cst, %cst_0, %cst_1) <{new_axis_mask = 1 : i64}> : (tensor<?x?xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<1x?x?xf32>
  return %0 : tensor<1x?x?xf32>
}

// The quantized axis follows the transpose.
// CHECK-LABEL: @fake_quantized_weights_stay_quantized(
// CHECK: tfl.quantize{{.*}}tensor<3x2x!quant.uniform<u8:f32:0,
// CHECK-NEXT: tfl.dequantize
// CHECK-NEXT: tf.MatMul
func.func @fake_quantized_weights_stay_quantized(%arg0: tensor<?x2xf32>) -> tensor<?x3xf32> {
  %cst = "tf.Const"() <{value = dense<[[-1.25, 0.5, -0.5], [1.25, 0.25, -0.75]]> : tensor<2x3xf32>}> : () -> tensor<2x3xf32>
  %cst_0 = "tf.Const"() <{value = dense<[-1.0, -2.0, -3.0]> : tensor<3xf32>}> : () -> tensor<3xf32>
  %cst_1 = "tf.Const"() <{value = dense<[2.0, 3.0, 4.0]> : tensor<3xf32>}> : () -> tensor<3xf32>
  %0 = "tf.FakeQuantWithMinMaxVarsPerChannel"(%cst, %cst_0, %cst_1) : (tensor<2x3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  %1 = "tf.MatMul"(%arg0, %0) : (tensor<?x2xf32>, tensor<2x3xf32>) -> tensor<?x3xf32>
  return %1 : tensor<?x3xf32>
}

// CHECK-LABEL: @identities(
// CHECK-NEXT: return %arg0
func.func @identities(%arg0: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "tf.Identity"(%arg0) : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "tf.Snapshot"(%0) : (tensor<2xf32>) -> tensor<2xf32>
  %2 = "tf.StopGradient"(%1) : (tensor<2xf32>) -> tensor<2xf32>
  return %2 : tensor<2xf32>
}

// CHECK-LABEL: @indices_that_may_repeat(
// CHECK: tf.TensorScatterAdd
func.func @indices_that_may_repeat(%arg0: tensor<3xf32>, %arg1: tensor<2xf32>) -> tensor<3xf32> {
  %cst = "tf.Const"() <{value = dense<1> : tensor<2x1xi32>}> : () -> tensor<2x1xi32>
  %0 = "tf.TensorScatterAdd"(%arg0, %cst, %arg1) : (tensor<3xf32>, tensor<2x1xi32>, tensor<2xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
