// RUN: irtool opt %s --pass tf-tpu-space-to-depth-pass --split-input-file | FileCheck %s

!image = tensor<2x6x6x1xf32>
!filter = tensor<3x3x1x2xf32>
!features = tensor<2x3x3x2xf32>

// CHECK-LABEL: @replicated(
// CHECK-COUNT-2: "tf.SpaceToDepth"{{.*}} -> tensor<2x3x3x4xf32>
// CHECK-NEXT: tf_device.replicate({{.*}}: tensor<2x3x3x4xf32>)
func.func @replicated(%a: !image, %b: !image, %w: !filter) {
  tf_device.replicate([%a, %b] as %x: !image) {n = 2 : i32} {
    %0 = "tf_device.cluster_func"(%x, %w) {func = @step} : (!image, !filter) -> !filter
    tf_device.return
  }
  return
}

// The host still reads the image as it was, so it is regrouped in each replica.
// CHECK-LABEL: @read_by_the_host(
// CHECK-NEXT: tf_device.replicate({{.*}}: tensor<2x6x6x1xf32>)
// CHECK-NEXT: tf.SpaceToDepth
func.func @read_by_the_host(%a: !image, %w: !filter) {
  tf_device.replicate(%a as %x: !image) {n = 2 : i32} {
    %0 = "tf_device.cluster_func"(%x, %w) {func = @step} : (!image, !filter) -> !filter
    %1 = "tf.Abs"(%x) : (!image) -> !image
    tf_device.return
  }
  return
}

