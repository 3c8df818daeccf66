// RUN: irtool opt %s --pass tfl-identify-dilated-conv=dynamic-shapes=true --validate | FileCheck %s

// CHECK-LABEL: @same(
// CHECK: "tf.Conv2D"(%arg0{{.*}}dilations = [1, 2, 2, 1], padding = "SAME"
// CHECK-NEXT: return
func.func @same(%arg0: tensor<?x4x4x1xf32>) -> tensor<?x4x4x1xf32> {
  %cst = "tf.Const"() <{value = dense<2> : tensor<2xi32>}> : () -> tensor<2xi32>
  %cst_0 = "tf.Const"() <{value = dense<1> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %0 = "tf.SpaceToBatchND"(%arg0, %cst, %cst_0) : (tensor<?x4x4x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<?x3x3x1xf32>
  %cst_1 = "tf.Const"() <{value = dense<[[[[-1.25]], [[0.5]]], [[[-0.5]], [[1.25]]]]> : tensor<2x2x1x1xf32>}> : () -> tensor<2x2x1x1xf32>
  %1 = "tf.Conv2D"(%0, %cst_1) <{padding = "VALID", strides = [1, 1, 1, 1]}> : (tensor<?x3x3x1xf32>, tensor<2x2x1x1xf32>) -> tensor<?x2x2x1xf32>
  %cst_2 = "tf.Const"() <{value = dense<2> : tensor<2xi32>}> : () -> tensor<2xi32>
  %cst_3 = "tf.Const"() <{value = dense<0> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %2 = "tf.BatchToSpaceND"(%1, %cst_2, %cst_3) : (tensor<?x2x2x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<?x4x4x1xf32>
  return %2 : tensor<?x4x4x1xf32>
}

// CHECK-LABEL: @valid_with_a_bias(
// CHECK: "tf.DepthwiseConv2dNative"(%arg0{{.*}}padding = "VALID"
// CHECK-NEXT: tf.BiasAdd
// CHECK-NEXT: return
func.func @valid_with_a_bias(%arg0: tensor<1x5x5x1xf32>) -> tensor<1x3x3x1xf32> {
  %cst = "tf.Const"() <{value = dense<2> : tensor<2xi32>}> : () -> tensor<2xi32>
  %cst_0 = "tf.Const"() <{value = dense<[[0, 1], [0, 1]]> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %0 = "tf.SpaceToBatchND"(%arg0, %cst, %cst_0) : (tensor<1x5x5x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<4x3x3x1xf32>
  %cst_1 = "tf.Const"() <{value = dense<[[[[-1.25]], [[0.5]]], [[[-0.5]], [[1.25]]]]> : tensor<2x2x1x1xf32>}> : () -> tensor<2x2x1x1xf32>
  %1 = "tf.DepthwiseConv2dNative"(%0, %cst_1) <{padding = "VALID", strides = [1, 1, 1, 1]}> : (tensor<4x3x3x1xf32>, tensor<2x2x1x1xf32>) -> tensor<4x2x2x1xf32>
  %cst_2 = "tf.Const"() <{value = dense<0.5> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = "tf.BiasAdd"(%1, %cst_2) : (tensor<4x2x2x1xf32>, tensor<1xf32>) -> tensor<4x2x2x1xf32>
  %cst_3 = "tf.Const"() <{value = dense<2> : tensor<2xi32>}> : () -> tensor<2xi32>
  %cst_4 = "tf.Const"() <{value = dense<[[0, 1], [0, 1]]> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %3 = "tf.BatchToSpaceND"(%2, %cst_3, %cst_4) : (tensor<4x2x2x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x3x3x1xf32>
  return %3 : tensor<1x3x3x1xf32>
}

// CHECK-LABEL: @padding_that_has_no_name(
// CHECK: explicit_paddings = [0, 0, 2, 0, 0, 0, 0, 0], padding = "EXPLICIT"
func.func @padding_that_has_no_name(%arg0: tensor<1x4x4x1xf32>) -> tensor<1x4x2x1xf32> {
  %cst = "tf.Const"() <{value = dense<2> : tensor<2xi32>}> : () -> tensor<2xi32>
  %cst_0 = "tf.Const"() <{value = dense<[[2, 0], [0, 0]]> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %0 = "tf.SpaceToBatchND"(%arg0, %cst, %cst_0) : (tensor<1x4x4x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<4x3x2x1xf32>
  %cst_1 = "tf.Const"() <{value = dense<[[[[-1.25]], [[0.5]]], [[[-0.5]], [[1.25]]]]> : tensor<2x2x1x1xf32>}> : () -> tensor<2x2x1x1xf32>
  %1 = "tf.Conv2D"(%0, %cst_1) <{padding = "VALID", strides = [1, 1, 1, 1]}> : (tensor<4x3x2x1xf32>, tensor<2x2x1x1xf32>) -> tensor<4x2x1x1xf32>
  %cst_2 = "tf.Const"() <{value = dense<2> : tensor<2xi32>}> : () -> tensor<2xi32>
  %cst_3 = "tf.Const"() <{value = dense<0> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %2 = "tf.BatchToSpaceND"(%1, %cst_2, %cst_3) : (tensor<4x2x1x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x4x2x1xf32>
  return %2 : tensor<1x4x2x1xf32>
}

// CHECK-LABEL: @one_spatial_axis(
// CHECK: "tf.ExpandDims"(%arg0
// CHECK-NEXT: dilations = [1, 1, 2, 1]
// CHECK-NEXT: tf.Squeeze
// CHECK-NEXT: return
func.func @one_spatial_axis(%arg0: tensor<2x4x1xf32>) -> tensor<2x4x1xf32> {
  %cst = "tf.Const"() <{value = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
  %cst_0 = "tf.Const"() <{value = dense<1> : tensor<1x2xi32>}> : () -> tensor<1x2xi32>
  %0 = "tf.SpaceToBatchND"(%arg0, %cst, %cst_0) : (tensor<2x4x1xf32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<4x3x1xf32>
  %cst_1 = "tf.Const"() <{value = dense<-3> : tensor<i32>}> : () -> tensor<i32>
  %1 = "tf.ExpandDims"(%0, %cst_1) : (tensor<4x3x1xf32>, tensor<i32>) -> tensor<4x1x3x1xf32>
  %cst_2 = "tf.Const"() <{value = dense<[[[[-1.25]], [[0.5]]]]> : tensor<1x2x1x1xf32>}> : () -> tensor<1x2x1x1xf32>
  %2 = "tf.Conv2D"(%1, %cst_2) <{padding = "VALID", strides = [1, 1, 1, 1]}> : (tensor<4x1x3x1xf32>, tensor<1x2x1x1xf32>) -> tensor<4x1x2x1xf32>
  %3 = "tf.Squeeze"(%2) <{squeeze_dims = [1]}> : (tensor<4x1x2x1xf32>) -> tensor<4x2x1xf32>
  %cst_3 = "tf.Const"() <{value = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
  %cst_4 = "tf.Const"() <{value = dense<0> : tensor<1x2xi32>}> : () -> tensor<1x2xi32>
  %4 = "tf.BatchToSpaceND"(%3, %cst_3, %cst_4) : (tensor<4x2x1xf32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<2x4x1xf32>
  return %4 : tensor<2x4x1xf32>
}

// CHECK-LABEL: @padding_computed_from_the_image(
// CHECK: "tf.Conv2D"(%arg0{{.*}}padding = "SAME"
// CHECK-NEXT: return
func.func @padding_computed_from_the_image(%arg0: tensor<1x?x?x1xf32>) -> tensor<1x?x?x1xf32> {
  %cst = "tf.Const"() <{value = dense<2> : tensor<2xi32>}> : () -> tensor<2xi32>
  %0 = "tf.Shape"(%arg0) : (tensor<1x?x?x1xf32>) -> tensor<4xi32>
  %cst_0 = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %cst_1 = "tf.Const"() <{value = dense<3> : tensor<1xi32>}> : () -> tensor<1xi32>
  %cst_2 = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %1 = "tf.StridedSlice"(%0, %cst_0, %cst_1, %cst_2) : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  %cst_3 = "tf.Const"() <{value = dense<2> : tensor<i32>}> : () -> tensor<i32>
  %2 = "tf.FloorMod"(%1, %cst_3) : (tensor<2xi32>, tensor<i32>) -> tensor<2xi32>
  %cst_4 = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %3 = "tf.ExpandDims"(%2, %cst_4) : (tensor<2xi32>, tensor<i32>) -> tensor<2x1xi32>
  %cst_5 = "tf.Const"() <{value = dense<[0, 1]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %4 = "tf.Mul"(%3, %cst_5) : (tensor<2x1xi32>, tensor<2xi32>) -> tensor<2x2xi32>
  %cst_6 = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %5 = "tf.AddV2"(%4, %cst_6) : (tensor<2x2xi32>, tensor<i32>) -> tensor<2x2xi32>
  %6 = "tf.SpaceToBatchND"(%arg0, %cst, %5) : (tensor<1x?x?x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<4x?x?x1xf32>
  %cst_7 = "tf.Const"() <{value = dense<[[[[-1.25]], [[0.5]]], [[[-0.5]], [[1.25]]]]> : tensor<2x2x1x1xf32>}> : () -> tensor<2x2x1x1xf32>
  %7 = "tf.Conv2D"(%6, %cst_7) <{padding = "VALID", strides = [1, 1, 1, 1]}> : (tensor<4x?x?x1xf32>, tensor<2x2x1x1xf32>) -> tensor<4x?x?x1xf32>
  %cst_8 = "tf.Const"() <{value = dense<2> : tensor<2xi32>}> : () -> tensor<2xi32>
  %8 = "tf.BatchToSpaceND"(%7, %cst_8, %4) : (tensor<4x?x?x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x?x?x1xf32>
  return %8 : tensor<1x?x?x1xf32>
}

// CHECK-LABEL: @strided(
// CHECK: tf.BatchToSpaceND
func.func @strided(%arg0: tensor<1x8x8x1xf32>) -> tensor<1x4x4x1xf32> {
  %cst = "tf.Const"() <{value = dense<2> : tensor<2xi32>}> : () -> tensor<2xi32>
  %cst_0 = "tf.Const"() <{value = dense<0> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %0 = "tf.SpaceToBatchND"(%arg0, %cst, %cst_0) : (tensor<1x8x8x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<4x4x4x1xf32>
  %cst_1 = "tf.Const"() <{value = dense<[[[[-1.25]], [[0.5]]], [[[-0.5]], [[1.25]]]]> : tensor<2x2x1x1xf32>}> : () -> tensor<2x2x1x1xf32>
  %1 = "tf.Conv2D"(%0, %cst_1) <{padding = "VALID", strides = [1, 2, 2, 1]}> : (tensor<4x4x4x1xf32>, tensor<2x2x1x1xf32>) -> tensor<4x2x2x1xf32>
  %cst_2 = "tf.Const"() <{value = dense<2> : tensor<2xi32>}> : () -> tensor<2xi32>
  %cst_3 = "tf.Const"() <{value = dense<0> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %2 = "tf.BatchToSpaceND"(%1, %cst_2, %cst_3) : (tensor<4x2x2x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x4x4x1xf32>
  return %2 : tensor<1x4x4x1xf32>
}

// CHECK-LABEL: @other_blocks(
// CHECK: tf.BatchToSpaceND
func.func @other_blocks(%arg0: tensor<1x4x4x1xf32>) -> tensor<1x8x2x1xf32> {
  %cst = "tf.Const"() <{value = dense<2> : tensor<2xi32>}> : () -> tensor<2xi32>
  %cst_0 = "tf.Const"() <{value = dense<1> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %0 = "tf.SpaceToBatchND"(%arg0, %cst, %cst_0) : (tensor<1x4x4x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<4x3x3x1xf32>
  %cst_1 = "tf.Const"() <{value = dense<[[[[-1.25]], [[0.5]]], [[[-0.5]], [[1.25]]]]> : tensor<2x2x1x1xf32>}> : () -> tensor<2x2x1x1xf32>
  %1 = "tf.Conv2D"(%0, %cst_1) <{padding = "VALID", strides = [1, 1, 1, 1]}> : (tensor<4x3x3x1xf32>, tensor<2x2x1x1xf32>) -> tensor<4x2x2x1xf32>
  %cst_2 = "tf.Const"() <{value = dense<[4, 1]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %cst_3 = "tf.Const"() <{value = dense<0> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %2 = "tf.BatchToSpaceND"(%1, %cst_2, %cst_3) : (tensor<4x2x2x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x8x2x1xf32>
  return %2 : tensor<1x8x2x1xf32>
}

// CHECK-LABEL: @crops_more_than_it_pads(
// CHECK: tf.BatchToSpaceND
func.func @crops_more_than_it_pads(%arg0: tensor<1x6x6x1xf32>) -> tensor<1x2x2x1xf32> {
  %cst = "tf.Const"() <{value = dense<2> : tensor<2xi32>}> : () -> tensor<2xi32>
  %cst_0 = "tf.Const"() <{value = dense<0> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %0 = "tf.SpaceToBatchND"(%arg0, %cst, %cst_0) : (tensor<1x6x6x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<4x3x3x1xf32>
  %cst_1 = "tf.Const"() <{value = dense<[[[[-1.25]], [[0.5]]], [[[-0.5]], [[1.25]]]]> : tensor<2x2x1x1xf32>}> : () -> tensor<2x2x1x1xf32>
  %1 = "tf.Conv2D"(%0, %cst_1) <{padding = "VALID", strides = [1, 1, 1, 1]}> : (tensor<4x3x3x1xf32>, tensor<2x2x1x1xf32>) -> tensor<4x2x2x1xf32>
  %cst_2 = "tf.Const"() <{value = dense<2> : tensor<2xi32>}> : () -> tensor<2xi32>
  %cst_3 = "tf.Const"() <{value = dense<1> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %2 = "tf.BatchToSpaceND"(%1, %cst_2, %cst_3) : (tensor<4x2x2x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x2x2x1xf32>
  return %2 : tensor<1x2x2x1xf32>
}

// CHECK-LABEL: @convolution_with_another_user(
// CHECK: tf.BatchToSpaceND
func.func @convolution_with_another_user(%arg0: tensor<1x4x4x1xf32>) -> (tensor<1x4x4x1xf32>, tensor<4x2x2x1xf32>) {
  %cst = "tf.Const"() <{value = dense<2> : tensor<2xi32>}> : () -> tensor<2xi32>
  %cst_0 = "tf.Const"() <{value = dense<1> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %0 = "tf.SpaceToBatchND"(%arg0, %cst, %cst_0) : (tensor<1x4x4x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<4x3x3x1xf32>
  %cst_1 = "tf.Const"() <{value = dense<[[[[-1.25]], [[0.5]]], [[[-0.5]], [[1.25]]]]> : tensor<2x2x1x1xf32>}> : () -> tensor<2x2x1x1xf32>
  %1 = "tf.Conv2D"(%0, %cst_1) <{padding = "VALID", strides = [1, 1, 1, 1]}> : (tensor<4x3x3x1xf32>, tensor<2x2x1x1xf32>) -> tensor<4x2x2x1xf32>
  %cst_2 = "tf.Const"() <{value = dense<2> : tensor<2xi32>}> : () -> tensor<2xi32>
  %cst_3 = "tf.Const"() <{value = dense<0> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %2 = "tf.BatchToSpaceND"(%1, %cst_2, %cst_3) : (tensor<4x2x2x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x4x4x1xf32>
  return %2, %1 : tensor<1x4x4x1xf32>, tensor<4x2x2x1xf32>
}
