// RUN: irtool opt %s --pass composite-lowering --validate | FileCheck %s

!x = tensor<1x2x1x4xf32>
!y = tensor<1x2x1x2xf32>
!f = tensor<f32>

// The second window hangs over the end, so it averages two elements, not three.
// CHECK-LABEL: @ceil_mode(
// CHECK: "tfl.transpose"
// CHECK: "tfl.pad"
// CHECK: "tfl.average_pool_2d"{{.*}}padding = "VALID"
// CHECK: dense<{{.*}}1.000000e+00], [1.500000e+00]
// CHECK: tfl.mul
// CHECK: "tfl.transpose"
func.func @ceil_mode(%x: !x) -> !y {
  %0 = stablehlo.composite "aten.avg_pool2d.default" %x {composite_attributes = {ceil_mode = true, kernel_size = [1, 3], stride = [1, 2]}, decomposition = @average} : (!x) -> !y
  return %0 : !y
}

// CHECK-LABEL: @padding_that_does_not_count(
// CHECK-NOT: tfl.pad
// CHECK: "tfl.average_pool_2d"{{.*}}padding = "SAME"
// CHECK-NOT: tfl.mul
func.func @padding_that_does_not_count(%x: !x) -> !y {
  %0 = stablehlo.composite "aten.avg_pool2d.default" %x {composite_attributes = {ceil_mode = true, count_include_pad = false, kernel_size = [1, 3], stride = [1, 2]}, decomposition = @average} : (!x) -> !y
  return %0 : !y
}

// CHECK-LABEL: @nearest(
// CHECK: "tfl.resize_nearest_neighbor"{{.*}}half_pixel_centers = true
func.func @nearest(%x: !x) -> tensor<1x2x2x4xf32> {
  %0 = stablehlo.composite "tfl.resize_nearest_neighbor" %x {composite_attributes = {size = dense<2> : tensor<2xi64>}, decomposition = @repeat} : (!x) -> tensor<1x2x2x4xf32>
  return %0 : tensor<1x2x2x4xf32>
}

// CHECK-LABEL: @activations(
// CHECK-NEXT: "tfl.gelu"(%arg0) <{approximate = false}>
// CHECK-NEXT: "tfl.hard_swish"
func.func @activations(%x: !f) -> !f {
  %0 = mhlo.composite "aten.gelu.default" %x {composite_attributes = {approximate = "none"}, decomposition = @gelu} : (!f) -> !f
  %1 = mhlo.composite "aten.hardswish.default" %0 {decomposition = @hard_swish} : (!f) -> !f
  return %1 : !f
}

// CHECK-LABEL: @unknown_names_and_settings_stay(
// CHECK-NEXT: composite "my.op"
// CHECK-NEXT: composite "aten.gelu.default"
func.func @unknown_names_and_settings_stay(%x: !f) -> !f {
  %0 = stablehlo.composite "my.op" %x {decomposition = @opaque} : (!f) -> !f
  %1 = stablehlo.composite "aten.gelu.default" %0 {composite_attributes = {approximate = "sigmoid"}, decomposition = @opaque} : (!f) -> !f
  return %1 : !f
}

func.func private @opaque(!f) -> !f

func.func private @gelu(%x: !f) -> !f {
  %0 = "tfl.gelu"(%x) : (!f) -> !f
  return %0 : !f
}

func.func private @hard_swish(%x: !f) -> !f {
  %0 = "tfl.hard_swish"(%x) : (!f) -> !f
  return %0 : !f
}

func.func private @repeat(%x: !x) -> tensor<1x2x2x4xf32> {
  %0 = stablehlo.concatenate %x, %x, dim = 2 : (!x, !x) -> tensor<1x2x2x4xf32>
  return %0 : tensor<1x2x2x4xf32>
}

func.func private @average(%x: !x) -> !y {
  %zero = stablehlo.constant dense<0.0> : !f
  %counts = stablehlo.constant dense<[[[[3.0, 2.0]], [[3.0, 2.0]]]]> : !y
  %0 = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%a: !f, %b: !f):
    %sum = stablehlo.add %a, %b : !f
    stablehlo.return %sum : !f
  }) {window_dimensions = array<i64: 1, 1, 1, 3>, window_strides = array<i64: 1, 1, 1, 2>, padding = dense<[[0, 0], [0, 0], [0, 0], [0, 1]]> : tensor<4x2xi64>} : (!x, !f) -> !y
  %1 = stablehlo.divide %0, %counts : !y
  return %1 : !y
}
