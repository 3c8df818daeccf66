// RUN: irtool opt %s --pass tfr-raise-to-tf --split-input-file --verify-diagnostics | FileCheck %s

tfr.func @tf__tag_(!tfr.tensor<i64_>, !tfr.tensor_list<Ts>, !tfr.attr {tfr.name = "label", tfr.default = "none"})
  -> !tfr.tensor_list<Ts> attributes {i64_, Ts}

// The fixed type is cast to; the members of a mixed list keep theirs.
// CHECK-LABEL: @declared(
// CHECK-NEXT: %[[WIDE:.*]] = "tf.Cast"(%arg0) {{.*}} -> tensor<i64>
// CHECK-NEXT: %[[TAG:.*]]:2 = "tf.Tag"(%[[WIDE]], %arg1, %arg0) {label = "none"} : {{.*}} -> (tensor<*xf32>, tensor<*xi32>)
// CHECK-NEXT: return %[[TAG]]#1
func.func @declared(%i: tensor<i32>, %x: tensor<2xf32>) -> tensor<*xi32> {
  %one = arith.constant 1 : index
  %0 = "tfr.cast"(%i) : (tensor<i32>) -> !tfr.tensor
  %1 = "tfr.cast"(%x) : (tensor<2xf32>) -> !tfr.tensor
  %2 = "tfr.build_list"(%1, %0) : (!tfr.tensor, !tfr.tensor) -> !tfr.tensor_list
  %3 = tfr.call @tf__tag(%0, %2) : (!tfr.tensor, !tfr.tensor_list) -> !tfr.tensor_list
  %4 = tfr.get_element %3[%one] : (!tfr.tensor_list, index) -> !tfr.tensor
  %5 = "tfr.cast"(%4) : (!tfr.tensor) -> tensor<*xi32>
  return %5 : tensor<*xi32>
}

// TensorFlow's own ops need no declaration.
// CHECK-LABEL: @rescale(
// CHECK: "tf.Mul"
// CHECK: "tf.Round"
// CHECK: "tf.Add"
// CHECK-NEXT: "tf.Cast"(%{{.*}}) <{Truncate = false}> : (tensor<*xf32>) -> tensor<*xi32>
// CHECK-NEXT: "tf.EnsureShape"
func.func @rescale(%sums: tensor<4xi32>, %scale: tensor<f32>) -> tensor<4xi32> {
  %zero_point = arith.constant 3 : i64
  %0 = "tfr.cast"(%sums) : (tensor<4xi32>) -> !tfr.tensor
  %1 = "tfr.cast"(%scale) : (tensor<f32>) -> !tfr.tensor
  %2 = tfr.quant_rescale(%0, %1, %zero_point) : (!tfr.tensor, !tfr.tensor, i64) -> !tfr.tensor
  %3 = "tfr.cast"(%2) : (!tfr.tensor) -> tensor<4xi32>
  return %3 : tensor<4xi32>
}

// CHECK-LABEL: @not_known(
// CHECK: tfr.call @tf__undeclared
// CHECK: tfr.call @tf__leaky_relu
func.func @not_known(%x: tensor<f32>, %alpha: f32) {
  %0 = "tfr.cast"(%x) : (tensor<f32>) -> !tfr.tensor
  %1 = tfr.call @tf__undeclared(%0) : (!tfr.tensor) -> !tfr.tensor
  %2 = tfr.call @tf__leaky_relu(%0, %alpha) : (!tfr.tensor, f32) -> !tfr.tensor
  return
}

// -----

tfr.func @tf__noise_() -> !tfr.tensor<T> attributes {T}
func.func @open_result_type() {
  // expected-error @+1 {{no operand or attribute tells what type that is}}
  %0 = tfr.call @tf__noise() : () -> !tfr.tensor
  return
}
