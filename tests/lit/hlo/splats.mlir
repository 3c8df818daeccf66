// RUN: irtool opt %s --pass tfl-fill-large-splats --validate | FileCheck %s

!big = tensor<16384xf32>

// CHECK-LABEL: @an_empty_cache(
// CHECK: "tfl.fill"
func.func @an_empty_cache(%x: tensor<1xf32>, %at: tensor<1xi32>) -> !big {
  %zeros = arith.constant dense<0.0> : !big
  %0 = "tfl.dynamic_update_slice"(%zeros, %x, %at) : (!big, tensor<1xf32>, tensor<1xi32>) -> !big
  return %0 : !big
}

// CHECK-LABEL: @an_operand_of_arithmetic_stays(
// CHECK-NOT: tfl.fill
func.func @an_operand_of_arithmetic_stays(%x: !big) -> !big {
  %twos = arith.constant dense<2.0> : !big
  %0 = tfl.mul %x, %twos {fused_activation_function = "NONE"} : !big
  return %0 : !big
}
