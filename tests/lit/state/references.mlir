// RUN: irtool opt %s --pass tf-references-to-resources --split-input-file --verify-diagnostics | FileCheck %s

!v = tensor<2xf32>

// The identity is no copy, so the result is read after the update.
// CHECK-LABEL: @updated(
// CHECK-NEXT: %[[V:.*]] = "tf.VarHandleOp"{{.*}}shared_name = "w"
// CHECK-NEXT: "tf.AssignVariableOp"(%[[V]], %arg0)
// CHECK-NEXT: %[[OLD:.*]] = "tf.ReadVariableOp"(%[[V]])
// CHECK-NEXT: "tf.AssignAddVariableOp"(%[[V]], %[[OLD]])
// CHECK-NEXT: %[[NEW:.*]] = "tf.ReadVariableOp"(%[[V]])
// CHECK-NEXT: return %[[NEW]]
func.func @updated(%x: !v) -> !v {
  %w = "tf.VariableV2"() {shape = #tf_type.shape<2>, shared_name = "w"} : () -> !v
  %read = "tf.Identity"(%w) : (!v) -> !v
  %set = "tf.Assign"(%w, %x) : (!v, !v) -> !v
  %doubled = "tf.AssignAdd"(%set, %read) : (!v, !v) -> !v
  return %read : !v
}

// -----

func.func @counted() -> tensor<i32> {
  %n = "tf.VariableV2"() {shape = #tf_type.shape<>, shared_name = "n"} : () -> tensor<i32>
  // expected-error @+1 {{changes a TensorFlow 1 variable in a way that irtool does not know}}
  %old = "tf.CountUpTo"(%n) {limit = 3} : (tensor<i32>) -> tensor<i32>
  return %old : tensor<i32>
}
