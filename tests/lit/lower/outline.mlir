// RUN: irtool opt %s --pass tfl-while-loop-outline --pass tfl-while-loop-outline --validate | FileCheck %s

!i = tensor<i32>

// What the regions use from outside becomes state, but for constants. A second run changes nothing.
// CHECK-LABEL: @nested(
// CHECK: %[[LOOP:.*]]:2 = "tfl.while"(%cst, %arg0)
// CHECK: call @outer_cond
// CHECK: call @outer_body
// CHECK: return %[[LOOP]]#0
func.func @nested(%limit: !i) -> !i {
  %one = arith.constant dense<1> : !i
  %0 = "tfl.while"(%one) ({
  ^bb0(%i: !i):
    %more = tfl.less_equal(%i, %limit) : (!i, !i) -> tensor<i1>
    "tfl.yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: !i):
    %1 = "tfl.while"(%one) ({
    ^bb0(%j: !i):
      %more = tfl.less_equal(%j, %i) : (!i, !i) -> tensor<i1>
      "tfl.yield"(%more) : (tensor<i1>) -> ()
    }, {
    ^bb0(%j: !i):
      %next = tfl.add %j, %one {fused_activation_function = "NONE"} : !i
      "tfl.yield"(%next) : (!i) -> ()
    }) : (!i) -> !i loc("inner")
    "tfl.yield"(%1) : (!i) -> ()
  }) : (!i) -> !i loc("outer")
  return %0 : !i
}

// CHECK-LABEL: module @inside {
// CHECK: func.func private @alone_cond
// CHECK: func.func private @alone_body
module @inside {
  func.func @loop(%start: !i) -> !i {
    %0 = "tfl.while"(%start) ({
    ^bb0(%i: !i):
      %more = tfl.less(%i, %start) : (!i, !i) -> tensor<i1>
      "tfl.yield"(%more) : (tensor<i1>) -> ()
    }, {
    ^bb0(%i: !i):
      "tfl.yield"(%i) : (!i) -> ()
    }) : (!i) -> !i loc("alone")
    return %0 : !i
  }
}

// CHECK-LABEL: private @inner_cond(
// CHECK-NEXT: tfl.less_equal(%arg0, %arg1)
// CHECK-LABEL: private @inner_body(
// CHECK-NEXT: arith.constant dense<1>
// CHECK-NEXT: %[[NEXT:.*]] = tfl.add
// CHECK-NEXT: return %[[NEXT]], %arg1
// CHECK-LABEL: private @outer_cond(
// CHECK-LABEL: private @outer_body(
// CHECK: "tfl.while"(%cst, %arg0)
// CHECK-NOT: func.func
