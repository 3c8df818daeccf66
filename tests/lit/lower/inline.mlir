// RUN: irtool opt %s --pass inline=default-pipeline= --validate | FileCheck %s
// RUN: irtool opt %s --pass inline=respect-noinline=false | FileCheck %s --check-prefix=FORCED

!v = tensor<2xf32>

// CHECK-NOT: @negate
func.func private @negate(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "tf.Neg"(%x) : (tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK-LABEL: @types_differ_and_the_device_is_inherited(
// CHECK-NEXT: "tf.Cast"(%arg0){{.*}} -> tensor<*xf32>
// CHECK-NEXT: "tf.Neg"{{.*}}device = "/CPU:0"
// CHECK-NEXT: "tf.Cast"{{.*}} -> tensor<2xf32>
func.func @types_differ_and_the_device_is_inherited(%x: !v) -> !v {
  %0 = "tf.PartitionedCall"(%x) {f = @negate, device = "/CPU:0"} : (!v) -> !v
  return %0 : !v
}

// CHECK-LABEL: @public_and_pinned(
func.func @public_and_pinned(%x: !v) -> !v attributes {tf._noinline = true} {
  %0 = "tf.Exp"(%x) : (!v) -> !v
  return %0 : !v
}

// CHECK-LABEL: @calls_within_calls(
// CHECK-NEXT: tf.Cast
// CHECK-NEXT: tf.Neg
// CHECK: call @public_and_pinned
// FORCED-LABEL: @calls_within_calls(
// FORCED: tf.Exp
// FORCED-NEXT: return
func.func @calls_within_calls(%x: !v) -> !v {
  %0 = call @types_differ_and_the_device_is_inherited(%x) : (!v) -> !v
  %1 = call @public_and_pinned(%0) : (!v) -> !v
  return %1 : !v
}

// CHECK-LABEL: @ping(
// CHECK-NEXT: call @pong
func.func @ping() {
  call @pong() : () -> ()
  return
}

// CHECK-LABEL: private @pong(
// CHECK-NEXT: call @ping
func.func private @pong() {
  call @ping() : () -> ()
  return
}

func.func private @either(%p: i1, %x: !v, %y: !v) -> !v {
  cf.cond_br %p, ^first, ^second
^first:
  return %x : !v
^second:
  return %y : !v
}

// CHECK-LABEL: @several_blocks(
// CHECK-NEXT: cf.cond_br %arg0
// CHECK: cf.br ^[[END:.*]](%arg1
// CHECK: cf.br ^[[END]](%arg2
// CHECK-NEXT: ^[[END]](%[[CHOSEN:.*]]: tensor<2xf32>)
// CHECK-NEXT: return %[[CHOSEN]]
func.func @several_blocks(%p: i1, %x: !v, %y: !v) -> !v {
  %0 = call @either(%p, %x, %y) : (i1, !v, !v) -> !v
  return %0 : !v
}
