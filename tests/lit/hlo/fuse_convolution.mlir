// RUN: irtool opt %s --pass fuse-mhlo-convolution-pass --validate | FileCheck %s

!x = tensor<1x2x2x2xf32>
!k = tensor<1x1x2x2xf32>

// CHECK-LABEL: @scale_of_each_feature(
// CHECK: %[[KERNEL:.*]] = mhlo.multiply {{.*}} : tensor<1x1x2x2xf32>
// CHECK-NEXT: mhlo.convolution(%arg0, %[[KERNEL]])
// CHECK-NEXT: return
func.func @scale_of_each_feature(%x: !x) -> (!x, !x) {
  %kernel = mhlo.constant dense<[[[[1.0, 2.0], [3.0, 4.0]]]]> : !k
  %scales = mhlo.constant dense<[0.5, -3.0]> : tensor<2xf32>
  %0 = mhlo.convolution(%x, %kernel) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {} {batch_group_count = 1, feature_group_count = 1} : (!x, !k) -> !x
  %1 = "mhlo.broadcast_in_dim"(%scales) {broadcast_dimensions = dense<3> : tensor<1xi64>} : (tensor<2xf32>) -> !x
  %2 = mhlo.multiply %0, %1 : !x
  return %2, %2 : !x, !x
}

// CHECK-LABEL: @scale_of_each_row_stays(
// CHECK: %[[Y:.*]] = mhlo.convolution
// CHECK: mhlo.multiply %[[Y]]
func.func @scale_of_each_row_stays(%x: !x) -> (!x, !x) {
  %kernel = mhlo.constant dense<[[[[1.0, 2.0], [3.0, 4.0]]]]> : !k
  %scales = mhlo.constant dense<[0.5, -3.0]> : tensor<2xf32>
  %0 = mhlo.convolution(%x, %kernel) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {} {batch_group_count = 1, feature_group_count = 1} : (!x, !k) -> !x
  %1 = "mhlo.broadcast_in_dim"(%scales) {broadcast_dimensions = dense<1> : tensor<1xi64>} : (tensor<2xf32>) -> !x
  %2 = mhlo.multiply %0, %1 : !x
  return %2, %2 : !x, !x
}

// CHECK-LABEL: @shared_convolution_stays(
// CHECK: %[[Y:.*]] = mhlo.convolution
// CHECK: mhlo.multiply %[[Y]]
func.func @shared_convolution_stays(%x: !x) -> (!x, !x) {
  %kernel = mhlo.constant dense<[[[[1.0, 2.0], [3.0, 4.0]]]]> : !k
  %scales = mhlo.constant dense<[0.5, -3.0]> : tensor<2xf32>
  %0 = mhlo.convolution(%x, %kernel) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {} {batch_group_count = 1, feature_group_count = 1} : (!x, !k) -> !x
  %1 = "mhlo.broadcast_in_dim"(%scales) {broadcast_dimensions = dense<3> : tensor<1xi64>} : (tensor<2xf32>) -> !x
  %2 = mhlo.multiply %0, %1 : !x
  return %2, %0 : !x, !x
}
