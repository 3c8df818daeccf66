// RUN: irtool opt %s --pass tfl-lower-hash-tables --validate | FileCheck %s

!table = tensor<!tf_type.resource>
!text = tensor<3x!tf_type.string>

// CHECK-LABEL: @close_keys(
// CHECK-NOT: Table
// CHECK: dense<[9.000000e+00, 1.500000e+00, 5.000000e-01, 9.000000e+00, 2.500000e+00, 9.000000e+00]>
// CHECK: "tf.Maximum"(%arg0
// CHECK: "tf.GatherV2"
func.func @close_keys(%x: tensor<8xi32>) -> tensor<8xf32> {
  %t = "tf.HashTableV2"() {key_dtype = i32, value_dtype = f32, shared_name = "close"} : () -> !table
  %k = "tf.Const"() {value = dense<[0, -1, 2]> : tensor<3xi32>} : () -> tensor<3xi32>
  %v = "tf.Const"() {value = dense<[0.5, 1.5, 2.5]> : tensor<3xf32>} : () -> tensor<3xf32>
  %d = "tf.Const"() {value = dense<9.0> : tensor<f32>} : () -> tensor<f32>
  "tf.LookupTableImportV2"(%t, %k, %v) : (!table, tensor<3xi32>, tensor<3xf32>) -> ()
  %y = "tf.LookupTableFindV2"(%t, %x, %d) : (!table, tensor<8xi32>, tensor<f32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @far_keys_and_a_computed_default(
// CHECK-NOT: Table
// CHECK-COUNT-3: "tf.LessEqual"
// CHECK-NOT: "tf.LessEqual"
// CHECK: "tf.SelectV2"({{.*}}, %arg1)
func.func @far_keys_and_a_computed_default(%x: tensor<?xi64>, %d: tensor<i64>) -> (tensor<?xi64>, tensor<5xi64>, tensor<i64>) {
  %t = "tf.HashTableV2"() {key_dtype = i64, value_dtype = i64, shared_name = "far"} : () -> !table
  %k = "tf.Const"() {value = dense<[9223372036854775807, 1, -9223372036854775808, 70000, -2]> : tensor<5xi64>} : () -> tensor<5xi64>
  %v = "tf.Const"() {value = dense<[1, 2, 3, 4, 5]> : tensor<5xi64>} : () -> tensor<5xi64>
  "tf.InitializeTableV2"(%t, %k, %v) : (!table, tensor<5xi64>, tensor<5xi64>) -> ()
  %y = "tf.LookupTableFindV2"(%t, %x, %d) : (!table, tensor<?xi64>, tensor<i64>) -> tensor<?xi64>
  %all = "tf.LookupTableFindV2"(%t, %k, %d) : (!table, tensor<5xi64>, tensor<i64>) -> tensor<5xi64>
  %size = "tf.LookupTableSizeV2"(%t) : (!table) -> tensor<i64>
  return %y, %all, %size : tensor<?xi64>, tensor<5xi64>, tensor<i64>
}

// CHECK-LABEL: @computed_values_stay(
// CHECK: "tf.LookupTableFindV2"
func.func @computed_values_stay(%x: tensor<8xi32>, %v: tensor<3xf32>, %d: tensor<f32>) -> tensor<8xf32> {
  %t = "tf.HashTableV2"() {key_dtype = i32, value_dtype = f32, shared_name = "computed"} : () -> !table
  %k = "tf.Const"() {value = dense<[0, -1, 2]> : tensor<3xi32>} : () -> tensor<3xi32>
  "tf.LookupTableImportV2"(%t, %k, %v) : (!table, tensor<3xi32>, tensor<3xf32>) -> ()
  %y = "tf.LookupTableFindV2"(%t, %x, %d) : (!table, tensor<8xi32>, tensor<f32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}
