// RUN: irtool opt %s --pass simplify-shape-arithmetic --validate | FileCheck %s

// CHECK-LABEL: @one_open_size_needs_no_arithmetic(
// CHECK-NOT: tf.Shape
// CHECK: dense<[-1, 6]>
func.func @one_open_size_needs_no_arithmetic(%arg0: tensor<?x2x3xf32>) -> tensor<?x6xf32> {
  %0 = "tf.Shape"(%arg0) : (tensor<?x2x3xf32>) -> tensor<3xi32>
  %cst = "tf.Const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %cst_0 = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %cst_1 = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %1 = "tf.StridedSlice"(%0, %cst, %cst_0, %cst_1) <{shrink_axis_mask = 1 : i64}> : (tensor<3xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
  %cst_2 = "tf.Const"() <{value = dense<6> : tensor<i32>}> : () -> tensor<i32>
  %2 = "tf.Pack"(%1, %cst_2) : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
  %3 = "tf.Reshape"(%arg0, %2) : (tensor<?x2x3xf32>, tensor<2xi32>) -> tensor<?x6xf32>
  return %3 : tensor<?x6xf32>
}

// The type stays, but the sizes change places.
// CHECK-LABEL: @two_open_sizes_do(
// CHECK: tf.Pack
// CHECK-NEXT: tf.Reshape
func.func @two_open_sizes_do(%arg0: tensor<?x?x6xf32>) -> tensor<?x?x6xf32> {
  %0 = "tf.Shape"(%arg0) : (tensor<?x?x6xf32>) -> tensor<3xi32>
  %cst = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %cst_0 = "tf.Const"() <{value = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
  %cst_1 = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %1 = "tf.StridedSlice"(%0, %cst, %cst_0, %cst_1) <{shrink_axis_mask = 1 : i64}> : (tensor<3xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
  %2 = "tf.Shape"(%arg0) : (tensor<?x?x6xf32>) -> tensor<3xi32>
  %cst_2 = "tf.Const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %cst_3 = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %cst_4 = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %3 = "tf.StridedSlice"(%2, %cst_2, %cst_3, %cst_4) <{shrink_axis_mask = 1 : i64}> : (tensor<3xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
  %cst_5 = "tf.Const"() <{value = dense<6> : tensor<i32>}> : () -> tensor<i32>
  %4 = "tf.Pack"(%1, %3, %cst_5) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3xi32>
  %5 = "tf.Reshape"(%arg0, %4) : (tensor<?x?x6xf32>, tensor<3xi32>) -> tensor<?x?x6xf32>
  return %5 : tensor<?x?x6xf32>
}

// CHECK-LABEL: @reshape_to_the_same_shape(
// CHECK-NEXT: tf.Exp
// CHECK-NEXT: return
func.func @reshape_to_the_same_shape(%arg0: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %0 = "tf.Exp"(%arg0) : (tensor<?x?xf32>) -> tensor<?x?xf32>
  %1 = "tf.Shape"(%arg0) : (tensor<?x?xf32>) -> tensor<2xi32>
  %2 = "tf.Reshape"(%0, %1) : (tensor<?x?xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  return %2 : tensor<?x?xf32>
}

// CHECK-LABEL: @size_is_computed_once(
// CHECK-NOT: tf.Exp
// CHECK: return %[[SIZE:.*]], %[[SIZE]]
func.func @size_is_computed_once(%arg0: tensor<?x3xf32>) -> (tensor<i32>, tensor<i32>) {
  %0 = "tf.Shape"(%arg0) : (tensor<?x3xf32>) -> tensor<2xi32>
  %cst = "tf.Const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %cst_0 = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %cst_1 = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %1 = "tf.StridedSlice"(%0, %cst, %cst_0, %cst_1) <{shrink_axis_mask = 1 : i64}> : (tensor<2xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
  %2 = "tf.Exp"(%arg0) : (tensor<?x3xf32>) -> tensor<?x3xf32>
  %3 = "tf.Shape"(%2) : (tensor<?x3xf32>) -> tensor<2xi32>
  %cst_2 = "tf.Const"() <{value = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %cst_3 = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %cst_4 = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %4 = "tf.StridedSlice"(%3, %cst_2, %cst_3, %cst_4) <{shrink_axis_mask = 1 : i64}> : (tensor<2xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
  return %1, %4 : tensor<i32>, tensor<i32>
}

// CHECK-LABEL: @sizes_of_two_arguments_differ(
// CHECK-COUNT-2: tf.Shape
func.func @sizes_of_two_arguments_differ(%arg0: tensor<?xf32>, %arg1: tensor<?xf32>) -> (tensor<1xi32>, tensor<1xi32>) {
  %0 = "tf.Shape"(%arg0) : (tensor<?xf32>) -> tensor<1xi32>
  %1 = "tf.Shape"(%arg1) : (tensor<?xf32>) -> tensor<1xi32>
  return %0, %1 : tensor<1xi32>, tensor<1xi32>
}

// CHECK-LABEL: @needless_fill(
// CHECK-NOT: tfl.fill
// CHECK: tfl.maximum{{.*}}tensor<f32>
func.func @needless_fill(%arg0: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %0 = "tfl.shape"(%arg0) : (tensor<?x?xf32>) -> tensor<2xi32>
  %cst = "tf.Const"() <{value = dense<2.0> : tensor<f32>}> : () -> tensor<f32>
  %1 = "tfl.fill"(%0, %cst) : (tensor<2xi32>, tensor<f32>) -> tensor<?x?xf32>
  %2 = "tfl.maximum"(%arg0, %1) : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %2 : tensor<?x?xf32>
}

// CHECK-LABEL: @fill_that_enlarges(
// CHECK: tfl.fill
func.func @fill_that_enlarges(%arg0: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %cst = "tf.Const"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %0 = "tfl.sum"(%arg0, %cst) <{keep_dims = true}> : (tensor<?x?xf32>, tensor<1xi32>) -> tensor<?x1xf32>
  %1 = "tfl.shape"(%arg0) : (tensor<?x?xf32>) -> tensor<2xi32>
  %cst_0 = "tf.Const"() <{value = dense<2.0> : tensor<f32>}> : () -> tensor<f32>
  %2 = "tfl.fill"(%1, %cst_0) : (tensor<2xi32>, tensor<f32>) -> tensor<?x?xf32>
  %3 = "tfl.maximum"(%0, %2) : (tensor<?x1xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %3 : tensor<?x?xf32>
}
