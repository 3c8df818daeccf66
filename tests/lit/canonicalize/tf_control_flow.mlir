// The canonical forms of TensorFlow's conditionals, loops, graphs and launches.
// RUN: irtool opt %s --pass canonicalize --validate | FileCheck %s

!f = tensor<f32>
!i = tensor<i32>

func.func private @sine(%x: !f) -> !f {
  %0 = "tf.Sin"(%x) : (!f) -> !f
  return %0 : !f
}
func.func private @cosine(%x: !f) -> !f {
  %0 = "tf.Cos"(%x) : (!f) -> !f
  return %0 : !f
}

// CHECK-LABEL: @known_branches(
// CHECK-NEXT: "tf.PartitionedCall"(%arg0) {{.*}}f = @cosine}> {device = "d"}
// CHECK-NEXT: "tf.StatefulPartitionedCall"(%0) {{.*}}f = @sine
func.func @known_branches(%x: !f) -> !f {
  %no = arith.constant dense<false> : tensor<i1>
  %past_the_end = arith.constant dense<9> : !i
  %0 = "tf.If"(%no, %x) {then_branch = @sine, else_branch = @cosine, is_stateless = true, device = "d"} : (tensor<i1>, !f) -> !f
  %1 = "tf.Case"(%past_the_end, %0) {branches = [@cosine, @sine], is_stateless = false} : (!i, !f) -> !f
  return %1 : !f
}

// CHECK-LABEL: @known_region_of_another_type(
// CHECK-NEXT: "tf.Exp"(%arg0)
// CHECK-NEXT: "tf.Cast"(%0) {{.*}} -> tensor<?xf32>
func.func @known_region_of_another_type(%x: tensor<3xf32>) -> tensor<?xf32> {
  %yes = arith.constant dense<true> : tensor<i1>
  %0 = "tf.IfRegion"(%yes) ({
    %1 = "tf.Exp"(%x) : (tensor<3xf32>) -> tensor<3xf32>
    "tf.Yield"(%1) : (tensor<3xf32>) -> ()
  }, {
    "tf.Yield"(%x) : (tensor<3xf32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @common_result(
// CHECK-NEXT: %0 = "tf.IfRegion"
// CHECK: return %arg1, %0
func.func @common_result(%c: tensor<i1>, %x: !f, %y: !f) -> (!f, !f) {
  %0:2 = "tf.IfRegion"(%c) ({
    "tf.Yield"(%x, %x) : (!f, !f) -> ()
  }, {
    "tf.Yield"(%x, %y) : (!f, !f) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> (!f, !f)
  return %0#0, %0#1 : !f, !f
}

// CHECK-LABEL: @invariant_state(
// CHECK: %0:2 = "tf.WhileRegion"(%cst, %arg0)
// CHECK: "tf.Mul"(%{{.*}}, %arg1)
// CHECK: return %0#1, %arg1
func.func @invariant_state(%x: !f, %factor: !f) -> (!f, !f) {
  %three = arith.constant dense<3> : !i
  %one = arith.constant dense<1> : !i
  %0:3 = "tf.WhileRegion"(%three, %x, %factor) ({
  ^bb0(%n: !i, %a: !f, %b: !f):
    %go = "tf.Greater"(%n, %one) : (!i, !i) -> tensor<i1>
    "tf.Yield"(%go, %n, %a, %b) : (tensor<i1>, !i, !f, !f) -> ()
  }, {
  ^bb0(%n: !i, %a: !f, %b: !f):
    %less = "tf.Sub"(%n, %one) : (!i, !i) -> !i
    %product = "tf.Mul"(%a, %b) : (!f, !f) -> !f
    %same = "tf.Identity"(%b) : (!f) -> !f
    "tf.Yield"(%less, %product, %same) : (!i, !f, !f) -> ()
  }) {is_stateless = true} : (!i, !f, !f) -> (!i, !f, !f)
  return %0#1, %0#2 : !f, !f
}

// CHECK-LABEL: @state_that_the_condition_swaps_stays(
// CHECK: "tf.WhileRegion"(%arg0, %arg1)
// CHECK: return %0#0
func.func @state_that_the_condition_swaps_stays(%x: !f, %y: !f) -> !f {
  %0:2 = "tf.WhileRegion"(%x, %y) ({
  ^bb0(%a: !f, %b: !f):
    %go = "tf.Greater"(%a, %b) : (!f, !f) -> tensor<i1>
    "tf.Yield"(%go, %b, %a) : (tensor<i1>, !f, !f) -> ()
  }, {
  ^bb0(%a: !f, %b: !f):
    "tf.Yield"(%a, %b) : (!f, !f) -> ()
  }) {is_stateless = true} : (!f, !f) -> (!f, !f)
  return %0#0 : !f
}

// CHECK-LABEL: @graph_of_one_island(
// CHECK-NEXT: %0 = "tf.Exp"(%arg0)
// CHECK-NEXT: return %0
func.func @graph_of_one_island(%x: !f) -> !f {
  %0 = tf_executor.graph {
    %ready = tf_executor.ControlTrigger
    %same, %unused = tf_executor.island(%ready) { tf_executor.yield %x : !f }
    %y, %done = tf_executor.island wraps "tf.Exp"(%same) : (!f) -> !f
    %relayed = tf_executor.island(%done) { tf_executor.yield }
    tf_executor.fetch %y, %relayed : !f, !tf_executor.control
  }
  return %0 : !f
}

// CHECK-LABEL: @constants_stay_on_their_islands(
// CHECK-NEXT: tf_executor.graph
// CHECK-NEXT: island wraps "tf.Const"
// CHECK-NEXT: island wraps "tf.Mul"
func.func @constants_stay_on_their_islands(%x: !f) -> !f {
  %0 = tf_executor.graph {
    %two, %a = tf_executor.island wraps "tf.Const"() {value = dense<2.0> : !f} : () -> !f
    %y, %b = tf_executor.island wraps "tf.Mul"(%x, %two) : (!f, !f) -> !f
    tf_executor.fetch %y : !f
  }
  return %0 : !f
}

// CHECK-LABEL: @devices(
// CHECK-NEXT: %0 = "tf_device.cluster"
// CHECK-NEXT: "tf.Exp"(%arg0)
// CHECK: return %0, %arg1
func.func @devices(%x: !f, %handle: tensor<!tf_type.resource>) -> (!f, tensor<!tf_type.resource>) {
  %0 = "tf_device.launch"() ({ tf_device.return %x : !f }) {device = "d"} : () -> !f
  %1:2 = "tf_device.cluster"() ({
    %y = "tf.Exp"(%0) : (!f) -> !f
    tf_device.return %y, %handle : !f, tensor<!tf_type.resource>
  }) : () -> (!f, tensor<!tf_type.resource>)
  return %1#0, %1#1 : !f, tensor<!tf_type.resource>
}
