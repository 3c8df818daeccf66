// RUN: irtool opt %s --pass stablehlo-simplify --pass stablehlo-recognize-kernels --validate | FileCheck %s

!x = tensor<4xf32>
!p = tensor<4xi1>

// CHECK-LABEL: @gelu_in_any_spelling(
// CHECK-NEXT: "tfl.gelu"(%arg0) <{approximate = false}>
// CHECK-NEXT: return
func.func @gelu_in_any_spelling(%x: !x) -> !x {
  %root = stablehlo.constant dense<-1.41421356> : !x
  %two = stablehlo.constant dense<2.0> : !x
  %0 = stablehlo.divide %x, %root : !x
  %1 = chlo.erfc %0 : !x -> !x
  %2 = stablehlo.multiply %1, %x : !x
  %3 = stablehlo.divide %2, %two : !x
  return %3 : !x
}

// CHECK-LABEL: @near_gelu_stays(
// CHECK-NOT: tfl.gelu
func.func @near_gelu_stays(%x: !x) -> !x {
  %root = stablehlo.constant dense<-1.414> : !x
  %two = stablehlo.constant dense<2.0> : !x
  %0 = stablehlo.divide %x, %root : !x
  %1 = chlo.erfc %0 : !x -> !x
  %2 = stablehlo.multiply %1, %x : !x
  %3 = stablehlo.divide %2, %two : !x
  return %3 : !x
}

// CHECK-LABEL: @a_narrow_notch_stays(
// CHECK-NOT: tfl.elu
// CHECK: return
func.func @a_narrow_notch_stays(%x: !x) -> !x {
  %zero = stablehlo.constant dense<0.0> : !x
  %low = stablehlo.constant dense<20.001> : !x
  %high = stablehlo.constant dense<20.002> : !x
  %positive = stablehlo.compare GT, %x, %zero : (!x, !x) -> !p
  %below = stablehlo.compare LT, %x, %low : (!x, !x) -> !p
  %above = stablehlo.compare GT, %x, %high : (!x, !x) -> !p
  %outside = stablehlo.or %below, %above : !p
  %linear = stablehlo.and %positive, %outside : !p
  %0 = stablehlo.exponential_minus_one %x : !x
  %1 = stablehlo.select %linear, %x, %0 : !p, !x
  return %1 : !x
}

// CHECK-LABEL: @layer_norm(
// CHECK: "tf.Mean"(%arg0,
// CHECK-NOT: batch_norm
func.func @layer_norm(%x: tensor<2x2x3xf32>) -> tensor<1x4x3xf32> {
  %ones = stablehlo.constant dense<1.0> : !x
  %zeros = stablehlo.constant dense<0.0> : !x
  %0 = stablehlo.reshape %x : (tensor<2x2x3xf32>) -> tensor<1x4x3xf32>
  %1:3 = "stablehlo.batch_norm_training"(%0, %ones, %zeros) {epsilon = 0.5 : f32, feature_index = 1} : (tensor<1x4x3xf32>, !x, !x) -> (tensor<1x4x3xf32>, !x, !x)
  return %1#0 : tensor<1x4x3xf32>
}

// CHECK-LABEL: @rows_across_axes_stay(
// CHECK: batch_norm_training
func.func @rows_across_axes_stay(%x: tensor<3x4xf32>) -> tensor<1x4x3xf32> {
  %ones = stablehlo.constant dense<1.0> : !x
  %zeros = stablehlo.constant dense<0.0> : !x
  %0 = stablehlo.reshape %x : (tensor<3x4xf32>) -> tensor<1x4x3xf32>
  %1:3 = "stablehlo.batch_norm_training"(%0, %ones, %zeros) {epsilon = 0.5 : f32, feature_index = 1} : (tensor<1x4x3xf32>, !x, !x) -> (tensor<1x4x3xf32>, !x, !x)
  return %1#0 : tensor<1x4x3xf32>
}

// CHECK-LABEL: @leftovers(
// CHECK-NEXT: broadcast_in_dim %arg0, dims = [1]
// CHECK-NEXT: return
func.func @leftovers(%x: !x) -> tensor<2x4xf32> {
  %least = stablehlo.constant dense<0xFF800000> : !x
  %0 = stablehlo.optimization_barrier %x : !x
  %1 = stablehlo.maximum %least, %0 : !x
  %2 = stablehlo.broadcast_in_dim %1, dims = [0] : (!x) -> tensor<4x1xf32>
  %3 = stablehlo.broadcast_in_dim %2, dims = [0, 1] : (tensor<4x1xf32>) -> tensor<4x2xf32>
  %4 = stablehlo.transpose %3, dims = [1, 0] : (tensor<4x2xf32>) -> tensor<2x4xf32>
  return %4 : tensor<2x4xf32>
}
