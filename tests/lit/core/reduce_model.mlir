// RUN: irtool reduce %s --test 'grep -q "uniform<i8:f32:0" {} && grep -q fully_connected {}' | FileCheck %s
// RUN: irtool reduce %s --test 'grep -q dense/out {}' | FileCheck %s --check-prefix=NAMED
// RUN: not irtool reduce %s --test 'echo no luck >&2; exit 3 {}' 2>&1 | FileCheck %s --check-prefix=WHY

// Scales shrink with their axis, and a location stays only if the fault needs it.
// CHECK: "tfl.fully_connected"{{.*}}tensor<1x1x!quant.uniform<i8:f32:0, {5.000000e-01}>>
// CHECK-NOT: loc(
// NAMED: loc("dense/out")
// WHY: the test exits with 3, not 0, and says:
// WHY-NEXT: no luck
!weights = tensor<3x4x!quant.uniform<i8:f32:0, {0.5, 0.25, 0.125}>>
func.func @main(%x: tensor<2x4xf32>) -> tensor<2x3xf32> {
  %w = "tfl.pseudo_qconst"() {qtype = !weights, value = dense<1> : tensor<3x4xi8>} : () -> !weights
  %none = "tfl.no_value"() {value} : () -> none
  %0 = "tfl.fully_connected"(%x, %w, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<2x4xf32>, !weights, none) -> tensor<2x3xf32> loc("dense/out")
  return %0 : tensor<2x3xf32>
}
