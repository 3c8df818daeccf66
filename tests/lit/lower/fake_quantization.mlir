// RUN: irtool opt %s --pass tfl-prepare-tf --validate | FileCheck %s --check-prefixes=CHECK,EXACT
// RUN: irtool opt %s --pass tfl-prepare-tf=exact-fake-quant=false | FileCheck %s --check-prefixes=CHECK,PAIR

// In exact arithmetic zero falls midway between two levels. TensorFlow's kernel rounds first, and takes the lower.
// CHECK-LABEL: @symmetric_range(
// EXACT: tf.Floor
// PAIR: !quant.uniform<u8:f32, 0.0078431372549019607:127>
func.func @symmetric_range(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = "tf.FakeQuantWithMinMaxArgs"(%x) {min = -1.0 : f32, max = 1.0 : f32} : (tensor<64xf32>) -> tensor<64xf32>
  return %0 : tensor<64xf32>
}

// CHECK-LABEL: @five_bits_are_clamped(
// CHECK: tf.Maximum
// CHECK: tf.Minimum
// PAIR-NEXT: !quant.uniform<u8<0:31>:f32, 6.250000e-02:16>
func.func @five_bits_are_clamped(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = "tf.FakeQuantWithMinMaxArgs"(%x) {min = -1.0 : f32, max = 0.9375 : f32, num_bits = 5} : (tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @sixteen_bits_have_no_kernel(
// CHECK-NOT: tfl.quantize
// CHECK: tf.Floor
func.func @sixteen_bits_have_no_kernel(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = "tf.FakeQuantWithMinMaxArgs"(%x) {num_bits = 16} : (tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @ties_of_weights_go_up(
// CHECK: dense<[-1.000000e+00, 2.000000e+00]>
// CHECK: tfl.quantize
func.func @ties_of_weights_go_up() -> tensor<2xf32> {
  %w = "tf.Const"() {value = dense<[-1.5, 1.5]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.FakeQuantWithMinMaxArgs"(%w) {min = -128.0 : f32, max = 127.0 : f32} : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
