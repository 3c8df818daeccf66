// Rules on ops that irtool cannot run, and so cannot validate.
// RUN: irtool opt %s --pass canonicalize | FileCheck %s

func.func private @callee(i32) -> i32

// CHECK-LABEL: @direct_call(
// CHECK-NEXT: call @callee(%arg0)
func.func @direct_call(%x: i32) -> i32 {
  %true = arith.constant true
  cf.assert %true, "holds"
  %f = func.constant @callee : (i32) -> i32
  %0 = func.call_indirect %f(%x) : (i32) -> i32
  return %0 : i32
}

// CHECK-LABEL: @table(
// CHECK-NEXT: %0 = "tf.HashTableV2"
// CHECK-NEXT: "tf.LookupTableFindV2"(%0,
// CHECK-NEXT: "tf.LookupTableSizeV2"(%0)
func.func @table(%a: tensor<i32>) -> (tensor<i32>, tensor<i64>) {
  %0 = "tf.HashTable"() {key_dtype = i32, value_dtype = i32} : () -> tensor<*x!tf_type.stringref>
  %1 = "tf.LookupTableFind"(%0, %a, %a) : (tensor<*x!tf_type.stringref>, tensor<i32>, tensor<i32>) -> tensor<i32>
  %2 = "tf.LookupTableSize"(%0) : (tensor<*x!tf_type.stringref>) -> tensor<i64>
  return %1, %2 : tensor<i32>, tensor<i64>
}

// CHECK-LABEL: @variable_behind_a_cast(
// CHECK-NEXT: dense<3>
// CHECK-NEXT: "tf.ReadVariableOp"(%arg0)
func.func @variable_behind_a_cast(%a: tensor<!tf_type.resource<tensor<3xf32>>>) -> (tensor<3xf32>, tensor<1xi32>) {
  %0 = "tf.Cast"(%a) : (tensor<!tf_type.resource<tensor<3xf32>>>) -> tensor<!tf_type.resource>
  %1 = "tf.ReadVariableOp"(%0) : (tensor<!tf_type.resource>) -> tensor<3xf32>
  %2 = "tf.VariableShape"(%a) : (tensor<!tf_type.resource<tensor<3xf32>>>) -> tensor<1xi32>
  return %1, %2 : tensor<3xf32>, tensor<1xi32>
}
