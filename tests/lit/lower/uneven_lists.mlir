// RUN: irtool opt %s --pass tfl-lower-static-tensor-list | FileCheck %s

// A shorter member would overwrite only the start of its row.
// CHECK-LABEL: @member_of_another_length(
// CHECK: tf.TensorListSetItem
func.func @member_of_another_length(%x: tensor<?x?xf32>, %y: tensor<?xf32>, %i: tensor<i32>) -> tensor<?xf32> {
  %open = "tf.Const"() {value = dense<-1> : tensor<1xi32>} : () -> tensor<1xi32>
  %0 = "tf.TensorListFromTensor"(%x, %open) : (tensor<?x?xf32>, tensor<1xi32>) -> tensor<!tf_type.variant<tensor<?xf32>>>
  %1 = "tf.TensorListSetItem"(%0, %i, %y) : (tensor<!tf_type.variant<tensor<?xf32>>>, tensor<i32>, tensor<?xf32>) -> tensor<!tf_type.variant<tensor<?xf32>>>
  %2 = "tf.TensorListGetItem"(%1, %i, %open) : (tensor<!tf_type.variant<tensor<?xf32>>>, tensor<i32>, tensor<1xi32>) -> tensor<?xf32>
  return %2 : tensor<?xf32>
}
