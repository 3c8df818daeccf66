// RUN: irtool opt %s --pass canonicalize --validate | FileCheck %s

// CHECK-LABEL: @only_the_product_with_zero_stays(
// CHECK: %0 = stablehlo.multiply %arg0,
// CHECK-NEXT: return %0
func.func @only_the_product_with_zero_stays(%x: tensor<2xf32>) -> tensor<2xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<2xf32>
  %0 = stablehlo.add %zero, %x : tensor<2xf32>
  %1 = stablehlo.negate %0 : tensor<2xf32>
  %2 = stablehlo.negate %1 : tensor<2xf32>
  %3 = stablehlo.multiply %2, %zero : tensor<2xf32>
  return %3 : tensor<2xf32>
}
