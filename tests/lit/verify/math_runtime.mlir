// RUN: irtool opt %s --pass tfl-runtime-verify --verify-diagnostics
// RUN: not irtool opt %s --pass tfl-runtime-verify=strict=true 2>&1 | FileCheck %s

func.func @undefined(%a: tensor<6xi64>, %b: tensor<6xf32>, %axis: tensor<i64>, %c: tensor<2x2x2x2x2xf32>, %d: tensor<2xf32>) {
  // CHECK: error: 'tfl.ceil'
  // expected-error @+1 {{its kernel takes no i64}}
  %0 = "tfl.ceil"(%a) : (tensor<6xi64>) -> tensor<6xi64>
  // CHECK: error: 'tfl.sum'
  // expected-error @+1 {{needs 'axes' to be of i32, not of i64}}
  %1 = "tfl.sum"(%b, %axis) {keep_dims = false} : (tensor<6xf32>, tensor<i64>) -> tensor<f32>
  // The kernel does more than its definition promises.
  // CHECK-NOT: error: 'tfl.pow'
  // expected-error @+1 {{does not broadcast at rank 5}}
  %2 = "tfl.pow"(%c, %d) : (tensor<2x2x2x2x2xf32>, tensor<2xf32>) -> tensor<2x2x2x2x2xf32>
  %3 = "tfl.pow"(%c, %c) : (tensor<2x2x2x2x2xf32>, tensor<2x2x2x2x2xf32>) -> tensor<2x2x2x2x2xf32>
  return
}

func.func @defined_but_wrong(%a: tensor<6xui8>, %b: tensor<6xf32>) {
  // CHECK: error: 'tfl.equal'
  // expected-warning @+1 {{its kernel takes no ui8}}
  %0 = "tfl.equal"(%a, %a) : (tensor<6xui8>, tensor<6xui8>) -> tensor<6xi1>
  // CHECK: error: 'tfl.add'
  // expected-warning @+1 {{does not apply the activation TANH}}
  %1 = tfl.add %b, %b {fused_activation_function = "TANH"} : tensor<6xf32>
  return
}
