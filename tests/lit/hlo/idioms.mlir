// RUN: irtool opt %s --pass tf-legalize-hlo --pass canonicalize --pass tf-recognize-exported-idioms --validate | FileCheck %s

!x = tensor<4xf32>
!two = tensor<2xf32>

// CHECK-LABEL: @reflection(
// CHECK: "tf.MirrorPad"(%arg0, {{.*}}mode = "REFLECT"
func.func @reflection(%x: !x) -> tensor<6xf32> {
  %0 = stablehlo.slice %x [1:3] : (!x) -> !two
  %1 = stablehlo.reverse %0, dims = [0] : !two
  %2 = stablehlo.concatenate %1, %x, dim = 0 : (!two, !x) -> tensor<6xf32>
  return %2 : tensor<6xf32>
}

// CHECK-LABEL: @without_a_reversal_it_stays(
// CHECK: "tf.ConcatV2"
func.func @without_a_reversal_it_stays(%x: !x) -> tensor<6xf32> {
  %0 = stablehlo.slice %x [1:3] : (!x) -> !two
  %1 = stablehlo.concatenate %0, %x, dim = 0 : (!two, !x) -> tensor<6xf32>
  return %1 : tensor<6xf32>
}

// CHECK-LABEL: @no_size_is_computed(
// CHECK-NOT: tf.Shape
// CHECK-NOT: tf.BroadcastTo
// CHECK: "tf.Sub"(%arg0,
// CHECK-NEXT: "tf.Slice"
// CHECK-NEXT: return
func.func @no_size_is_computed(%x: tensor<?x4xf32>, %y: !x) -> tensor<?x3xf32> {
  %four = stablehlo.constant dense<4> : tensor<1xi32>
  %starts = stablehlo.constant dense<[0, 1]> : tensor<2xi32>
  %steps = stablehlo.constant dense<1> : tensor<2xi32>
  %size = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x4xf32>) -> tensor<i32>
  %batch = stablehlo.reshape %size : (tensor<i32>) -> tensor<1xi32>
  %shape = stablehlo.concatenate %batch, %four, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  %0 = stablehlo.dynamic_broadcast_in_dim %y, %shape, dims = [1] : (!x, tensor<2xi32>) -> tensor<?x4xf32>
  %1 = stablehlo.subtract %x, %0 : tensor<?x4xf32>
  %2 = stablehlo.real_dynamic_slice %1, %starts, %shape, %steps : (tensor<?x4xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?x3xf32>
  return %2 : tensor<?x3xf32>
}

// CHECK-LABEL: @a_comparator_that_computes_stays(
// CHECK: stablehlo.sort
func.func @a_comparator_that_computes_stays(%x: !x) -> !x {
  %0 = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %left = stablehlo.abs %a : tensor<f32>
    %right = stablehlo.abs %b : tensor<f32>
    %less = stablehlo.compare LT, %left, %right : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (!x) -> !x
  return %0 : !x
}

// CHECK-LABEL: @pixel_shuffle(
// CHECK-NEXT: "tf.DepthToSpace"(%arg0)
func.func @pixel_shuffle(%x: tensor<1x2x2x4xf32>) -> tensor<1x4x4x1xf32> {
  %0 = stablehlo.reshape %x : (tensor<1x2x2x4xf32>) -> tensor<2x2x2x2xf32>
  %1 = stablehlo.transpose %0, dims = [0, 2, 1, 3] : (tensor<2x2x2x2xf32>) -> tensor<2x2x2x2xf32>
  %2 = stablehlo.reshape %1 : (tensor<2x2x2x2xf32>) -> tensor<1x4x4x1xf32>
  return %2 : tensor<1x4x4x1xf32>
}

// CHECK-LABEL: @another_order_of_pixels_stays(
// CHECK-NOT: tf.DepthToSpace
func.func @another_order_of_pixels_stays(%x: tensor<1x2x2x4xf32>) -> tensor<1x4x4x1xf32> {
  %0 = stablehlo.reshape %x : (tensor<1x2x2x4xf32>) -> tensor<2x2x2x2xf32>
  %1 = stablehlo.transpose %0, dims = [0, 3, 1, 2] : (tensor<2x2x2x2xf32>) -> tensor<2x2x2x2xf32>
  %2 = stablehlo.reshape %1 : (tensor<2x2x2x2xf32>) -> tensor<1x4x4x1xf32>
  return %2 : tensor<1x4x4x1xf32>
}
