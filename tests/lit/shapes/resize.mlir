// RUN: irtool opt %s --pass resize-inputs=inputs=0=4x6 --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @baked_reshape(%arg0: tensor<4x6xf32>) -> tensor<4x2x3xf32>
// CHECK: dense<[4, 2, 3]>
func.func @baked_reshape(%x: tensor<1x6xf32>) -> tensor<1x2x3xf32> {
  %sizes = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %0 = "tfl.reshape"(%x, %sizes) : (tensor<1x6xf32>, tensor<3xi32>) -> tensor<1x2x3xf32>
  return %0 : tensor<1x2x3xf32>
}

// -----

// CHECK-LABEL: @shape_computation_folds(%arg0: tensor<4x6xf32>) -> tensor<6x4xf32>
// CHECK-NOT: tf.Shape
// CHECK: dense<[6, 4]>
// CHECK-NEXT: tf.Reshape
func.func @shape_computation_folds(%x: tensor<?x6xf32>) -> tensor<6x?xf32> {
  %axis = "tf.Const"() {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %0 = "tf.Shape"(%x) : (tensor<?x6xf32>) -> tensor<2xi32>
  %1 = "tf.ReverseV2"(%0, %axis) : (tensor<2xi32>, tensor<1xi32>) -> tensor<2xi32>
  %2 = "tf.Reshape"(%x, %1) : (tensor<?x6xf32>, tensor<2xi32>) -> tensor<6x?xf32>
  return %2 : tensor<6x?xf32>
}

// -----

// CHECK-LABEL: @slice_of_the_whole_batch(%arg0: tensor<4x6xf32>) -> tensor<4x2xf32>
// CHECK: dense<[-1, 2]>
func.func @slice_of_the_whole_batch(%x: tensor<1x6xf32>) -> tensor<1x2xf32> {
  %begin = arith.constant dense<[0, 3]> : tensor<2xi32>
  %size = arith.constant dense<[1, 2]> : tensor<2xi32>
  %0 = "tfl.slice"(%x, %begin, %size) : (tensor<1x6xf32>, tensor<2xi32>, tensor<2xi32>) -> tensor<1x2xf32>
  return %0 : tensor<1x2xf32>
}

// -----

// CHECK-LABEL: @token_for_each_sample(%arg0: tensor<4x6xf32>) -> tensor<4x8xf32>
// CHECK: tfl.broadcast_to{{.*}} -> tensor<4x2xf32>
func.func @token_for_each_sample(%x: tensor<1x6xf32>) -> tensor<1x8xf32> {
  %token = arith.constant dense<[[0.5, 1.5]]> : tensor<1x2xf32>
  %0 = "tfl.concatenation"(%token, %x) {axis = 1 : i32, fused_activation_function = "NONE"} : (tensor<1x2xf32>, tensor<1x6xf32>) -> tensor<1x8xf32>
  return %0 : tensor<1x8xf32>
}

// -----

func.func @samples_would_mix(%x: tensor<1x6xf32>) -> tensor<6xf32> {
  %sizes = arith.constant dense<6> : tensor<1xi32>
  %0 = "tfl.reshape"(%x, %sizes) : (tensor<1x6xf32>, tensor<1xi32>) -> tensor<6xf32>
  // expected-error @+1 {{'tfl.softmax' prevents resizing: it would mix the samples of a batch}}
  %1 = "tfl.softmax"(%0) {beta = 1.0 : f32} : (tensor<6xf32>) -> tensor<6xf32>
  return %1 : tensor<6xf32>
}

// -----

func.func @no_rule(%x: tensor<1x6xf32>) -> tensor<1x6xf32> {
  // expected-error @+1 {{prevents resizing: its operands change, and it has no shape rule}}
  %0 = "tf.NoSuchOp"(%x) : (tensor<1x6xf32>) -> tensor<1x6xf32>
  return %0 : tensor<1x6xf32>
}

// -----

func.func @other_features(%x: tensor<4x3xf32>) -> tensor<4x2xf32> {
  %weights = arith.constant dense<1.0> : tensor<2x3xf32>
  %none = "tfl.no_value"() {value} : () -> none
  // expected-error @+1 {{prevents resizing: its weights are for 3 features}}
  %0 = "tfl.fully_connected"(%x, %weights, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<4x3xf32>, tensor<2x3xf32>, none) -> tensor<4x2xf32>
  return %0 : tensor<4x2xf32>
}