// CHECK-LABEL: @step(%arg0: tensor<2x3x3x4xf32>
// CHECK: %[[PADDED:.*]] = "tf.Pad"(%arg0, {{.*}} -> tensor<2x4x4x4xf32>
// CHECK: "tf.Conv2D"(%[[PADDED]], {{.*}}strides = [1, 1, 1, 1]{{.*}} tensor<2x2x4x2xf32>)
// CHECK: "tf.Conv2DBackpropFilter"(%[[PADDED]], {{.*}} -> tensor<2x2x4x2xf32>
// CHECK: dense<[1, 1, 0, 0]>
// CHECK-NEXT: "tf.Slice"{{.*}} -> tensor<3x3x1x2xf32>
func.func private @step(%x: !image, %w: !filter) -> !filter {
  %edges = "tf.Const"() {value = dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %sizes = "tf.Const"() {value = dense<[3, 3, 1, 2]> : tensor<4xi32>} : () -> tensor<4xi32>
  %0 = "tf.Pad"(%x, %edges) : (!image, tensor<4x2xi32>) -> tensor<2x8x8x1xf32>
  %1 = "tf.Conv2D"(%0, %w) {padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<2x8x8x1xf32>, !filter) -> !features
  %2 = "tf.Conv2DBackpropFilter"(%0, %sizes, %1) {padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<2x8x8x1xf32>, tensor<4xi32>, !features) -> !filter
  return %2 : !filter
}

// -----

// CHECK-LABEL: @odd_height(
// CHECK-NOT: tf.SpaceToDepth
// CHECK: strides = [1, 2, 2, 1]
func.func @odd_height(%x: tensor<2x7x8x3xf32>, %w: tensor<3x3x3x4xf32>) -> tensor<2x3x3x4xf32> {
  %0 = "tf_device.cluster_func"(%x, %w) {func = @step} : (tensor<2x7x8x3xf32>, tensor<3x3x3x4xf32>) -> tensor<2x3x3x4xf32>
  return %0 : tensor<2x3x3x4xf32>
}

func.func private @step(%x: tensor<2x7x8x3xf32>, %w: tensor<3x3x3x4xf32>) -> tensor<2x3x3x4xf32> {
  %0 = "tf.Conv2D"(%x, %w) {padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<2x7x8x3xf32>, tensor<3x3x3x4xf32>) -> tensor<2x3x3x4xf32>
  return %0 : tensor<2x3x3x4xf32>
}

// -----

// CHECK-LABEL: @many_channels(
// CHECK-NOT: tf.SpaceToDepth
// CHECK: strides = [1, 2, 2, 1]
func.func @many_channels(%x: tensor<2x8x8x9xf32>, %w: tensor<3x3x9x4xf32>) -> tensor<2x3x3x4xf32> {
  %0 = "tf_device.cluster_func"(%x, %w) {func = @step} : (tensor<2x8x8x9xf32>, tensor<3x3x9x4xf32>) -> tensor<2x3x3x4xf32>
  return %0 : tensor<2x3x3x4xf32>
}

func.func private @step(%x: tensor<2x8x8x9xf32>, %w: tensor<3x3x9x4xf32>) -> tensor<2x3x3x4xf32> {
  %0 = "tf.Conv2D"(%x, %w) {padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<2x8x8x9xf32>, tensor<3x3x9x4xf32>) -> tensor<2x3x3x4xf32>
  return %0 : tensor<2x3x3x4xf32>
}

// -----

// CHECK-LABEL: @large_batch(
// CHECK-NOT: tf.SpaceToDepth
// CHECK: strides = [1, 2, 2, 1]
func.func @large_batch(%x: tensor<9x8x8x3xf32>, %w: tensor<3x3x3x4xf32>) -> tensor<9x3x3x4xf32> {
  %0 = "tf_device.cluster_func"(%x, %w) {func = @step} : (tensor<9x8x8x3xf32>, tensor<3x3x3x4xf32>) -> tensor<9x3x3x4xf32>
  return %0 : tensor<9x3x3x4xf32>
}

func.func private @step(%x: tensor<9x8x8x3xf32>, %w: tensor<3x3x3x4xf32>) -> tensor<9x3x3x4xf32> {
  %0 = "tf.Conv2D"(%x, %w) {padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<9x8x8x3xf32>, tensor<3x3x3x4xf32>) -> tensor<9x3x3x4xf32>
  return %0 : tensor<9x3x3x4xf32>
}

// -----

// CHECK-LABEL: @unequal_strides(
// CHECK-NOT: tf.SpaceToDepth
// CHECK: strides = [1, 2, 1, 1]
func.func @unequal_strides(%x: tensor<2x8x8x3xf32>, %w: tensor<3x3x3x4xf32>) -> tensor<2x3x6x4xf32> {
  %0 = "tf_device.cluster_func"(%x, %w) {func = @step} : (tensor<2x8x8x3xf32>, tensor<3x3x3x4xf32>) -> tensor<2x3x6x4xf32>
  return %0 : tensor<2x3x6x4xf32>
}

func.func private @step(%x: tensor<2x8x8x3xf32>, %w: tensor<3x3x3x4xf32>) -> tensor<2x3x6x4xf32> {
  %0 = "tf.Conv2D"(%x, %w) {padding = "VALID", strides = [1, 2, 1, 1]} : (tensor<2x8x8x3xf32>, tensor<3x3x3x4xf32>) -> tensor<2x3x6x4xf32>
  return %0 : tensor<2x3x6x4xf32>
}

// -----

// CHECK-LABEL: @another_reader(
// CHECK-NOT: tf.SpaceToDepth
// CHECK: strides = [1, 2, 2, 1]
func.func @another_reader(%x: tensor<2x8x8x3xf32>, %w: tensor<3x3x3x4xf32>) -> tensor<2x3x3x4xf32> {
  %0 = "tf_device.cluster_func"(%x, %w) {func = @step} : (tensor<2x8x8x3xf32>, tensor<3x3x3x4xf32>) -> tensor<2x3x3x4xf32>
  return %0 : tensor<2x3x3x4xf32>
}

func.func private @step(%x: tensor<2x8x8x3xf32>, %w: tensor<3x3x3x4xf32>) -> tensor<2x3x3x4xf32> {
  %0 = "tf.Conv2D"(%x, %w) {padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<2x8x8x3xf32>, tensor<3x3x3x4xf32>) -> tensor<2x3x3x4xf32>
  %1 = "tf.Abs"(%x) : (tensor<2x8x8x3xf32>) -> tensor<2x8x8x3xf32>
  return %0 : tensor<2x3x3x4xf32>
}

// -----

// CHECK-LABEL: @another_caller(
// CHECK-NOT: tf.SpaceToDepth
// CHECK: strides = [1, 2, 2, 1]
func.func @another_caller(%x: tensor<2x8x8x3xf32>, %w: tensor<3x3x3x4xf32>) -> tensor<2x3x3x4xf32> {
  %0 = "tf_device.cluster_func"(%x, %w) {func = @step} : (tensor<2x8x8x3xf32>, tensor<3x3x3x4xf32>) -> tensor<2x3x3x4xf32>
  %1 = func.call @step(%x, %w) : (tensor<2x8x8x3xf32>, tensor<3x3x3x4xf32>) -> tensor<2x3x3x4xf32>
  return %0 : tensor<2x3x3x4xf32>
}

func.func private @step(%x: tensor<2x8x8x3xf32>, %w: tensor<3x3x3x4xf32>) -> tensor<2x3x3x4xf32> {
  %0 = "tf.Conv2D"(%x, %w) {padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<2x8x8x3xf32>, tensor<3x3x3x4xf32>) -> tensor<2x3x3x4xf32>
  return %0 : tensor<2x3x3x4xf32>
}
