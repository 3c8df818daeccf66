// RUN: irtool opt %s --pass tfr-decompose --split-input-file --verify-diagnostics | FileCheck %s

// x ** (2 ** count), by recursion.
tfr.func @tf__squarings(%x: !tfr.tensor, %count: i64 {tfr.name = "count", tfr.default = 1}) -> !tfr.tensor {
  %one = arith.constant 1 : i64
  %done = arith.cmpi slt, %count, %one : i64
  %0 = scf.if %done -> !tfr.tensor {
    scf.yield %x : !tfr.tensor
  } else {
    %fewer = arith.subi %count, %one : i64
    %1 = tfr.call @tf__square(%x) : (!tfr.tensor) -> !tfr.tensor
    %2 = tfr.call @tf__squarings(%1, %fewer) : (!tfr.tensor, i64) -> !tfr.tensor
    scf.yield %2 : !tfr.tensor
  }
  tfr.return %0 : !tfr.tensor
}

// CHECK-LABEL: func.func @recursion(
// CHECK-COUNT-2: tfr.call @tf__square({{.*}}) {device = "gpu"}
// CHECK-NEXT: "tfr.cast"
// CHECK-NEXT: "tfr.cast"
// CHECK-NEXT: tfr.call @tf__square({{.*}}) :
// CHECK-NEXT: "tfr.cast"
// CHECK-NEXT: "tf.Uncomposed"
func.func @recursion(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = "tf.Squarings"(%x) {count = 2 : i32, device = "gpu"} : (tensor<3xf32>) -> tensor<3xf32>
  %1 = "tf.Squarings"(%0) : (tensor<3xf32>) -> tensor<3xf32>
  %2 = "tf.Uncomposed"(%1) : (tensor<3xf32>) -> tensor<3xf32>
  return %2 : tensor<3xf32>
}

// CHECK-LABEL: func.func @activation_range(
// CHECK-DAG: %[[LOW:.*]] = arith.constant -100 : i32
// CHECK-DAG: %[[HIGH:.*]] = arith.constant 127 : i32
// CHECK: "tfr.constant_tensor"(%[[LOW]])
// CHECK: "tfr.constant_tensor"(%[[HIGH]])
func.func @activation_range() -> (!tfr.tensor, !tfr.tensor) {
  %name = tfr.constant "RELU6" -> !tfr.attr
  %scale = arith.constant 0.015625 : f32
  %zero_point = arith.constant -100 : i64
  %0:2 = tfr.quant_act_range(%name, %scale, %zero_point) : (!tfr.attr, f32, i64) -> (!tfr.tensor, !tfr.tensor)
  return %0#0, %0#1 : !tfr.tensor, !tfr.tensor
}

// -----

tfr.func @tf__scaled(%x: !tfr.tensor, %factor: f32 {tfr.name = "factor"}) -> !tfr.tensor {
  tfr.return %x : !tfr.tensor
}
func.func @misspelled(%x: tensor<f32>) {
  // expected-error @+1 {{did you mean 'factor'}}
  %0 = "tf.Scaled"(%x) {factr = 2.0 : f32} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

tfr.func @tf__scaled(%x: !tfr.tensor, %factor: f32 {tfr.name = "factor"}) -> !tfr.tensor {
  tfr.return %x : !tfr.tensor
}
func.func @too_many_operands(%x: tensor<f32>) {
  // expected-error @+1 {{has 2 operands}}
  %0 = "tf.Scaled"(%x, %x) {factor = 2.0 : f32} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

tfr.func @tf__endless(%x: !tfr.tensor) -> !tfr.tensor {
  %0 = tfr.call @tf__endless(%x) : (!tfr.tensor) -> !tfr.tensor
  tfr.return %0 : !tfr.tensor
}
func.func @endless(%x: tensor<f32>) {
  // expected-error @+1 {{deeper than the limit}}
  %0 = "tf.Endless"(%x) : (tensor<f32>) -> tensor<f32>
  return
}
