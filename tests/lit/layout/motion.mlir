// RUN: irtool opt %s --pass tf-move-transposes --validate | FileCheck %s --check-prefixes=CHECK,BEGIN
// RUN: irtool opt %s --pass tf-move-transposes=direction=end --validate | FileCheck %s --check-prefixes=CHECK,END
// RUN: irtool opt %s --pass 'tf-move-transposes=direction=end fold-transpose-in-ops=false' | FileCheck %s --check-prefixes=CHECK,UNFOLDED
// RUN: irtool opt %s --pass tf-layout-optimization=force-data-format=NHWC --validate | FileCheck %s --check-prefixes=CHECK,NHWC

!last = tensor<2x4x5x3xf32>
!first = tensor<2x3x4x5xf32>

// CHECK-LABEL: @a_pair_cancels
// CHECK-NEXT: %[[RELU:.*]] = "tf.Relu"(%arg0)
// CHECK-NEXT: %[[SUM:.*]] = "tf.AddV2"(%[[RELU]], %arg0)
// CHECK-NEXT: return %[[SUM]]
func.func @a_pair_cancels(%x: !last) -> !last {
  %forth = "tf.Const"() {value = dense<[0, 3, 1, 2]> : tensor<4xi32>} : () -> tensor<4xi32>
  %back = "tf.Const"() {value = dense<[0, 2, 3, 1]> : tensor<4xi64>} : () -> tensor<4xi64>
  %0 = "tf.Transpose"(%x, %forth) : (!last, tensor<4xi32>) -> !first
  %1 = "tf.Relu"(%0) : (!first) -> !first
  %2 = "tf.AddV2"(%1, %0) : (!first, !first) -> !first
  %3 = "tf.Transpose"(%2, %back) : (!first, tensor<4xi64>) -> !last
  return %3 : !last
}

// CHECK-LABEL: @another_user_holds_it_back
// CHECK: "tf.Tanh"(%arg0)
func.func @another_user_holds_it_back(%x: !last) -> (!first, !last) {
  %forth = "tf.Const"() {value = dense<[0, 3, 1, 2]> : tensor<4xi32>} : () -> tensor<4xi32>
  %0 = "tf.Tanh"(%x) : (!last) -> !last
  %1 = "tf.Transpose"(%0, %forth) : (!last, tensor<4xi32>) -> !first
  return %1, %0 : !first, !last
}

