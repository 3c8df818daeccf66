// RUN: irtool opt %s --pass tf-legalize-hlo --validate | FileCheck %s

// This comparator gives a NaN no place, so validation must not ask for one.
// CHECK-LABEL: @descending(
// CHECK: TopKV2
// CHECK-NOT: stablehlo.sort
func.func @descending(%x: tensor<2x40xf32>) -> tensor<2x40xf32> {
  %0 = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %1 = stablehlo.compare GT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  }) {dimension = 1 : i64} : (tensor<2x40xf32>) -> tensor<2x40xf32>
  return %0 : tensor<2x40xf32>
}
