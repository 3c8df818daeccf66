// tests/test_convert.py also runs each function on LiteRT.
// RUN: irtool opt %s --pass tfl-decompose-tf=approximate-erf=true --validate | FileCheck %s

// CHECK-LABEL: @functions_on_the_unit_interval(
// CHECK-NOT: {{tf.Acos|tf.Asin|tf.Atanh|tf.Log1p|tf.Tan"}}
func.func @functions_on_the_unit_interval(%arg0: tensor<?x4xf32>) -> (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>) {
  %0 = "tf.Tanh"(%arg0) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %cst = "tf.Const"() <{value = dense<0.75> : tensor<f32>}> : () -> tensor<f32>
  %1 = "tf.Mul"(%0, %cst) : (tensor<?x4xf32>, tensor<f32>) -> tensor<?x4xf32>
  %2 = "tf.Acos"(%1) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %3 = "tf.Asin"(%1) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %4 = "tf.Atanh"(%1) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %5 = "tf.Log1p"(%1) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %6 = "tf.Tan"(%1) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  return %2, %3, %4, %5, %6 : tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>
}

// CHECK-LABEL: @functions_on_all_numbers(
// CHECK-NOT: {{tf.Asinh|tf.Atan"|tf.Cosh|tf.Erf|tf.Expm1|tf.Selu|tf.Sinh|tf.Softsign|tf.IsFinite}}
func.func @functions_on_all_numbers(%arg0: tensor<?x4xf32>) -> (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xi1>) {
  %0 = "tf.Asinh"(%arg0) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %1 = "tf.Atan"(%arg0) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %2 = "tf.Cosh"(%arg0) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %3 = "tf.Erf"(%arg0) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %4 = "tf.Erfc"(%arg0) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %5 = "tf.Expm1"(%arg0) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %6 = "tf.Selu"(%arg0) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %7 = "tf.Sinh"(%arg0) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %8 = "tf.Softsign"(%arg0) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %9 = "tf.IsFinite"(%arg0) : (tensor<?x4xf32>) -> tensor<?x4xi1>
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9 : tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xi1>
}

// CHECK-LABEL: @softplus_does_not_overflow(
// CHECK: tf.Neg
// CHECK-NEXT: tf.Exp
func.func @softplus_does_not_overflow(%arg0: tensor<8xf32>) -> tensor<8xf32> {
  %cst = "tf.Const"() <{value = dense<500.0> : tensor<f32>}> : () -> tensor<f32>
  %0 = "tf.Mul"(%arg0, %cst) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  %1 = "tf.Softplus"(%0) : (tensor<8xf32>) -> tensor<8xf32>
  return %1 : tensor<8xf32>
}