// CHECK-LABEL: @into_a_constant
// BEGIN: %[[C:.*]] = "tf.Const"() <{value = dense<{{\[\[}}1, 3], [2, 4]]>
// BEGIN: "tf.AddV2"(%{{.*}}, %[[C]])
// END: "tf.AddV2"(%arg0,
func.func @into_a_constant(%x: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %swap = "tf.Const"() {value = dense<[1, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  %c = "tf.Const"() {value = dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>} : () -> tensor<2x2xi32>
  %0 = "tf.AddV2"(%x, %c) : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  %1 = "tf.Transpose"(%0, %swap) : (tensor<2x2xi32>, tensor<2xi32>) -> tensor<2x2xi32>
  return %1 : tensor<2x2xi32>
}

// CHECK-LABEL: @pool_with_padding
// END: "tf.MaxPool"(%arg0) <{data_format = "NHWC", explicit_paddings = [0, 0, 1, 0, 0, 2, 0, 0], ksize = [1, 2, 3, 1]
// UNFOLDED: "tf.MaxPool"(%0) <{data_format = "NCHW"
// NHWC: "tf.MaxPool"(%arg0) <{data_format = "NHWC"
func.func @pool_with_padding(%x: !last) -> !first {
  %forth = "tf.Const"() {value = dense<[0, 3, 1, 2]> : tensor<4xi32>} : () -> tensor<4xi32>
  %0 = "tf.Transpose"(%x, %forth) : (!last, tensor<4xi32>) -> !first
  %1 = "tf.MaxPool"(%0) {data_format = "NCHW", ksize = [1, 1, 2, 3], strides = [1, 1, 1, 1], padding = "EXPLICIT", explicit_paddings = [0, 0, 0, 0, 1, 0, 0, 2]} : (!first) -> !first
  return %1 : !first
}

// CHECK-LABEL: @no_format_for_this_permutation
// END: "tf.MaxPool"(%0)
func.func @no_format_for_this_permutation(%x: tensor<2x5x4x3xf32>) -> !last {
  %swap = "tf.Const"() {value = dense<[0, 2, 1, 3]> : tensor<4xi32>} : () -> tensor<4xi32>
  %0 = "tf.Transpose"(%x, %swap) : (tensor<2x5x4x3xf32>, tensor<4xi32>) -> !last
  %1 = "tf.MaxPool"(%0) {ksize = [1, 2, 3, 1], strides = [1, 1, 1, 1], padding = "SAME"} : (!last) -> !last
  return %1 : !last
}

// What a mean leaves of the axes may still need a transpose.
// CHECK-LABEL: @means
// END-DAG: %[[FLAT:.*]] = "tf.Mean"(%arg0, {{.*}} -> tensor<2x3xf32>
// END-DAG: %[[KEPT:.*]] = "tf.Mean"(%arg0, {{.*}} -> tensor<2x1x1x3xf32>
// END-DAG: %[[ROWS:.*]] = "tf.Mean"(%arg0, {{.*}} -> tensor<2x4x3xf32>
// END-DAG: "tf.Transpose"(%[[KEPT]], {{.*}} -> tensor<2x3x1x1xf32>
// END-DAG: "tf.Transpose"(%[[ROWS]], {{.*}} -> tensor<2x3x4xf32>
// END: return %[[FLAT]]
func.func @means(%x: !last) -> (tensor<2x3xf32>, tensor<2x3x1x1xf32>, tensor<2x3x4xf32>) {
  %forth = "tf.Const"() {value = dense<[0, 3, 1, 2]> : tensor<4xi32>} : () -> tensor<4xi32>
  %space = "tf.Const"() {value = dense<[2, 3]> : tensor<2xi32>} : () -> tensor<2xi32>
  %width = "tf.Const"() {value = dense<-1> : tensor<i64>} : () -> tensor<i64>
  %0 = "tf.Transpose"(%x, %forth) : (!last, tensor<4xi32>) -> !first
  %1 = "tf.Mean"(%0, %space) : (!first, tensor<2xi32>) -> tensor<2x3xf32>
  %2 = "tf.Mean"(%0, %space) {keep_dims = true} : (!first, tensor<2xi32>) -> tensor<2x3x1x1xf32>
  %3 = "tf.Mean"(%0, %width) : (!first, tensor<i64>) -> tensor<2x3x4xf32>
  return %1, %2, %3 : tensor<2x3xf32>, tensor<2x3x1x1xf32>, tensor<2x3x4xf32>
}

// CHECK-LABEL: @layers
// NHWC: "tf.Transpose"(%arg0,
// NHWC-NOT: Transpose
// NHWC: "tf.Conv2D"{{.*}} "NHWC"
// NHWC-NOT: Transpose
// NHWC: dense<{{\[\[}}0, 0], [1, 0], [0, 1], [0, 0]]>
// NHWC-NOT: Transpose
// NHWC: "tf.Conv2D"{{.*}} "NHWC"
// NHWC: "tf.Transpose"
// NHWC-NEXT: return
func.func @layers(%x: !first, %w: tensor<2x2x3x3xf32>, %b: tensor<3xf32>) -> !first {
  %edges = "tf.Const"() {value = dense<[[0, 0], [0, 0], [1, 0], [0, 1]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %0 = "tf.Conv2D"(%x, %w) {data_format = "NCHW", strides = [1, 1, 1, 1], padding = "SAME"} : (!first, tensor<2x2x3x3xf32>) -> !first
  %1 = "tf.BiasAdd"(%0, %b) {data_format = "NCHW"} : (!first, tensor<3xf32>) -> !first
  %2 = "tf.Relu"(%1) : (!first) -> !first
  %3 = "tf.Pad"(%2, %edges) : (!first, tensor<4x2xi32>) -> tensor<2x3x5x6xf32>
  %4 = "tf.Conv2D"(%3, %w) {data_format = "NCHW", strides = [1, 1, 1, 1], padding = "VALID"} : (tensor<2x3x5x6xf32>, tensor<2x2x3x3xf32>) -> !first
  return %4 : !first
}
