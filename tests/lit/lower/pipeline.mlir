// tests/test_convert.py also runs each function on LiteRT.
// RUN: irtool opt %s --pass tf-to-tfl --validate | FileCheck %s --implicit-check-not='{{(tfl?[.][A-Za-z_0-9]+)"?[( ]%}}'

// CHECK-LABEL: @mobile_block(
// CHECK: tfl.conv_2d{{.*}}"RELU6", padding = "SAME"
// CHECK-NEXT: tfl.depthwise_conv_2d
// CHECK-NEXT: tfl.hard_swish
// CHECK-NEXT: return
func.func @mobile_block(%arg0: tensor<?x4x4x2xf32>) -> tensor<?x4x4x2xf32> {
  %cst = "tf.Const"() <{value = dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi32>}> : () -> tensor<4x2xi32>
  %0 = "tf.Pad"(%arg0, %cst) : (tensor<?x4x4x2xf32>, tensor<4x2xi32>) -> tensor<?x6x6x2xf32>
  %cst_0 = "tf.Const"() <{value = dense<[[[[-1.25, 0.5], [-0.5, 1.25]], [[0.25, -0.75], [1.0, 0.0]], [[-1.0, 0.75], [-0.25, -1.25]]], [[[0.5, -0.5], [1.25, 0.25]], [[-0.75, 1.0], [0.0, -1.0]], [[0.75, -0.25], [-1.25, 0.5]]], [[[-0.5, 1.25], [0.25, -0.75]], [[1.0, 0.0], [-1.0, 0.75]], [[-0.25, -1.25], [0.5, -0.5]]]]> : tensor<3x3x2x2xf32>}> : () -> tensor<3x3x2x2xf32>
  %1 = "tf.Conv2D"(%0, %cst_0) <{padding = "VALID", strides = [1, 1, 1, 1]}> : (tensor<?x6x6x2xf32>, tensor<3x3x2x2xf32>) -> tensor<?x4x4x2xf32>
  %cst_1 = "tf.Const"() <{value = dense<[2.0, 3.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %cst_2 = "tf.Const"() <{value = dense<[0.5, -1.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %cst_3 = "tf.Const"() <{value = dense<[1.0, 0.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %cst_4 = "tf.Const"() <{value = dense<[4.0, 0.25]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %y, %batch_mean, %batch_variance, %reserve_space_1, %reserve_space_2, %reserve_space_3 = "tf.FusedBatchNormV3"(%1, %cst_1, %cst_2, %cst_3, %cst_4) <{data_format = "NHWC", is_training = false}> : (tensor<?x4x4x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<?x4x4x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<*xf32>)
  %2 = "tf.Relu6"(%y) : (tensor<?x4x4x2xf32>) -> tensor<?x4x4x2xf32>
  %cst_5 = "tf.Const"() <{value = dense<[[[[-1.25], [0.5]], [[-0.5], [1.25]]], [[[0.25], [-0.75]], [[1.0], [0.0]]]]> : tensor<2x2x2x1xf32>}> : () -> tensor<2x2x2x1xf32>
  %3 = "tf.DepthwiseConv2dNative"(%2, %cst_5) <{padding = "SAME", strides = [1, 1, 1, 1]}> : (tensor<?x4x4x2xf32>, tensor<2x2x2x1xf32>) -> tensor<?x4x4x2xf32>
  %cst_6 = "tf.Const"() <{value = dense<3.0> : tensor<f32>}> : () -> tensor<f32>
  %4 = "tf.AddV2"(%3, %cst_6) : (tensor<?x4x4x2xf32>, tensor<f32>) -> tensor<?x4x4x2xf32>
  %5 = "tf.Relu6"(%4) : (tensor<?x4x4x2xf32>) -> tensor<?x4x4x2xf32>
  %cst_7 = "tf.Const"() <{value = dense<6.0> : tensor<f32>}> : () -> tensor<f32>
  %6 = "tf.RealDiv"(%5, %cst_7) : (tensor<?x4x4x2xf32>, tensor<f32>) -> tensor<?x4x4x2xf32>
  %7 = "tf.Mul"(%3, %6) : (tensor<?x4x4x2xf32>, tensor<?x4x4x2xf32>) -> tensor<?x4x4x2xf32>
  return %7 : tensor<?x4x4x2xf32>
}

// CHECK-LABEL: @squeeze_and_excite(
// CHECK: tfl.mean{{.*}}keep_dims = true
// CHECK-NEXT: tfl.logistic
// CHECK-NEXT: tfl.mul
// CHECK-NEXT: return
func.func @squeeze_and_excite(%arg0: tensor<?x3x3x2xf32>) -> tensor<?x3x3x2xf32> {
  %cst = "tf.Const"() <{value = dense<[1, 2]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %0 = "tf.Mean"(%arg0, %cst) : (tensor<?x3x3x2xf32>, tensor<2xi32>) -> tensor<?x2xf32>
  %1 = "tf.Shape"(%0) : (tensor<?x2xf32>) -> tensor<2xi32>
  %cst_0 = "tf.Const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %cst_1 = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %cst_2 = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %2 = "tf.StridedSlice"(%1, %cst_0, %cst_1, %cst_2) <{shrink_axis_mask = 1 : i64}> : (tensor<2xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
  %cst_3 = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %cst_4 = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %cst_5 = "tf.Const"() <{value = dense<2> : tensor<i32>}> : () -> tensor<i32>
  %3 = "tf.Pack"(%2, %cst_3, %cst_4, %cst_5) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<4xi32>
  %4 = "tf.Reshape"(%0, %3) : (tensor<?x2xf32>, tensor<4xi32>) -> tensor<?x?x?x?xf32>
  %5 = "tf.Sigmoid"(%4) : (tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  %6 = "tf.Mul"(%arg0, %5) : (tensor<?x3x3x2xf32>, tensor<?x?x?x?xf32>) -> tensor<?x3x3x2xf32>
  return %6 : tensor<?x3x3x2xf32>
}

// CHECK-LABEL: @feed_forward(
// CHECK: tfl.fully_connected{{.*}}keep_num_dims = true
// CHECK-NEXT: tfl.gelu
// CHECK-NEXT: return
func.func @feed_forward(%arg0: tensor<?x?x2xf32>) -> tensor<?x?x2xf32> {
  %cst = "tf.Const"() <{value = dense<0.5> : tensor<f32>}> : () -> tensor<f32>
  %cst_0 = "tf.Const"() <{value = dense<[[-1.25, 0.5], [-0.5, 1.25]]> : tensor<2x2xf32>}> : () -> tensor<2x2xf32>
  %0 = "tf.Einsum"(%arg0, %cst_0) <{equation = "btd,df->btf"}> : (tensor<?x?x2xf32>, tensor<2x2xf32>) -> tensor<?x?x2xf32>
  %cst_1 = "tf.Const"() <{value = dense<[1.0, -1.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %1 = "tf.AddV2"(%0, %cst_1) : (tensor<?x?x2xf32>, tensor<2xf32>) -> tensor<?x?x2xf32>
  %2 = "tf.Mul"(%cst, %1) : (tensor<f32>, tensor<?x?x2xf32>) -> tensor<?x?x2xf32>
  %cst_2 = "tf.Const"() <{value = dense<1.0> : tensor<f32>}> : () -> tensor<f32>
  %cst_3 = "tf.Const"() <{value = dense<1.41421354> : tensor<f32>}> : () -> tensor<f32>
  %3 = "tf.RealDiv"(%1, %cst_3) : (tensor<?x?x2xf32>, tensor<f32>) -> tensor<?x?x2xf32>
  %4 = "tf.Erf"(%3) : (tensor<?x?x2xf32>) -> tensor<?x?x2xf32>
  %5 = "tf.AddV2"(%cst_2, %4) : (tensor<f32>, tensor<?x?x2xf32>) -> tensor<?x?x2xf32>
  %6 = "tf.Mul"(%2, %5) : (tensor<?x?x2xf32>, tensor<?x?x2xf32>) -> tensor<?x?x2xf32>
  return %6 : tensor<?x?x2xf32>
}

// CHECK-LABEL: @causal_attention(
// CHECK: tfl.shape
// CHECK: tfl.strided_slice
// CHECK: tfl.range
// CHECK: tfl.expand_dims
// CHECK: tfl.less_equal
// CHECK-NEXT: tfl.batch_matmul{{.*}}adj_y = true
// CHECK-NEXT: tfl.select_v2
// CHECK-NEXT: tfl.softmax
// CHECK-NEXT: tfl.batch_matmul
func.func @causal_attention(%arg0: tensor<?x?x2xf32>) -> tensor<?x?x2xf32> {
  %0 = "tf.Shape"(%arg0) : (tensor<?x?x2xf32>) -> tensor<3xi32>
  %cst = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %cst_0 = "tf.Const"() <{value = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
  %cst_1 = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %1 = "tf.StridedSlice"(%0, %cst, %cst_0, %cst_1) <{shrink_axis_mask = 1 : i64}> : (tensor<3xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
  %2 = "tf.Pack"(%1, %1) : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
  %cst_2 = "tf.Const"() <{value = dense<true> : tensor<i1>}> : () -> tensor<i1>
  %3 = "tf.Fill"(%2, %cst_2) : (tensor<2xi32>, tensor<i1>) -> tensor<?x?xi1>
  %cst_3 = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %cst_4 = "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
  %4 = "tf.MatrixBandPart"(%3, %cst_3, %cst_4) : (tensor<?x?xi1>, tensor<i32>, tensor<i32>) -> tensor<?x?xi1>
  %cst_5 = "tf.Const"() <{value = dense<[0, 2, 1]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %5 = "tf.Transpose"(%arg0, %cst_5) : (tensor<?x?x2xf32>, tensor<3xi32>) -> tensor<?x2x?xf32>
  %6 = "tf.BatchMatMulV2"(%arg0, %5) : (tensor<?x?x2xf32>, tensor<?x2x?xf32>) -> tensor<?x?x?xf32>
  %cst_6 = "tf.Const"() <{value = dense<-1000000000.0> : tensor<f32>}> : () -> tensor<f32>
  %7 = "tf.SelectV2"(%4, %6, %cst_6) : (tensor<?x?xi1>, tensor<?x?x?xf32>, tensor<f32>) -> tensor<?x?x?xf32>
  %8 = "tf.Softmax"(%7) : (tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %9 = "tf.BatchMatMulV2"(%8, %arg0) : (tensor<?x?x?xf32>, tensor<?x?x2xf32>) -> tensor<?x?x2xf32>
  return %9 : tensor<?x?x2xf32>
}

// CHECK-LABEL: @channels_first_layers(
// CHECK: tfl.transpose
// CHECK-COUNT-2: tfl.conv_2d
// CHECK-NEXT: tfl.transpose
func.func @channels_first_layers(%arg0: tensor<?x2x3x3xf32>) -> tensor<?x2x3x3xf32> {
  %cst = "tf.Const"() <{value = dense<[[[[-1.25, 0.5], [-0.5, 1.25]]]]> : tensor<1x1x2x2xf32>}> : () -> tensor<1x1x2x2xf32>
  %0 = "tf.Conv2D"(%arg0, %cst) <{data_format = "NCHW", padding = "SAME", strides = [1, 1, 1, 1]}> : (tensor<?x2x3x3xf32>, tensor<1x1x2x2xf32>) -> tensor<?x2x3x3xf32>
  %1 = "tf.Relu"(%0) : (tensor<?x2x3x3xf32>) -> tensor<?x2x3x3xf32>
  %2 = "tf.Conv2D"(%1, %cst) <{data_format = "NCHW", padding = "SAME", strides = [1, 1, 1, 1]}> : (tensor<?x2x3x3xf32>, tensor<1x1x2x2xf32>) -> tensor<?x2x3x3xf32>
  return %2 : tensor<?x2x3x3xf32>
}

// CHECK-LABEL: @one_hot_of_a_padding_index(
// CHECK: tfl.sub
// CHECK: tfl.one_hot
// CHECK-NEXT: tfl.fully_connected
func.func @one_hot_of_a_padding_index(%arg0: tensor<4xi32>) -> tensor<4x2xf32> {
  %cst = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %0 = "tf.Sub"(%arg0, %cst) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi32>
  %cst_0 = "tf.Const"() <{value = dense<2> : tensor<i32>}> : () -> tensor<i32>
  %cst_1 = "tf.Const"() <{value = dense<1.0> : tensor<f32>}> : () -> tensor<f32>
  %cst_2 = "tf.Const"() <{value = dense<0.0> : tensor<f32>}> : () -> tensor<f32>
  %1 = "tf.OneHot"(%0, %cst_0, %cst_1, %cst_2) : (tensor<4xi32>, tensor<i32>, tensor<f32>, tensor<f32>) -> tensor<4x2xf32>
  %cst_3 = "tf.Const"() <{value = dense<[[-1.25, 0.5], [-0.5, 1.25]]> : tensor<2x2xf32>}> : () -> tensor<2x2xf32>
  %2 = "tf.MatMul"(%1, %cst_3) : (tensor<4x2xf32>, tensor<2x2xf32>) -> tensor<4x2xf32>
  return %2 : tensor<4x2xf32>
}

// CHECK-LABEL: @reverse_of_distant_axes(
// CHECK: dense<[-1, 1, -1]>
// CHECK: tfl.strided_slice
func.func @reverse_of_distant_axes(%arg0: tensor<2x2x3xf32>) -> tensor<2x2x3xf32> {
  %cst = "tf.Const"() <{value = dense<[-1, 0]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %0 = "tf.ReverseV2"(%arg0, %cst) : (tensor<2x2x3xf32>, tensor<2xi32>) -> tensor<2x2x3xf32>
  return %0 : tensor<2x2x3xf32>
}

// LiteRT would let the softmax overwrite the product.
// CHECK-LABEL: @buffer_that_is_still_needed(
// CHECK: tfl.cos
// CHECK: tfl.mul
// CHECK: tfl.reshape
// CHECK: tfl.slice
// CHECK-NEXT: tfl.softmax
// CHECK-NEXT: tfl.reshape
// CHECK-NEXT: tfl.sub
// CHECK-NEXT: tfl.sin
func.func @buffer_that_is_still_needed(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "tf.Cos"(%arg0) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %cst = "tf.Const"() <{value = dense<-2.0> : tensor<f32>}> : () -> tensor<f32>
  %1 = "tf.Mul"(%0, %cst) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  %cst_0 = "tf.Const"() <{value = dense<[3, 2]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %2 = "tf.Reshape"(%1, %cst_0) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  %3 = "tf.Softmax"(%2) : (tensor<3x2xf32>) -> tensor<3x2xf32>
  %cst_1 = "tf.Const"() <{value = dense<[2, 3]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %4 = "tf.Reshape"(%3, %cst_1) : (tensor<3x2xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %5 = "tf.Sub"(%4, %1) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %6 = "tf.Sin"(%5) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %6 : tensor<2x3xf32>
}

// CHECK-LABEL: @buffer_that_is_no_longer_needed(
// CHECK: tfl.cos
// CHECK: tfl.mul
// CHECK: tfl.sin
// CHECK: tfl.reshape
// CHECK-NEXT: tfl.softmax
func.func @buffer_that_is_no_longer_needed(%arg0: tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<3x2xf32>) {
  %0 = "tf.Cos"(%arg0) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %cst = "tf.Const"() <{value = dense<-2.0> : tensor<f32>}> : () -> tensor<f32>
  %1 = "tf.Mul"(%0, %cst) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  %2 = "tf.Sin"(%1) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %cst_0 = "tf.Const"() <{value = dense<[3, 2]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %3 = "tf.Reshape"(%1, %cst_0) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  %4 = "tf.Softmax"(%3) : (tensor<3x2xf32>) -> tensor<3x2xf32>
  return %2, %4 : tensor<2x3xf32>, tensor<3x2xf32>
}
