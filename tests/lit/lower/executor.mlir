// RUN: irtool opt %s --split-input-file --verify-diagnostics --pass tf-executor-graph-pruning=ops-to-preserve=tf.Sin --pass tf-functionalize-control-flow --pass tf-executor-to-functional-conversion | FileCheck %s --implicit-check-not=tf_executor

!v = tensor<2xf32>

// CHECK-LABEL: @only_what_is_needed(
// CHECK-NEXT: tf.Cos
// CHECK-NEXT: tf.Sin
// CHECK-NEXT: %[[Y:.*]] = "tf.Neg"(%arg0)
// CHECK-NEXT: return %[[Y]], %arg0
func.func @only_what_is_needed(%x: !v) -> (!v, !v) {
  %0:2 = tf_executor.graph {
    %dead, %c0 = tf_executor.island wraps "tf.Exp"(%x) : (!v) -> !v
    %awaited, %c1 = tf_executor.island wraps "tf.Cos"(%x) : (!v) -> !v
    %preserved, %c2 = tf_executor.island wraps "tf.Sin"(%x) : (!v) -> !v
    %y, %c3 = tf_executor.island(%c1) wraps "tf.Neg"(%x) : (!v) -> !v
    tf_executor.fetch %y, %x : !v, !v
  }
  return %0#0, %0#1 : !v, !v
}

// The second choice has the first one's predicate, but needs its result.
// CHECK-LABEL: @two_choices(
// CHECK-NEXT: %[[FIRST:.*]] = "tf.IfRegion"(%arg0)
// CHECK-NEXT: "tf.Exp"(%arg1)
// CHECK: "tf.Yield"(%arg1)
// CHECK: "tf.IfRegion"(%arg0)
// CHECK-NEXT: "tf.Yield"(%[[FIRST]])
// CHECK: "tf.Neg"(%[[FIRST]])
func.func @two_choices(%p: tensor<i1>, %x: !v) -> !v {
  %0 = tf_executor.graph {
    %s:3 = tf_executor.Switch %x, %p : !v
    %a, %c0 = tf_executor.island wraps "tf.Exp"(%s#1) : (!v) -> !v
    %m:3 = tf_executor.Merge %a, %s#0 : !v
    %t:3 = tf_executor.Switch %m#0, %p : !v
    %b, %c1 = tf_executor.island wraps "tf.Neg"(%t#0) : (!v) -> !v
    %n:3 = tf_executor.Merge %b, %t#1 : !v
    tf_executor.fetch %n#0 : !v
  }
  return %0 : !v
}

// A constant belongs to the body by its control input alone.
// CHECK-LABEL: @loop(
// CHECK-NEXT: %[[LAST:.*]] = "tf.WhileRegion"(%arg0)
// CHECK-NEXT: ^bb0(%[[I:.*]]: tensor<i32>)
// CHECK-NEXT: "tf.Less"(%[[I]], %arg1)
// CHECK: ^bb0(%[[I:.*]]: tensor<i32>)
// CHECK-NEXT: tf.Identity
// CHECK-NEXT: tf.Const
// CHECK-NEXT: tf.AddV2
// CHECK: return %[[LAST]]
func.func @loop(%start: tensor<i32>, %end: tensor<i32>) -> tensor<i32> {
  %0 = tf_executor.graph {
    %back:3 = tf_executor.NextIteration.Source : tensor<i32>
    %first:2 = tf_executor.Enter %start frame "count" : tensor<i32>
    %limit:2 = tf_executor.Enter %end frame "count" constant : tensor<i32>
    %i:3 = tf_executor.Merge %first#0, %back#0 : tensor<i32>
    %less, %c0 = tf_executor.island wraps "tf.Less"(%i#0, %limit#0) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %test:2 = tf_executor.LoopCond %less : tensor<i1>
    %s:3 = tf_executor.Switch %i#0, %test#0 : tensor<i32>
    %last:2 = tf_executor.Exit %s#0 : tensor<i32>
    %pivot, %c1 = tf_executor.island wraps "tf.Identity"(%s#1) : (tensor<i32>) -> tensor<i32>
    %step, %c2 = tf_executor.island(%c1) wraps "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
    %next, %c3 = tf_executor.island wraps "tf.AddV2"(%pivot, %step) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tf_executor.NextIteration.Sink [%back#1] %next : tensor<i32>
    tf_executor.fetch %last#0 : tensor<i32>
  }
  return %0 : tensor<i32>
}

// -----

func.func @branch_is_never_joined(%p: tensor<i1>, %x: tensor<f32>) -> tensor<f32> {
  %0 = tf_executor.graph {
    %s:3 = tf_executor.Switch %x, %p : tensor<f32>
    %y, %c = tf_executor.island wraps "tf.Exp"(%s#1) : (tensor<f32>) -> tensor<f32>
    // expected-error @+1 {{uses a value from a branch or a loop that it is not part of}}
    tf_executor.fetch %y : tensor<f32>
  }
  return %0 : tensor<f32>
}

// -----

func.func @merge_without_a_switch(%x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
  %0 = tf_executor.graph {
    // expected-error @+1 {{does not join the branches of a Switch}}
    %m:3 = tf_executor.Merge %x, %y : tensor<f32>
    tf_executor.fetch %m#0 : tensor<f32>
  }
  return %0 : tensor<f32>
}

// -----

func.func @back_edge_without_a_merge() -> tensor<i32> {
  %0 = tf_executor.graph {
    %back:3 = tf_executor.NextIteration.Source : tensor<i32>
    // expected-error @+1 {{takes a value from the previous iteration, which only a Merge can}}
    %next, %c = tf_executor.island wraps "tf.Neg"(%back#0) : (tensor<i32>) -> tensor<i32>
    tf_executor.NextIteration.Sink [%back#1] %next : tensor<i32>
    tf_executor.fetch %next : tensor<i32>
  }
  return %0 : tensor<i32>
}

// -----

// CHECK-LABEL: @node_hides_a_shape(
// CHECK-NEXT: %[[CAST:.*]] = "tf.Cast"(%arg0) {{.*}} -> tensor<*xi1>
// CHECK-NEXT: return %[[CAST]]
func.func @node_hides_a_shape(%p: tensor<i1>) -> tensor<*xi1> {
  %0 = tf_executor.graph {
    %test:2 = tf_executor.LoopCond %p : (tensor<i1>) -> (tensor<*xi1>, !tf_executor.control)
    tf_executor.fetch %test#0 : tensor<*xi1>
  }
  return %0 : tensor<*xi1>
}
