// RUN: irtool opt %s --pass tf-functional-control-flow-to-regions --pass inline=default-pipeline= --pass tf-forward-handles --validate | FileCheck %s

!v = tensor<!tf_type.resource<tensor<i32>>>
!int = tensor<i32>

// The first variable goes through the loop and the branch as it is. The others trade places in each step.
// CHECK-LABEL: @main(
// CHECK: %[[A:.*]] = "tf.VarHandleOp"{{.*}}"a"
// CHECK: "tf.WhileRegion"(%{{[^,]*}}, %{{[^,]*}}, %{{[^,]*}}) <
// CHECK: "tf.AssignAddVariableOp"(%[[A]], %
// CHECK: "tf.AssignAddVariableOp"(%arg
// CHECK: "tf.IfRegion"
// CHECK: "tf.ReadVariableOp"(%[[A]])
func.func @main(%x: !int) -> !int {
  %three = "tf.Const"() {value = dense<3> : !int} : () -> !int
  %a = "tf.VarHandleOp"() {shared_name = "a"} : () -> !v
  %b = "tf.VarHandleOp"() {shared_name = "b"} : () -> !v
  %c = "tf.VarHandleOp"() {shared_name = "c"} : () -> !v
  "tf.AssignVariableOp"(%a, %x) : (!v, !int) -> ()
  "tf.AssignVariableOp"(%b, %x) : (!v, !int) -> ()
  "tf.AssignVariableOp"(%c, %x) : (!v, !int) -> ()
  %r:4 = "tf.While"(%three, %a, %b, %c) {cond = @test, body = @step, is_stateless = false} : (!int, !v, !v, !v) -> (!int, !v, !v, !v)
  %same = "tf.If"(%x, %r#1) {then_branch = @keep, else_branch = @keep, is_stateless = true} : (!int, !v) -> !v
  %y = "tf.ReadVariableOp"(%same) : (!v) -> !int
  return %y : !int
}

func.func private @test(%n: !int, %a: !v, %b: !v, %c: !v) -> !int {
  return %n : !int
}

func.func private @step(%n: !int, %a: !v, %b: !v, %c: !v) -> (!int, !v, !v, !v) {
  %one = "tf.Const"() {value = dense<1> : !int} : () -> !int
  %m = "tf.Sub"(%n, %one) : (!int, !int) -> !int
  "tf.AssignAddVariableOp"(%a, %n) : (!v, !int) -> ()
  "tf.AssignAddVariableOp"(%b, %n) : (!v, !int) -> ()
  return %m, %a, %c, %b : !int, !v, !v, !v
}

func.func private @keep(%a: !v) -> !v {
  %same = "tf.Identity"(%a) : (!v) -> !v
  return %same : !v
}
