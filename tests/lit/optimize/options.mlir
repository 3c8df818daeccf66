// RUN: irtool opt %s --pass tfl-optimize | FileCheck %s --check-prefix=DEFAULT
// RUN: irtool opt %s --pass 'tfl-optimize=enable-canonicalization=false disable-fuse-mul-and-fc=true enable-strict-qdq-mode=false' | FileCheck %s --check-prefix=FLIPPED

// DEFAULT-LABEL: @scaled_input(
// DEFAULT-NOT: {{tfl.mul|tfl.pseudo_const}}
// FLIPPED-LABEL: @scaled_input(
// FLIPPED: tfl.pseudo_const
// FLIPPED: tfl.mul
func.func @scaled_input(%x: tensor<3x2xf32>, %bias: tensor<2xf32>) -> tensor<3x2xf32> {
  %c = "tfl.pseudo_const"() {value = dense<2.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %w = arith.constant dense<3.0> : tensor<2x2xf32>
  %0 = tfl.mul(%x, %c) {fused_activation_function = "NONE"} : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %1 = "tfl.fully_connected"(%0, %w, %bias) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<3x2xf32>, tensor<2x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

!q = tensor<2x!quant.uniform<i8:f32, 0.5>>

// DEFAULT-LABEL: @requantized(
// DEFAULT-NEXT: return %arg0
// FLIPPED-LABEL: @requantized(
// FLIPPED: tfl.quantize
func.func @requantized(%x: !q) -> !q {
  %0 = "tfl.dequantize"(%x) : (!q) -> tensor<2xf32>
  %1 = "tfl.quantize"(%0) {qtype = !q} : (tensor<2xf32>) -> !q
  return %1 : !q
}
