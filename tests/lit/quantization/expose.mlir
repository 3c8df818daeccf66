// Weights become plain f32 constants, and tables are looked up by row.
// RUN: irtool opt %s --pass tfl-expose-weights --validate | FileCheck %s

// CHECK-LABEL: @halves
// CHECK: dense<[5.000000e-01, -2.000000e+00]> : tensor<2xf32>
// CHECK-NOT: tfl.dequantize
func.func @halves(%x: tensor<2xf32>) -> tensor<2xf32> {
  %stored = arith.constant dense<[0.5, -2.0]> : tensor<2xf16>
  %w = "tfl.dequantize"(%stored) : (tensor<2xf16>) -> tensor<2xf32>
  %y = "tfl.maximum"(%x, %w) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @sparse
// CHECK: dense<{{\[\[}}0.000000e+00, 3.000000e+00], [4.000000e+00, 0.000000e+00]]> : tensor<2x2xf32>
// CHECK-NOT: tfl.densify
func.func @sparse() -> tensor<2x2xf32> {
  %stored = "tfl.pseudo_sparse_const"() {compressed_data = dense<[3.0, 4.0]> : tensor<2xf32>,
    s_param = #tfl.sparsity_parameter<traversal_order = [0, 1], block_map = [], dim_metadata = <format = DENSE, dense_size = 2, segments = [], indices = []>, <format = SPARSE_CSR, dense_size = 0, segments = [0, 1, 2], indices = [1, 0]>>,
    value = dense<0.0> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %w = "tfl.densify"(%stored) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %w : tensor<2x2xf32>
}

// An activation is no weight.
// CHECK-LABEL: @activation
// CHECK: tfl.dequantize
func.func @activation(%x: tensor<2xf16>) -> tensor<2xf32> {
  %y = "tfl.dequantize"(%x) : (tensor<2xf16>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @rows
// CHECK: tfl.embedding_lookup
// CHECK: tfl.shape
// CHECK: tfl.reshape{{.*}} -> tensor<?x?x32xf32>
func.func @rows(%ids: tensor<?x?xi64>) -> tensor<?x?x32xf32> {
  %table = arith.constant dense<0.5> : tensor<40x32xf32>
  %y = "tfl.gather"(%table, %ids) {axis = 0 : i32} : (tensor<40x32xf32>, tensor<?x?xi64>) -> tensor<?x?x32xf32>
  return %y : tensor<?x?x32xf32>
}

// Neither columns nor short rows get a scale each.
// CHECK-LABEL: @others
// CHECK-NOT: tfl.embedding_lookup
func.func @others(%ids: tensor<3xi32>) -> (tensor<40x3xf32>, tensor<3x4xf32>) {
  %table = arith.constant dense<0.5> : tensor<40x32xf32>
  %narrow = arith.constant dense<0.5> : tensor<400x4xf32>
  %columns = "tfl.gather"(%table, %ids) {axis = 1 : i32} : (tensor<40x32xf32>, tensor<3xi32>) -> tensor<40x3xf32>
  %rows = "tfl.gather"(%narrow, %ids) {axis = 0 : i32} : (tensor<400x4xf32>, tensor<3xi32>) -> tensor<3x4xf32>
  return %columns, %rows : tensor<40x3xf32>, tensor<3x4xf32>
}
