// RUN: irtool opt %s --pass tf-shape-inference --split-input-file --validate | FileCheck %s

// CHECK-LABEL: @through_a_shape_computation(
// CHECK-SAME: -> tensor<6x?xf32>
func.func @through_a_shape_computation(%x: tensor<?x6xf32>) -> tensor<*xf32> {
  %axis = "tf.Const"() {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  // CHECK: "tf.Shape"{{.*}} -> tensor<2xi32>
  %0 = "tf.Shape"(%x) : (tensor<?x6xf32>) -> tensor<*xi32>
  %1 = "tf.ReverseV2"(%0, %axis) : (tensor<*xi32>, tensor<1xi32>) -> tensor<*xi32>
  %2 = "tf.Reshape"(%x, %1) : (tensor<?x6xf32>, tensor<*xi32>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}

// CHECK-LABEL: @declared_sizes_stay(
// CHECK-SAME: -> tensor<3x5xf32>
func.func @declared_sizes_stay(%x: tensor<3x?xf32>) -> tensor<?x5xf32> {
  %0 = "tf.Tanh"(%x) : (tensor<3x?xf32>) -> tensor<?x5xf32>
  return %0 : tensor<?x5xf32>
}

// CHECK-LABEL: @tfl_ops(
// CHECK-SAME: -> tensor<?x4x3x2xf32>
func.func @tfl_ops(%x: tensor<?x9x7x2xf32>) -> tensor<*xf32> {
  %0 = "tfl.max_pool_2d"(%x) {filter_height = 2 : i32, filter_width = 2 : i32, fused_activation_function = "NONE", padding = "VALID", stride_h = 2 : i32, stride_w = 2 : i32} : (tensor<?x9x7x2xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK-LABEL: @cast_for_a_strict_user(
func.func @cast_for_a_strict_user(%x: tensor<3xf32>) -> tensor<?xf32> {
  // CHECK: %[[NEG:.*]] = "tf.Neg"{{.*}} -> tensor<3xf32>
  // CHECK: %[[CAST:.*]] = "tf.Cast"(%[[NEG]]){{.*}} -> tensor<?xf32>
  // CHECK: "other.sum"(%[[CAST]], %[[CAST]])
  %0 = "tf.Neg"(%x) : (tensor<3xf32>) -> tensor<?xf32>
  %1 = "other.sum"(%0, %0) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: @branches_keep_what_they_share(
// CHECK-SAME: -> tensor<?x2xf32>
func.func @branches_keep_what_they_share(%c: tensor<i1>, %x: tensor<3x2xf32>, %y: tensor<5x2xf32>) -> tensor<*xf32> {
  %0 = "tf.IfRegion"(%c) ({
    "tf.Yield"(%x) : (tensor<3x2xf32>) -> ()
  }, {
    "tf.Yield"(%y) : (tensor<5x2xf32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

// CHECK-LABEL: @two_callers(
// CHECK-SAME: -> (tensor<2x3xf32>, tensor<2x7xf32>)
func.func @two_callers(%x: tensor<2x3xf32>, %y: tensor<2x7xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %0 = "tf.PartitionedCall"(%x) {f = @negate} : (tensor<2x3xf32>) -> tensor<*xf32>
  %1 = "tf.PartitionedCall"(%y) {f = @negate} : (tensor<2x7xf32>) -> tensor<*xf32>
  return %0, %1 : tensor<*xf32>, tensor<*xf32>
}

// CHECK: @negate(%arg0: tensor<2x?xf32>) -> tensor<2x?xf32>
func.func private @negate(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "tf.Neg"(%x) : (tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

// The rows double in each iteration, so only the columns are known.
// CHECK-LABEL: @growing_loop(
// CHECK-SAME: -> tensor<?x3xf32>
func.func @growing_loop(%x: tensor<1x3xf32>) -> tensor<*xf32> {
  %0 = "tf.While"(%x) {cond = @is_small, body = @double, is_stateless = true} : (tensor<1x3xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

func.func private @is_small(%x: tensor<*xf32>) -> tensor<i1> {
  %limit = "tf.Const"() {value = dense<20> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Size"(%x) : (tensor<*xf32>) -> tensor<i32>
  %1 = "tf.Less"(%0, %limit) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %1 : tensor<i1>
}

// CHECK: @double(%arg0: tensor<?x3xf32>) -> tensor<?x3xf32>
func.func private @double(%x: tensor<*xf32>) -> tensor<*xf32> {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.ConcatV2"(%x, %x, %axis) : (tensor<*xf32>, tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
