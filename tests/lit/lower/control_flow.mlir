// tests/test_convert.py also runs each public function on LiteRT.
// RUN: irtool opt %s --pass tfl-legalize-tf-while --validate | FileCheck %s
// RUN: irtool opt %s --pass tf-to-tfl --validate | FileCheck %s --check-prefix=WHOLE --implicit-check-not='"tf.'

!i = tensor<i32>
!v = tensor<?xf32>
!list = tensor<!tf_type.variant<tensor<*xf32>>>

func.func private @below_three(%i: !i, %counter: !i, %x: !v, %y: !v) -> tensor<i1> {
  %three = "tf.Const"() {value = dense<3> : !i} : () -> !i
  %0 = "tf.Less"(%i, %three) : (!i, !i) -> tensor<i1>
  return %0 : tensor<i1>
}

func.func private @rotate(%i: !i, %counter: !i, %x: !v, %y: !v) -> (!i, !i, !v, !v) {
  %one = "tf.Const"() {value = dense<1> : !i} : () -> !i
  %0 = "tf.AddV2"(%i, %one) : (!i, !i) -> !i
  %1 = "tf.AddV2"(%counter, %one) : (!i, !i) -> !i
  %2 = "tf.Sub"(%y, %x) : (!v, !v) -> !v
  return %0, %1, %2, %x : !i, !i, !v, !v
}

// The counter that nothing reads goes.
// CHECK-LABEL: @state_changes_places(
// CHECK: tfl.while
// CHECK: call @below_three
// CHECK: call @rotate
// WHOLE-LABEL: @state_changes_places(
// WHOLE: :3 = "tfl.while"
func.func @state_changes_places(%x: !v, %y: !v) -> (!v, !v) {
  %zero = "tf.Const"() {value = dense<0> : !i} : () -> !i
  %0:4 = "tf.While"(%zero, %zero, %x, %y) {cond = @below_three, body = @rotate, is_stateless = true} : (!i, !i, !v, !v) -> (!i, !i, !v, !v)
  return %0#2, %0#3 : !v, !v
}

// CHECK-LABEL: @recurrent_layer(
// CHECK: tfl.while
// CHECK: tfl.yield
// WHOLE-LABEL: @recurrent_layer(
// WHOLE: tfl.fill
// WHOLE: tfl.while
func.func @recurrent_layer(%steps: tensor<4x?xf32>, %first: !v) -> tensor<4x?xf32> {
  %zero = "tf.Const"() {value = dense<0> : !i} : () -> !i
  %one = "tf.Const"() {value = dense<1> : !i} : () -> !i
  %four = "tf.Const"() {value = dense<4> : !i} : () -> !i
  %any = "tf.Const"() {value = dense<-1> : !i} : () -> !i
  %start = "tf.GatherV2"(%steps, %zero, %zero) : (tensor<4x?xf32>, !i, !i) -> !v
  %inputs = "tf.TensorListFromTensor"(%steps, %any) : (tensor<4x?xf32>, !i) -> !list
  %empty = "tf.TensorListReserve"(%any, %four) : (!i, !i) -> !list
  %0:3 = "tf.WhileRegion"(%zero, %start, %empty) ({
  ^bb0(%i: !i, %state: !v, %outputs: !list):
    %more = "tf.Less"(%i, %four) : (!i, !i) -> tensor<i1>
    "tf.Yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: !i, %state: !v, %outputs: !list):
    %x = "tf.TensorListGetItem"(%inputs, %i, %any) : (!list, !i, !i) -> !v
    %sum = "tf.AddV2"(%x, %state) : (!v, !v) -> !v
    %y = "tf.Tanh"(%sum) : (!v) -> !v
    %written = "tf.TensorListSetItem"(%outputs, %i, %y) : (!list, !i, !v) -> !list
    %next = "tf.AddV2"(%i, %one) : (!i, !i) -> !i
    "tf.Yield"(%next, %y, %written) : (!i, !v, !list) -> ()
  }) {is_stateless = true} : (!i, !v, !list) -> (!i, !v, !list)
  %1 = "tf.TensorListStack"(%0#2, %any) : (!list, !i) -> tensor<4x?xf32>
  return %1 : tensor<4x?xf32>
}

func.func private @twice(%x: !v) -> (!v, !v) {
  %0 = "tf.Exp"(%x) : (!v) -> !v
  return %0, %0 : !v, !v
}

func.func private @signs(%x: !v) -> (!v, !v) {
  %0 = "tf.Neg"(%x) : (!v) -> !v
  return %x, %0 : !v, !v
}

// CHECK-LABEL: @number_as_condition(
// CHECK: tf.ToBool
// CHECK-NEXT: tfl.if
// CHECK-NEXT: call @twice
// WHOLE-LABEL: @number_as_condition(
// WHOLE: %[[ONCE:.*]] = "tfl.exp"
// WHOLE: %[[COPY:.*]] = "tfl.reshape"(%[[ONCE]]
// WHOLE-NEXT: "tfl.yield"(%[[ONCE]], %[[COPY]])
func.func @number_as_condition(%p: tensor<f32>, %x: !v) -> (!v, !v) {
  %0:2 = "tf.If"(%p, %x) {then_branch = @twice, else_branch = @signs, is_stateless = true} : (tensor<f32>, !v) -> (!v, !v)
  return %0#0, %0#1 : !v, !v
}

// A negative index takes the last branch, like one that is too large.
// CHECK-LABEL: @three_cases(
// CHECK: tf.SelectV2
// CHECK: tfl.if
// CHECK-NEXT: tf.Sin
// CHECK: tfl.if
// CHECK-NEXT: tf.Cos
func.func @three_cases(%n: !i, %x: !v) -> !v {
  %one = "tf.Const"() {value = dense<1> : !i} : () -> !i
  %index = "tf.Sub"(%n, %one) : (!i, !i) -> !i
  %0 = "tf.CaseRegion"(%index) ({
    %1 = "tf.Sin"(%x) : (!v) -> !v
    "tf.Yield"(%1) : (!v) -> ()
  }, {
    %1 = "tf.Cos"(%x) : (!v) -> !v
    "tf.Yield"(%1) : (!v) -> ()
  }, {
    "tf.Yield"(%x) : (!v) -> ()
  }) {is_stateless = true} : (!i) -> !v
  return %0 : !v
}
