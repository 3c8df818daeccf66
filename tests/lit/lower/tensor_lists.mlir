// tests/test_convert.py also runs each function on LiteRT.
// RUN: irtool opt %s --pass tfl-lower-static-tensor-list --validate | FileCheck %s --implicit-check-not=tf.TensorList

// CHECK-LABEL: @unset_members_are_zeros(
// CHECK: "tf.Shape"(%arg0)
// CHECK: tf.Fill{{.*}}tensor<3x?x2xf32>
// CHECK: tf.XlaDynamicUpdateSlice
func.func @unset_members_are_zeros(%arg0: tensor<?x2xf32>) -> tensor<3x?x2xf32> {
  %cst = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %cst_0 = "tf.Const"() <{value = dense<3> : tensor<i32>}> : () -> tensor<i32>
  %0 = "tf.TensorListReserve"(%cst, %cst_0) : (tensor<i32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %cst_1 = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %1 = "tf.TensorListSetItem"(%0, %cst_1, %arg0) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>, tensor<?x2xf32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %cst_2 = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %2 = "tf.TensorListStack"(%1, %cst_2) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>) -> tensor<3x?x2xf32>
  return %2 : tensor<3x?x2xf32>
}

// CHECK-LABEL: @write_past_the_end(
// CHECK: tf.Pad
// CHECK: tf.XlaDynamicUpdateSlice
func.func @write_past_the_end(%arg0: tensor<2xf32>) -> tensor<?x2xf32> {
  %cst = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %cst_0 = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %0 = "tf.TensorListReserve"(%cst, %cst_0) : (tensor<i32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %cst_1 = "tf.Const"() <{value = dense<2> : tensor<i32>}> : () -> tensor<i32>
  %1 = "tf.TensorListSetItem"(%0, %cst_1, %arg0) <{resize_if_index_out_of_bounds = true}> : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>, tensor<2xf32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %cst_2 = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %2 = "tf.TensorListStack"(%1, %cst_2) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>) -> tensor<?x2xf32>
  return %2 : tensor<?x2xf32>
}

// CHECK-LABEL: @pop_and_push(
// CHECK: tf.Slice
// CHECK: tf.ConcatV2
func.func @pop_and_push(%arg0: tensor<3x2xf32>, %arg1: tensor<2xf32>) -> (tensor<?x2xf32>, tensor<2xf32>, tensor<i32>) {
  %cst = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %0 = "tf.TensorListFromTensor"(%arg0, %cst) : (tensor<3x2xf32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %cst_0 = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %output_handle, %tensor = "tf.TensorListPopBack"(%0, %cst_0) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>) -> (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<2xf32>)
  %1 = "tf.TensorListPushBack"(%output_handle, %arg1) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<2xf32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %cst_1 = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %2 = "tf.TensorListStack"(%1, %cst_1) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>) -> tensor<?x2xf32>
  %3 = "tf.TensorListLength"(%1) : (tensor<!tf_type.variant<tensor<*xf32>>>) -> tensor<i32>
  return %2, %tensor, %3 : tensor<?x2xf32>, tensor<2xf32>, tensor<i32>
}

// CHECK-LABEL: @shrink_and_grow(
// CHECK-COUNT-2: tf.Slice
func.func @shrink_and_grow(%arg0: tensor<3x2xf32>) -> tensor<?x2xf32> {
  %cst = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %0 = "tf.TensorListFromTensor"(%arg0, %cst) : (tensor<3x2xf32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %cst_0 = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %1 = "tf.TensorListResize"(%0, %cst_0) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %cst_1 = "tf.Const"() <{value = dense<2> : tensor<i32>}> : () -> tensor<i32>
  %2 = "tf.TensorListResize"(%1, %cst_1) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %cst_2 = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %3 = "tf.TensorListStack"(%2, %cst_2) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>) -> tensor<?x2xf32>
  return %3 : tensor<?x2xf32>
}

// CHECK-LABEL: @scatter_and_gather(
// CHECK: tf.TensorScatterUpdate
// CHECK: tf.GatherV2
func.func @scatter_and_gather(%arg0: tensor<2x2xf32>) -> tensor<3x2xf32> {
  %cst = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %cst_0 = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %0 = "tf.TensorListReserve"(%cst, %cst_0) : (tensor<i32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %cst_1 = "tf.Const"() <{value = dense<[2, 0]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %1 = "tf.TensorListScatterIntoExistingList"(%0, %arg0, %cst_1) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<2x2xf32>, tensor<2xi32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %cst_2 = "tf.Const"() <{value = dense<[0, 1, 2]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %cst_3 = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %2 = "tf.TensorListGather"(%1, %cst_2, %cst_3) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<3xi32>, tensor<i32>) -> tensor<3x2xf32>
  return %2 : tensor<3x2xf32>
}

// CHECK-LABEL: @concatenate(
// CHECK: "tf.Reshape"(%arg0
func.func @concatenate(%arg0: tensor<2x?x3xf32>) -> (tensor<?x3xf32>, tensor<?xi64>) {
  %cst = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %0 = "tf.TensorListFromTensor"(%arg0, %cst) : (tensor<2x?x3xf32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %cst_0 = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %cst_1 = "tf.Const"() <{value = dense<> : tensor<0xi64>}> : () -> tensor<0xi64>
  %tensor, %lengths = "tf.TensorListConcatV2"(%0, %cst_0, %cst_1) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>, tensor<0xi64>) -> (tensor<?x3xf32>, tensor<?xi64>)
  return %tensor, %lengths : tensor<?x3xf32>, tensor<?xi64>
}

// CHECK-LABEL: @members_of_two_shapes(
// CHECK: tf.TensorListReserve
// CHECK-COUNT-2: tf.TensorListSetItem
// CHECK: tf.TensorListGetItem
func.func @members_of_two_shapes(%arg0: tensor<2xf32>, %arg1: tensor<3xf32>) -> tensor<?xf32> {
  %cst = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %cst_0 = "tf.Const"() <{value = dense<2> : tensor<i32>}> : () -> tensor<i32>
  %0 = "tf.TensorListReserve"(%cst, %cst_0) : (tensor<i32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %cst_1 = "tf.Const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
  %1 = "tf.TensorListSetItem"(%0, %cst_1, %arg0) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>, tensor<2xf32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %cst_2 = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %2 = "tf.TensorListSetItem"(%1, %cst_2, %arg1) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>, tensor<3xf32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %cst_3 = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %cst_4 = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %3 = "tf.TensorListGetItem"(%2, %cst_3, %cst_4) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>, tensor<i32>) -> tensor<?xf32>
  return %3 : tensor<?xf32>
}

// CHECK-LABEL: @members_of_a_computed_size(
// CHECK-NOT: tf.TensorList
func.func @members_of_a_computed_size(%x: tensor<?xi32>) -> tensor<2x?xi32> {
  %open = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.TensorListReserve"(%open, %two) : (tensor<i32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xi32>>>
  %1:2 = "tf.Unique"(%x) : (tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi32>)
  %2 = "tf.TensorListSetItem"(%0, %one, %1#0) : (tensor<!tf_type.variant<tensor<*xi32>>>, tensor<i32>, tensor<?xi32>) -> tensor<!tf_type.variant<tensor<*xi32>>>
  %3 = "tf.TensorListStack"(%2, %open) : (tensor<!tf_type.variant<tensor<*xi32>>>, tensor<i32>) -> tensor<2x?xi32>
  return %3 : tensor<2x?xi32>
}