// CHECK-LABEL: @guards_against_zero(
// CHECK-NOT: {{tf.DivNoNan|tf.MulNoNan}}
func.func @guards_against_zero(%arg0: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %cst = "tf.Const"() <{value = dense<[0.0, 2.0, 0.0, -1.0]> : tensor<4xf32>}> : () -> tensor<4xf32>
  %0 = "tf.DivNoNan"(%arg0, %cst) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %cst_0 = "tf.Const"() <{value = dense<[0.0, 2.0, 0.0, -1.0]> : tensor<4xf32>}> : () -> tensor<4xf32>
  %1 = "tf.MulNoNan"(%arg0, %cst_0) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @remainders_take_the_sign_of_the_dividend(
// CHECK-NOT: {{tf.TruncateMod|tf.Mod}}
func.func @remainders_take_the_sign_of_the_dividend(%arg0: tensor<8xi32>) -> (tensor<8xi32>, tensor<8xf32>) {
  %cst = "tf.Const"() <{value = dense<3> : tensor<i32>}> : () -> tensor<i32>
  %0 = "tf.Sub"(%arg0, %cst) : (tensor<8xi32>, tensor<i32>) -> tensor<8xi32>
  %cst_0 = "tf.Const"() <{value = dense<-2> : tensor<i32>}> : () -> tensor<i32>
  %1 = "tf.TruncateMod"(%0, %cst_0) : (tensor<8xi32>, tensor<i32>) -> tensor<8xi32>
  %2 = "tf.Cast"(%0) : (tensor<8xi32>) -> tensor<8xf32>
  %cst_1 = "tf.Const"() <{value = dense<1.5> : tensor<f32>}> : () -> tensor<f32>
  %3 = "tf.Mod"(%2, %cst_1) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  return %1, %3 : tensor<8xi32>, tensor<8xf32>
}

// CHECK-LABEL: @lenient_comparison(
// CHECK: incompatible_shape_error = true
func.func @lenient_comparison(%arg0: tensor<?x3xi32>) -> tensor<?x3xi1> {
  %cst = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %0 = "tf.Equal"(%arg0, %cst) <{incompatible_shape_error = false}> : (tensor<?x3xi32>, tensor<i32>) -> tensor<?x3xi1>
  return %0 : tensor<?x3xi1>
}

// CHECK-LABEL: @projection_needs_no_transpose(
// CHECK-NOT: {{tf.Transpose}}
// CHECK: tf.BatchMatMulV2
// CHECK-NOT: {{tf.Transpose}}
func.func @projection_needs_no_transpose(%arg0: tensor<?x?x3xf32>) -> tensor<?x?x2x2xf32> {
  %cst = "tf.Const"() <{value = dense<[[[-1.25, 0.5], [-0.5, 1.25]], [[0.25, -0.75], [1.0, 0.0]], [[-1.0, 0.75], [-0.25, -1.25]]]> : tensor<3x2x2xf32>}> : () -> tensor<3x2x2xf32>
  %0 = "tf.Einsum"(%arg0, %cst) <{equation = "btd,dhk->bthk"}> : (tensor<?x?x3xf32>, tensor<3x2x2xf32>) -> tensor<?x?x2x2xf32>
  return %0 : tensor<?x?x2x2xf32>
}

// CHECK-LABEL: @attention_scores(
// CHECK: tf.BatchMatMulV2
// CHECK-NEXT: return
func.func @attention_scores(%arg0: tensor<?x?x2x3xf32>) -> tensor<?x2x?x?xf32> {
  %0 = "tf.Tanh"(%arg0) : (tensor<?x?x2x3xf32>) -> tensor<?x?x2x3xf32>
  %1 = "tf.Einsum"(%arg0, %0) <{equation = "bqhd,bkhd->bhqk"}> : (tensor<?x?x2x3xf32>, tensor<?x?x2x3xf32>) -> tensor<?x2x?x?xf32>
  return %1 : tensor<?x2x?x?xf32>
}

// CHECK-LABEL: @einsum_with_ellipsis_and_sum(
// CHECK: tf.Sum
// CHECK: tf.BatchMatMulV2
func.func @einsum_with_ellipsis_and_sum(%arg0: tensor<2x3x4xf32>, %arg1: tensor<4x2xf32>) -> tensor<2x3xf32> {
  %0 = "tf.Einsum"(%arg0, %arg1) <{equation = "...i,ij->..."}> : (tensor<2x3x4xf32>, tensor<4x2xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: @causal_mask(
// CHECK: tf.LessEqual
// CHECK-NOT: {{tf.LogicalAnd}}
// CHECK: tf.SelectV2
func.func @causal_mask(%arg0: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %cst = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %cst_0 = "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
  %0 = "tf.MatrixBandPart"(%arg0, %cst, %cst_0) : (tensor<?x?xf32>, tensor<i32>, tensor<i32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CHECK-LABEL: @roll(
// CHECK: dense<[2, 3, 4, 0, 1]>
// CHECK-COUNT-2: tf.GatherV2
func.func @roll(%arg0: tensor<?x5xf32>) -> tensor<?x5xf32> {
  %cst = "tf.Const"() <{value = dense<[1, -7]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %cst_0 = "tf.Const"() <{value = dense<[0, -1]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %0 = "tf.Roll"(%arg0, %cst, %cst_0) : (tensor<?x5xf32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?x5xf32>
  return %0 : tensor<?x5xf32>
}

// CHECK-LABEL: @diagonal(
// CHECK: dense<[1, 6, 11]>
// CHECK: tf.GatherV2
func.func @diagonal(%arg0: tensor<?x3x4xf32>) -> tensor<?x3xf32> {
  %cst = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %cst_0 = "tf.Const"() <{value = dense<0.0> : tensor<f32>}> : () -> tensor<f32>
  %0 = "tf.MatrixDiagPartV3"(%arg0, %cst, %cst_0) : (tensor<?x3x4xf32>, tensor<i32>, tensor<f32>) -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}

// CHECK-LABEL: @last_stitch_wins(
// CHECK: dense<[1, 2]>
// CHECK: tf.GatherV2
func.func @last_stitch_wins(%arg0: tensor<2x2xf32>, %arg1: tensor<2xf32>) -> tensor<2x2xf32> {
  %cst = "tf.Const"() <{value = dense<[1, 0]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %cst_0 = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %0 = "tf.DynamicStitch"(%cst, %cst_0, %arg0, %arg1) : (tensor<2xi32>, tensor<i32>, tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// CHECK-LABEL: @scatters(
// CHECK-NOT: {{tf.TensorScatter|tf.Inplace}}
func.func @scatters(%arg0: tensor<3x2xf32>, %arg1: tensor<2x2xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %cst = "tf.Const"() <{value = dense<1> : tensor<2x1xi32>}> : () -> tensor<2x1xi32>
  %0 = "tf.TensorScatterSub"(%arg0, %cst, %arg1) : (tensor<3x2xf32>, tensor<2x1xi32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  %cst_0 = "tf.Const"() <{value = dense<[2, 0]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %1 = "tf.InplaceUpdate"(%arg0, %cst_0, %arg1) : (tensor<3x2xf32>, tensor<2xi32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  return %0, %1 : tensor<3x2xf32>, tensor<3x2xf32>
}

// CHECK-LABEL: @empty_segments(
// CHECK-NOT: {{tf.Segment}}
func.func @empty_segments(%arg0: tensor<4x2xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>, tensor<3x2xf32>) {
  %cst = "tf.Const"() <{value = dense<[0, 0, 2, 2]> : tensor<4xi32>}> : () -> tensor<4xi32>
  %0 = "tf.SegmentMax"(%arg0, %cst) : (tensor<4x2xf32>, tensor<4xi32>) -> tensor<3x2xf32>
  %1 = "tf.SegmentMean"(%arg0, %cst) : (tensor<4x2xf32>, tensor<4xi32>) -> tensor<3x2xf32>
  %2 = "tf.SegmentProd"(%arg0, %cst) : (tensor<4x2xf32>, tensor<4xi32>) -> tensor<3x2xf32>
  return %0, %1, %2 : tensor<3x2xf32>, tensor<3x2xf32>, tensor<3x2xf32>
}

// CHECK-LABEL: @cross_entropy(
// CHECK-NOT: CrossEntropy
func.func @cross_entropy(%arg0: tensor<2x3xf32>) -> (tensor<2xf32>, tensor<2x3xf32>, tensor<2xf32>) {
  %cst = "tf.Const"() <{value = dense<[2, 0]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %loss, %backprop = "tf.SparseSoftmaxCrossEntropyWithLogits"(%arg0, %cst) : (tensor<2x3xf32>, tensor<2xi32>) -> (tensor<2xf32>, tensor<2x3xf32>)
  %cst_0 = "tf.Const"() <{value = dense<[[0.5, 0.5, 0.0], [0.5, 0.5, 0.0]]> : tensor<2x3xf32>}> : () -> tensor<2x3xf32>
  %loss_1, %backprop_2 = "tf.SoftmaxCrossEntropyWithLogits"(%arg0, %cst_0) : (tensor<2x3xf32>, tensor<2x3xf32>) -> (tensor<2xf32>, tensor<2x3xf32>)
  return %loss, %backprop, %loss_1 : tensor<2xf32>, tensor<2x3xf32>, tensor<2xf32>
}

// CHECK-LABEL: @channels_first(
// CHECK: tf.Conv2D{{.*}}"NHWC"{{.*}}strides = [1, 2, 1, 1]
// CHECK: tf.AddV2{{.*}}tensor<3x1x1xf32>
func.func @channels_first(%arg0: tensor<?x2x3x3xf32>) -> tensor<?x3x2x3xf32> {
  %cst = "tf.Const"() <{value = dense<[[[[-1.25, 0.5, -0.5], [1.25, 0.25, -0.75]]], [[[1.0, 0.0, -1.0], [0.75, -0.25, -1.25]]]]> : tensor<2x1x2x3xf32>}> : () -> tensor<2x1x2x3xf32>
  %0 = "tf.Conv2D"(%arg0, %cst) <{data_format = "NCHW", padding = "SAME", strides = [1, 1, 2, 1]}> : (tensor<?x2x3x3xf32>, tensor<2x1x2x3xf32>) -> tensor<?x3x2x3xf32>
  %cst_0 = "tf.Const"() <{value = dense<[1.0, 2.0, 3.0]> : tensor<3xf32>}> : () -> tensor<3xf32>
  %1 = "tf.BiasAdd"(%0, %cst_0) <{data_format = "NCHW"}> : (tensor<?x3x2x3xf32>, tensor<3xf32>) -> tensor<?x3x2x3xf32>
  return %1 : tensor<?x3x2x3xf32>
}

// CHECK-LABEL: @padded_pool(
// CHECK: tf.PadV2
// CHECK-NEXT: "VALID"
func.func @padded_pool(%arg0: tensor<1x3x3x1xf32>) -> tensor<1x3x3x1xf32> {
  %0 = "tf.MaxPool"(%arg0) <{explicit_paddings = [0, 0, 1, 0, 0, 1, 0, 0], ksize = [1, 2, 2, 1], padding = "EXPLICIT", strides = [1, 1, 1, 1]}> : (tensor<1x3x3x1xf32>) -> tensor<1x3x3x1xf32>
  return %0 : tensor<1x3x3x1xf32>
}

// CHECK-LABEL: @pools_in_three_dimensions(
// CHECK-COUNT-2: "tf.AvgPool"
// CHECK-COUNT-2: "tf.MaxPool"
func.func @pools_in_three_dimensions(%arg0: tensor<?x3x4x5x2xf32>) -> (tensor<?x2x4x3x2xf32>, tensor<?x3x3x4x1xf32>) {
  %0 = "tf.AvgPool3D"(%arg0) <{ksize = [1, 2, 3, 2, 1], padding = "SAME", strides = [1, 2, 1, 2, 1]}> : (tensor<?x3x4x5x2xf32>) -> tensor<?x2x4x3x2xf32>
  %1 = "tf.MaxPool3D"(%arg0) <{data_format = "NCDHW", ksize = [1, 1, 2, 2, 2], padding = "VALID", strides = [1, 1, 1, 1, 1]}> : (tensor<?x3x4x5x2xf32>) -> tensor<?x3x3x4x1xf32>
  return %0, %1 : tensor<?x2x4x3x2xf32>, tensor<?x3x3x4x1xf32>
}

// CHECK-LABEL: @groups_in_three_dimensions(
// CHECK-COUNT-2: tf.Conv3D
// CHECK-NEXT: tf.ConcatV2
func.func @groups_in_three_dimensions(%arg0: tensor<1x2x2x2x4xf32>) -> tensor<1x2x2x2x2xf32> {
  %cst = "tf.Const"() <{value = dense<[[[[[-1.25, 0.5], [-0.5, 1.25]]]], [[[[0.25, -0.75], [1.0, 0.0]]]]]> : tensor<2x1x1x2x2xf32>}> : () -> tensor<2x1x1x2x2xf32>
  %0 = "tf.Conv3D"(%arg0, %cst) <{padding = "SAME", strides = [1, 1, 1, 1, 1]}> : (tensor<1x2x2x2x4xf32>, tensor<2x1x1x2x2xf32>) -> tensor<1x2x2x2x2xf32>
  return %0 : tensor<1x2x2x2x2xf32>
}

// CHECK-LABEL: @patches(
// CHECK: tf.SpaceToDepth
// CHECK-COUNT-2: tf.ConcatV2
func.func @patches(%arg0: tensor<?x4x4x1xf32>) -> (tensor<?x2x2x4xf32>, tensor<?x4x4x4xf32>) {
  %0 = "tf.ExtractImagePatches"(%arg0) <{ksizes = [1, 2, 2, 1], padding = "SAME", rates = [1, 1, 1, 1], strides = [1, 2, 2, 1]}> : (tensor<?x4x4x1xf32>) -> tensor<?x2x2x4xf32>
  %1 = "tf.ExtractImagePatches"(%arg0) <{ksizes = [1, 2, 2, 1], padding = "SAME", rates = [1, 1, 1, 1], strides = [1, 1, 1, 1]}> : (tensor<?x4x4x1xf32>) -> tensor<?x4x4x4xf32>
  return %0, %1 : tensor<?x2x2x4xf32>, tensor<?x4x4x4xf32>
}

// CHECK-LABEL: @dilated_and_padded_transposed_convolution(
// CHECK: tf.Conv2DBackpropInput{{.*}}"VALID"{{.*}}tensor<3x3x1x2xf32>
// CHECK-NEXT: tf.Slice
func.func @dilated_and_padded_transposed_convolution(%arg0: tensor<1x3x3x2xf32>) -> tensor<1x4x3x1xf32> {
  %cst = "tf.Const"() <{value = dense<[1, 4, 3, 1]> : tensor<4xi32>}> : () -> tensor<4xi32>
  %cst_0 = "tf.Const"() <{value = dense<[[[[-1.25, 0.5]], [[-0.5, 1.25]]], [[[0.25, -0.75]], [[1.0, 0.0]]]]> : tensor<2x2x1x2xf32>}> : () -> tensor<2x2x1x2xf32>
  %0 = "tf.Conv2DBackpropInput"(%cst, %cst_0, %arg0) <{dilations = [1, 2, 2, 1], explicit_paddings = [0, 0, 1, 0, 1, 1, 0, 0], padding = "EXPLICIT", strides = [1, 1, 1, 1]}> : (tensor<4xi32>, tensor<2x2x1x2xf32>, tensor<1x3x3x2xf32>) -> tensor<1x4x3x1xf32>
  return %0 : tensor<1x4x3x1xf32>
}

// CHECK-LABEL: @channels_first_transposed_convolutions(
// CHECK-DAG: dense<[1, 4, 3, 1]>
// CHECK-DAG: dense<[1, 4, 1, 3, 1]>
// CHECK: tf.Conv2DBackpropInput{{.*}}"NHWC"
// CHECK: tf.Conv3DBackpropInputV2{{.*}}"NDHWC"
func.func @channels_first_transposed_convolutions(%arg0: tensor<1x2x2x3xf32>, %arg1: tensor<1x2x2x1x3xf32>) -> (tensor<1x1x4x3xf32>, tensor<1x1x4x1x3xf32>) {
  %cst = "tf.Const"() <{value = dense<[1, 1, 4, 3]> : tensor<4xi32>}> : () -> tensor<4xi32>
  %cst_0 = "tf.Const"() <{value = dense<[[[[-1.25, 0.5]], [[-0.5, 1.25]]], [[[0.25, -0.75]], [[1.0, 0.0]]]]> : tensor<2x2x1x2xf32>}> : () -> tensor<2x2x1x2xf32>
  %0 = "tf.Conv2DBackpropInput"(%cst, %cst_0, %arg0) <{data_format = "NCHW", padding = "SAME", strides = [1, 1, 2, 1]}> : (tensor<4xi32>, tensor<2x2x1x2xf32>, tensor<1x2x2x3xf32>) -> tensor<1x1x4x3xf32>
  %cst_1 = "tf.Const"() <{value = dense<[1, 1, 4, 1, 3]> : tensor<5xi32>}> : () -> tensor<5xi32>
  %cst_2 = "tf.Const"() <{value = dense<[[[[[-1.25, 0.5]]]], [[[[-0.5, 1.25]]]]]> : tensor<2x1x1x1x2xf32>}> : () -> tensor<2x1x1x1x2xf32>
  %1 = "tf.Conv3DBackpropInputV2"(%cst_1, %cst_2, %arg1) <{data_format = "NCDHW", padding = "SAME", strides = [1, 1, 2, 1, 1]}> : (tensor<5xi32>, tensor<2x1x1x1x2xf32>, tensor<1x2x2x1x3xf32>) -> tensor<1x1x4x1x3xf32>
  return %0, %1 : tensor<1x1x4x3xf32>, tensor<1x1x4x1x3xf32>
}

// CHECK-LABEL: @channels_first_blocks(
// CHECK: tf.DepthToSpace{{.*}}"NHWC"
func.func @channels_first_blocks(%arg0: tensor<?x4x2x2xf32>) -> tensor<?x1x4x4xf32> {
  %0 = "tf.DepthToSpace"(%arg0) <{block_size = 2 : i64, data_format = "NCHW"}> : (tensor<?x4x2x2xf32>) -> tensor<?x1x4x4xf32>
  return %0 : tensor<?x1x4x4xf32>
}

// CHECK-LABEL: @last_update_wins(
// CHECK-COUNT-2: tf.UnsortedSegmentMax
func.func @last_update_wins(%x: tensor<?x2x3xf32>, %rows: tensor<2x3x2xi32>, %v: tensor<2x3x3xf32>, %w: tensor<3x2x3xf32>) -> (tensor<?x2x3xf32>, tensor<?x2x3xf32>) {
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %bits = "tf.FloorMod"(%rows, %two) : (tensor<2x3x2xi32>, tensor<i32>) -> tensor<2x3x2xi32>
  %0 = "tf.TensorScatterUpdate"(%x, %bits, %v) : (tensor<?x2x3xf32>, tensor<2x3x2xi32>, tensor<2x3x3xf32>) -> tensor<?x2x3xf32>
  %repeated = "tf.Const"() {value = dense<[1, 0, 1]> : tensor<3xi32>} : () -> tensor<3xi32>
  %1 = "tf.InplaceUpdate"(%x, %repeated, %w) : (tensor<?x2x3xf32>, tensor<3xi32>, tensor<3x2x3xf32>) -> tensor<?x2x3xf32>
  return %0, %1 : tensor<?x2x3xf32>, tensor<?x2x3xf32>
}

// CHECK-LABEL: @distinct_indices_need_no_winner(
// CHECK-NOT: tf.UnsortedSegmentMax
// CHECK: return
func.func @distinct_indices_need_no_winner(%x: tensor<4xf32>, %v: tensor<2xf32>) -> tensor<4xf32> {
  %rows = "tf.Const"() {value = dense<[[3], [0]]> : tensor<2x1xi64>} : () -> tensor<2x1xi64>
  %0 = "tf.TensorScatterUpdate"(%x, %rows, %v) : (tensor<4xf32>, tensor<2x1xi64>, tensor<2xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
