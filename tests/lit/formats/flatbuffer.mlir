// REQUIRES: tflite
// RUN: flatbuffer_translate -mlir-to-tflite-flatbuffer %s -o - | flatbuffer_to_string - | FileCheck %s

// CHECK: builtin_code: AVERAGE_POOL_2D
// CHECK: name: "image"
// CHECK: shape_signature: [ -1, 4, 4, 2 ]
// CHECK: builtin_options_type: Pool2DOptions
// CHECK-NEXT: builtin_options: {
// CHECK-NEXT:   padding: VALID,
// CHECK-NEXT:   stride_w: 1,
// CHECK-NEXT:   stride_h: 2,
// CHECK-NEXT:   filter_width: 3,
// CHECK-NEXT:   filter_height: 2,
// CHECK-NEXT:   fused_activation_function: RELU6
func.func @main(%x: tensor<?x4x4x2xf32>) -> tensor<?x2x2x2xf32> attributes {tf.entry_function = {inputs = "image", outputs = "pooled"}} {
  %y = "tfl.average_pool_2d"(%x) {filter_height = 2 : i32, filter_width = 3 : i32, fused_activation_function = "RELU6", padding = "VALID", stride_h = 2 : i32, stride_w = 1 : i32} : (tensor<?x4x4x2xf32>) -> tensor<?x2x2x2xf32>
  return %y : tensor<?x2x2x2xf32>
}
