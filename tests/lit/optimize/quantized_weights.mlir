// A product with weights that are quantized by column has no kernel, so it cannot be validated.
// RUN: irtool opt %s --pass tfl-optimize-batch-matmul | FileCheck %s

// CHECK-LABEL: @scales_follow_the_transpose(
// CHECK: tfl.transpose{{.*}}i8:f32:0
// CHECK-NEXT: tfl.fully_connected
// CHECK-NEXT: return
func.func @scales_follow_the_transpose(%arg0: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %0 = "tfl.pseudo_qconst"() <{qtype = tensor<2x2x!quant.uniform<i8:f32:1, {0.5,0.25}>>, value = dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>}> : () -> tensor<2x2x!quant.uniform<i8:f32:1, {0.5,0.25}>>
  %1 = "tfl.batch_matmul"(%arg0, %0) <{adj_x = false, adj_y = false}> : (tensor<3x2xf32>, tensor<2x2x!quant.uniform<i8:f32:1, {0.5,0.25}>>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}
