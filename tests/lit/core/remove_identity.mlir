// RUN: irtool opt %s --pass tf-remove-identity --validate | FileCheck %s
// RUN: tf-opt %s -canonicalize | FileCheck %s --check-prefix=KEPT

// CHECK-LABEL: @chain
// CHECK-NEXT: %[[SUM:.*]] = "tf.Sub"(%arg1, %arg0)
// CHECK-NEXT: return %[[SUM]]
// KEPT: "tf.Identity"
func.func @chain(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %a = "tf.Identity"(%x) : (tensor<2xf32>) -> tensor<*xf32>
  %b:2 = "tf.IdentityN"(%a, %y) : (tensor<*xf32>, tensor<2xf32>) -> (tensor<*xf32>, tensor<2xf32>)
  %c = "tf.Sub"(%b#1, %b#0) : (tensor<2xf32>, tensor<*xf32>) -> tensor<2xf32>
  return %c : tensor<2xf32>
}

// The function's signature needs the type that the identity gives.
// CHECK-LABEL: @changes_the_type
// CHECK-NEXT: "tf.Identity"
func.func @changes_the_type(%x: tensor<2xf32>) -> tensor<?xf32> {
  %a = "tf.Identity"(%x) : (tensor<2xf32>) -> tensor<?xf32>
  return %a : tensor<?xf32>
}
