// RUN: irtool opt %s --pass tf-shape-inference | FileCheck %s --check-prefixes=CHECK,TRUSTED
// RUN: irtool opt %s --pass tf-shape-inference=keep-shape-invariants=false | FileCheck %s --check-prefixes=CHECK,PROVEN

!any = tensor<*xf32>

// Nothing is known of the first state that the body gives, and the second provably grows.
// CHECK-LABEL: @unmarked(
// CHECK-SAME: -> (tensor<*xf32>, tensor<?xf32>)
func.func @unmarked(%x: tensor<5xf32>, %go: tensor<i1>) -> (!any, !any) {
  %0:2 = "tf.WhileRegion"(%x, %x) ({
  ^bb0(%a: !any, %b: !any):
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: !any, %b: !any):
    %1 = "tf.Mystery"(%a) : (!any) -> !any
    %twice = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
    %2 = "tf.Tile"(%b, %twice) : (!any, tensor<1xi32>) -> !any
    "tf.Yield"(%1, %2) : (!any, !any) -> ()
  }) {is_stateless = false} : (tensor<5xf32>, tensor<5xf32>) -> (!any, !any)
  return %0#0, %0#1 : !any, !any
}

// CHECK-LABEL: @marked(
// TRUSTED: tf.Mystery{{.*}} : (tensor<?x4xf32>)
// PROVEN: tf.Mystery{{.*}} : (tensor<*xf32>)
func.func @marked(%x: tensor<5x4xf32>, %go: tensor<i1>) -> tensor<?x4xf32> {
  %0 = "tf.WhileRegion"(%x) ({
  ^bb0(%a: !any):
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: !any):
    %1 = "tf.Mystery"(%a) : (!any) -> !any
    "tf.Yield"(%1) : (!any) -> ()
  }) {is_stateless = false, shape_invariant} : (tensor<5x4xf32>) -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}
