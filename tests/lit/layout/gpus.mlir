// RUN: irtool opt %s --pass tf-layout-assignment --split-input-file --verify-diagnostics | FileCheck %s

!half = tensor<4x4x4x4xf16>
!single = tensor<4x4x4x4xf32>
!point = tensor<1x1x4x4xf32>
module attributes {tf.devices = {"/device:CPU:0", "/device:GPU:0" = #tf_type.gpu_device_metadata<cc_major = 8, cc_minor = 6>}} {
  // CHECK-LABEL: @with_tensor_cores
  func.func @with_tensor_cores(%h: !half, %s: !single, %p: !point) {
    // CHECK: "tf.Conv2D"{{.*}} "NHWC"
    %0 = "tf.Conv2D"(%h, %h) {data_format = "NCHW", strides = [1, 1, 1, 1], padding = "SAME"} : (!half, !half) -> !half
    // CHECK: "tf.Conv2D"{{.*}} "NCHW"
    %1 = "tf.Conv2D"(%s, %s) {data_format = "NHWC", strides = [1, 1, 1, 1], padding = "SAME"} : (!single, !single) -> !single
    // CHECK: "tf.Conv2D"{{.*}} "NHWC"
    %2 = "tf.Conv2D"(%s, %p) {data_format = "NCHW", strides = [1, 1, 1, 1], padding = "SAME"} : (!single, !point) -> !single
    // CHECK: "tf.MaxPool"{{.*}} "NCHW"
    %3 = "tf.MaxPool"(%s) {ksize = [1, 2, 2, 1], strides = [1, 1, 1, 1], padding = "SAME", device = "/job:trainer"} : (!single) -> !single
    // CHECK: "tf.MaxPool"(%arg1)
    %4 = "tf.MaxPool"(%s) {ksize = [1, 2, 2, 1], strides = [1, 1, 1, 1], padding = "SAME", device = "/device:CPU:0"} : (!single) -> !single
    return
  }
}

// -----

!half = tensor<4x4x4x4xf16>
module attributes {tf.devices = {"/device:GPU:0" = #tf_type.gpu_device_metadata<cc_major = 8, cc_minor = 6>, "/device:GPU:1" = #tf_type.gpu_device_metadata<cc_major = 5, cc_minor = 2>}} {
  // CHECK-LABEL: @the_oldest_gpu_decides
  // CHECK: "tf.Conv2D"{{.*}} "NCHW"
  func.func @the_oldest_gpu_decides(%h: !half) {
    %0 = "tf.Conv2D"(%h, %h) {strides = [1, 1, 1, 1], padding = "SAME"} : (!half, !half) -> !half
    return
  }
}

// -----

!half = tensor<4x4x4x4xf16>
module attributes {tf.devices = ["/device:CPU:0"]} {
  // CHECK-LABEL: @without_a_gpu
  // CHECK-NOT: Transpose
  func.func @without_a_gpu(%h: !half) {
    %0 = "tf.Conv2D"(%h, %h) {strides = [1, 1, 1, 1], padding = "SAME"} : (!half, !half) -> !half
    return
  }
}

// -----

// expected-error @+1 {{needs 'tf.devices' to be an array of device names}}
module attributes {tf.devices = 3} {
  func.func @malformed_devices() {
    return
  }
}
