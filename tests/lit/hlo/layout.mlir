// RUN: irtool opt %s --pass tf-stablehlo-nchw-convolution-to-nhwc --pass tf-stablehlo-defer-activation-transpose --validate | FileCheck %s

!x = tensor<1x2x4x6xf32>
!k = tensor<2x2x1x1xf32>
!f = tensor<f32>

// CHECK-LABEL: @layer(
// CHECK: stablehlo.transpose %arg0, dims = [0, 2, 3, 1]
// CHECK: stablehlo.transpose %arg1, dims = [2, 3, 1, 0]
// CHECK: dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]
// CHECK: stablehlo.add {{.*}} : tensor<1x4x6x2xf32>
// CHECK: window_dimensions = array<i64: 1, 2, 3, 1>
// CHECK: %[[Y:.*]] = stablehlo.transpose %{{.*}}, dims = [0, 3, 1, 2]
// CHECK-NEXT: return %[[Y]]
func.func @layer(%x: !x, %kernel: !k) -> tensor<1x2x3x4xf32> {
  %bias = stablehlo.constant dense<[0.5, -1.0]> : tensor<2xf32>
  %least = stablehlo.constant dense<0xFF800000> : !f
  %0 = stablehlo.convolution(%x, %kernel) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {} {batch_group_count = 1, feature_group_count = 1} : (!x, !k) -> !x
  %1 = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<2xf32>) -> !x
  %2 = stablehlo.add %0, %1 : !x
  %3 = "stablehlo.reduce_window"(%2, %least) ({
  ^bb0(%a: !f, %b: !f):
    %r = stablehlo.maximum %a, %b : !f
    stablehlo.return %r : !f
  }) {window_dimensions = array<i64: 1, 1, 2, 3>} : (!x, !f) -> tensor<1x2x3x4xf32>
  return %3 : tensor<1x2x3x4xf32>
}

// CHECK-LABEL: @another_kernel_layout_stays(
// CHECK-NEXT: stablehlo.convolution(%arg0, %arg1)
func.func @another_kernel_layout_stays(%x: !x, %kernel: !k) -> !x {
  %0 = stablehlo.convolution(%x, %kernel) dim_numbers = [b, f, 0, 1]x[i, o, 0, 1]->[b, f, 0, 1], window = {} {batch_group_count = 1, feature_group_count = 1} : (!x, !k) -> !x
  return %0 : !x
}

// CHECK-LABEL: @sum_with_an_argument_stays(
// CHECK-NEXT: stablehlo.transpose
// CHECK-NEXT: stablehlo.add
// CHECK-NEXT: return
func.func @sum_with_an_argument_stays(%x: tensor<1x4x6x2xf32>, %y: !x) -> !x {
  %0 = stablehlo.transpose %x, dims = [0, 3, 1, 2] : (tensor<1x4x6x2xf32>) -> !x
  %1 = stablehlo.add %0, %y : !x
  return %1 : !x
}
